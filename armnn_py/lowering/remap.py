"""Moves data by one table of source indices per axis: the kernel behind padding and nearest resizing."""

import math
from collections.abc import Sequence

import numpy as np

from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.system.limits import check_table
from armnn_py.tensor import Array, DataType, TensorInfo

# The index of a position that takes the fill value.
OUTSIDE = -1
# In elements. The indices of so many stay in the first-level cache.
_SMALL_PLANE = 4096


def remap(program: ProgramBuilder, source: Slot, tables: Sequence[Array | None], target: Slot, fill: float = 0) -> None:
    """`tables[axis]` gives the source index of each output index, or is None where the axis stays as it is.

    `fill` is a real value: for a quantised tensor, 0 stands for the offset.
    """
    shape = source.info.shape
    mapped = max((axis + 1 for axis, table in enumerate(tables) if table is not None), default=0)
    if mapped == 0:
        program.forward(source, target)
        return
    check_table(sum(size for size, table in zip(shape[:mapped], tables) if table is None))
    axes = [(size, np.arange(size) if table is None else table) for size, table in zip(shape[:mapped], tables)]
    block = math.prod(shape[mapped:])
    if mapped > 1:
        (height, rows), (width, columns) = axes[-2:]
        # A small plane that widens goes as one row, whose stores are all whole vectors.
        if width < len(columns) and len(rows) * len(columns) * block <= _SMALL_PLANE:
            is_outside = (rows[:, None] == OUTSIDE) | (columns == OUTSIDE)
            axes[-2:] = [(height * width, np.where(is_outside, OUTSIDE, rows[:, None] * width + columns).ravel())]
    kernel = specs.RemapSpec(
        tables=[specs.IndexTable(input_size=size, indices=indices) for size, indices in axes],
        block_bytes=block * source.info.data_type.itemsize,
        fill=np.frombuffer(_element(fill, target.info).tobytes(), np.uint8),
    )
    program.add(kernel, [source], [target])


def _element(value: float, info: TensorInfo) -> Array:
    """The nearest that the tensor can hold. Integers saturate, and NaN gives 0."""
    dtype = info.data_type.dtype
    if info.data_type.is_float or info.data_type is DataType.BOOL:
        with np.errstate(over="ignore"):
            return np.array(value, np.float64).astype(dtype)
    steps = value / info.quantization.scale if info.quantization else value
    steps = 0 if math.isnan(steps) else min(max(steps, -(2**65)), 2**65)
    stored = int(steps + math.copysign(0.5, steps)) + info.quantization.offset if info.quantization else round(steps)
    return np.array(min(max(stored, np.iinfo(dtype).min), np.iinfo(dtype).max), dtype)
