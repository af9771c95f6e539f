"""Moves an activation into the layer that produces its input, where that has an `activation` field to spare."""

import dataclasses
from typing import Any

from armnn_py.graph.graph import Graph, Layer
from armnn_py.graph.passes.pairs import fuse_pairs
from armnn_py.tensor import DataType
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction

# A fused activation reads the float32 result. Where a function jumps, its rounding to 16 bits decides the side.
_JUMPS = {ActivationFunction[name] for name in ("FLOOR", "CEIL", "ROUND", "SIGN", "THRESHOLDED_RELU", "SHRINK")}


def fuse_activations(graph: Graph) -> Graph:
    return fuse_pairs(graph, _fuse)


def _fuse(producer: Layer, reader: Layer, index: int) -> Layer | None:
    params: Any = producer.params
    if not isinstance(reader.params, ActivationDescriptor) or getattr(params, "activation", True) is not None:
        return None
    if reader.params.function in _JUMPS and reader.inputs[0].info.data_type in (DataType.FLOAT16, DataType.BFLOAT16):
        return None
    fused = dataclasses.replace(params, activation=reader.params)
    return dataclasses.replace(producer, params=fused, outputs=reader.outputs)
