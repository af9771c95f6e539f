"""The sweeps that every operator gets, made from those of its written cases that the back end accepts."""

from collections.abc import Callable

from armnn_py.testing.derived.calls import repeated_calls, two_threads, unusual_buffers
from armnn_py.testing.derived.seeds import Seeds, every_field
from armnn_py.testing.derived.sizes import block_sizes, long_axes, long_rows, long_sums
from armnn_py.testing.derived.values import extreme_values, non_finite_values
from armnn_py.testing.sweep import Cases

# As with a written sweep, the docstring is shown when a case fails.
DERIVED: list[Callable[[Seeds], Cases]] = [
    every_field,
    non_finite_values,
    extreme_values,
    block_sizes,
    long_rows,
    long_axes,
    long_sums,
    unusual_buffers,
    repeated_calls,
    two_threads,
]

__all__ = ["DERIVED", "Seeds"]
