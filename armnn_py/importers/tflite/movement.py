"""Nodes that rearrange, join or pad tensors."""

import math

import tflite

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.shapes import reshaped, resized, unsqueezed
from armnn_py.importers.slices import cut
from armnn_py.importers.tflite.node import Node, chosen, imports
from armnn_py.tensor import DataLayout
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, maximum
from armnn_py.workloads.core.checks import check_rank, check_shape, normalized_axes
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.depth_to_space import DepthToSpaceDescriptor, SpaceToDepthDescriptor
from armnn_py.workloads.movement.pad import PadDescriptor, PaddingMode
from armnn_py.workloads.movement.transpose import TransposeDescriptor

_MIRRORS = {tflite.MirrorPadMode.REFLECT: PaddingMode.REFLECT, tflite.MirrorPadMode.SYMMETRIC: PaddingMode.SYMMETRIC}
Pairs = tuple[tuple[int, int], ...]


@imports("TRANSPOSE")
def transpose(node: Node, x: Tensor, permutation: Tensor) -> Tensor:
    node.expect(resized(x, range(x.info.rank)))
    order = normalized_axes(node.integers("the permutation", permutation), x.info.rank)
    return node.add(TransposeDescriptor(permutation=tuple(order)), x)


@imports("CONCATENATION")
def concatenation(node: Node, first: Tensor, *others: Tensor, axis: int = 0) -> Tensor:
    return node.add_result(ConcatDescriptor(axis=axis), first, *others)


@imports("PACK")
def pack(node: Node, *parts: Tensor, axis: int = 0, values_count: int = 0) -> Tensor:
    """`values_count` only repeats the number of inputs."""
    return node.add(ConcatDescriptor(axis=axis), *(unsqueezed(node, part, axes=[axis]) for part in parts))


def _pairs(node: Node, role: str, amounts: Tensor, count: int) -> Pairs:
    check_shape(role, amounts.info, (count, 2))
    flat = node.numbers(role, amounts)
    require(all_of(*(amount >= 0 for amount in flat)), lambda: f"{role} is {flat}; expected amounts of at least 0")
    return tuple(zip(flat[::2], flat[1::2]))


@imports("PAD", "PADV2")
def pad(node: Node, x: Tensor, paddings: Tensor, value: Tensor | None = None) -> Tensor:
    x = node.relabelled(x, node.result)
    fill = node.constant("the value", value).ravel().tolist() if value else [0]
    if len(fill) != 1:
        raise InvalidArgumentError(f"the value has {len(fill)} elements; expected one")
    if value and (quantization := x.info.quantization):
        fill = [(fill[0] - quantization.offset) * quantization.scale]
    return node.add(PadDescriptor(padding=_pairs(node, "paddings", paddings, x.info.rank), value=fill[0]), x)


@imports("MIRROR_PAD")
def mirror_pad(node: Node, x: Tensor, paddings: Tensor, *, mode: int = 0) -> Tensor:
    mirror = chosen("mode", mode, _MIRRORS)
    return node.add(PadDescriptor(padding=_pairs(node, "paddings", paddings, x.info.rank), mode=mirror), x)


@imports("DEPTH_TO_SPACE")
def depth_to_space(node: Node, x: Tensor, *, block_size: int) -> Tensor:
    return node.add(DepthToSpaceDescriptor(block_size=block_size, data_layout=DataLayout.NHWC), x)


@imports("SPACE_TO_DEPTH")
def space_to_depth(node: Node, x: Tensor, *, block_size: int) -> Tensor:
    return node.add(SpaceToDepthDescriptor(block_size=block_size, data_layout=DataLayout.NHWC), x)


def _blocks(node: Node, x: Tensor, block_shape: Tensor) -> list[int]:
    check_rank("the input", x.info, 3, 4)
    node.expect(resized(x, range(x.info.rank - 1)))
    blocks = node.integers("block_shape", block_shape)
    if len(blocks) != x.info.rank - 2 or min(blocks) < 1:
        raise InvalidArgumentError(f"block_shape is {blocks}; expected {x.info.rank - 2} size(s) of at least 1")
    return blocks


@imports("SPACE_TO_BATCH_ND")
def space_to_batch(node: Node, x: Tensor, block_shape: Tensor, paddings: Tensor) -> Tensor:
    blocks = _blocks(node, x, block_shape)
    count, amounts = len(blocks), _pairs(node, "paddings", paddings, len(blocks))
    batch, *sizes, channels = x.info.shape
    steps = [(size + sum(pair)) // block for size, pair, block in zip(sizes, amounts, blocks)]
    padded = node.add(PadDescriptor(padding=((0, 0), *amounts, (0, 0))), x)
    split = reshaped(node, padded, batch, *(size for pair in zip(steps, blocks) for size in pair), channels)
    order = (*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count + 2, 2))
    moved = node.add(TransposeDescriptor(permutation=order), split)
    return reshaped(node, moved, batch * math.prod(blocks), *steps, channels)


@imports("BATCH_TO_SPACE_ND")
def batch_to_space(node: Node, x: Tensor, block_shape: Tensor, crops: Tensor) -> Tensor:
    blocks = _blocks(node, x, block_shape)
    count, amounts = len(blocks), _pairs(node, "crops", crops, len(blocks))
    stacked, *steps, channels = x.info.shape
    batch, sizes = stacked // math.prod(blocks), [step * block for step, block in zip(steps, blocks)]
    split = reshaped(node, x, *blocks, batch, *steps, channels)
    order = (count, *(axis for block in range(count) for axis in (count + 1 + block, block)), 2 * count + 1)
    whole = reshaped(node, node.add(TransposeDescriptor(permutation=order), split), batch, *sizes, channels)
    ends = [(before, maximum(size - after, 0), 1) for size, (before, after) in zip(sizes, amounts)]
    return cut(node, whole, {axis: bounds for axis, bounds in enumerate(ends, 1) if amounts[axis - 1] != (0, 0)})
