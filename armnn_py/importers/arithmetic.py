"""The arithmetic that the formats share."""

import functools

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.node import Node
from armnn_py.tensor import DataType
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.elementwise.cast import CastDescriptor
from armnn_py.workloads.elementwise.comparison import ComparisonDescriptor, ComparisonOperation


def number(value: float, like: Tensor) -> Tensor:
    """An integer wraps around, as in a cast."""
    data_type = like.info.data_type
    if not data_type.is_float and not abs(value) < 2**63:
        raise InvalidArgumentError(f"the input has data type {data_type}, which cannot hold {value}")
    with np.errstate(over="ignore"):
        return Tensor.constant(np.array(value if data_type.is_float else int(value)).astype(data_type.dtype))


def converted(node: Node, x: Tensor, data_type: DataType) -> Tensor:
    return x if x.info.data_type is data_type else node.add(CastDescriptor(data_type=data_type), x)


def unary(function: ActivationFunction, node: Node, x: Tensor) -> Tensor:
    return node.add(ActivationDescriptor(function=function), x)


def binary(operation: BinaryOperation, node: Node, *operands: Tensor) -> Tensor:
    return functools.reduce(functools.partial(node.add, ElementwiseBinaryDescriptor(operation=operation)), operands)


def compare(operation: ComparisonOperation, node: Node, left: Tensor, right: Tensor) -> Tensor:
    return node.add(ComparisonDescriptor(operation=operation), left, right)


def clamped(node: Node, x: Tensor, low: Tensor | None, high: Tensor | None) -> Tensor:
    x = binary(BinaryOperation.MAXIMUM, node, x, low) if low else x
    return binary(BinaryOperation.MINIMUM, node, x, high) if high else x


def on_any_type(activation: ActivationDescriptor, node: Node, x: Tensor) -> Tensor:
    """Activation takes floats alone, so on integers those that have a meaning are made of binary operations."""
    if x.info.data_type.is_float:
        return node.add(activation, x)
    is_unsigned = x.info.data_type.dtype.kind == "u"
    match activation.function:
        case ActivationFunction.RELU:
            return clamped(node, x, number(0, x), None)
        case ActivationFunction.BOUNDED_RELU:
            return clamped(node, x, number(activation.b or 0, x), number(activation.a or 0, x))
        case ActivationFunction.SIGN:
            return clamped(node, x, None if is_unsigned else number(-1, x), number(1, x))
        case ActivationFunction.NEG:
            return binary(BinaryOperation.SUB, node, number(0, x), x)
        case ActivationFunction.ABS:
            return x if is_unsigned else clamped(node, x, binary(BinaryOperation.SUB, node, number(0, x), x), None)
    return node.add(activation, x)
