"""The step that takes a tensor from any format and type to any other, for Reorder and for other operators' weights."""

import numpy as np

from armnn_py.errors import UnsupportedError
from armnn_py.lowering.blocked_copy import copy_blocked
from armnn_py.lowering.conversions import convert
from armnn_py.lowering.packed_format import PackedFormat
from armnn_py.lowering.strided import broadcast_strides
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import BlockedFormat, DataType, TensorInfo, WinogradFormat
from armnn_py.tensor.dimensions import dense_strides
from armnn_py.tensor.winograd import weight_transform


def check_reorder(source: TensorInfo, target: TensorInfo, scale_mask: int | None = None) -> None:
    """Raises unless `reorder` leads from one to the other. `scale_mask` is None without scales."""
    held, wanted = source.format, target.format
    if isinstance(held, WinogradFormat):
        is_move = isinstance(wanted, WinogradFormat) and held.alpha == wanted.alpha
        if not is_move or DataType.INT8 in (source.data_type, target.data_type):
            raise UnsupportedError(
                f"the input is {source}; Winograd weights reorder only from float32 to float32, with the same alpha"
            )
    elif isinstance(held, PackedFormat) and not held.can_unpack:
        raise UnsupportedError(f"the input is {source}; no reorder leads out of that format")
    if isinstance(wanted, WinogradFormat) and scale_mask is not None:
        if target.data_type is DataType.FLOAT32:
            raise UnsupportedError("float32 Winograd weights take no scales; leave them out")
        if scale_mask > 1:
            raise UnsupportedError(f"mask is {scale_mask}; int8 Winograd weights take 0, or 1 for each output channel")


def reorder(program: ProgramBuilder, source: Slot, target: Slot, scales: Slot | None = None) -> None:
    """Both have one logical shape. `scales` are float32 of the same rank, and broadcast against it.

    To read OHWI weights as OIHW, pass `slot.viewed_as(slot.info.permute_axes((0, 2, 3, 1)))`.
    """
    held, wanted, data_type = source.info.format, target.info.format, target.info.data_type
    if target.info.size == 0:
        return
    if isinstance(held, PackedFormat):
        packed, source = source, program.temporary(_plain(source.info))
        held.unpack(program, packed, source)
    if isinstance(wanted, BlockedFormat) and wanted.scale_adjust is not None:
        scales = _times(program, scales, wanted.scale_adjust, target.info.rank)

    if isinstance(held, WinogradFormat):
        copy_blocked(program, _transformed(source), _transformed(target))
    elif isinstance(wanted, WinogradFormat):
        _to_winograd(program, source, target, wanted, scales)
    elif isinstance(wanted, PackedFormat):
        wanted.pack(program, _row_major(program, source, data_type, scales), target)
    elif isinstance(wanted, BlockedFormat) and wanted.compensation_mask is not None:
        weights = _row_major(program, source, data_type, scales)
        gap, start = wanted.allocated_elements, wanted.compensation_offset
        program.fill(_bytes(target, gap, start - gap), 0)
        copy_blocked(program, weights, target)
        _compensate(
            program, weights, wanted, wanted.compensation_mask, _bytes(target, start, target.info.nbytes - start)
        )
    elif source.info.data_type is data_type and scales is None:
        if source.info.is_row_major and target.info.is_row_major:
            program.copy_bytes(source, target)
        else:
            copy_blocked(program, source, target)
    elif target.info.is_row_major:
        _convert(program, source, target, scales)
    else:
        copy_blocked(program, _row_major(program, source, data_type, scales), target)


def reordered(program: ProgramBuilder, source: Slot, info: TensorInfo) -> Slot:
    """`source` itself if it has this format and type; else a reordered copy, made once if `source` is constant."""
    if source.info.lies_like(info) and source.info.data_type is info.data_type:
        return source
    return program.derive("reordered", [source], info, lambda p, sources, target: reorder(p, sources[0], target))


def _plain(info: TensorInfo) -> TensorInfo:
    return TensorInfo(info.shape, info.data_type)


