"""Moves data by one table of source indices per axis: the kernel behind padding and reversing."""

import math
from collections.abc import Sequence

import numpy as np

from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import Array, DataType, TensorInfo

# The index of a position that takes the fill value.
OUTSIDE = -1


def stepping(input_size: int, size: int, start: int = 0, step: int = 1, spacing: int = 1) -> specs.IndexTable:
    """Position p reads index `(start + p * step) / spacing`. It is outside where the input has no such index."""
    return specs.IndexTable(
        input_size=input_size,
        size=size,
        start=start,
        step=step,
        spacing=spacing,
        first=0,
        kept=input_size,
        mode=specs.PaddingMode.CONSTANT,
        list=None,
    )


def unchanged(size: int) -> specs.IndexTable:
    return stepping(size, size)


def listed(input_size: int, indices: Array) -> specs.IndexTable:
    """For indices that follow from the shapes of weights. Those of data need a formula."""
    table = stepping(input_size, len(indices))
    table.list = indices
    return table


def is_unchanged(table: specs.IndexTable) -> bool:
    fields = (table.size, table.kept, table.start, table.step, table.spacing)
    return table.list is None and fields == (table.input_size, table.input_size, 0, 1, 1)


def remap(
    program: ProgramBuilder, source: Slot, tables: Sequence[specs.IndexTable | None], target: Slot, fill: float = 0
) -> None:
    """`tables[axis]` is None where the axis stays as it is.

    `fill` is a real value: for a quantised tensor, 0 stands for the offset.
    """
    shape = source.info.shape
    mapped = max((axis + 1 for axis, table in enumerate(tables) if table and not is_unchanged(table)), default=0)
    if mapped == 0:
        program.forward(source, target)
        return
    kernel = specs.RemapSpec(
        tables=[table or unchanged(size) for size, table in zip(shape[:mapped], tables)],
        block_bytes=math.prod(shape[mapped:]) * source.info.data_type.itemsize,
        fill=element_bytes(fill, target.info),
    )
    program.add(kernel, [source], [target])


def element_bytes(value: float, info: TensorInfo) -> Array:
    return np.frombuffer(_element(value, info).tobytes(), np.uint8)


def _element(value: float, info: TensorInfo) -> Array:
    """The nearest that the tensor can hold. Integers saturate, and NaN gives 0."""
    dtype = info.data_type.dtype
    if info.data_type.is_float or info.data_type is DataType.BOOL:
        with np.errstate(over="ignore"):
            return np.array(value, np.float64).astype(dtype)
    steps = value / info.quantization.scale if info.quantization else value
    steps = 0 if math.isnan(steps) else min(max(steps, -(2**65)), 2**65)
    stored = int(steps + math.copysign(0.5, steps)) + info.quantization.offset if info.quantization else round(steps)
    return np.array(min(max(stored, info.data_type.limits[0]), info.data_type.limits[1]), dtype)
