"""A model as its file or its `Network` defines it, before any back end or pass."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from armnn_py.graph.graph import Graph, Tensor
from armnn_py.tensor import TensorInfo


@dataclass(frozen=True)
class Signature:
    """What a user is told of a model, and what a run is checked against."""

    inputs: Mapping[str, TensorInfo]
    outputs: Mapping[str, TensorInfo]
    # Such as a TFLite LSTM's. A model holds none of their values, so runs stay independent.
    states: Mapping[str, TensorInfo]
    # Inputs that nothing reads and that no `TensorInfo` can describe. A run may be given them.
    ignored_inputs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Definition:
    signature: Signature
    # Each state is one more input and one more output, under the name of its `port`.
    graph: Graph
    # What the file calls the tensors that layers compute.
    names: Mapping[str, Tensor] = field(default_factory=dict)


def port(state: str) -> str:
    return f"state {state}"
