import functools
import math

from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.workloads.activation import ActivationDescriptor, ActivationFunction
from armnn_py.workloads.elementwise_binary import BinaryOperation, ElementwiseBinaryDescriptor

_UNARY = {
    "Abs": ActivationFunction.ABS,
    "Exp": ActivationFunction.EXP,
    "Relu": ActivationFunction.RELU,
    "Sigmoid": ActivationFunction.SIGMOID,
    "Sqrt": ActivationFunction.SQRT,
    "Tanh": ActivationFunction.TANH,
}
_BINARY = {
    "Add": BinaryOperation.ADD,
    "Div": BinaryOperation.DIV,
    "Max": BinaryOperation.MAXIMUM,
    "Min": BinaryOperation.MINIMUM,
    "Mul": BinaryOperation.MUL,
    "Sub": BinaryOperation.SUB,
    "Sum": BinaryOperation.ADD,
}


def unary(function: ActivationFunction, node: Node, x: Tensor) -> Tensor:
    return node.add(ActivationDescriptor(function=function), x)


def binary(operation: BinaryOperation, node: Node, *operands: Tensor) -> Tensor:
    return functools.reduce(functools.partial(node.add, ElementwiseBinaryDescriptor(operation=operation)), operands)


for _name, _function in _UNARY.items():
    imports(_name)(functools.partial(unary, _function))
for _name, _operation in _BINARY.items():
    imports(_name)(functools.partial(binary, _operation))


@imports("LeakyRelu")
def leaky_relu(node: Node, x: Tensor, *, alpha: float = 0.01) -> Tensor:
    return node.add(ActivationDescriptor(function=ActivationFunction.LEAKY_RELU, a=alpha), x)


@imports("Clip")
def clip_by_attributes(node: Node, x: Tensor, *, min: float = -math.inf, max: float = math.inf) -> Tensor:
    return node.add(ActivationDescriptor(function=ActivationFunction.BOUNDED_RELU, a=max, b=min), x)


@imports("Clip", since=11)
def clip(node: Node, x: Tensor, low: Tensor | None = None, high: Tensor | None = None) -> Tensor:
    bounds = {name: bound for name, bound in (("min", low), ("max", high)) if bound}
    values = {name: float(b.value.item()) for name, b in bounds.items() if b.value is not None and b.value.size == 1}
    if len(values) == len(bounds):
        return clip_by_attributes(node, x, **values)
    x = binary(BinaryOperation.MAXIMUM, node, x, low) if low else x
    return binary(BinaryOperation.MINIMUM, node, x, high) if high else x
