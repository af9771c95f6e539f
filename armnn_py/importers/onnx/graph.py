"""Walks an ONNX file and builds a `Network`, collecting every node that cannot be imported."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import Path
from typing import Any

import onnx

from armnn_py.errors import ParseError, UnsupportedError
from armnn_py.graph import Network
from armnn_py.graph.definition import Container, Definition
from armnn_py.graph.graph import Tensor
from armnn_py.importers.builder import Builder, loading
from armnn_py.importers.onnx.contrib import registry as contrib
from armnn_py.importers.onnx.control import as_tensor
from armnn_py.importers.onnx.extent import check_extent
from armnn_py.importers.onnx.functions import (
    STANDARD_DOMAINS,
    body_for,
    defining_schema,
    standard_function,
    standard_opset,
)
from armnn_py.importers.onnx.node import IMPORTERS, ByDefinition, Importer, Node, Subgraph
from armnn_py.importers.onnx.old_opsets import OLDEST_OPSET, upgraded
from armnn_py.importers.onnx.order import Needed, captured_by, names_needed, needed_for, needed_in, subgraphs
from armnn_py.importers.onnx.parsing import parse
from armnn_py.importers.onnx.ports import add_input, add_output
from armnn_py.importers.onnx.sequences import TAKE_CONTAINERS
from armnn_py.importers.onnx.stored import array_of, attribute_value, with_declared_names
from armnn_py.importers.ranks import Reading, read_all
from armnn_py.planning.input_shapes import InputShapes


def import_onnx(content: bytes, path: Path | None, shapes: InputShapes, seed: int) -> Definition:
    """`path` is the file's, beside which weights may be stored."""
    model = parse(content)
    graph = model.graph
    if not graph.output:
        raise ParseError("this is not an ONNX model: it has no graph with outputs")
    opset, newest = standard_opset(model.opset_import), onnx.defs.onnx_opset_version()
    if not 0 <= opset <= newest:
        raise UnsupportedError(f"the model has opset {opset}; supported: 1 to {newest}")
    if 0 < opset < OLDEST_OPSET:
        graph, opset = upgraded(model, opset), OLDEST_OPSET
    functions = {(function.domain, function.name, function.overload): function for function in model.functions}
    check_extent(graph, functions)
    network = Network()
    scope = _Scope(_Context(path, model.ir_version, opset, functions, (str(seed),)), network, {})
    shapes.check_names(_inputs_of(graph))
    with loading():
        needed = needed_in(graph)
        scope.read_initializers(graph, needed.names)
        ignored, inputs = scope.read_inputs(graph, needed.names, shapes)
        results = scope.read_nodes(needed)
    outputs = {y.name: kind for y, value in zip(graph.output, results) if (kind := add_output(network, y.name, value))}
    definition = network.definition()
    signature = definition.signature.with_containers(inputs, outputs)
    infos = {y.name: with_declared_names(signature.outputs[y.name], y) for y in graph.output}
    signature = dataclasses.replace(signature, outputs=infos, ignored_inputs=tuple(ignored))
    return Definition(signature, definition.graph, scope.computed())


def _inputs_of(graph: onnx.GraphProto) -> dict[str, onnx.ValueInfoProto]:
    """An input that has an initializer stays the constant that it is."""
    weights = {stored.name for stored in (*graph.initializer, *(s.values for s in graph.sparse_initializer))}
    inputs: dict[str, onnx.ValueInfoProto] = {}
    for value in graph.input:
        if value.name not in weights:
            inputs.setdefault(value.name, value)
    return inputs


@dataclasses.dataclass(frozen=True)
class _Context:
    path: Path | None
    ir_version: int
    opset: int
    functions: Mapping[tuple[str, str, str], onnx.FunctionProto]
    place: tuple[str, ...]  # as in `Node`, of the node that this scope is in
    # Inside a function: what goes before its nodes' names.
    prefix: str = ""
    # Inside loops: the numbers of their rounds.
    iterations: tuple[int, ...] = ()


@functools.cache
def _checker(ir_version: int, opset: int) -> Any:
    checker = onnx.checker.C.CheckerContext()
    checker.ir_version, checker.opset_imports = ir_version, dict.fromkeys(STANDARD_DOMAINS, opset)
    return checker


