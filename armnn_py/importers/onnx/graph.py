"""Walks an ONNX file and builds a `Network`, collecting every node that cannot be imported."""

import functools
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from armnn_py.errors import ArmnnError, ParseError, UnsupportedError, with_context
from armnn_py.graph import Network
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import IMPORTERS, Importer, Node
from armnn_py.tensor import Array, DataType

OLDEST_OPSET = 7
_STANDARD_DOMAINS = ("", "ai.onnx")


def import_onnx(content: bytes, folder: Path | None) -> Network:
    """`folder` holds the weights that are stored outside the file."""
    try:
        model = onnx.load_model_from_string(content)
    except DecodeError:
        raise ParseError("this is not an ONNX model, or it is damaged or cut short") from None
    if not model.graph.output:
        raise ParseError("this is not an ONNX model: it has no graph with outputs")
    return _GraphReader(model, folder).read()


def data_type_of(element_type: int) -> DataType:
    try:
        return DataType.of(onnx.helper.tensor_dtype_to_np_dtype(element_type))
    except (ArmnnError, KeyError):
        names = {number: name for name, number in onnx.TensorProto.DataType.items()}
        raise UnsupportedError(f"the data type {names.get(element_type, element_type)} is not supported") from None


class _GraphReader:
    def __init__(self, model: onnx.ModelProto, folder: Path | None) -> None:
        self._graph, self._folder = model.graph, folder
        self._opset = max(
            (entry.version for entry in model.opset_import if entry.domain in _STANDARD_DOMAINS), default=0
        )
        self._checker = onnx.checker.C.CheckerContext()
        self._checker.ir_version = model.ir_version
        self._checker.opset_imports = {"": self._opset, "ai.onnx": self._opset}
        self._network = Network()
        # None stands for the result of something that was refused.
        self._tensors: dict[str, Tensor | None] = {}
        self._problems: list[ArmnnError] = []

    def read(self) -> Network:
        newest = onnx.defs.onnx_opset_version()
        if self._opset and not OLDEST_OPSET <= self._opset <= newest:
            raise UnsupportedError(f"the model has opset {self._opset}; supported: {OLDEST_OPSET} to {newest}")
        for stored in self._graph.initializer:
            self._define([stored.name], f"initializer {stored.name!r}", self._read_initializer, stored)
        for value in self._graph.input:
            if value.name not in self._tensors:
                self._define([value.name], f"input {value.name!r}", self._read_input, value)
        for index, node in enumerate(self._graph.node):
            name = node.name or next(iter(node.output), f"#{index}")
            self._define(list(node.output), f"node {name!r} ({node.op_type})", self._read_node, node, name)
        if self._problems:
            kinds = {type(problem) for problem in self._problems}
            kind = UnsupportedError if UnsupportedError in kinds else ParseError
            raise kind("\n  ".join(["the model cannot be loaded:", *map(str, self._problems)]))
        for value in self._graph.output:
            tensor = self._look_up(value.name)
            assert tensor is not None
            self._network.add_output(value.name, tensor)
        return self._network

    def _define(self, names: list[str], context: str, read: Any, *arguments: object) -> None:
        try:
            tensors = read(*arguments)
        except ArmnnError as error:
            self._problems.append(with_context(context, error))
            tensors = [None] * len(names)
        self._tensors.update(zip(names, tensors))

    def _look_up(self, name: str) -> Tensor | None:
        if name not in self._tensors:
            raise ParseError(f"the tensor {name!r} is read before anything produces it")
        return self._tensors[name]

    def _array(self, stored: onnx.TensorProto) -> Array:
        data_type_of(stored.data_type)
        if onnx.external_data_helper.uses_external_data(stored) and self._folder is None:
            raise UnsupportedError("the weights are in another file, so load the model by its path")
        try:
            return onnx.numpy_helper.to_array(stored, str(self._folder))
        except (OSError, TypeError, ValueError, onnx.checker.ValidationError) as error:
            raise ParseError(f"the data cannot be read: {error}") from None

    def _read_initializer(self, stored: onnx.TensorProto) -> list[Tensor]:
        return [Tensor.constant(self._array(stored))]

    def _read_input(self, value: onnx.ValueInfoProto) -> list[Tensor]:
        declared = value.type.tensor_type
        if not declared.HasField("shape"):
            raise UnsupportedError("only tensors of a stated rank are supported")
        # Exporters write an unknown size as nothing, as -1 or as "?".
        shape = [
            size.dim_value if size.HasField("dim_value") and size.dim_value >= 0 else size.dim_param.strip("?") or None
            for size in declared.shape.dim
        ]
        return [self._network.add_input(value.name, shape, data_type_of(declared.elem_type))]

    def _read_node(self, node: onnx.NodeProto, name: str) -> list[Tensor | None]:
        importer = self._importer(node)
        inputs = [self._look_up(source) if source else None for source in node.input]
        if any(source and tensor is None for source, tensor in zip(node.input, inputs)):
            return [None] * len(node.output)
        attributes = {attribute.name: self._attribute(attribute) for attribute in node.attribute}
        function = functools.partial(importer.function, **attributes)
        outputs = Node(self._network, name, self._opset, len(node.output)).call(function, *inputs)
        if any(node.output[len(outputs) :]):
            raise UnsupportedError(f"only the first {len(outputs)} output(s) are supported")
        return [*outputs]

    def _importer(self, node: onnx.NodeProto) -> Importer:
        if node.domain not in _STANDARD_DOMAINS:
            raise UnsupportedError(f"operators of the domain {node.domain!r} are not supported")
        versions = IMPORTERS.get(node.op_type, {})
        since = max((version for version in versions if version <= self._opset), default=None)
        if since is None:
            raise UnsupportedError("the operator is not supported" + (f" in opset {self._opset}" if versions else ""))
        unread = [attribute.name for attribute in node.attribute if attribute.name not in versions[since].attributes]
        if unread:
            raise UnsupportedError(f"the attribute(s) {', '.join(map(repr, unread))} are not supported")
        try:
            onnx.checker.check_node(node, self._checker)
        except onnx.checker.ValidationError as error:
            raise ParseError(str(error).splitlines()[0]) from None
        return versions[since]

    def _attribute(self, attribute: onnx.AttributeProto) -> Any:
        value = onnx.helper.get_attribute_value(attribute)
        if attribute.type == attribute.TENSOR:
            return self._array(value)
        if attribute.type == attribute.STRING:
            return value.decode(errors="replace")
        if attribute.type == attribute.STRINGS:
            return [item.decode(errors="replace") for item in value]
        return value
