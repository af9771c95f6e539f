"""Finds a softmax, or its logarithm, that is written out as maximum, difference, exponential and sum."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.workloads.normalization.softmax import SoftmaxDescriptor


def fuse_softmax(graph: Graph) -> Graph:
    """Only the last layer is replaced, so whatever else reads the steps before it still finds them."""
    producers = graph.producers()
    return graph.with_layers([_fused(layer, producers) or layer for layer in graph.layers])


def _does(layer: Layer | None, operator: str, kind: str) -> Layer | None:
    if layer is None or not layer.is_fusible or layer.operator.name != operator:
        return None
    params: Any = layer.params
    found = params.function if operator == "Activation" else params.operation
    is_plain = getattr(params, "activation", None) is None and getattr(params, "keep_dims", True)
    return layer if found.name == kind and is_plain else None


def _fused(last: Layer, producers: Mapping[Tensor, Layer]) -> Layer | None:
    def source(layer: Layer | None, index: int, operator: str, kind: str) -> Any:
        return layer and _does(producers.get(layer.inputs[index]), operator, kind)

    logarithm = source(_does(last, "ElementwiseBinary", "SUB"), 1, "Activation", "LOG")
    total = source(logarithm, 0, "Reduce", "SUM") or source(_does(last, "ElementwiseBinary", "DIV"), 1, "Reduce", "SUM")
    exponential = source(total, 0, "Activation", "EXP")
    difference = source(exponential, 0, "ElementwiseBinary", "SUB")
    peak = source(difference, 1, "Reduce", "MAX")
    if not peak or peak.inputs[0] is not difference.inputs[0] or not peak.params.axes:
        return None
    if last.inputs[0] is not (difference if logarithm else exponential).outputs[0]:
        return None
    if total.params.axes != peak.params.axes:
        return None
    params = SoftmaxDescriptor(axis=peak.params.axes, logarithm=bool(logarithm))
    return dataclasses.replace(last, params=params, inputs=peak.inputs)
