"""Weights that stay in fewer bits than float32's, packed as cpp/kernels/narrow_matrix.hpp draws them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from armnn_py.lowering.conversions import as_float32, convert, element_type
from armnn_py.lowering.panels import pack_panels, panels, panels_info
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.dimensions import is_known

# A smaller matrix stays in the cache as float32, where widening it in each run only costs time.
LEAST_NARROW_SIZE = 2**12
_LEAST_NARROWED_SIZE = 2**16
_CHECKED_AT_ONCE = 2**16


class PackedWeights(NamedTuple):
    spec: specs.NarrowWeights
    slots: list[Slot]

    @property
    def are_float32(self) -> bool:
        return len(self.slots) == 1 and self.slots[0].info.data_type is DataType.FLOAT32


def packed_floats(program: ProgramBuilder, source: Slot, columns: int, depth: int, by_columns: bool) -> PackedWeights:
    """Exporters widen a model's 16-bit weights to float32. Weights that lose nothing by it are narrowed again."""
    size = columns * depth if is_known(columns, depth) else 0
    if size < LEAST_NARROW_SIZE:
        source = as_float32(program, source)
    data_type = _narrowest(source) if size >= _LEAST_NARROWED_SIZE else source.info.data_type
    slot = _panels_as(program, source, data_type, columns, depth, by_columns)
    spec = specs.NarrowWeights(columns=columns, depth=depth, block_size=1, bits=0, scale_type=element_type(data_type))
    return PackedWeights(spec, [slot])


def packed_codes(
    program: ProgramBuilder, bits: int, block_size: int, depth: int, codes: Slot, scales: Slot, *zero_points: Slot
) -> PackedWeights:
    """Each of the three has a row for each column. Zero points are optional, and may be bytes."""
    columns, blocks = scales.info.shape
    words = codes.viewed_as(TensorInfo((columns, blocks * block_size * bits // 32)))
    scales, *zero_points = (  # type: ignore[assignment]
        _panels_as(program, x, _narrowest(x), columns, blocks, True) for x in (scales, *zero_points)
    )
    spec = specs.NarrowWeights(
        columns=columns,
        depth=depth,
        block_size=block_size,
        bits=bits,
        scale_type=element_type(scales.info.data_type),
        zero_point_type=element_type(zero_points[0].info.data_type) if zero_points else None,
    )
    return PackedWeights(spec, [scales, panels(program, words, 1, columns, words.info.shape[1], True), *zero_points])


def _panels_as(
    program: ProgramBuilder, source: Slot, data_type: DataType, columns: int, depth: int, by_columns: bool
) -> Slot:
    if source.info.data_type is data_type:
        return panels(program, source, 1, columns, depth, by_columns)

    def narrow(program: ProgramBuilder, sources: Sequence[Slot], target: Slot) -> None:
        convert(program, sources[0], converted := program.temporary(TensorInfo(source.info.shape, data_type)))
        pack_panels(program, converted, 1, columns, depth, by_columns, target)

    return program.derive(("narrowed", by_columns), [source], panels_info(1, columns, depth, data_type), narrow)


def _narrowest(source: Slot) -> DataType:
    """A float type that holds every element exactly."""
    if source.info.data_type is DataType.UINT8:
        return DataType.BFLOAT16
    if source.info.data_type is not DataType.FLOAT32 or (values := source.value) is None:
        return source.info.data_type
    flat = values.reshape(-1)
    for data_type, holds in ((DataType.BFLOAT16, _fits_bfloat16), (DataType.FLOAT16, _fits_float16)):
        if all(holds(flat[start : start + _CHECKED_AT_ONCE]) for start in range(0, flat.size, _CHECKED_AT_ONCE)):
            return data_type
    return DataType.FLOAT32


def _fits_bfloat16(values: Array) -> bool:
    return not np.bitwise_or.reduce(values.view(np.uint32)) & 0xFFFF


def _fits_float16(values: Array) -> bool:
    """NumPy's own cast is ten times slower."""
    if np.bitwise_or.reduce(values.view(np.uint32)) & 0x1FFF or not np.all(np.abs(values) <= 65504):
        return False
    steps = values * np.float32(2**24)
    return bool(np.all(steps == np.rint(steps)))
