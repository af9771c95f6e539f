"""Nodes that rearrange, join or pad tensors."""

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.shapes import resized, unsqueezed
from armnn_py.importers.tflite.flatbuffer import names_of
from armnn_py.importers.tflite.node import Node, chosen, imports
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of
from armnn_py.workloads.core.checks import check_shape, normalized_axes
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.pad import PadDescriptor, PaddingMode
from armnn_py.workloads.movement.transpose import TransposeDescriptor

_MIRRORS = {number: PaddingMode[name] for number, name in names_of("MirrorPadMode").items()}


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


def pairs_of(node: Node, role: str, amounts: Tensor, count: int) -> tuple[tuple[int, int], ...]:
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
    return node.add(PadDescriptor(padding=pairs_of(node, "paddings", paddings, x.info.rank), value=fill[0]), x)


@imports("MIRROR_PAD")
def mirror_pad(node: Node, x: Tensor, paddings: Tensor, *, mode: int = 0) -> Tensor:
    mirror = chosen("mode", mode, _MIRRORS)
    return node.add(PadDescriptor(padding=pairs_of(node, "paddings", paddings, x.info.rank), mode=mirror), x)
