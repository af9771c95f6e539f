"""Activations, unary maths, arithmetic, comparisons, logic and casts."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import converted, on_any_type
from armnn_py.importers.tflite.flatbuffer import names_of, numbers_of
from armnn_py.importers.tflite.node import Node, chosen, imports
from armnn_py.importers.tflite.scales import true_scales
from armnn_py.importers.tflite.stored import with_own_scale
from armnn_py.tensor import DataType, Quantization, TensorInfo
from armnn_py.workloads.core import Rounding
from armnn_py.workloads.core.checks import check_type
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.elementwise.comparison import ComparisonDescriptor, ComparisonOperation
from armnn_py.workloads.elementwise.prelu import PreluDescriptor
from armnn_py.workloads.elementwise.tables import every_value
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.reshape import ReshapeDescriptor
from armnn_py.workloads.quantization.checks import check_quantized, is_stored_alike
from armnn_py.workloads.quantization.fixed_point import Multiplier
from armnn_py.workloads.quantization.quantize import DequantizeDescriptor, QuantizeDescriptor
from armnn_py.workloads.quantization.word_tables import is_near_power
from armnn_py.workloads.quantization.words import has_words

FUSED = numbers_of("ActivationFunctionType")
_SAME_NAMES = "ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOG NEG RELU ROUND RSQRT SIGN SIN SQRT SQUARE TANH"
ACTIVATIONS = {
    **{name: ActivationDescriptor(function=ActivationFunction[name]) for name in _SAME_NAMES.split()},
    "LOGISTIC": ActivationDescriptor(function=ActivationFunction.SIGMOID),
    "RELU6": ActivationDescriptor(function=ActivationFunction.BOUNDED_RELU, a=6, b=0),
    "RELU_0_TO_1": ActivationDescriptor(function=ActivationFunction.BOUNDED_RELU, a=1, b=0),
    "RELU_N1_TO_1": ActivationDescriptor(function=ActivationFunction.BOUNDED_RELU, a=1, b=-1),
}
_ARITHMETIC = {name: BinaryOperation[name] for name in ("ADD", "SUB", "MUL", "DIV")}
_BINARY = {
    "MAXIMUM": BinaryOperation.MAXIMUM,
    "MINIMUM": BinaryOperation.MINIMUM,
    "POW": BinaryOperation.POWER,
    "SQUARED_DIFFERENCE": BinaryOperation.SQUARED_DIFFERENCE,
    "FLOOR_MOD": BinaryOperation.MODULO,
    "LOGICAL_AND": BinaryOperation.AND,
    "LOGICAL_OR": BinaryOperation.OR,
    "BITWISE_XOR": BinaryOperation.XOR,
}
_COMPARISONS = {
    "EQUAL": ComparisonOperation.EQUAL,
    "NOT_EQUAL": ComparisonOperation.NOT_EQUAL,
    "LESS": ComparisonOperation.LESS,
    "LESS_EQUAL": ComparisonOperation.LESS_OR_EQUAL,
    "GREATER": ComparisonOperation.GREATER,
    "GREATER_EQUAL": ComparisonOperation.GREATER_OR_EQUAL,
}


def fused_activation(code: int, is_quantized: bool = False) -> ActivationDescriptor | None:
    """TANH is applied, as Arm NN does, although most of LiteRT's kernels skip it without a word."""
    name = chosen("fused_activation_function", code, names_of("ActivationFunctionType"))
    if code == FUSED["SIGN_BIT"]:
        raise UnsupportedError("the fused activation SIGN_BIT is not supported")
    if code == FUSED["TANH"] and is_quantized:
        raise UnsupportedError("the fused activation TANH is supported on floats, and the result is quantised")
    return ACTIVATIONS.get(name)


def activated(node: Node, x: Tensor, activation: ActivationDescriptor | None) -> Tensor:
    if activation is None:
        return x
    if x.info.data_type.is_float or x.info.quantization:
        return node.add_result(activation, x)
    check_type("the input", x.info, [DataType.INT8, DataType.INT16, DataType.INT32, DataType.INT64])
    return on_any_type(activation, node, x)


def with_activation(node: Node, params: Any, code: int, x: Tensor, *others: Tensor | None) -> Tensor:
    """A quantised layer clamps its own result. After any other comes a second layer, which CpuAcc's passes fuse."""
    activation = fused_activation(code, bool(x.info.quantization))
    if x.info.quantization:
        return node.add_result(dataclasses.replace(params, activation=activation), x, *others)
    return activated(node, node.add(params, x, *others), activation)


def unary(activation: ActivationDescriptor, node: Node, x: Tensor) -> Tensor:
    return activated(node, x, activation)


def binary(operation: BinaryOperation, node: Node, left: Tensor, right: Tensor) -> Tensor:
    return node.add_result(ElementwiseBinaryDescriptor(operation=operation), left, right)


def arithmetic(
    operation: BinaryOperation,
    node: Node,
    left: Tensor,
    right: Tensor,
    *,
    fused_activation_function: int = 0,
    pot_scale_int16: bool = True,
) -> Tensor:
    if pot_scale_int16 and operation in (BinaryOperation.ADD, BinaryOperation.SUB):
        left, right = _shifted_to_result(node, left, right)
    return with_activation(
        node, ElementwiseBinaryDescriptor(operation=operation), fused_activation_function, left, right
    )


