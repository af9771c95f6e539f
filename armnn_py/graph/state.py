"""State tensors, such as a TFLite LSTM's. A model holds none of their values, so runs stay independent."""

import dataclasses
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from armnn_py.graph.graph import Graph, Tensor
from armnn_py.tensor import Array, TensorInfo


class State(NamedTuple):
    before: Tensor
    after: Tensor


def port(name: str) -> str:
    """The name of the input and the output that carry a state."""
    return f"state {name}"


def zeros(info: TensorInfo) -> Array:
    return np.full(info.shape, info.quantization.offsets[0] if info.quantization else 0, info.data_type.dtype)


def from_zero(graph: Graph, states: Iterable[State]) -> Graph:
    """The graph with constants for the states that it reads."""
    start = {state.before: Tensor.constant(zeros(state.before.info), like=state.before.info) for state in states}
    layers = [dataclasses.replace(layer, inputs=[start.get(x, x) for x in layer.inputs]) for layer in graph.layers]
    return Graph(graph.inputs, {name: start.get(y, y) for name, y in graph.outputs.items()}, layers)
