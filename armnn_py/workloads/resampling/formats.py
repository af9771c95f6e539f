"""Resampling in other formats than row-major. Such a buffer is a row-major tensor of reordered axes and one block."""

import math
from typing import NamedTuple

import numpy as np

from armnn_py.program import specs
from armnn_py.tensor import BlockedFormat, TensorInfo
from armnn_py.tensor.dimensions import dense_strides
from armnn_py.tensor.info import MAX_RANK
from armnn_py.tensor.tags import Block
from armnn_py.workloads import core
from armnn_py.workloads.resampling.descriptor import ResamplingDescriptor, axes_of


class Arrangement(NamedTuple):
    order: core.Order
    blocks: tuple[Block, ...] = ()  # at most one, on an axis that is not resampled

    def format_for(self, info: TensorInfo) -> BlockedFormat:
        return BlockedFormat.dense(info.shape, self.order, self.blocks)

    def view(self, slot: core.Slot) -> core.Slot:
        """The slot's memory as a row-major tensor."""
        tiles = self.format_for(slot.info).tile_counts
        shape = [*(tiles[axis] for axis in self.order), *(size for size, _ in self.blocks)]
        return slot.viewed_as(slot.info.with_shape(shape))

    def clear_padding(self, program: core.ProgramBuilder, slot: core.Slot) -> None:
        """Zeroes what the last block has beyond the end of its axis."""
        for size, axis in self.blocks:
            if (used := slot.info.shape[axis] % size) == 0:
                continue
            shape, tiles = list(self.view(slot).info.shape), self.order.index(axis)
            strides, element_bytes = dense_strides(tuple(shape)), slot.info.data_type.itemsize
            start = (shape[tiles] - 1) * strides[tiles] + used
            rest = slot.viewed_as(slot.info.with_shape([math.prod(shape) - start]), start * element_bytes)
            shape[tiles], shape[-1] = 1, size - used
            copy = specs.StridedCopySpec(
                element_bytes=element_bytes, shape=shape, input_strides=[0] * len(shape), output_strides=strides
            )
            program.add(copy, [program.constant(np.zeros(element_bytes, np.uint8))], [rest])


def arrangement_of(params: ResamplingDescriptor, tensors: list[TensorInfo]) -> Arrangement:
    """The one that the input and the output share, or else row-major."""
    rank = tensors[0].rank
    chosen = [info for info in tensors if info.format.kind != "any"]
    for format in (info.format for info in chosen if not info.is_row_major):
        if not isinstance(format, BlockedFormat) or len(format.inner_blocks) > (rank < MAX_RANK):
            continue
        candidate = Arrangement(format.order, format.inner_blocks)
        splits_an_axis = any(axis in axes_of(params, rank) for _, axis in candidate.blocks)
        if not splits_an_axis and all(info.has_format(candidate.format_for(info)) for info in chosen):
            return candidate
    return Arrangement(tuple(range(rank)))


def formats(params: ResamplingDescriptor, info: core.WorkloadInfo) -> core.WorkloadInfo:
    tensors = [*info.inputs, *info.outputs]
    arrangement = arrangement_of(params, tensors)
    data, output = (tensor.with_format(arrangement.format_for(tensor)) for tensor in tensors)
    return core.WorkloadInfo([data], [output])
