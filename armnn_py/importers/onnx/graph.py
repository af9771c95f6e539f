"""Walks an ONNX file and builds a `Network`, collecting every node that cannot be imported."""

import dataclasses
import functools
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx

from armnn_py.errors import InvalidArgumentError, ParseError, UnsupportedError
from armnn_py.graph import Network
from armnn_py.graph.definition import Definition
from armnn_py.graph.graph import Tensor
from armnn_py.importers.builder import Builder, loading
from armnn_py.importers.node import RankNotKnown
from armnn_py.importers.onnx.extent import check_extent
from armnn_py.importers.onnx.functions import (
    STANDARD_DOMAINS,
    body_for,
    defining_schema,
    standard_function,
    standard_opset,
)
from armnn_py.importers.onnx.node import IMPORTERS, Importer, Node, Subgraph
from armnn_py.importers.onnx.order import Needed, captured_by, names_needed, needed_for, needed_in, subgraphs
from armnn_py.importers.onnx.parsing import parse
from armnn_py.importers.onnx.stored import array_of, attribute_value, declared_info, with_declared_names
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.dimensions import unknown

OLDEST_OPSET = 7

# Tells the ranks and types of a scope's outputs. It is asked only where a rank varies.
_Outputs = Callable[[], Sequence[TensorInfo]]
# The ranks and types that a plan has found for a node's outputs, by name.
_Found = Mapping[str, TensorInfo]


def import_onnx(content: bytes, path: Path | None) -> Definition:
    """`path` is the file's, beside which weights may be stored."""
    model = parse(content)
    graph = model.graph
    if not graph.output:
        raise ParseError("this is not an ONNX model: it has no graph with outputs")
    opset, newest = standard_opset(model.opset_import), onnx.defs.onnx_opset_version()
    if opset and not OLDEST_OPSET <= opset <= newest:
        raise UnsupportedError(f"the model has opset {opset}; supported: {OLDEST_OPSET} to {newest}")
    functions = {(function.domain, function.name, function.overload): function for function in model.functions}
    check_extent(graph, functions)
    network = Network()
    scope = _Scope(_Context(path, model.ir_version, opset, functions), network, {})
    with loading():
        needed = needed_in(graph)
        scope.read_initializers(graph, needed.names)
        ignored = scope.read_inputs(graph, needed.names)
        results = scope.read_nodes(needed, functools.partial(_declared_outputs, graph))
    for value, tensor in zip(graph.output, results):
        network.add_output(value.name, tensor)
    definition = network.definition()
    outputs = {value.name: with_declared_names(tensor.info, value) for value, tensor in zip(graph.output, results)}
    signature = dataclasses.replace(definition.signature, outputs=outputs, ignored_inputs=tuple(ignored))
    return Definition(signature, definition.graph, scope.computed())


@dataclasses.dataclass(frozen=True)
class _Context:
    path: Path | None
    ir_version: int
    opset: int
    functions: Mapping[tuple[str, str, str], onnx.FunctionProto]
    # Inside a function: what goes before its nodes' names.
    prefix: str = ""
    is_planning: bool = False


@functools.cache
def _checker(ir_version: int, opset: int) -> Any:
    checker = onnx.checker.C.CheckerContext()
    checker.ir_version, checker.opset_imports = ir_version, dict.fromkeys(STANDARD_DOMAINS, opset)
    return checker


def _declared_outputs(graph: onnx.GraphProto) -> list[TensorInfo]:
    if not all(value.type.tensor_type.HasField("shape") for value in graph.output):
        raise UnsupportedError("the result's rank varies, and the file states none for the model's outputs")
    return list(map(declared_info, graph.output))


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


def _needed_of(function: onnx.FunctionProto, call: onnx.NodeProto, needed: Container[str]) -> Needed:
    wanted = (formal for formal, actual in zip(function.output, call.output) if actual in needed)
    return needed_for(wanted, body_for(function, call))


