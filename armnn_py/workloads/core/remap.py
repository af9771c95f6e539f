"""Moves data by one table of source indices per axis: the kernel behind padding and nearest resizing."""

import math
from collections.abc import Sequence

import numpy as np

from armnn_py import _native
from armnn_py.tensor import Array
from armnn_py.workloads.core.program_builder import ProgramBuilder, Slot

# The index of a position that takes the fill value.
OUTSIDE = -1


def remap(program: ProgramBuilder, source: Slot, tables: Sequence[Array | None], target: Slot, fill: float = 0) -> None:
    """`tables[axis]` gives the source index of each output index, or is None where the axis stays as it is."""
    shape, dtype = source.info.shape, source.info.data_type.dtype
    mapped = max((axis + 1 for axis, table in enumerate(tables) if table is not None), default=0)
    if mapped == 0:
        program.forward(source, target)
        return
    kernel = _native.Remap(
        program.target,
        tables=[
            _native.IndexTable(size, np.arange(size) if table is None else table)
            for size, table in zip(shape[:mapped], tables)
        ],
        block_bytes=math.prod(shape[mapped:]) * dtype.itemsize,
        fill=np.array(fill).astype(dtype).tobytes(),
    )
    program.add(kernel, [source], [target])