def _convert(program: ProgramBuilder, source: Slot, target: Slot, scales: Slot | None) -> None:
    # oneDNN's bfloat16 has no denormals.
    flush = target.info.data_type is DataType.BFLOAT16
    convert(program, _row_major(program, source, source.info.data_type), target, scales, flush)


def _row_major(program: ProgramBuilder, source: Slot, data_type: DataType, scales: Slot | None = None) -> Slot:
    if source.info.is_row_major and source.info.data_type is data_type and scales is None:
        return source
    result = program.temporary(TensorInfo(source.info.shape, data_type))
    reorder(program, source, result, scales)
    return result


def _times(program: ProgramBuilder, scales: Slot | None, factor: float, rank: int) -> Slot:
    constant = program.constant(np.full((1,) * rank, factor, np.float32))
    return _row_major(program, scales, DataType.FLOAT32, constant) if scales else constant


def _bytes(slot: Slot, start: int, count: int) -> Slot:
    return slot.viewed_as(TensorInfo((count,), DataType.UINT8), start)


def _compensate(program: ProgramBuilder, weights: Slot, format: BlockedFormat, mask: int, target: Slot) -> None:
    """Writes the sums of the row-major `weights` that keep the masked axes, padded as in `format`, as bytes."""
    shape, padded, starts = (
        tuple(size if mask >> axis & 1 else other for axis, size in enumerate(sizes))
        for sizes, other in ((weights.info.shape, 1), (format.padded_shape, 1), (format.padded_offsets, 0))
    )
    sums = program.temporary(TensorInfo(shape, DataType.INT32))
    program.add(specs.CompensateSpec(shape=weights.info.shape, sum_strides=broadcast_strides(shape)), [weights], [sums])
    with_padding = BlockedFormat(padded_shape=padded, strides=dense_strides(padded), padded_offsets=starts)
    sums = reordered(program, sums, sums.info.with_format(with_padding))
    # As bytes, since int8 weights may lie at any address.
    copy_blocked(program, _bytes(sums, 0, target.info.nbytes), target)


def _transformed(weights: Slot) -> Slot:
    """Winograd weights as the blocked tensor U, with the axes u, v, o and i."""
    info, format = weights.info, weights.info.format
    assert isinstance(format, WinogradFormat)
    shape = (format.alpha, format.alpha, *info.shape[:2])
    return weights.viewed_as(TensorInfo(shape, info.data_type, format=format.planes(format.alpha)))


def _transform(program: ProgramBuilder, source: Slot, format: WinogradFormat, target: Slot) -> None:
    """Lays the 3×3 filters out in the target's order first, so that the transform works on whole planes."""
    shape = (3, 3, *source.info.shape[:2])
    filters = program.temporary(TensorInfo(shape, format=format.planes(3)))
    reorder(program, source.viewed_as(source.info.with_extra().permute_axes((2, 3, 0, 1))), filters)
    count = filters.info.offset_of((0, 1, 0, 0))
    g = weight_transform(format.alpha).reshape(-1)
    program.add(
        specs.WinogradWeightsSpec(transform=g, batch=format.oc * format.ic // count, count=count), [filters], [target]
    )


def _to_winograd(
    program: ProgramBuilder, source: Slot, target: Slot, format: WinogradFormat, scales: Slot | None
) -> None:
    if target.info.data_type is DataType.FLOAT32:
        _transform(program, source, format, target)
        return
    floats = program.temporary(TensorInfo(target.info.shape, format=format))
    _transform(program, source, format, floats)
    scales = _times(program, scales, format.adj_scale, 4)
    weights = _row_major(
        program, _transformed(floats), DataType.INT8, scales.viewed_as(TensorInfo((1, 1, scales.info.size, 1)))
    )
    copy_blocked(program, weights, _transformed(target))
    row_bytes = 4 * format.oc
    sums = _bytes(target, format.compensation_offset, format.alpha**2 * row_bytes)
    _compensate(program, weights, format.planes(format.alpha), 0b111, sums)
    # Element (1, 1) of an input tile is a plain sum of unsigned values, which needs no shift.
    program.fill(_bytes(sums, (format.alpha + 1) * row_bytes, row_bytes), 0)
