"""Walks a subgraph and adds its layers to a `Network`, collecting every node that cannot be imported."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

import numpy as np

from armnn_py.errors import ArmnnError, ParseError, UnsupportedError, with_context
from armnn_py.graph import Network
from armnn_py.graph.graph import Tensor
from armnn_py.importers.builder import Builder
from armnn_py.importers.node import listed
from armnn_py.importers.ranks import Reading, read_all
from armnn_py.importers.tflite.complex import check_complex
from armnn_py.importers.tflite.control import variable_name
from armnn_py.importers.tflite.custom_options import CUSTOM_OPERATORS
from armnn_py.importers.tflite.file import File, StoredNode, Subgraph
from armnn_py.importers.tflite.node import IMPORTERS, Handle, Importer, Node, Operand, SteeringNode, Variables
from armnn_py.importers.tflite.stored import constant_of, declared_info
from armnn_py.system.limits import MAX_NESTING
from armnn_py.tensor import TensorInfo

# A subgraph is read for each call, and again for each loop around it. This bounds the nodes that a small file can make.
_NODE_ALLOWANCE, _READINGS_PER_NODE = 10_000, 16


def tensor_names(graph: Subgraph) -> list[str]:
    """A name that is empty, or that several of the inputs, outputs and states share, gets the tensor's index."""
    visible = {*graph.inputs, *graph.outputs, *(index for index, x in enumerate(graph.tensors) if x.is_variable)}
    counts = Counter(graph.tensors[index].name for index in visible)
    return [x.name if x.name and counts[x.name] <= 1 else f"{x.name}#{index}" for index, x in enumerate(graph.tensors)]


class Calls:
    """The `Subgraphs` of one file, as read from this one on."""

    def __init__(self, file: File, first: int) -> None:
        self.file, self.initializers = file, set[int]()
        self._callers, self._nodes_left = [first], _NODE_ALLOWANCE
        self._constants: dict[int, dict[int, Tensor]] = {}

    def read(
        self, index: int, network: Network, inputs: Sequence[Operand], variables: Variables
    ) -> tuple[list[Operand], Variables]:
        graph = self.file.subgraph(index)
        if index in self._callers:
            raise ParseError(f"subgraph {index} calls itself")
        if len(self._callers) > MAX_NESTING:
            raise UnsupportedError(f"more than {MAX_NESTING} subgraphs are inside each other")
        self._nodes_left += len(graph.nodes) * (_READINGS_PER_NODE * (index not in self._constants) - 1)
        if self._nodes_left < 0:
            raise UnsupportedError("the subgraphs call each other too often")
        if len(inputs) != len(graph.inputs):
            raise ParseError(f"subgraph {index} has {len(graph.inputs)} input(s), and is given {len(inputs)}")
        reader = Reader(graph, network, self, self._constants.setdefault(index, {}))
        reader.bind(graph.inputs, inputs)
        self._callers.append(index)
        try:
            after = reader.read(variables)
        finally:
            self._callers.pop()
        outputs = list(map(reader.look_up, graph.outputs))
        reader.raise_faults()
        if None in outputs or not after.keys() >= variables.keys():
            raise ParseError(f"subgraph {index} gives no value for an output or a variable")
        return [reader.unlabelled(y) for y in filter(None, outputs)], after


