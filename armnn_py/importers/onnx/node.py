"""What an importer function is, and what it is given.

    @imports("LeakyRelu")
    def leaky_relu(node: Node, x: Tensor, *, alpha: float = 0.01) -> Tensor: ...

Positional parameters are the node's inputs (None for one left out) and keyword parameters are its attributes. An
attribute that the function does not name is refused, so none is ever ignored by accident.

`importers/node.py` shows how to read a value that the model computes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from armnn_py.importers.node import Function, keywords_of
from armnn_py.importers.node import Node as Node

Registered = TypeVar("Registered", bound=Function)


class ByDefinition(Exception):
    """An importer function raises this for a node that is to be the nodes by which ONNX defines its operator."""


@dataclass(frozen=True)
class Subgraph:
    """An attribute that is a graph. `read` adds its nodes to a node's network, given the values of its inputs."""

    read: Callable[[Node, Sequence[Any]], list[Any]]
    # As the file declares them, or 0.
    input_ranks: Sequence[int]
    output_types: Sequence[int]


@dataclass(frozen=True)
class Importer:
    function: Function
    attributes: frozenset[str]
    # For a node that ONNX's checker does not know: the operator and opset whose inputs and attributes it has.
    form: tuple[str, int] | None


# By operator, then by the first opset that the function serves.
IMPORTERS: dict[str, dict[int, Importer]] = {}


def imports(*op_types: str, since: int = 1, form: tuple[str, int] | None = None) -> Callable[[Registered], Registered]:
    def register(function: Registered) -> Registered:
        importer = Importer(function, keywords_of(function), form)
        for op_type in op_types:
            IMPORTERS.setdefault(op_type, {})[since] = importer
        return function

    return register
