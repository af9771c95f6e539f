"""Nodes that read or change a shape, or make a tensor from one."""

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.ranges import range_
from armnn_py.importers.shapes import (
    constant_of_shape,
    expand,
    reshape,
    reshaped,
    shape,
    squeezed,
    tile,
    unsqueezed,
)


@imports("Size")
def size(node: Node, x: Tensor) -> Tensor:
    return node.tensor_of(x.info.size)


@imports("Flatten")
def flatten(node: Node, x: Tensor, *, axis: int = 1) -> Tensor:
    if abs(axis) > x.info.rank:
        raise InvalidArgumentError(f"axis is {axis}; expected {-x.info.rank} to {x.info.rank}")
    axes = tuple(range(x.info.rank))
    return reshaped(node, x, axes[:axis] or 1, axes[axis:] or 1)


@imports("Squeeze", since=13)
def squeeze(node: Node, x: Tensor, axes: Tensor | None = None) -> Tensor:
    if axes is None or node.length(axes) == 0:
        return squeezed(node, x)
    node.expect_rank(x, x.info.rank - axes.info.size)
    return squeezed(node, x, axes=node.integers("axes", axes))


@imports("Unsqueeze", since=13)
def unsqueeze(node: Node, x: Tensor, axes: Tensor) -> Tensor:
    node.expect_rank(x, x.info.rank + node.length(axes))
    return unsqueezed(node, x, axes=node.integers("axes", axes))


@imports("Range")
def range_of(node: Node, start: Tensor, limit: Tensor, delta: Tensor, *, stash_type: int = 1) -> Tensor:
    return range_(node, start, limit, delta)


imports("Shape")(shape)
imports("Reshape")(reshape)
imports("Squeeze")(squeezed)
imports("Unsqueeze")(unsqueezed)
imports("Tile")(tile)
imports("Expand")(expand)
imports("ConstantOfShape")(constant_of_shape)
