"""SpaceToBatchNd makes a sample of each place within a block of pixels, and BatchToSpaceNd interleaves them again."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.strided import read_strided
from armnn_py.tensor import Array, DataLayout, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, dense_strides, equal, maybe
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_rank, per_axis
from armnn_py.workloads.movement import pad
from armnn_py.workloads.movement.pad import PadDescriptor

__all__ = [
    "BatchToSpaceNdDescriptor",
    "BatchToSpaceNdQueueDescriptor",
    "NeonBatchToSpaceNdWorkload",
    "NeonSpaceToBatchNdWorkload",
    "RefBatchToSpaceNdWorkload",
    "RefSpaceToBatchNdWorkload",
    "SpaceToBatchNdDescriptor",
    "SpaceToBatchNdQueueDescriptor",
]

Pairs = tuple[tuple[int, int], ...]


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Blocks(core.Descriptor):
    block_shape: tuple[int, ...]
    data_layout: DataLayout = DataLayout.NCHW


@dataclasses.dataclass(frozen=True, kw_only=True)
class SpaceToBatchNdDescriptor(_Blocks):
    """`block_shape` has a size for each spatial axis, and `padding` a (before, after) pair of zeros to add first.

    The output's batch counts the places in a block, then the input's samples.
    """

    padding: Pairs | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class BatchToSpaceNdDescriptor(_Blocks):
    """The inverse of `SpaceToBatchNdDescriptor`, with `crops` for its `padding`."""

    crops: Pairs | None = None


def _margins(params: _Blocks, role: str, given: Pairs | None, data: TensorInfo) -> Pairs:
    """Checks what both operators have, and gives a pair for each spatial axis."""
    check_rank("the input", data, 3, 5)
    count = data.rank - 2
    if len(params.block_shape) != count or min(params.block_shape) < 1:
        raise InvalidArgumentError(f"block_shape is {params.block_shape}; expected {count} size(s) of at least 1")
    pairs: Pairs = ((0, 0),) * count if given is None else tuple(per_axis(role, given, count))
    are_amounts = all_of(*(amount >= 0 for pair in pairs for amount in pair))
    require(are_amounts, lambda: f"{role} is {pairs}; expected amounts of at least 0")
    return pairs


def _padding(params: _Blocks, pairs: Pairs | None, sign: int = 1) -> PadDescriptor:
    spatial = [(sign * before, sign * after) for before, after in pairs or [(0, 0)] * len(params.block_shape)]
    return PadDescriptor(padding=params.data_layout.join((0, 0), (0, 0), spatial))


def infer_gathering(params: SpaceToBatchNdDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data], blocks = inputs, params.block_shape
    pairs = _margins(params, "padding", params.padding, data)
    batch, channels, spatial = params.data_layout.split(data.shape)
    padded = tuple(size + sum(pair) for size, pair in zip(spatial, pairs))
    require(
        all_of(*(equal(size % block, 0) for size, block in zip(padded, blocks))),
        lambda: f"the padded input has the spatial sizes {padded}; expected multiples of {blocks}",
    )
    steps = [size // block for size, block in zip(padded, blocks)]
    return [data.with_shape(params.data_layout.join(batch * math.prod(blocks), channels, steps))]


def infer_spreading(params: BatchToSpaceNdDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    pairs, places = _margins(params, "crops", params.crops, inputs[0]), math.prod(params.block_shape)
    stacked = inputs[0].shape[0]
    require(equal(stacked % places, 0), lambda: f"the input has {stacked} samples; expected a multiple of {places}")
    whole = _interleaved(params, inputs[0])
    batch, channels, spatial = params.data_layout.split(whole.shape)
    sizes = [size - sum(pair) for size, pair in zip(spatial, pairs)]
    require(all_of(*(size >= 0 for size in sizes)), lambda: f"crops is {pairs}, beyond the spatial sizes {spatial}")
    return [whole.with_shape(params.data_layout.join(batch, channels, sizes))]


def _interleaved(params: _Blocks, stacked: TensorInfo) -> TensorInfo:
    """The other side of the tensor with the larger batch, margins included."""
    batch, channels, steps = params.data_layout.split(stacked.shape)
    sizes = [step * block for step, block in zip(steps, params.block_shape)]
    return stacked.with_shape(params.data_layout.join(batch // math.prod(params.block_shape), channels, sizes))


def _rearrange(params: _Blocks, source: core.Slot, target: core.Slot, program: core.ProgramBuilder) -> None:
    # Both sides are the same axes in different orders. d, h and w count blocks, and z, y and x count within one.
    gathers, layout = isinstance(params, SpaceToBatchNdDescriptor), params.data_layout
    batch, channels, steps = layout.split((target if gathers else source).info.shape)
    outer, inner = "dhw"[-len(steps) :], "zyx"[-len(steps) :]
    sizes = dict(
        zip(f"nc{outer}{inner}", [batch // math.prod(params.block_shape), channels, *steps, *params.block_shape])
    )
    stacked = "".join(layout.join(f"{inner}n", "c", list(outer)))
    whole = "".join(layout.join("n", "c", [step + place for step, place in zip(outer, inner)]))
    before, after = (whole, stacked) if gathers else (stacked, whole)
    strides = dict(zip(before, dense_strides(tuple(sizes[axis] for axis in before))))
    read_strided(program, source, [sizes[axis] for axis in after], [strides[axis] for axis in after], target)


def configure_gathering(
    params: SpaceToBatchNdDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    padded = program.temporary(_interleaved(params, outputs[0].info))
    pad.configure(_padding(params, params.padding), inputs, [padded], program)
    _rearrange(params, padded, outputs[0], program)


def configure_spreading(
    params: BatchToSpaceNdDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    if not any(maybe(amount) for pair in params.crops or () for amount in pair):
        _rearrange(params, inputs[0], outputs[0], program)
        return
    _rearrange(params, inputs[0], whole := program.temporary(_interleaved(params, inputs[0].info)), program)
    pad.configure(_padding(params, params.crops, sign=-1), [whole], outputs, program)


def _places(params: _Blocks) -> Iterator[Any]:
    """For each place in a block, the index of its pixels."""
    for place in np.ndindex(params.block_shape):
        strided = [slice(start, None, block) for start, block in zip(place, params.block_shape)]
        yield params.data_layout.join(slice(None), slice(None), strided)


def reference_gathering(
    params: SpaceToBatchNdDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo
) -> list[Array]:
    [padded] = pad.reference(_padding(params, params.padding), inputs, info)
    return [np.concatenate([padded[place] for place in _places(params)])]


def reference_spreading(
    params: BatchToSpaceNdDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo
) -> list[Array]:
    whole = np.empty(_interleaved(params, info.inputs[0]).shape, inputs[0].dtype)
    for place, part in zip(_places(params), np.split(inputs[0], math.prod(params.block_shape))):
        whole[place] = part
    return pad.reference(_padding(params, params.crops, sign=-1), [whole], info)


SPACE_TO_BATCH = core.Operator(
    name="SpaceToBatchNd",
    descriptor=SpaceToBatchNdDescriptor,
    manual=core.Manual(types="all", covers="1 to 3 dimensions; padding; both layouts", ops="space_to_batch"),
    input_counts=[1],
    infer=infer_gathering,
    configure=configure_gathering,
    reference=reference_gathering,
    takes_float64=True,
    takes_storage_types=True,
)
BATCH_TO_SPACE = dataclasses.replace(
    SPACE_TO_BATCH,
    name="BatchToSpaceNd",
    descriptor=BatchToSpaceNdDescriptor,
    manual=core.Manual(types="all", covers="The inverse of SpaceToBatchNd", ops="batch_to_space"),
    infer=infer_spreading,
    configure=configure_spreading,
    reference=reference_spreading,
)


class SpaceToBatchNdQueueDescriptor(core.QueueDescriptor, operator=SPACE_TO_BATCH):
    """Inputs: the data, of rank 3 to 5 and any type. Outputs: the result."""


class NeonSpaceToBatchNdWorkload(core.NeonWorkload, operator=SPACE_TO_BATCH):
    """SpaceToBatchNd on CpuAcc."""


class RefSpaceToBatchNdWorkload(core.RefWorkload, operator=SPACE_TO_BATCH):
    """SpaceToBatchNd on CpuRef."""


class BatchToSpaceNdQueueDescriptor(core.QueueDescriptor, operator=BATCH_TO_SPACE):
    """Inputs: the data, of rank 3 to 5 and any type. Outputs: the result."""


class NeonBatchToSpaceNdWorkload(core.NeonWorkload, operator=BATCH_TO_SPACE):
    """BatchToSpaceNd on CpuAcc."""


class RefBatchToSpaceNdWorkload(core.RefWorkload, operator=BATCH_TO_SPACE):
    """BatchToSpaceNd on CpuRef."""