class _Scope(Builder[str]):
    """A graph, a branch or a function's body."""

    def __init__(self, context: _Context, network: Network, tensors: Mapping[str, Tensor | None]) -> None:
        super().__init__(network, tensors)
        self._context = context

    def read_initializers(self, graph: onnx.GraphProto, needed: Container[str]) -> None:
        for stored in graph.initializer:
            if stored.name in needed:
                with self.defining([stored.name], "initializer", stored.name):
                    self.tensors[stored.name] = Tensor.constant(array_of(stored, self._context.path))
        for sparse in graph.sparse_initializer:
            if sparse.values.name in needed:
                with self.defining([sparse.values.name], "initializer", sparse.values.name):
                    raise UnsupportedError("it is sparse")

    def read_inputs(self, graph: onnx.GraphProto, needed: Container[str]) -> list[str]:
        """Returns those that are ignored. An input that has an initializer stays the constant that it is."""
        ignored = []
        weights = {stored.name for stored in (*graph.initializer, *(s.values for s in graph.sparse_initializer))}
        for value in graph.input:
            if value.name in weights or value.name in self.tensors:
                continue
            with self.defining([value.name], "input", value.name):
                try:
                    info = declared_info(value)
                    self.tensors[value.name] = self.network.add_input(value.name, info.shape, info.data_type)
                except UnsupportedError:
                    if value.name in needed:
                        raise
                    ignored.append(value.name)
        return ignored

    def read_nodes(self, needed: Needed, outputs: _Outputs | None = None, found: _Found | None = None) -> list[Tensor]:
        """Returns the outputs, or raises if anything was refused.

        Given `outputs`, the nodes from one whose rank varies are left for later. `found` then resumes with that one.
        """
        for index, node in enumerate(needed.nodes):
            name = self._name_of(node)
            try:
                with self.defining(node.output, "node", name, node.op_type):
                    results = self._read_node(node, needed.names, found if index == 0 else None)
                    self.tensors.update(zip(node.output, results))
            except RankNotKnown:
                if outputs is None:
                    raise
                with self.defining(needed.outputs, "node", name, node.op_type):
                    rest = needed._replace(nodes=needed.nodes[index:])
                    self.tensors.update(zip(needed.outputs, self._defer(rest, outputs())))
                break
        self.raise_faults()
        return [tensor for tensor in map(self._look_up, needed.outputs) if tensor]

    def computed(self) -> dict[str, Tensor]:
        return {name: tensor for name, tensor in self.tensors.items() if name and tensor and tensor.value is None}

    def _name_of(self, node: onnx.NodeProto) -> str:
        return self._context.prefix + (node.name or next(filter(None, node.output)))

    def _look_up(self, name: str) -> Tensor | None:
        if name not in self.tensors:
            raise ParseError(f"the tensor {name!r} is read, but nothing produces it")
        return self.tensors[name]

    def _visible(self, names: Iterable[str]) -> dict[str, Tensor]:
        return {name: tensor for name in names if (tensor := self.tensors.get(name))}

    def _read_node(self, node: onnx.NodeProto, needed: Container[str], found: _Found | None) -> Sequence[Tensor | None]:
        inputs = [self._look_up(source) if source else None for source in node.input]
        if self.faults and self.lacks(names_needed(node)):
            self._check_operator(node, needed)
            return [None] * len(node.output)
        definition = self._definition(node)
        outputs = None if found is None else lambda: [found[name] for name in node.output if name in found]
        if isinstance(definition, Importer):
            results = self._import(definition, node, inputs, outputs)
            if any(name in needed for name in node.output[len(results) :]):
                raise UnsupportedError(f"only the first {len(results)} output(s) are supported")
            return results
        if isinstance(definition, onnx.defs.OpSchema):
            infos = [tensor.info if tensor else None for tensor in inputs]
            definition = standard_function(definition, node, self._context.opset, infos)
        scope = self._inside(definition, node, inputs)
        wanted = iter(scope.read_nodes(_needed_of(definition, node, needed), outputs))
        return [next(wanted) if name in needed else None for name in node.output]

    def _import(
        self, importer: Importer, node: onnx.NodeProto, inputs: Sequence[Tensor | None], outputs: _Outputs | None
    ) -> list[Tensor]:
        attributes = {attribute.name: self._attribute(attribute, outputs) for attribute in node.attribute}
        function = functools.partial(importer.function, **attributes)
        builder = Node(self.network, self._name_of(node), self._context.opset, len(node.output))
        try:
            return builder.call(function, *inputs)
        except RankNotKnown:
            if outputs is None:
                raise
            return builder.defer(function, inputs, outputs())

    def _inside(self, function: onnx.FunctionProto, call: onnx.NodeProto, inputs: Sequence[Tensor | None]) -> "_Scope":
        if len(call.input) > len(function.input) or any(call.output[len(function.output) :]):
            raise ParseError(f"the function has {len(function.input)} input(s) and {len(function.output)} output(s)")
        opset = standard_opset(function.opset_import, self._context.opset)
        context = dataclasses.replace(self._context, opset=opset, prefix=f"{self._name_of(call)}/")
        return _Scope(context, self.network, {formal: x for formal, x in zip(function.input, inputs) if x})

    def _definition(self, node: onnx.NodeProto) -> Importer | onnx.FunctionProto | onnx.defs.OpSchema:
        opset = self._context.opset
        if local := self._context.functions.get((node.domain, node.op_type, node.overload)):
            return local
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

    def _check_operator(self, node: onnx.NodeProto, needed: Container[str]) -> None:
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

    def _attribute(self, attribute: onnx.AttributeProto, outputs: _Outputs | None) -> Any:
        if attribute.type != attribute.GRAPH:
            return attribute_value(attribute, self._context.path)
        graph, context = attribute.g, self._context

        def read(network: Network, tensors: Mapping[str, Tensor]) -> list[Tensor]:
            scope, needed = _Scope(context, network, tensors), needed_in(graph)
            scope.read_initializers(graph, needed.names)
            results = scope.read_nodes(needed, outputs)
            if outputs and [y.info.rank for y in results] != [info.rank for info in outputs()]:
                raise InvalidArgumentError("this branch gives other ranks than the one that is taken")
            return results

        return Subgraph(self._visible(captured_by(graph)), read)

    def _defer(self, rest: Needed, outputs: Sequence[TensorInfo]) -> Sequence[Tensor | None]:
        """One deferred layer for all these nodes. The first is the one whose rank varies."""
        if not self._context.is_planning:
            self.check_operators(rest)
        if self.faults:
            return [None] * len(outputs)
        first, context = rest.nodes[0], dataclasses.replace(self._context, is_planning=True)
        visible = self._visible([*(name for node in rest.nodes for name in names_needed(node)), *rest.outputs])
        varying = rest._replace(nodes=[first], outputs=[name for name in first.output if name in rest.names])

        def probe(node: Node, *tensors: Tensor) -> list[Tensor]:
            return _Scope(context, node.network, dict(zip(visible, tensors))).read_nodes(varying)

        def read(found: Sequence[TensorInfo], node: Node, *tensors: Tensor) -> list[Tensor]:
            scope = _Scope(context, node.network, dict(zip(visible, tensors)))
            return scope.read_nodes(rest, lambda: outputs, dict(zip(varying.outputs, found)))

        infos = [info.with_shape(unknown() for _ in info.shape) for info in outputs]
        node = Node(self.network, self._name_of(first), context.opset, len(outputs))
        return node.defer_by_rank(probe, read, list(visible.values()), infos)
