"""Comparisons of arrays whose messages say where the worst element is."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from armnn_py.system.target import available_isas
from armnn_py.tensor import Array
from armnn_py.tensor.difference import absolute_errors, index_of
from armnn_py.tensor.digest import digest

# An instruction set and a number of threads.
Target = tuple[str, int]

# A step of the type, for the 16-bit floats. Integers are exact.
_TOLERANCES = {"float32": 1e-5, "float64": 1e-12, "float16": 2**-10, "bfloat16": 2**-7}


def all_targets() -> list[Target]:
    """Each instruction set on one thread, then the best on two and on three."""
    isas = available_isas()
    return [*((isa, 1) for isa in isas), (isas[0], 2), (isas[0], 3)]


def describe(target: Target) -> str:
    return f"{target[0]} with {target[1]} thread(s)"


def assert_close(got: Array, want: Array, tolerance: float | None = None) -> None:
    """|got − want| ≤ tolerance · (1 + |want|), with NaN and infinities in the same places.

    The default is 1e-5 for float32, and one step for the 16-bit floats. For integers it counts steps, by default 0.
    """
    if problem := mismatch(got, want, tolerance):
        raise AssertionError(problem)


def default_tolerance(dtype: np.dtype[Any]) -> float:
    return _TOLERANCES.get(dtype.name, 0)


def mismatch(
    got: Array, want: Array, tolerance: float | None, scale: float = 1.0, allowance: Array | None = None
) -> str:
    """What `assert_close` has to say, if anything. `scale` stands for its 1, and `allowance` is added to the bound."""
    if got.shape != want.shape:
        return f"the shape is {got.shape}; expected {want.shape}"
    tolerance = default_tolerance(got.dtype) if tolerance is None else tolerance
    with np.errstate(all="ignore"):
        if _is_plainly_close(got, want, tolerance, scale):
            return ""
        errors = absolute_errors(got, want)
        if allowance is not None:
            errors = np.where(errors <= allowance, 0, errors - allowance)
        if got.dtype.kind not in "iub":
            errors = errors / (scale + np.nan_to_num(np.abs(want.astype(np.float64))))
    [wrong] = np.nonzero(errors.reshape(-1) > tolerance)
    if not len(wrong):
        return ""
    worst, first, last = (index_of(position, got.shape) for position in (errors.argmax(), wrong[0], wrong[-1]))
    problem = (
        f"{len(wrong)} of {got.size} elements are off by more than {tolerance:g}, from index {first} to {last}. "
        f"The worst is at index {worst}: {got[worst]!s}, where {want[worst]!s} is expected"
    )
    is_poison = (got.reshape(-1)[wrong].view(np.uint8).reshape(len(wrong), -1) == 0xFF).all(axis=1)
    if is_poison.all() or (got.itemsize > 1 and is_poison.any()):
        problem += f". {is_poison.sum()} of them have all bits set, as if they were never written"
    return problem


def _is_plainly_close(got: Array, want: Array, tolerance: float, scale: float) -> bool:
    """A shortcut for large tensors."""
    if got.dtype != want.dtype:
        return False
    if got.tobytes() == want.tobytes():
        return True
    return got.dtype == np.float32 and bool((abs(got - want) < tolerance * (scale + abs(want))).all())


def assert_same_bits(
    run: Callable[[str, int], Iterable[Array]], targets: Sequence[Target] | None = None
) -> list[Array]:
    """Calls `run(isa, threads)`, which returns arrays, on each target. They must agree. Returns the first's."""
    first, *others = targets or all_targets()
    expected = list(run(*first))
    digests = list(map(digest, expected))
    for target in others:
        if list(map(digest, results := list(run(*target)))) != digests:
            raise AssertionError(
                f"{describe(target)} gives other bits than {describe(first)} {other_bits(results, expected)}"
            )
    return expected


def other_bits(results: Sequence[Array], expected: Sequence[Array]) -> str:
    """Where they differ, if they do."""
    for number, (got, want) in enumerate(zip(results, expected, strict=True)):
        if digest(got) != digest(want):
            return f"in output {number}: {mismatch(got, want, 0) or 'only the type or the sign of a zero differs'}"
    return ""
