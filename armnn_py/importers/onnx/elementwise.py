"""Activations, unary maths, arithmetic, comparisons, logic and casts."""

import functools
import math
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, clamped, compare, converted, number, on_any_type, unary
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.stored import data_type_of
from armnn_py.tensor import DataType
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.cast import CastDescriptor
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.elementwise.prelu import PreluDescriptor
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.bit_cast import BitCastDescriptor
from armnn_py.workloads.normalization.batch_normalization import BatchNormalizationDescriptor

_LARGEST_FLOAT = float(np.finfo(np.float32).max)
# Each has the name of its ActivationFunction.
_UNARY = (
    *("Ceil", "Floor", "Round", "Reciprocal", "Sqrt", "Exp", "Expm1", "Log", "Log1p", "Erf"),
    *("Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh", "Asinh", "Acosh", "Atanh"),
    *("Sigmoid", "Softplus", "Softsign", "Mish"),
)
_BINARY = {
    BinaryOperation.ADD: ("Add", "Sum"),
    BinaryOperation.SUB: ("Sub",),
    BinaryOperation.MUL: ("Mul",),
    BinaryOperation.DIV: ("Div",),
    BinaryOperation.MINIMUM: ("Min",),
    BinaryOperation.MAXIMUM: ("Max",),
    BinaryOperation.AND: ("And", "BitwiseAnd"),
    BinaryOperation.OR: ("Or", "BitwiseOr"),
    BinaryOperation.XOR: ("Xor", "BitwiseXor"),
}
_COMPARISONS = {
    ComparisonOperation.EQUAL: "Equal",
    ComparisonOperation.LESS: "Less",
    ComparisonOperation.LESS_OR_EQUAL: "LessOrEqual",
    ComparisonOperation.GREATER: "Greater",
    ComparisonOperation.GREATER_OR_EQUAL: "GreaterOrEqual",
}


def _activate(
    node: Node, function: ActivationFunction, x: Tensor, a: float | None = None, b: float | None = None
) -> Tensor:
    return node.add(ActivationDescriptor(function=function, a=a, b=b), x)


for _name in _UNARY:
    imports(_name)(functools.partial(unary, ActivationFunction[_name.upper()]))
for _name in ("Relu", "Neg", "Abs", "Sign"):
    imports(_name)(functools.partial(on_any_type, ActivationDescriptor(function=ActivationFunction[_name.upper()])))
for _operation, _names in _BINARY.items():
    imports(*_names)(functools.partial(binary, _operation))
for _comparison, _name in _COMPARISONS.items():
    imports(_name)(functools.partial(compare, _comparison))


@imports("LeakyRelu")
def leaky_relu(node: Node, x: Tensor, *, alpha: float = 0.01) -> Tensor:
    return _activate(node, ActivationFunction.LEAKY_RELU, x, alpha)


