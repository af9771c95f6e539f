"""ONNX's checker does not know these operators, so a node is checked against the signature of its function.

An input may be left out where its annotation admits None, and an attribute must have the type of its annotation.
"""

import inspect
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any

import onnx

from armnn_py.errors import ParseError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.node import Function, keywords_of
from armnn_py.importers.onnx.node import Importer, Node, Registered

DOMAIN = "com.microsoft"
# Each operator has one version.
FUNCTIONS: dict[str, Function] = {}

_ATTRIBUTE_TYPES: dict[Any, onnx.AttributeProto.AttributeType] = {
    bool: onnx.AttributeProto.INT,
    int: onnx.AttributeProto.INT,
    float: onnx.AttributeProto.FLOAT,
    str: onnx.AttributeProto.STRING,
    Sequence[int]: onnx.AttributeProto.INTS,
    Sequence[float]: onnx.AttributeProto.FLOATS,
    Sequence[str]: onnx.AttributeProto.STRINGS,
}


def imports(op_type: str) -> Callable[[Registered], Registered]:
    def register(function: Registered) -> Registered:
        FUNCTIONS[op_type] = function
        return function

    return register


def importer_for(node: onnx.NodeProto) -> Importer:
    if not (function := FUNCTIONS.get(node.op_type)):
        raise UnsupportedError(f"this operator of the domain {DOMAIN!r} is not supported")
    _, *parameters = inspect.signature(function).parameters.values()
    count = _count_inputs(node, [p for p in parameters if p.kind is not p.KEYWORD_ONLY])
    _check_attributes(node, {p.name: p for p in parameters if p.kind is p.KEYWORD_ONLY})

    def call(node: Node, *inputs: Tensor | None, **attributes: Any) -> Tensor | Sequence[Tensor]:
        return function(node, *inputs[:count], *[None] * (count - len(inputs)), **attributes)

    return Importer(call, keywords_of(function), None)


def _choices(parameter: inspect.Parameter) -> tuple[Any, ...]:
    annotation = parameter.annotation
    return typing.get_args(annotation) if typing.get_origin(annotation) is types.UnionType else (annotation,)


def _count_inputs(node: onnx.NodeProto, parameters: Sequence[inspect.Parameter]) -> int:
    """How many the function is to be given. Newer releases add inputs, which may be there without a name."""
    named = [p for p in parameters if p.kind is not p.VAR_POSITIONAL]
    for index, parameter in enumerate(named):
        if types.NoneType not in _choices(parameter) and not any(node.input[index : index + 1]):
            raise ParseError(f"input {index} ({parameter.name}) is missing")
    if len(named) < len(parameters):
        return max(len(named), len(node.input))
    if any(node.input[len(named) :]):
        raise UnsupportedError(f"only the first {len(named)} input(s) are supported")
    return len(named)


def _check_attributes(node: onnx.NodeProto, parameters: dict[str, inspect.Parameter]) -> None:
    names = [attribute.name for attribute in node.attribute]
    if unread := [name for name in names if name not in parameters]:
        raise UnsupportedError(f"the attribute(s) {', '.join(map(repr, unread))} are not supported")
    for name, parameter in parameters.items():
        if names.count(name) > 1:
            raise ParseError(f"the attribute {name!r} is given more than once")
        if name not in names and parameter.default is parameter.empty:
            raise ParseError(f"the attribute {name!r} is missing")
    for attribute in node.attribute:
        kind = _choices(parameters[attribute.name])[0]
        expected = _ATTRIBUTE_TYPES[kind]
        if attribute.type != expected:
            given, wanted = map(onnx.AttributeProto.AttributeType.Name, (attribute.type, expected))
            raise ParseError(f"the attribute {attribute.name!r} has type {given}; expected {wanted}")
        if kind is bool and attribute.i not in (0, 1):
            raise ParseError(f"the attribute {attribute.name!r} is {attribute.i}; expected 0 or 1")
