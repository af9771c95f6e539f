"""Walks an ONNX file and builds a `Network`, collecting every node that cannot be imported."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx

from armnn_py.caching import cached_property
from armnn_py.errors import ArmnnError, ParseError, UnsupportedError, with_context
from armnn_py.graph import Network
from armnn_py.graph.deferred import NotKnownYet
from armnn_py.graph.graph import Tensor
from armnn_py.importers.node import RankNotKnown, combined
from armnn_py.importers.onnx.extent import check_extent
from armnn_py.importers.onnx.functions import (
    STANDARD_DOMAINS,
    body_for,
    defining_schema,
    standard_function,
    standard_opset,
)
from armnn_py.importers.onnx.node import IMPORTERS, Importer, Node, Subgraph
from armnn_py.importers.onnx.parsing import parse
from armnn_py.importers.onnx.stored import array_of, attribute_value, declared_info, with_declared_names
from armnn_py.importers.onnx.stored import data_type_of as data_type_of
from armnn_py.tensor.dimensions import unknown

OLDEST_OPSET = 7


def import_onnx(content: bytes, path: Path | None) -> Network:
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
    try:
        scope.read_initializers(graph)
        scope.read_inputs(graph)
        scope.read_nodes(graph.node, graph.output)
        results = scope.results(value.name for value in graph.output)
    except ArmnnError as error:
        kind = UnsupportedError if isinstance(error, UnsupportedError) else ParseError
        raise kind(f"the model cannot be loaded:\n  {error}") from None
    for value, tensor in zip(graph.output, results):
        network.add_output(value.name, tensor)
        network._described[value.name] = with_declared_names(tensor.info, value)
    network._names = scope.computed()
    return network


@dataclasses.dataclass(frozen=True)
class _Context:
    path: Path | None
    ir_version: int
    opset: int
    functions: Mapping[tuple[str, str, str], onnx.FunctionProto]
    # Inside a function: what goes before its nodes' names.
    prefix: str = ""

    @cached_property
    def checker(self) -> Any:
        checker = onnx.checker.C.CheckerContext()
        checker.ir_version, checker.opset_imports = self.ir_version, dict.fromkeys(STANDARD_DOMAINS, self.opset)
        return checker


def _subgraphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.type == attribute.GRAPH]


def _self_contained(node: onnx.NodeProto) -> onnx.NodeProto:
    """Without its graphs and external data. ONNX's checker would look for what they refer to, not knowing where."""
    twin = onnx.NodeProto(
        op_type=node.op_type, name=node.name, domain=node.domain, input=node.input, output=node.output
    )
    for attribute in node.attribute:
        if attribute.type == attribute.GRAPH:
            attribute = onnx.helper.make_attribute(attribute.name, onnx.GraphProto(name="empty"))
        elif attribute.type == attribute.TENSOR and attribute.t.external_data:
            attribute = onnx.helper.make_attribute(
                attribute.name, onnx.TensorProto(data_type=onnx.TensorProto.FLOAT, dims=[0])
            )
        twin.attribute.append(attribute)
    return twin


def _names_read(nodes: Iterable[onnx.NodeProto], outputs: Iterable[onnx.ValueInfoProto] = ()) -> list[str]:
    names = [value.name for value in outputs]
    for node in nodes:
        names += node.input
        names += (name for graph in _subgraphs(node) for name in _names_read(graph.node, graph.output))
    return list(dict.fromkeys(filter(None, names)))