def _self_contained(node: onnx.NodeProto, op_type: str) -> onnx.NodeProto:
    """Without its graphs and external data. ONNX's checker would look for what they refer to, not knowing where."""
    twin = onnx.NodeProto(op_type=op_type, name=node.name, domain=node.domain, input=node.input, output=node.output)
    for attribute in node.attribute:
        if attribute.type == attribute.GRAPH:
            attribute = onnx.helper.make_attribute(attribute.name, onnx.GraphProto(name="empty"))
        elif attribute.type == attribute.TENSOR and attribute.t.external_data:
            attribute = onnx.helper.make_attribute(
                attribute.name, onnx.TensorProto(data_type=onnx.TensorProto.FLOAT, dims=[0])
            )
        twin.attribute.append(attribute)
    return twin


def _needed_of(function: onnx.FunctionProto, call: onnx.NodeProto, needed: Set[str]) -> Needed:
    wanted = (formal for formal, actual in zip(function.output, call.output) if actual in needed)
    return needed_for(wanted, body_for(function, call))


class _Scope(Builder[str]):
    """A graph, a branch or a function's body."""

    def __init__(self, context: _Context, network: Network, tensors: Mapping[str, Tensor | None]) -> None:
        super().__init__(network, tensors)
        self._context = context

    def read_initializers(self, graph: onnx.GraphProto, needed: Set[str]) -> None:
        for stored in graph.initializer:
            if stored.name in needed:
                with self.defining([stored.name], "initializer", stored.name):
                    self.tensors[stored.name] = Tensor.constant(array_of(stored, self._context.path))
        for sparse in graph.sparse_initializer:
            if sparse.values.name in needed:
                with self.defining([sparse.values.name], "initializer", sparse.values.name):
                    raise UnsupportedError("it is sparse")

    def read_inputs(
        self, graph: onnx.GraphProto, needed: Set[str], shapes: InputShapes
    ) -> tuple[list[str], dict[str, Container]]:
        """Returns those that are ignored, and those that are no plain tensors."""
        ignored, containers = [], dict[str, Container]()
        for name, value in _inputs_of(graph).items():
            with self.defining([name], "input", name):
                try:
                    self.tensors[name], container = add_input(self.network, value, shapes, name in needed)
                    containers |= {name: container} if container else {}
                except UnsupportedError:
                    if name in needed:
                        raise
                    ignored.append(name)
        return ignored, containers

    def read_nodes(self, needed: Needed) -> list[Tensor]:
        """Returns the outputs, or raises if anything was refused."""

        def read(node: onnx.NodeProto, scope: _Scope) -> None:
            with scope.defining(node.output, "node", self._name_of(node), node.op_type):
                scope.tensors.update(zip(node.output, scope._read_node(node, needed.names)))

        pairs = zip(needed.nodes, needed.reads)
        nodes = [Reading(self._name_of(x), reads, x.output, functools.partial(read, x)) for x, reads in pairs]
        read_all(self, nodes, needed.outputs)
        self.raise_faults()
        return [tensor for tensor in map(self._look_up, needed.outputs) if tensor]

    def computed(self) -> dict[str, Tensor]:
        return {
            name: tensor
            for name, tensor in self.tensors.items()
            if name and isinstance(tensor, Tensor) and not tensor.is_constant
        }

    def _name_of(self, node: onnx.NodeProto) -> str:
        return self._context.prefix + (node.name or next(filter(None, node.output)))

    def _place_of(self, node: onnx.NodeProto) -> tuple[str, ...]:
        return (*self._context.place, next(filter(None, node.output)))

    def _look_up(self, name: str) -> Any:
        if name not in self.tensors:
            raise ParseError(f"the tensor {name!r} is read, but nothing produces it")
        return self.tensors[name]

    def _visible(self, names: Iterable[str]) -> dict[str, Tensor]:
        return {name: tensor for name in names if (tensor := self.tensors.get(name))}

    def _read_node(self, node: onnx.NodeProto, needed: Set[str]) -> Sequence[Tensor | None]:
        inputs = [self._look_up(source) if source else None for source in node.input]
        if self.faults and self.lacks(names_needed(node)):
            self._check_operator(node, needed)
            return [None] * len(node.output)
        definition = self._definition(node)
        if node.op_type not in TAKE_CONTAINERS and not isinstance(definition, onnx.FunctionProto):
            inputs = [x if x is None or isinstance(x, Tensor) else self._held_by(x, node) for x in inputs]
        if isinstance(definition, Importer):
            try:
                results = self._import(definition, node, inputs)
            except ByDefinition:
                definition = onnx.defs.get_schema(node.op_type, self._context.opset)
            else:
                if any(name in needed for name in node.output[len(results) :]):
                    raise UnsupportedError(f"only the first {len(results)} output(s) are supported")
                return results
        if isinstance(definition, onnx.defs.OpSchema):
            infos = [tensor.info if tensor else None for tensor in inputs]
            definition = standard_function(definition, node, self._context.opset, infos)
        scope = self._inside(definition, node, inputs)
        wanted = iter(scope.read_nodes(_needed_of(definition, node, needed)))
        return [next(wanted) if name in needed else None for name in node.output]

    def _held_by(self, container: Any, node: onnx.NodeProto) -> Tensor:
        with self.network.noting(f"node {self._name_of(node)!r}"):
            return as_tensor(self._node(node), container)

    def _node(self, node: onnx.NodeProto) -> Node:
        context, name, place = self._context, self._name_of(node), self._place_of(node)
        return Node(self.network, name, context.opset, len(node.output), place=place, iterations=context.iterations)

    def _import(self, importer: Importer, node: onnx.NodeProto, inputs: Sequence[Tensor | None]) -> list[Tensor]:
        attributes = {attribute.name: self._attribute(attribute) for attribute in node.attribute}
        return self._node(node).call(functools.partial(importer.function, **attributes), *inputs)

    def _inside(self, function: onnx.FunctionProto, call: onnx.NodeProto, inputs: Sequence[Tensor | None]) -> "_Scope":
        if len(call.input) > len(function.input) or any(call.output[len(function.output) :]):
            raise ParseError(f"the function has {len(function.input)} input(s) and {len(function.output)} output(s)")
        opset = standard_opset(function.opset_import, self._context.opset)
        prefix, place = f"{self._name_of(call)}/", self._place_of(call)
        context = dataclasses.replace(self._context, opset=opset, prefix=prefix, place=place)
        return _Scope(context, self.network, {formal: x for formal, x in zip(function.input, inputs) if x})

    def _definition(self, node: onnx.NodeProto) -> Importer | onnx.FunctionProto | onnx.defs.OpSchema:
        opset = self._context.opset
        if local := self._context.functions.get((node.domain, node.op_type, node.overload)):
            return local
        if node.domain == contrib.DOMAIN:
            return contrib.importer_for(node)
        if node.domain not in STANDARD_DOMAINS:
            raise UnsupportedError(f"operators of the domain {node.domain!r} are not supported")
        versions = IMPORTERS.get(node.op_type, {})
        importer = versions.get(max((version for version in versions if version <= opset), default=0))
        unread = [a.name for a in node.attribute if importer and a.name not in importer.attributes]
        definition = importer if importer and not unread else defining_schema(node.op_type, opset)
        if definition is None and unread:
            raise UnsupportedError(f"the attribute(s) {', '.join(map(repr, unread))} are not supported")
        if definition is None:
            raise UnsupportedError("the operator is not supported" + (f" in opset {opset}" if versions else ""))
        op_type, version = importer.form if importer and importer.form else (node.op_type, opset)
        self._check_form(node, op_type, version)
        return definition

    def _check_form(self, node: onnx.NodeProto, op_type: str, opset: int) -> None:
        try:
            onnx.checker.check_node(_self_contained(node, op_type), _checker(self._context.ir_version, opset))
        except (TypeError, UnicodeDecodeError, onnx.checker.ValidationError) as error:
            raise ParseError(str(error).splitlines()[0]) from None

    def _check_operator(self, node: onnx.NodeProto, needed: Set[str]) -> None:
        """What can be told of a node whose inputs are not at hand."""
        definition = self._definition(node)
        for graph in subgraphs(node):
            self.check_operators(needed_in(graph))
        if isinstance(definition, onnx.FunctionProto):
            scope = self._inside(definition, node, ())
            scope.check_operators(_needed_of(definition, node, needed))
            self.faults += scope.faults

    def check_operators(self, needed: Needed) -> None:
        for node in needed.nodes:
            with self.defining([], "node", self._name_of(node), node.op_type):
                self._check_operator(node, needed.names)

    def _attribute(self, attribute: onnx.AttributeProto) -> Any:
        if attribute.type != attribute.GRAPH:
            return attribute_value(attribute, self._context.path)
        graph, context, captured = attribute.g, self._context, self._visible(captured_by(attribute.g))
        needed, given = needed_in(graph), list(_inputs_of(graph))

        def read(node: Node, inputs: Sequence[Any]) -> list[Any]:
            inner = dataclasses.replace(context, place=(*node.place, attribute.name), iterations=node.iterations)
            scope = _Scope(inner, node.network, captured | dict(zip(given, inputs, strict=True)))
            scope.read_initializers(graph, needed.names)
            return scope.read_nodes(needed)

        ranks = [len(x.type.tensor_type.shape.dim) for x in _inputs_of(graph).values()]
        return Subgraph(read, ranks, [y.type.tensor_type.elem_type for y in graph.output])
