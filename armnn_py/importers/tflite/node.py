"""What an importer function is, and what it is given.

    @imports("LEAKY_RELU")
    def leaky_relu(node: Node, x: Tensor, *, alpha: float = 0) -> Tensor: ...

Positional parameters are the node's inputs (None for one left out, where that is the default) and keyword parameters
are its options, named as in the schema. One with a default may be absent from the file. An option that the function
does not name is refused unless it has the schema's default, so none is ever ignored by accident.

`importers/node.py` shows how to read a value that the model computes.
"""

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from armnn_py.errors import ParseError, UnsupportedError
from armnn_py.graph import Network
from armnn_py.graph.graph import Tensor
from armnn_py.importers import node as shared
from armnn_py.importers.node import Function, keywords_of, signature_of
from armnn_py.importers.tflite.file import File, StoredTensor
from armnn_py.system.registry import Registry
from armnn_py.tensor import Array, Quantization, TensorInfo
from armnn_py.workloads.core import Rounding
from armnn_py.workloads.quantization.reinterpret import ReinterpretDescriptor

Registered = TypeVar("Registered", bound=Callable[..., Any])
T = TypeVar("T")


@dataclass
class Node(shared.Node):
    # As the file declares them. Their types and quantisations count, and their shapes do not.
    results: Sequence[TensorInfo] = ()
    intermediates: Sequence[Quantization | None] = ()
    # Of the scales that the file gives each quantised input: see scales.py.
    signs: Sequence[Array] = ()
    # The inputs that are there and then the outputs, for what a `TensorInfo` leaves out.
    stored: Sequence[StoredTensor] = ()

    @property
    def result(self) -> TensorInfo:
        return self.results[0]

    def refuse_negative_scales(self) -> None:
        """For a node that needs the file's own integers."""
        if any(np.any(signs < 0) for signs in self.signs):
            raise UnsupportedError("an input has a scale below zero, which this operator does not take")

    def add_result(self, params: Any, x: Tensor, *others: Tensor | None) -> Tensor:
        """Adds the layer that makes the node's result. On a quantised `x` it rounds as TFLite does, to that result."""
        if x.info.quantization is None:
            return self.add(params, x, *others)
        return self.add(dataclasses.replace(params, rounding=Rounding.TFLITE), x, *others, like=self.result)

    def relabelled(self, x: Tensor, like: TensorInfo | None = None) -> Tensor:
        """The same integers with the quantisation of `like`, or with none."""
        if x.info.quantization == (like and like.quantization):
            return x
        return self.add(ReinterpretDescriptor(), x, like=like)

    def predicted(self, outputs: Sequence[TensorInfo]) -> Sequence[TensorInfo]:
        return [result.with_shape(output.shape) for result, output in zip(self.results, outputs)]


class Handle(NamedTuple):
    """What a tensor of the type RESOURCE holds. It exists only while a model is read."""

    variable: str


Operand = Tensor | Handle
Variables = dict[str, Tensor]


class Subgraphs(Protocol):
    file: File
    initializers: set[int]  # those that gave the variables their first values

    def read(
        self, index: int, network: Network, inputs: Sequence[Operand], variables: Variables
    ) -> tuple[list[Operand], Variables]:
        """Adds a subgraph's layers. Gives its outputs, and what these variables hold after it."""


@dataclass
class SteeringNode(Node):
    """One that calls subgraphs or works on variables. Its tensors come and go without their quantisations."""

    subgraphs: Subgraphs = dataclasses.field(kw_only=True)
    # The function puts their new values here.
    variables: Variables = dataclasses.field(kw_only=True)


def chosen(option: str, number: int, choices: Mapping[int, T]) -> T:
    """What a value of one of the schema's enumerations stands for."""
    if number not in choices:
        raise ParseError(f"{option} is {number}; expected one of {', '.join(map(str, choices))}")
    return choices[number]


class Importer(NamedTuple):
    function: Function
    # The positions of inputs that are state tensors. The function returns their new values after its outputs.
    updates: Sequence[int]
    steers: bool  # it takes a `SteeringNode`, and is never deferred

    @property
    def signature(self) -> inspect.Signature:
        return signature_of(self.function)

    @property
    def options(self) -> frozenset[str]:
        return keywords_of(self.function)


# The modules that hold importers. The commonest come first, so that most models never import the rest.
_FAMILIES = (
    "weighted",
    "elementwise",
    "windows",
    "movement",
    "shapes",
    "reduction",
    "indexing",
    "resizing",
    "along_axes",
    "blocks",
    "bidirectional",
    "control",
    "detection",
    "formulas",
    "loops",
    "plain_rnn",
    "recurrent",
    "scatter",
    "spectra",
    "svdf",
    "transposed",
)
IMPORTERS: Registry[str, Importer] = Registry(*(f"{__package__}.{family}" for family in _FAMILIES))


def imports(*operators: str, updates: Sequence[int] = (), steers: bool = False) -> Callable[[Registered], Registered]:
    def register(function: Registered) -> Registered:
        importer = Importer(function, updates, steers)
        for operator in operators:
            IMPORTERS[operator] = importer
        return function

    return register