class _Scope:
    """The tensors of a graph, a branch or a function's body, by name. None stands for the result of a refused node."""

    def __init__(self, context: _Context, network: Network, tensors: Mapping[str, Tensor | None]) -> None:
        self._context, self._network, self._tensors = context, network, dict(tensors)
        self._problems: list[ArmnnError] = []

    def read_initializers(self, graph: onnx.GraphProto) -> None:
        def read(stored: onnx.TensorProto) -> list[Tensor]:
            return [Tensor.constant(array_of(stored, self._context.path))]

        for stored in graph.initializer:
            self._define([stored.name], f"initializer {stored.name!r}", read, stored)
        for sparse in graph.sparse_initializer:
            self._refuse([sparse.values.name], f"initializer {sparse.values.name!r}", UnsupportedError("it is sparse"))

    def read_inputs(self, graph: onnx.GraphProto) -> None:
        """An input that has an initializer stays the constant that it is."""

        def read(value: onnx.ValueInfoProto) -> list[Tensor]:
            info = declared_info(value)
            return [self._network.add_input(value.name, info.shape, info.data_type)]

        for value in graph.input:
            if value.name not in self._tensors:
                self._define([value.name], f"input {value.name!r}", read, value)

    def read_nodes(
        self, nodes: Sequence[onnx.NodeProto], outputs: Sequence[onnx.ValueInfoProto] = (), resumed: bool = False
    ) -> None:
        """Given the model's `outputs`, the nodes from one whose rank varies are left for each plan to read."""
        for index, node in enumerate(nodes):
            name = self._context.prefix + (node.name or next(iter(node.output), f"#{index}"))
            context = f"node {name!r} ({node.op_type})"
            try:
                self._define(node.output, context, self._read_node, node, name)
            except RankNotKnown as need:
                if not outputs:
                    raise
                if resumed and index == 0:
                    raise NotKnownYet(need.role, need.tensor) from None
                self._define([value.name for value in outputs], context, self._defer, nodes[index:], outputs, name)
                return

    def results(self, names: Iterable[str]) -> list[Tensor]:
        """Raises if anything was refused."""
        if self._problems:
            raise combined(self._problems)
        return [tensor for tensor in map(self._look_up, names) if tensor]

    def computed(self) -> dict[str, Tensor]:
        return {name: tensor for name, tensor in self._tensors.items() if name and tensor and tensor.value is None}

    def _define(self, names: Sequence[str], context: str, read: Callable[..., Any], *arguments: object) -> None:
        try:
            self._tensors.update(zip(names, read(*arguments)))
        except ArmnnError as error:
            self._refuse(names, context, error)

    def _refuse(self, names: Sequence[str], context: str, error: ArmnnError) -> None:
        self._problems += [with_context(context, type(error)(line)) for line in str(error).split("\n  ")]
        self._tensors.update(dict.fromkeys(names))

    def _look_up(self, name: str) -> Tensor | None:
        if name not in self._tensors:
            raise ParseError(f"the tensor {name!r} is read before anything produces it")
        return self._tensors[name]

    def _visible(self, names: Iterable[str]) -> dict[str, Tensor]:
        return {name: tensor for name in names if (tensor := self._tensors.get(name))}

    def _read_node(self, node: onnx.NodeProto, name: str) -> Sequence[Tensor | None]:
        inputs = [self._look_up(source) if source else None for source in node.input]
        if self._problems and any(self._tensors.get(source, True) is None for source in _names_read([node])):
            self._check_operator(node)
            return [None] * len(node.output)
        definition = self._definition(node)
        if isinstance(definition, Importer):
            attributes = {attribute.name: self._attribute(attribute) for attribute in node.attribute}
            function = functools.partial(definition.function, **attributes)
            outputs = Node(self._network, name, self._context.opset, len(node.output)).call(function, *inputs)
            if any(node.output[len(outputs) :]):
                raise UnsupportedError(f"only the first {len(outputs)} output(s) are supported")
            return outputs
        if isinstance(definition, onnx.defs.OpSchema):
            infos = [tensor.info if tensor else None for tensor in inputs]
            definition = standard_function(definition, node, self._context.opset, infos)
        return self._inline(definition, node, name, inputs)

    def _inline(
        self, function: onnx.FunctionProto, node: onnx.NodeProto, name: str, inputs: Sequence[Tensor | None]
    ) -> list[Tensor | None]:
        if len(node.input) > len(function.input) or any(node.output[len(function.output) :]):
            raise ParseError(f"the function has {len(function.input)} input(s) and {len(function.output)} output(s)")
        opset = standard_opset(function.opset_import, self._context.opset)
        context = dataclasses.replace(self._context, opset=opset, prefix=f"{name}/")
        scope = _Scope(context, self._network, {formal: x for formal, x in zip(function.input, inputs) if x})
        scope.read_nodes(body_for(function, node))
        wanted = iter(scope.results(formal for formal, actual in zip(function.output, node.output) if actual))
        return [next(wanted) if actual else None for actual in node.output]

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
        self._check_form(node)
        return definition

    def _check_form(self, node: onnx.NodeProto) -> None:
        try:
            onnx.checker.check_node(_self_contained(node), self._context.checker)
        except (TypeError, UnicodeDecodeError, onnx.checker.ValidationError) as error:
            raise ParseError(str(error).splitlines()[0]) from None

    def _check_operator(self, node: onnx.NodeProto) -> Sequence[Tensor]:
        """What can be told of a node whose inputs are not at hand."""
        self._definition(node)
        for graph in _subgraphs(node):
            self._check_operators(graph.node)
        return ()

    def _check_operators(self, nodes: Iterable[onnx.NodeProto]) -> None:
        for node in nodes:
            name = node.name or next(iter(node.output), "")
            self._define([], f"node {name!r} ({node.op_type})", self._check_operator, node)

    def _attribute(self, attribute: onnx.AttributeProto) -> Any:
        if attribute.type != attribute.GRAPH:
            return attribute_value(attribute, self._context.path)
        graph, context = attribute.g, self._context

        def read(network: Network, tensors: Mapping[str, Tensor]) -> list[Tensor]:
            scope = _Scope(context, network, tensors)
            scope.read_initializers(graph)
            scope.read_nodes(graph.node)
            return scope.results(value.name for value in graph.output)

        return Subgraph(self._visible(_names_read(graph.node, graph.output)), read)

    def _defer(
        self, nodes: Sequence[onnx.NodeProto], outputs: Sequence[onnx.ValueInfoProto], name: str
    ) -> Sequence[Tensor | None]:
        """One deferred layer for all these nodes. The file must state the ranks of the outputs."""
        self._check_operators(nodes)
        if not all(value.type.tensor_type.HasField("shape") for value in outputs):
            raise UnsupportedError("the result's rank varies, and the file states none for the model's outputs")
        context, visible = self._context, self._visible(_names_read(nodes, outputs))
        if self._problems:
            return [None] * len(outputs)
        names = list(visible)

        def read(node: Node, *tensors: Tensor) -> list[Tensor]:
            scope = _Scope(context, node.network, dict(zip(names, tensors)))
            scope.read_nodes(nodes, outputs, resumed=True)
            return scope.results(value.name for value in outputs)

        infos = [info.with_shape(unknown() for _ in info.shape) for info in map(declared_info, outputs)]
        return Node(self._network, name, context.opset, len(outputs)).defer(read, list(visible.values()), infos)