def _shifted_to_result(node: Node, *terms: Tensor) -> Sequence[Tensor]:
    """If all scales of int16 are powers of two and one term has the result's, LiteRT first rounds the other to it."""
    infos = [*(x.info for x in terms), node.result]
    units = [info.quantization for info in infos if info.data_type is DataType.INT16 and info.quantization]
    powers = [math.frexp(unit.scale * 1.5)[1] - 1 for unit in units if unit.axis is None and not unit.offset]
    if len(powers) < 3 or max(powers[:2]) != powers[2] or not all(map(is_near_power, (x.scale for x in units), powers)):
        return terms
    *own, common = (TensorInfo((), DataType.INT16, quantization=Quantization(2.0**power)) for power in powers)
    shifted = [node.relabelled(x, info) for x, info in zip(terms, own)]
    shifted = [x if info == common else node.add(QuantizeDescriptor(), x, like=common) for x, info in zip(shifted, own)]
    return [node.relabelled(x, node.result) for x in shifted]


def compare(operation: ComparisonOperation, node: Node, left: Tensor, right: Tensor) -> Tensor:
    params = ComparisonDescriptor(operation=operation)
    is_ordering = operation not in (ComparisonOperation.EQUAL, ComparisonOperation.NOT_EQUAL)
    if not (is_ordering and has_words(left.info)):
        return node.add(params, _as_compared(node, left), _as_compared(node, right))
    # LiteRT orders the stored int16, which is right only where they are stored alike.
    is_alike = is_stored_alike(left.info, right.info)
    return node.add(params, *(node.relabelled(x) if is_alike else dequantize(node, x) for x in (left, right)))


def _as_compared(node: Node, x: Tensor) -> Tensor:
    """LiteRT compares quantised values after rounding them to multiples of 1/256."""
    if (quantization := x.info.quantization) is None:
        return x
    check_quantized("an input", x.info)
    steps = every_value(x.info).astype(np.int64) - quantization.offset
    levels = Multiplier.of(quantization.scale).times(steps << 8).astype(np.int32)
    return node.add(GatherDescriptor(), levels, converted(node, node.relabelled(x), DataType.INT32))


for _name, _activation in ACTIVATIONS.items():
    imports(_name)(functools.partial(unary, _activation))
for _name, _operation in _ARITHMETIC.items():
    imports(_name)(functools.partial(arithmetic, _operation))
for _name, _operation in _BINARY.items():
    imports(_name)(functools.partial(binary, _operation))
for _name, _comparison in _COMPARISONS.items():
    imports(_name)(functools.partial(compare, _comparison))


@imports("LEAKY_RELU")
def leaky_relu(node: Node, x: Tensor, *, alpha: float = 0) -> Tensor:
    return unary(ActivationDescriptor(function=ActivationFunction.LEAKY_RELU, a=alpha), node, x)


@imports("GELU")
def gelu(node: Node, x: Tensor, *, approximate: bool = False) -> Tensor:
    function = ActivationFunction.GELU_TANH if approximate else ActivationFunction.GELU
    return unary(ActivationDescriptor(function=function), node, x)


@imports("PRELU")
def prelu(node: Node, x: Tensor, alpha: Tensor) -> Tensor:
    return node.add_result(PreluDescriptor(), x, alpha)


@imports("ADD_N")
def add_n(node: Node, first: Tensor, *others: Tensor) -> Tensor:
    check_type("the input", first.info, list(DataType))
    return functools.reduce(functools.partial(binary, BinaryOperation.ADD, node), others, first)


@imports("FLOOR_DIV")
def floor_div(node: Node, left: Tensor, right: Tensor) -> Tensor:
    check_type("the dividend", left.info, list(DataType))
    return binary(BinaryOperation.FLOOR_DIV, node, left, right)


@imports("LOGICAL_NOT")
def logical_not(node: Node, x: Tensor) -> Tensor:
    return binary(BinaryOperation.XOR, node, x, Tensor.constant(np.array(True)))


@imports("SELECT_V2")
def select_v2(node: Node, condition: Tensor, if_true: Tensor, if_false: Tensor) -> Tensor:
    return node.add(WhereDescriptor(), condition, node.relabelled(if_true), node.relabelled(if_false))


@imports("SELECT")
def select(node: Node, condition: Tensor, if_true: Tensor, if_false: Tensor) -> Tensor:
    """A vector of conditions chooses along the first axis."""
    if condition.info.rank == 1 and if_true.info.rank > 1:
        condition = node.add(ReshapeDescriptor(shape=((0,), *[1] * (if_true.info.rank - 1))), condition)
    return select_v2(node, condition, if_true, if_false)


@imports("CAST")
def cast(node: Node, x: Tensor, *, in_data_type: int = 0, out_data_type: int = 0) -> Tensor:
    """The options only repeat the tensors' types."""
    node.refuse_negative_scales()
    return converted(node, node.relabelled(x), node.result.data_type)


@imports("DEQUANTIZE")
def dequantize(node: Node, x: Tensor) -> Tensor:
    if x.info.data_type.is_float:
        return converted(node, x, DataType.FLOAT32)
    values, is_alive = node.add(DequantizeDescriptor(), x), true_scales(x.info) != 0
    return values if is_alive.all() else node.add(WhereDescriptor(), is_alive, values, np.zeros((), np.float32))


@imports("QUANTIZE")
def quantize(node: Node, x: Tensor) -> Tensor:
    params = QuantizeDescriptor(rounding=Rounding.TFLITE)
    if DataType.INT32 not in (x.info.data_type, node.result.data_type):
        return node.add(params, x, like=node.result)
    if any(np.any(tensor.scales < 0) for tensor in node.stored):
        raise UnsupportedError("a scale is below zero, which this operator does not take with int32")
    source, target = map(with_own_scale, node.stored[:2])
    return node.add(params, node.relabelled(x, source), like=target)
