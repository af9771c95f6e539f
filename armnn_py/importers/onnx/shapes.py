"""Nodes that read or change a shape, or make a tensor from one."""

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.shapes import (
    constant_of_shape,
    expand,
    range_,
    reshape,
    reshaped,
    shape,
    squeezed,
    tile,
    unsqueezed,
)


@imports("Size")
def size(node: Node, x: Tensor) -> Tensor:
    return reshaped(node, shape(node, reshaped(node, x, tuple(range(x.info.rank)))))


@imports("Flatten")
def flatten(node: Node, x: Tensor, *, axis: int = 1) -> Tensor:
    if abs(axis) > x.info.rank:
        raise InvalidArgumentError(f"axis is {axis}; expected {-x.info.rank} to {x.info.rank}")
    axes = tuple(range(x.info.rank))
    return reshaped(node, x, axes[:axis] or 1, axes[axis:] or 1)


@imports("Squeeze", since=13)
def squeeze(node: Node, x: Tensor, axes: Tensor | None = None) -> Tensor:
    if axes is None or node.length("axes", axes) == 0:
        return squeezed(node, x)
    node.expect_rank(x, x.info.rank - axes.info.size)
    return squeezed(node, x, axes=node.integers("axes", axes))


@imports("Unsqueeze", since=13)
def unsqueeze(node: Node, x: Tensor, axes: Tensor) -> Tensor:
    node.expect_rank(x, x.info.rank + node.length("axes", axes))
    return unsqueezed(node, x, axes=node.integers("axes", axes))


imports("Shape")(shape)
imports("Reshape")(reshape)
imports("Squeeze")(squeezed)
imports("Unsqueeze")(unsqueezed)
imports("Tile")(tile)
imports("Expand")(expand)
imports("ConstantOfShape")(constant_of_shape)
imports("Range")(range_)
