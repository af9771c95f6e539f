"""Operators that are defined by other nodes: in ONNX's own schemas, or among a model's local functions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import onnx

from armnn_py.errors import UnsupportedError
from armnn_py.importers.onnx.stored import type_proto
from armnn_py.tensor import TensorInfo

STANDARD_DOMAINS = ("", "ai.onnx")


def standard_opset(imported: Iterable[onnx.OperatorSetIdProto], default: int = 0) -> int:
    return max((entry.version for entry in imported if entry.domain in STANDARD_DOMAINS), default=default)


def defining_schema(op_type: str, opset: int) -> onnx.defs.OpSchema | None:
    """The operator's schema, if that defines it as a function."""
    if not onnx.defs.has(op_type, opset):
        return None
    schema = onnx.defs.get_schema(op_type, opset)
    return schema if schema.has_function or schema.has_context_dependent_function else None  # type: ignore[attr-defined]


def standard_function(
    schema: Any, node: onnx.NodeProto, opset: int, inputs: Sequence[TensorInfo | None]
) -> onnx.FunctionProto:
    """The definition for this node, with the schema's defaults for its attributes."""
    plain, dependent = schema.function_opset_versions, schema.context_dependent_function_opset_versions
    version = max((v for v in (*plain, *dependent) if v <= opset), default=min((*plain, *dependent)))
    try:
        if version in plain:
            content = schema.get_function_with_opset_version(version)
        else:
            types = [(type_proto(info) if info else onnx.TypeProto()).SerializeToString() for info in inputs]
            content = schema.get_context_dependent_function_with_opset_version(version, node.SerializeToString(), types)
    except (RuntimeError, ValueError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise UnsupportedError(f"ONNX has no definition for this case: {str(error).splitlines()[0]}") from None
    function = onnx.FunctionProto.FromString(content)
    if not function.node:
        raise UnsupportedError("ONNX has no definition for these types and attributes")
    function.attribute_proto.extend(a.default_value for a in schema.attributes.values() if a.default_value.type)
    return function


def body_for(function: onnx.FunctionProto, call: onnx.NodeProto) -> list[onnx.NodeProto]:
    """The function's nodes, with the caller's attributes filled in and the inputs that it left out blanked."""
    attributes = {attribute.name: attribute for attribute in (*function.attribute_proto, *call.attribute)}
    left_out = set(function.input) - {name for name, given in zip(function.input, call.input) if given}
    body = onnx.GraphProto(node=function.node)
    _bind(body, attributes, left_out)
    return list(body.node)


def _bind(graph: onnx.GraphProto, attributes: Mapping[str, onnx.AttributeProto], left_out: set[str]) -> None:
    for node in graph.node:
        node.input[:] = ["" if name in left_out else name for name in node.input]
        for attribute in list(node.attribute):
            name, source = attribute.name, attribute.ref_attr_name
            if source in attributes:
                attribute.CopyFrom(attributes[source])
                attribute.name = name
            elif source:
                node.attribute.remove(attribute)
            elif attribute.type == attribute.GRAPH:
                _bind(attribute.g, attributes, left_out)
