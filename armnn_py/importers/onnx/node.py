"""What an importer function is, and what it is given.

    @imports("LeakyRelu")
    def leaky_relu(node: Node, x: Tensor, *, alpha: float = 0.01) -> Tensor: ...

Positional parameters are the node's inputs (None for one left out) and keyword parameters are its attributes. An
attribute that the function does not name is refused, so none is ever ignored by accident.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from armnn_py.errors import UnsupportedError
from armnn_py.graph import Network
from armnn_py.graph.graph import Tensor
from armnn_py.tensor import Array
from armnn_py.workloads.core import Descriptor

Function = TypeVar("Function", bound=Callable[..., Tensor | Sequence[Tensor]])


@dataclass(frozen=True)
class Node:
    network: Network
    name: str
    opset: int
    output_count: int

    def add(self, params: Descriptor, *inputs: Tensor | Array | None) -> Tensor:
        """Adds a layer under the node's name. Inputs that are None are left out."""
        return self.network.add_layer(params, *(x for x in inputs if x is not None), name=self.name)

    def constant(self, role: str, tensor: Tensor) -> Array:
        if tensor.value is None:
            raise UnsupportedError(f"{role} is computed by the model; only a constant is supported")
        return tensor.value


@dataclass(frozen=True)
class Importer:
    function: Callable[..., Tensor | Sequence[Tensor]]
    attributes: frozenset[str]


# By operator, then by the first opset that the function serves.
IMPORTERS: dict[str, dict[int, Importer]] = {}


def imports(*op_types: str, since: int = 1) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        parameters = inspect.signature(function).parameters.values()
        importer = Importer(function, frozenset(p.name for p in parameters if p.kind is p.KEYWORD_ONLY))
        for op_type in op_types:
            IMPORTERS.setdefault(op_type, {})[since] = importer
        return function

    return register