@imports("ThresholdedRelu")
def thresholded_relu(node: Node, x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return _activate(node, ActivationFunction.THRESHOLDED_RELU, x, alpha)


@imports("Elu")
def elu(node: Node, x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return _activate(node, ActivationFunction.ELU, x, alpha)


@imports("Selu")
def selu(node: Node, x: Tensor, *, alpha: float | None = None, gamma: float | None = None) -> Tensor:
    return _activate(node, ActivationFunction.SELU, x, alpha, gamma)


@imports("Celu")
def celu(node: Node, x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return _activate(node, ActivationFunction.CELU, x, alpha)


@imports("Gelu")
def gelu(node: Node, x: Tensor, *, approximate: str = "none") -> Tensor:
    if approximate not in ("none", "tanh"):
        raise InvalidArgumentError(f"approximate is {approximate!r}; expected 'none' or 'tanh'")
    return _activate(node, ActivationFunction.GELU if approximate == "none" else ActivationFunction.GELU_TANH, x)


@imports("Swish")
def swish(node: Node, x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return _activate(node, ActivationFunction.SILU, x, alpha)


@imports("HardSigmoid")
def hard_sigmoid(node: Node, x: Tensor, *, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    return _activate(node, ActivationFunction.HARD_SIGMOID, x, alpha, beta)


@imports("HardSwish")
def hard_swish(node: Node, x: Tensor) -> Tensor:
    return _activate(node, ActivationFunction.HARD_SWISH, x)


@imports("Shrink")
def shrink(node: Node, x: Tensor, *, lambd: float = 0.5, bias: float = 0.0) -> Tensor:
    return _activate(node, ActivationFunction.SHRINK, x, lambd, bias)


@imports("PRelu")
def prelu(node: Node, x: Tensor, slope: Tensor) -> Tensor:
    return node.add(PreluDescriptor(), x, slope)


@imports("Clip", since=11)
def clip(node: Node, x: Tensor, low: Tensor | None = None, high: Tensor | None = None) -> Tensor:
    bounds = {name: bound for name, bound in (("min", low), ("max", high)) if bound}
    values = {name: float(b.value.item()) for name, b in bounds.items() if b.value is not None and b.value.size == 1}
    if x.info.data_type.is_float and len(values) == len(bounds) and not any(map(math.isnan, values.values())):
        return clip_by_attributes(node, x, **({"min": -math.inf, "max": math.inf} | values))
    return clamped(node, x, low, high)


@imports("Clip")
def clip_by_attributes(node: Node, x: Tensor, *, min: float = -_LARGEST_FLOAT, max: float = _LARGEST_FLOAT) -> Tensor:
    return _activate(node, ActivationFunction.BOUNDED_RELU, x, max, min)


@imports("Mean")
def mean(node: Node, *operands: Tensor) -> Tensor:
    def divided(x: Tensor) -> Tensor:
        return binary(BinaryOperation.DIV, node, x, number(len(operands), x))

    result = divided(binary(BinaryOperation.ADD, node, *operands))
    if not result.info.data_type.is_float:
        return result
    # Where the sum overflows, the shares do not.
    is_finite = compare(
        ComparisonOperation.LESS, node, unary(ActivationFunction.ABS, node, result), number(math.inf, result)
    )
    return where(node, is_finite, result, binary(BinaryOperation.ADD, node, *map(divided, operands)))


@imports("Mod")
def mod(node: Node, left: Tensor, right: Tensor, *, fmod: int = 0) -> Tensor:
    return binary(BinaryOperation.REMAINDER if fmod else BinaryOperation.MODULO, node, left, right)


@imports("Pow")
def power(node: Node, base: Tensor, exponent: Tensor) -> Tensor:
    own, other = base.info.data_type, exponent.info.data_type

    def raised(common: DataType) -> Tensor:
        operands = (converted(node, x, common) for x in (base, exponent))
        return converted(node, binary(BinaryOperation.POWER, node, *operands), own)

    if own is other or own is DataType.FLOAT64 or (own.is_float and _holds(own, exponent)):
        return raised(own)
    if own.is_float:
        fits = other is DataType.FLOAT32 or other.itemsize < 4 or _holds(DataType.FLOAT32, exponent)
        return raised(DataType.FLOAT32 if fits else DataType.FLOAT64)
    integers = DataType.UINT64 if own is DataType.UINT64 else DataType.INT64
    if not other.is_float or _holds(integers, exponent):
        return raised(integers)
    # A whole exponent keeps all 64 bits of the result, which float64 would not.
    truncated = converted(node, converted(node, exponent, integers), other)
    is_whole = compare(ComparisonOperation.EQUAL, node, truncated, exponent)
    return where(node, is_whole, raised(integers), raised(DataType.FLOAT64))


def _holds(data_type: DataType, x: Tensor) -> bool:
    """Whether x is a constant that the type holds exactly."""
    with np.errstate(all="ignore"):
        return x.value is not None and x.value.astype(data_type.dtype).tolist() == x.value.tolist()


@imports("BitShift")
def bit_shift(node: Node, x: Tensor, count: Tensor, *, direction: str) -> Tensor:
    if direction not in ("LEFT", "RIGHT"):
        raise InvalidArgumentError(f"direction is {direction!r}; expected 'LEFT' or 'RIGHT'")
    return binary(BinaryOperation[f"SHIFT_{direction}"], node, x, count)


@imports("Not", "BitwiseNot")
def invert(node: Node, x: Tensor) -> Tensor:
    return binary(BinaryOperation.XOR, node, x, number(-1, x))


def _comparable(node: Node, x: Tensor) -> Tensor:
    return converted(node, x, DataType.FLOAT32) if x.info.data_type.is_storage else x


@imports("IsNaN")
def is_nan(node: Node, x: Tensor) -> Tensor:
    x = _comparable(node, x)
    return compare(ComparisonOperation.NOT_EQUAL, node, x, x)


@imports("IsInf")
def is_inf(node: Node, x: Tensor, *, detect_negative: int = 1, detect_positive: int = 1) -> Tensor:
    x = _comparable(node, x)
    if detect_negative and detect_positive:
        x = _activate(node, ActivationFunction.ABS, x)
    sought = math.inf if detect_positive else -math.inf if detect_negative else math.nan
    return compare(ComparisonOperation.EQUAL, node, x, number(sought, x))


@imports("Where")
def where(node: Node, condition: Tensor, if_true: Tensor, if_false: Tensor) -> Tensor:
    return node.add(WhereDescriptor(), condition, if_true, if_false)


@imports("Cast")
def cast(node: Node, x: Tensor, *, to: int, saturate: int = 1, round_mode: str = "up") -> Tensor:
    return _cast_to(data_type_of(to), node, x, saturate, round_mode)


@imports("CastLike")
def cast_like(node: Node, x: Tensor, like: Tensor, *, saturate: int = 1, round_mode: str = "up") -> Tensor:
    return _cast_to(like.info.data_type, node, x, saturate, round_mode)


def _cast_to(data_type: DataType, node: Node, x: Tensor, saturate: int, round_mode: Any) -> Tensor:
    if not data_type.is_storage:
        return converted(node, x, data_type)
    return node.add(CastDescriptor(data_type=data_type, saturate=bool(saturate), power_rounding=round_mode), x)


@imports("BitCast", since=26)
def bit_cast(node: Node, x: Tensor, *, to: int) -> Tensor:
    # Any byte but 0 is a true bool.
    plain = converted(node, x, DataType.UINT8) if x.info.data_type is DataType.BOOL else x
    given, wanted = plain.info.data_type, data_type_of(to)
    if given.bits != wanted.bits:
        raise InvalidArgumentError(f"{given} has {given.bits} bits, but {wanted} has {wanted.bits}")
    return node.add(BitCastDescriptor(data_type=wanted), plain)


# `momentum` bears on training alone.
@imports("BatchNormalization")
def batch_normalization(
    node: Node, *inputs: Tensor, epsilon: float = 1e-5, momentum: float = 0.9, spatial: int = 1, training_mode: int = 0
) -> Tensor:
    if training_mode or node.output_count > 1:
        raise UnsupportedError("the node is in training mode; only inference, with one output, is supported")
    if not spatial:
        raise UnsupportedError("spatial is 0; only statistics for each channel are supported")
    return node.add(BatchNormalizationDescriptor(eps=epsilon), *inputs)
