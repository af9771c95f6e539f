from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import converted
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.shapes import constant_of_shape, reshaped, resized, shape
from armnn_py.tensor import Array, DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, equal, maximum, maybe, minimum, surely
from armnn_py.workloads.core.checks import check_type, normalized_axes, per_axis
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.depth_to_space import DepthToSpaceDescriptor, SpaceToDepthDescriptor
from armnn_py.workloads.movement.pad import PadDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor


def pairs(pads: Sequence[int]) -> tuple[tuple[int, int], ...]:
    """ONNX lists all amounts before, then all amounts after."""
    if len(pads) % 2:
        raise InvalidArgumentError(f"pads is {list(pads)}; expected two amounts for each axis")
    return tuple(zip(pads[: len(pads) // 2], pads[len(pads) // 2 :]))


@imports("Identity")
def identity(node: Node, x: Any) -> list[Any]:
    return [x]


@imports("Constant")
def constant(
    node: Node,
    *,
    value: Array | None = None,
    value_float: float | None = None,
    value_floats: Sequence[float] | None = None,
    value_int: int | None = None,
    value_ints: Sequence[int] | None = None,
) -> Tensor:
    forms = [(value, None), (value_float, "f4"), (value_floats, "f4"), (value_int, "i8"), (value_ints, "i8")]
    given = [np.asarray(content, dtype) for content, dtype in forms if content is not None]
    if len(given) != 1:
        raise InvalidArgumentError(f"there are {len(given)} values; expected one")
    return Tensor.constant(given[0])


def _check_nothing_drops(node: Node, ratio: Tensor | None, training: Tensor) -> None:
    check_type("training_mode", training.info, [DataType.BOOL])
    drops = node.number("training_mode", reshaped(node, training))
    if ratio and maybe(drops):
        is_set = converted(node, reshaped(node, ratio), DataType.BOOL)
        drops = all_of(drops, node.number("ratio", is_set))
    refusal = "training_mode is set, with a ratio other than 0; training is not supported, only inference"
    if surely(drops):
        raise UnsupportedError(refusal)
    require(equal(drops, 0), lambda: refusal)


@imports("Dropout")
def dropout(
    node: Node,
    x: Tensor,
    rate: Tensor | None = None,
    training: Tensor | None = None,
    *,
    ratio: float = 0,
    seed: int = 0,
) -> list[Tensor]:
    if training:
        _check_nothing_drops(node, rate, training)
    if node.output_count == 1:
        return [x]
    keep = np.ones(1, bool if node.opset >= 10 else x.info.data_type.dtype)
    return [x, constant_of_shape(node, shape(node, x), value=keep)]


@imports("Concat")
def concat(node: Node, *parts: Tensor, axis: int) -> Tensor:
    return node.add(ConcatDescriptor(axis=axis), *parts)


@imports("DepthToSpace")
def depth_to_space(node: Node, x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    return node.add(DepthToSpaceDescriptor(block_size=blocksize, channels_outermost=_is_crd(mode)), x)


@imports("SpaceToDepth")
def space_to_depth(node: Node, x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    return node.add(SpaceToDepthDescriptor(block_size=blocksize, channels_outermost=_is_crd(mode)), x)


def _is_crd(mode: str) -> bool:
    if mode not in ("DCR", "CRD"):
        raise InvalidArgumentError(f"mode is {mode!r}; expected DCR or CRD")
    return mode == "CRD"


@imports("Transpose")
def transpose(node: Node, x: Tensor, *, perm: Any = None) -> Tensor:
    return node.add(TransposeDescriptor(permutation=perm), x)


@imports("Pad")
def pad_by_attributes(
    node: Node, x: Tensor, *, pads: Sequence[int], mode: Any = "constant", value: float = 0
) -> Tensor:
    return node.add(PadDescriptor(padding=pairs(pads), mode=mode, value=value), x)


@imports("Pad", since=11)
def pad(
    node: Node,
    x: Tensor,
    pads: Tensor,
    value: Tensor | None = None,
    axes: Tensor | None = None,
    *,
    mode: Any = "constant",
) -> Tensor:
    rank = x.info.rank
    padded = normalized_axes(node.integers("axes", axes), rank) if axes else range(rank)
    node.expect(resized(x, padded))
    amounts = dict(zip(padded, per_axis("pads", pairs(node.numbers("pads", pads)), len(padded))))
    fill = node.constant("constant_value", value).ravel().tolist() if value else []
    padding = [amounts.get(axis, (0, 0)) for axis in range(rank)]
    if mode == "constant" and any(maybe(minimum(*pair) < 0) and maybe(maximum(*pair) > 0) for pair in padding):
        padding = list(map(_cropped_within, padding, x.info.shape))
    return node.add(PadDescriptor(padding=tuple(padding), mode=mode, value=fill[0] if fill else 0), x)


def _cropped_within(pair: tuple[int, int], size: int) -> tuple[int, int]:
    """ONNX lets one side crop past the data, into what the other side adds."""
    before, after = pair
    shift = maximum(-size - before, 0) - maximum(-size - after, 0)
    return before + shift, after - shift
