from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, call_all, tensor
from armnn_py.tensor import Array, DataType
from armnn_py.workloads.movement.channel_shuffle import ChannelShuffleDescriptor
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.depth_to_space import DepthToSpaceDescriptor, SpaceToDepthDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.gather_nd import GatherNdDescriptor
from armnn_py.workloads.movement.pad import PadDescriptor
from armnn_py.workloads.movement.space_to_batch import BatchToSpaceNdDescriptor, SpaceToBatchNdDescriptor
from armnn_py.workloads.movement.splitter import SplitterDescriptor
from armnn_py.workloads.movement.tile import TileDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "batch_to_space",
    "channel_shuffle",
    "concat",
    "depth_to_space",
    "gather",
    "gather_nd",
    "pad",
    "space_to_batch",
    "space_to_depth",
    "split",
    "tile",
    "transpose",
]


def pad(x: ArrayLike, padding: Any, mode: Any = "constant", *, value: float = 0, **options: Unpack[Options]) -> Array:
    """`padding` has a (before, after) pair for every axis, and `mode` is a `PaddingMode`."""
    return call(PadDescriptor(padding=padding, mode=mode, value=value), [tensor("x", x)], **options)


def transpose(x: ArrayLike, permutation: Any = None, **options: Unpack[Options]) -> Array:
    """`numpy.transpose`, into contiguous memory."""
    return call(TransposeDescriptor(permutation=permutation), [tensor("x", x)], **options)


def concat(parts: Sequence[ArrayLike], axis: int = 0, **options: Unpack[Options]) -> Array:
    """`numpy.concatenate`, of tensors of one type."""
    return call(ConcatDescriptor(axis=axis), [tensor(f"part {i}", part) for i, part in enumerate(parts)], **options)


def split(
    x: ArrayLike, sizes: Any, axis: int = 0, *, threads: int | None = None, isa: str | None = None
) -> tuple[Array, ...]:
    """The inverse of `concat`. `sizes` has each part's size along `axis`."""
    return tuple(call_all(SplitterDescriptor(sizes=sizes, axis=axis), [tensor("x", x)], threads=threads, isa=isa))


def tile(x: ArrayLike, multiples: Any, **options: Unpack[Options]) -> Array:
    """`numpy.tile`, with a count for every axis."""
    return call(TileDescriptor(multiples=multiples), [tensor("x", x)], **options)


def gather(x: ArrayLike, indices: ArrayLike, axis: int = 0, **options: Unpack[Options]) -> Array:
    """`numpy.take`. An index out of range is an error."""
    return call(GatherDescriptor(axis=axis), [tensor("x", x), tensor("indices", indices, DataType.INT64)], **options)


def gather_nd(x: ArrayLike, indices: ArrayLike, batch_dims: int = 0, **options: Unpack[Options]) -> Array:
    """The slices of `x` at the coordinates that lie along the last axis of `indices`."""
    inputs = [tensor("x", x), tensor("indices", indices, DataType.INT64)]
    return call(GatherNdDescriptor(batch_dims=batch_dims), inputs, **options)


def channel_shuffle(x: ArrayLike, num_groups: int, axis: int = 1, **options: Unpack[Options]) -> Array:
    """With two groups, the channels 0 to 5 come out as 0, 3, 1, 4, 2, 5."""
    return call(ChannelShuffleDescriptor(num_groups=num_groups, axis=axis), [tensor("x", x)], **options)


def depth_to_space(
    x: ArrayLike,
    block_size: int,
    *,
    data_layout: Any = "NCHW",
    channels_outermost: bool = False,
    **options: Unpack[Options],
) -> Array:
    """With `channels_outermost`, PyTorch's `pixel_shuffle`."""
    params = DepthToSpaceDescriptor(
        block_size=block_size, data_layout=data_layout, channels_outermost=channels_outermost
    )
    return call(params, [tensor("x", x)], **options)


def space_to_depth(
    x: ArrayLike,
    block_size: int,
    *,
    data_layout: Any = "NCHW",
    channels_outermost: bool = False,
    **options: Unpack[Options],
) -> Array:
    """The inverse of `depth_to_space`."""
    params = SpaceToDepthDescriptor(
        block_size=block_size, data_layout=data_layout, channels_outermost=channels_outermost
    )
    return call(params, [tensor("x", x)], **options)


def space_to_batch(
    x: ArrayLike, block_shape: Any, padding: Any = None, *, data_layout: Any = "NCHW", **options: Unpack[Options]
) -> Array:
    """`block_shape` has a size for each spatial axis, and `padding` a (before, after) pair."""
    params = SpaceToBatchNdDescriptor(block_shape=block_shape, padding=padding, data_layout=data_layout)
    return call(params, [tensor("x", x)], **options)


def batch_to_space(
    x: ArrayLike, block_shape: Any, crops: Any = None, *, data_layout: Any = "NCHW", **options: Unpack[Options]
) -> Array:
    """The inverse of `space_to_batch`."""
    params = BatchToSpaceNdDescriptor(block_shape=block_shape, crops=crops, data_layout=data_layout)
    return call(params, [tensor("x", x)], **options)