class Reader(Builder[int | str]):
    """Its `tensors` go by their indices, and the variables among them by their names."""

    def __init__(self, graph: Subgraph, network: Network, calls: Calls, constants: dict[int, Tensor]) -> None:
        super().__init__(network, {})
        self._graph, self._calls, self._constants, self.names = graph, calls, constants, tensor_names(graph)
        self._variables: list[str] = []

    def read(self, variables: Variables) -> Variables:
        """The inputs and the states are in `tensors` already. Gives what the variables hold afterwards."""
        named = (variable_name(**node.options) for node in self._graph.nodes if _names_variable(node))
        self._variables = list(dict.fromkeys([*variables, *named]))
        self.tensors.update(variables.items())
        states = [index for index, stored in enumerate(self._graph.tensors) if stored.is_variable]
        readings = list(itertools.starmap(self._reading, enumerate(self._graph.nodes)))
        wanted: list[int | str] = [*self._graph.outputs, *states, *self._variables]
        read_all(self, readings, wanted)
        return self._values()

    def _values(self) -> Variables:
        return {name: value for name in self._variables if (value := self.tensors.get(name))}

    def _reading(self, position: int, node: StoredNode) -> Reading:
        # The converter joins the names of all that it fused, with the last to run in front.
        name = self.names[node.outputs[0]].partition(";")[0] if node.outputs else f"#{position}"
        reads = [index for index in node.inputs if index is not None]
        states = [index for index in reads if self._graph.tensors[index].is_variable]
        variables = self._variables if node.operator in IMPORTERS and IMPORTERS[node.operator].steers else []

        def read(reader: Reader) -> None:
            # Looked up here, since all branches share the constants.
            for index in reads:
                if index not in reader.tensors:
                    self.look_up(index)
            with reader.defining(node.outputs, "node", name, node.operator):
                reader._read_node(node, name)

        return Reading(name, [*reads, *variables], [*node.outputs, *states, *variables], read)

    def look_up(self, index: int) -> Operand | None:
        if index not in self.tensors:
            with self.defining([index], "tensor", self.names[index]):
                self.tensors[index] = self._constants[index] = self._constants.get(index) or self._constant(index)
        return cast(Operand | None, self.tensors[index])

    def _constant(self, index: int) -> Tensor:
        stored = self._graph.tensors[index]
        if stored.data.size or stored.sparsity or not declared_info(stored).size:
            return constant_of(stored)
        if stored.is_variable:
            raise UnsupportedError("it is a state tensor inside a subgraph")
        raise ParseError("it has no data, and is read before anything produces it")

    def declared(self, index: int) -> TensorInfo:
        try:
            return declared_info(self._graph.tensors[index])
        except ArmnnError as error:
            raise with_context(f"tensor {self.names[index]!r}", error) from None

    def bind(self, indices: Iterable[int], values: Iterable[Operand]) -> None:
        """Takes values from another subgraph or from a variable as these tensors, with their quantisations."""
        for index, value in zip(indices, values):
            name, declared = self.names[index], self._graph.tensors[index].type
            if declared != (given := "RESOURCE" if isinstance(value, Handle) else value.info.data_type.name):
                raise ParseError(f"tensor {name!r} is declared as {declared}, and is given {given}")
            if isinstance(value, Tensor):
                value = Node(self.network, name, 0, 1).relabelled(value, self.declared(index))
            self.tensors[index] = value

    def unlabelled(self, value: Operand) -> Operand:
        return value if isinstance(value, Handle) else Node(self.network, "", 0, 1).relabelled(value)

    def _read_node(self, stored: StoredNode, name: str) -> None:
        importer = _importer_of(stored)
        check_complex(stored, self._graph.tensors)
        inputs = [None if index is None else self.look_up(index) for index in stored.inputs]
        options = {option: value for option, value in stored.options.items() if option in importer.options}
        _check_form(importer, stored, options)
        updated = [index for position, index in enumerate(stored.inputs) if position in importer.updates]
        written = [*stored.outputs, *(index for index in updated if index is not None)]
        if self.lacks(index for index in stored.inputs if index is not None):
            self.give_up(written)
            return
        if importer.steers:
            self._steer(stored, name, functools.partial(importer.function, **options), list(filter(None, inputs)))
            return
        if any(isinstance(x, Handle) for x in inputs):
            raise ParseError("an input is a variable's handle; expected a tensor")
        tensors = cast(list[Tensor | None], inputs)
        node = Node(
            self.network,
            name,
            stored.version,
            len(written),
            results=[self.declared(index) for index in written],
            intermediates=[self.declared(index).quantization for index in stored.intermediates],
            stored=[self._graph.tensors[index] for index in (*stored.inputs, *stored.outputs) if index is not None],
            signs=[
                np.where(self._graph.tensors[index].scales < 0, -1, 1)
                for index, tensor in zip(stored.inputs, tensors)
                if index is not None and tensor and tensor.info.quantization
            ],
        )
        self.tensors.update(zip(written, node.call(functools.partial(_as_declared, importer, options), *tensors)))

    def _steer(self, stored: StoredNode, name: str, function: Callable[..., Any], inputs: Sequence[Operand]) -> None:
        count = len(stored.outputs)
        node = SteeringNode(self.network, name, stored.version, count, subgraphs=self._calls, variables=self._values())
        with self.network.noting(f"node {name!r}"):
            outputs = function(node, *map(self.unlabelled, inputs))
        if len(outputs) != count:
            raise ParseError(f"it has {count} output(s); expected {len(outputs)}")
        self.bind(stored.outputs, outputs)
        self.tensors.update(node.variables.items())


def _names_variable(node: StoredNode) -> bool:
    return node.operator == "VAR_HANDLE" and node.options.keys() <= IMPORTERS[node.operator].options


def _importer_of(stored: StoredNode) -> Importer:
    if stored.is_custom and stored.operator not in CUSTOM_OPERATORS:
        raise UnsupportedError("the custom operator is not supported")
    if stored.operator not in IMPORTERS:
        raise UnsupportedError("the operator is not supported")
    importer = IMPORTERS[stored.operator]
    if unread := [f"{name}={stored.options[name]}" for name in stored.changed_options if name not in importer.options]:
        raise UnsupportedError(f"the option(s) {', '.join(unread)} are not supported")
    return importer


def _check_form(importer: Importer, stored: StoredNode, options: dict[str, Any]) -> None:
    if not stored.outputs and not importer.steers:
        raise ParseError("it has no output")
    try:
        arguments = importer.signature.bind("node", *stored.inputs, **options).arguments
    except TypeError as error:
        raise ParseError(f"its {len(stored.inputs)} input(s) and its options do not fit: {error}") from None
    for name, value in arguments.items():
        parameter = importer.signature.parameters[name]
        given = value if parameter.kind is parameter.VAR_POSITIONAL else [value]
        if None in given and parameter.default is not None and parameter.annotation != Tensor | None:
            raise ParseError(f"the input {name!r} is left out")


def _as_declared(importer: Importer, options: dict[str, Any], node: Node, *inputs: Tensor | None) -> list[Tensor]:
    outputs = listed(importer.function(node, *inputs, **options))
    if len(outputs) != node.output_count:
        raise ParseError(f"it has {node.output_count} output(s); expected {len(outputs)}")
    for output, declared in zip(outputs, node.results):
        if output.info.data_type is not declared.data_type:
            raise ParseError(f"its result is {output.info}, but the file declares {declared.data_type}")
    # A node that only moves its data keeps the integers, as in LiteRT, whatever scale the file gives the result.
    return list(map(node.relabelled, outputs, node.results))
