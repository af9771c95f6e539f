"""DepthToSpace spreads channels over square blocks of pixels, and SpaceToDepth gathers them back."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.strided import read_strided
from armnn_py.tensor import Array, DataLayout, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, dense_strides, equal
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_rank

__all__ = [
    "DepthToSpaceDescriptor",
    "DepthToSpaceQueueDescriptor",
    "NeonDepthToSpaceWorkload",
    "NeonSpaceToDepthWorkload",
    "RefDepthToSpaceWorkload",
    "RefSpaceToDepthWorkload",
    "SpaceToDepthDescriptor",
    "SpaceToDepthQueueDescriptor",
]


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Blocks(core.Descriptor):
    block_size: int
    data_layout: DataLayout = DataLayout.NCHW
    channels_outermost: bool = False


@dataclasses.dataclass(frozen=True, kw_only=True)
class DepthToSpaceDescriptor(_Blocks):
    """The depth counts a block's rows, its columns, then the channels, as in Arm NN, TFLite and ONNX's DCR mode.

    With `channels_outermost` it counts the channels first, as in PyTorch's pixel shuffle and ONNX's CRD mode.
    """


@dataclasses.dataclass(frozen=True, kw_only=True)
class SpaceToDepthDescriptor(_Blocks):
    """The inverse of `DepthToSpaceDescriptor` with the same fields."""


def infer(params: _Blocks, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data], block = inputs, params.block_size
    check_rank("the input", data, 4, 4)
    if block < 1:
        raise InvalidArgumentError(f"block_size is {block}; expected 1 or more")
    batch, channels, spatial = params.data_layout.split(data.shape)
    if isinstance(params, DepthToSpaceDescriptor):
        fits = equal(channels % block**2, 0)
        require(fits, lambda: f"the input has {channels} channels; expected a multiple of {block**2}")
        shape = params.data_layout.join(batch, channels // block**2, [size * block for size in spatial])
    else:
        fits = all_of(*(equal(size % block, 0) for size in spatial))
        require(fits, lambda: f"the input's height and width are {spatial}; expected multiples of {block}")
        shape = params.data_layout.join(batch, channels * block**2, [size // block for size in spatial])
    return [data.with_shape(shape)]


def configure(
    params: _Blocks, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    # Both sides are these six axes, in different orders. y and x count within a block.
    spreads, layout, block = isinstance(params, DepthToSpaceDescriptor), params.data_layout, params.block_size
    batch, depth, (height, width) = layout.split((inputs if spreads else outputs)[0].info.shape)
    sizes = {"n": batch, "c": depth // block**2, "h": height, "w": width, "y": block, "x": block}
    deep = "".join(layout.join("n", "cyx" if params.channels_outermost else "yxc", ["h", "w"]))
    wide = "".join(layout.join("n", "c", ["hy", "wx"]))
    before, after = (deep, wide) if spreads else (wide, deep)
    strides = dict(zip(before, dense_strides(tuple(sizes[axis] for axis in before))))
    read_strided(program, inputs[0], [sizes[axis] for axis in after], [strides[axis] for axis in after], outputs[0])


def _matching_parts(params: _Blocks, channels: int) -> Iterator[tuple[Any, Any]]:
    """For each place in a block, its index into the deep tensor and into the wide one."""
    block, whole = params.block_size, slice(None)
    for place, (y, x) in enumerate(itertools.product(range(block), repeat=2)):
        grouped = slice(place * channels, (place + 1) * channels)
        yield (
            params.data_layout.join(
                whole, slice(place, None, block**2) if params.channels_outermost else grouped, [whole] * 2
            ),
            params.data_layout.join(whole, whole, [slice(y, None, block), slice(x, None, block)]),
        )


def reference(params: _Blocks, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    result = np.empty(info.outputs[0].shape, inputs[0].dtype)
    spreads = isinstance(params, DepthToSpaceDescriptor)
    for deep, wide in _matching_parts(params, params.data_layout.split((result if spreads else inputs[0]).shape)[1]):
        result[wide if spreads else deep] = inputs[0][deep if spreads else wide]
    return [result]


def relayout(params: _Blocks, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout | None:
    for layout in DataLayout:
        if order == params.data_layout.order_to(layout, 4):
            return core.Relayout(dataclasses.replace(params, data_layout=layout), [order], order)
    return None


DEPTH_TO_SPACE = core.Operator(
    name="DepthToSpace",
    descriptor=DepthToSpaceDescriptor,
    manual=core.Manual(types="all", covers="Both layouts; both orders of the depth (DCR, CRD)", ops="depth_to_space"),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=relayout,
    takes_float64=True,
    takes_storage_types=True,
)
SPACE_TO_DEPTH = dataclasses.replace(
    DEPTH_TO_SPACE,
    name="SpaceToDepth",
    descriptor=SpaceToDepthDescriptor,
    manual=core.Manual(types="all", covers="The inverse of DepthToSpace", ops="space_to_depth"),
)


class DepthToSpaceQueueDescriptor(core.QueueDescriptor, operator=DEPTH_TO_SPACE):
    """Inputs: the data, of rank 4 and any type. Outputs: the result."""


class NeonDepthToSpaceWorkload(core.NeonWorkload, operator=DEPTH_TO_SPACE):
    """DepthToSpace on CpuAcc."""


class RefDepthToSpaceWorkload(core.RefWorkload, operator=DEPTH_TO_SPACE):
    """DepthToSpace on CpuRef."""


class SpaceToDepthQueueDescriptor(core.QueueDescriptor, operator=SPACE_TO_DEPTH):
    """Inputs: the data, of rank 4 and any type. Outputs: the result."""


class NeonSpaceToDepthWorkload(core.NeonWorkload, operator=SPACE_TO_DEPTH):
    """SpaceToDepth on CpuAcc."""


class RefSpaceToDepthWorkload(core.RefWorkload, operator=SPACE_TO_DEPTH):
    """SpaceToDepth on CpuRef."""
