"""What the rewrites for a decoder share."""

import dataclasses
from collections.abc import Mapping

from armnn_py.graph.control import Control
from armnn_py.graph.graph import Graph, Layer, Tensor


class CannotRewrite(Exception):
    """The graph has another form. A decoder then does without what the rewrite would have saved."""


def resized(tensor: Tensor, axis: int, size: int) -> Tensor:
    shape = list(tensor.info.shape)
    shape[axis] = size
    return Tensor(tensor.info.with_shape(shape))


def with_replaced(graph: Graph, layers: Mapping[Layer, Layer], tensors: Mapping[Tensor, Tensor]) -> Graph:
    """The new layers still name the old tensors."""

    def rewired(layer: Layer) -> Layer:
        if tensors.keys().isdisjoint([*layer.inputs, *layer.outputs]):
            return layer
        inputs, outputs = ([tensors.get(x, x) for x in side] for side in (layer.inputs, layer.outputs))
        if isinstance(params := layer.params, Control):
            params = dataclasses.replace(params, outputs=tuple(y.info for y in outputs))
        return dataclasses.replace(layer, params=params, inputs=inputs, outputs=outputs)

    inputs, outputs = ({name: tensors.get(x, x) for name, x in side.items()} for side in (graph.inputs, graph.outputs))
    rewritten = [rewired(layers.get(layer, layer)) for layer in graph.layers]
    return dataclasses.replace(graph, inputs=inputs, outputs=outputs, layers=rewritten)
