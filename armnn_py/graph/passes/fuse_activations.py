"""Moves an activation into the layer that produces its input, where that has an `activation` field to spare."""

import dataclasses
from typing import Any

from armnn_py.graph.graph import Graph, Layer
from armnn_py.graph.passes.pairs import fuse_pairs
from armnn_py.workloads.activation import ActivationDescriptor


def fuse_activations(graph: Graph) -> Graph:
    return fuse_pairs(graph, _fuse)


def _fuse(producer: Layer, reader: Layer, index: int) -> Layer | None:
    params: Any = producer.params
    if not isinstance(reader.params, ActivationDescriptor) or getattr(params, "activation", True) is not None:
        return None
    fused = dataclasses.replace(params, activation=reader.params)
    return dataclasses.replace(producer, params=fused, outputs=reader.outputs)
