"""ChannelShuffle: interleaves groups of channels, so that the next grouped convolution sees some of each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.program import specs
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import follow_axis
from armnn_py.workloads.core.checks import normalized_axes

__all__ = [
    "ChannelShuffleDescriptor",
    "ChannelShuffleQueueDescriptor",
    "NeonChannelShuffleWorkload",
    "RefChannelShuffleWorkload",
]


@dataclass(frozen=True, kw_only=True)
class ChannelShuffleDescriptor(core.Descriptor):
    """`axis` holds `num_groups` groups of neighbouring channels. The output takes one from each in turn."""

    num_groups: int
    axis: int = 1


def infer(params: ChannelShuffleDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    [axis] = normalized_axes([params.axis], data.rank)
    if params.num_groups < 1:
        raise InvalidArgumentError(f"num_groups is {params.num_groups}; expected 1 or more")
    channels, groups = data.shape[axis], params.num_groups
    require(equal(channels % groups, 0), lambda: f"the input has {channels} channels; expected a multiple of {groups}")
    return [data.with_shape(data.shape)]


def configure(
    params: ChannelShuffleDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data = inputs[0].info
    channels, *inner = data.shape[params.axis :]
    spec = specs.ChannelShuffleSpec(
        element_bytes=data.data_type.itemsize,
        outer=math.prod(data.shape[: params.axis]),
        groups=params.num_groups,
        channels_per_group=channels // params.num_groups,
        inner=math.prod(inner),
    )
    program.add(spec, inputs, outputs)


def reference(params: ChannelShuffleDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    channels = inputs[0].shape[params.axis]
    place, group = np.divmod(np.arange(channels), params.num_groups)
    return [inputs[0].take(group * (channels // params.num_groups) + place, params.axis)]


OPERATOR = core.Operator(
    name="ChannelShuffle",
    descriptor=ChannelShuffleDescriptor,
    manual=core.Manual(types="all", covers="Any number of groups, along any axis", ops="channel_shuffle"),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=follow_axis,
    takes_float64=True,
    takes_storage_types=True,
)


class ChannelShuffleQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, of any type. Outputs: the result."""


class NeonChannelShuffleWorkload(core.NeonWorkload, operator=OPERATOR):
    """ChannelShuffle on CpuAcc."""


class RefChannelShuffleWorkload(core.RefWorkload, operator=OPERATOR):
    """ChannelShuffle on CpuRef."""
