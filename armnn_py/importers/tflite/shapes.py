"""Nodes that read or change a shape, or make a tensor from one."""

from collections.abc import Sequence

import numpy as np

from armnn_py.graph.graph import Tensor
from armnn_py.importers import ranges, shapes
from armnn_py.importers.arithmetic import converted
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import broadcast
from armnn_py.workloads.core.checks import check_type
from armnn_py.workloads.movement.bit_cast import BitCastDescriptor


@imports("SHAPE")
def shape(node: Node, x: Tensor, *, out_type: int = 0) -> Tensor:
    """The option only repeats the result's type."""
    return converted(node, shapes.shape(node, x), node.result.data_type)


@imports("RANK")
def rank(node: Node, x: Tensor) -> Tensor:
    return Tensor.constant(np.array(x.info.rank, np.int32))


@imports("RESHAPE")
def reshape(node: Node, x: Tensor, shape: Tensor | None = None, *, new_shape: Sequence[int] = ()) -> Tensor:
    if shape and shape.info.rank == 1 and shape.info.data_type in (DataType.INT32, DataType.INT64):
        return shapes.reshape(node, x, shape, allowzero=True)
    # Old converters write the shape of a scalar as one zero.
    return shapes.reshaped(node, x, *(() if new_shape == (0,) else new_shape))


@imports("SQUEEZE")
def squeeze(node: Node, x: Tensor, *, squeeze_dims: Sequence[int] = ()) -> Tensor:
    # A result whose rank varies could not be relabelled afterwards.
    x = x if squeeze_dims or x.info.data_type is not node.result.data_type else node.relabelled(x, node.result)
    return shapes.squeezed(node, x, axes=squeeze_dims)


@imports("EXPAND_DIMS")
def expand_dims(node: Node, x: Tensor, axis: Tensor) -> Tensor:
    node.expect_rank(x, x.info.rank + 1)
    return shapes.unsqueezed(node, x, axes=[node.integer("axis", axis)])


@imports("BROADCAST_TO")
def broadcast_to(node: Node, x: Tensor, shape: Tensor) -> Tensor:
    return shapes.expand(node, x, shape)


@imports("BROADCAST_ARGS")
def broadcast_args(node: Node, first: Tensor, second: Tensor) -> Tensor:
    sizes = broadcast(*(tuple(shapes.sizes_in(node, "a shape", x)) for x in (first, second)))
    return node.tensor_of(sizes, first.info.data_type)


@imports("BITCAST")
def bitcast(node: Node, x: Tensor) -> Tensor:
    node.refuse_negative_scales()
    return node.add(BitCastDescriptor(data_type=node.result.data_type), node.relabelled(x))


@imports("DENSIFY")
def densify(node: Node, x: Tensor) -> Tensor:
    """Every constant is dense once it is read. This one no longer counts as sparse."""
    return Tensor.constant(node.constant("the input", x), like=x.info)


@imports("FILL")
def fill(node: Node, shape: Tensor, value: Tensor) -> Tensor:
    return shapes.expand(node, value, shape)


@imports("ZEROS_LIKE")
def zeros_like(node: Node, x: Tensor) -> Tensor:
    zero = Tensor.constant(np.zeros([1] * x.info.rank, x.info.data_type.dtype), like=x.info)
    return shapes.repeated(node, zero, x.info.shape)


@imports("RANGE")
def range_(node: Node, start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    """LiteRT finds the length in float32, and adds `delta` to each value to get the next."""
    check_type("start", start.info, [DataType.FLOAT32, DataType.INT32, DataType.INT64])
    return ranges.range_(node, start, limit, delta, accumulates=True)


imports("TILE")(shapes.tile)
