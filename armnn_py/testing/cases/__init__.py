"""The sweeps of every public operator. Tolerances leave room for any sound float32 algorithm, not only for ours."""

from armnn_py.testing.cases import (  # noqa: F401
    blocks,
    detection,
    elementwise,
    int16,
    integer_lstms,
    movement,
    normalization,
    products,
    quantized,
    recurrent,
    reductions,
    resampling,
)
from armnn_py.testing.sweep import REFUSALS, SWEEPS

__all__ = ["REFUSALS", "SWEEPS"]
