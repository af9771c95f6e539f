"""Moves an activation into the layer that produces its input, where that has an `activation` field to spare."""

import dataclasses
from typing import Any

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.workloads.activation import ActivationDescriptor


def fuse_activations(graph: Graph) -> Graph:
    readers = graph.reader_counts()
    layers: list[Layer] = []
    takers: dict[Tensor, int] = {}  # a tensor that can still be activated, and where its producer is
    for layer in graph.layers:
        if layer.is_accelerated and isinstance(layer.params, ActivationDescriptor) and layer.inputs[0] in takers:
            index = takers.pop(layer.inputs[0])
            producer: Any = layers[index].params
            fused = dataclasses.replace(producer, activation=layer.params)
            layers[index] = dataclasses.replace(layers[index], params=fused, outputs=layer.outputs)
            continue
        is_free = getattr(layer.params, "activation", True) is None
        if layer.is_accelerated and is_free and len(layer.outputs) == 1 and readers[layer.outputs[0]] == 1:
            takers[layer.outputs[0]] = len(layers)
        layers.append(layer)
    return graph.with_layers(layers)
