"""Arithmetic and logic on two tensors of one type, which broadcast as in NumPy."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.expression import Value, arithmetic, cast, function_of, widened
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import broadcast
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, INTEGERS, check_type
from armnn_py.workloads.elementwise import expressed
from armnn_py.workloads.elementwise.activation import (
    ActivationDescriptor,
    ActivationFunction,
    WithActivation,
    activated,
    check_activation,
    ends_in_float64_kernel,
    reference_activation,
)
from armnn_py.workloads.elementwise.expressed import expresses

__all__ = [
    "BinaryOperation",
    "ElementwiseBinaryDescriptor",
    "ElementwiseBinaryQueueDescriptor",
    "NeonElementwiseBinaryWorkload",
    "RefElementwiseBinaryWorkload",
]


class BinaryOperation(enum.Enum):
    ADD = enum.auto()
    SUB = enum.auto()
    MUL = enum.auto()
    DIV = enum.auto()
    MINIMUM = enum.auto()
    MAXIMUM = enum.auto()
    SQUARED_DIFFERENCE = enum.auto()
    POWER = enum.auto()
    REMAINDER = enum.auto()
    MODULO = enum.auto()
    AND = enum.auto()
    OR = enum.auto()
    XOR = enum.auto()
    SHIFT_LEFT = enum.auto()
    SHIFT_RIGHT = enum.auto()
    FLOOR_DIV = enum.auto()


_LOGIC = (BinaryOperation.AND, BinaryOperation.OR, BinaryOperation.XOR)
_SHIFTS = (BinaryOperation.SHIFT_LEFT, BinaryOperation.SHIFT_RIGHT)


@dataclass(frozen=True, kw_only=True)
class ElementwiseBinaryDescriptor(WithActivation):
    """MINIMUM and MAXIMUM propagate NaN, and take −0 as below +0. REMAINDER has the sign of the dividend, and MODULO
    that of the divisor. AND, OR and XOR work on the bits of integers, and on bool.

    Integers wrap around. Their division rounds towards zero, and gives 0 for a divisor of 0. Only floats take an
    activation. FLOOR_DIV rounds the quotient down. For floats it divides in float64, as TFLite does.
    """

    operation: BinaryOperation
    activation: ActivationDescriptor | None = None
    rounding: core.Rounding = core.Rounding.ARMNN


def infer(params: ElementwiseBinaryDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    left, right = inputs
    operation = params.operation
    others = [DataType.BOOL] if operation in _LOGIC else [] if operation in _SHIFTS else FLOATS
    check_type(f"input 0 of {operation.name}", left, [*others, *INTEGERS])
    check_type("input 1", right, [left.data_type])
    if params.activation:
        check_type("the input of the activation", left, FLOATS)
        check_activation(params.activation)
    return [left.with_shape(broadcast(left.shape, right.shape))]


# What stands in for a float's power with a constant exponent.
_POWERS: dict[float, Callable[[Value], Value]] = {
    -1: lambda x: activated(ActivationDescriptor(function=ActivationFunction.RECIPROCAL), x),
    -0.5: lambda x: activated(ActivationDescriptor(function=ActivationFunction.RSQRT), x),
    0.5: lambda x: activated(ActivationDescriptor(function=ActivationFunction.SQRT), x),
    1: lambda x: x,
    2: lambda x: arithmetic("mul", x, x),
    3: lambda x: arithmetic("mul", _POWERS[2](x), x),
    4: lambda x: _POWERS[2](_POWERS[2](x)),
}


def _floor_of_quotient(left: Value, right: Value) -> Value:
    if left.data_type.is_float:
        quotient = cast(left, DataType.FLOAT64) / cast(right, DataType.FLOAT64)
        return cast(function_of("floor", quotient), widened(left).data_type)
    left, right = widened(left), widened(right)
    # The two remainders differ just where rounding towards zero went up.
    went_up = Value(DataType.BOOL, "not_equal", [arithmetic(name, left, right) for name in ("modulo", "remainder")])
    return left / right - cast(went_up, left.data_type)


@expresses(ElementwiseBinaryDescriptor)
def express(params: ElementwiseBinaryDescriptor, left: Value, right: Value) -> Value:
    exponent = right.constant if params.operation is BinaryOperation.POWER and left.data_type.is_float else None
    if exponent is not None and exponent.size == 1 and float(exponent.item()) in _POWERS:
        result = _POWERS[float(exponent.item())](widened(left))
    elif params.operation is BinaryOperation.FLOOR_DIV:
        result = _floor_of_quotient(left, right)
    else:
        name = params.operation.name.lower()
        result = arithmetic(f"bitwise_{name}" if params.operation in _LOGIC else name, left, right)
    return cast(activated(params.activation, result), left.data_type)


def _divide(a: Array, b: Array) -> Array:
    return np.asarray(a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b)


def _power(a: Array, b: Array) -> Array:
    if a.dtype.kind == "f":
        return np.asarray(a**b)
    return np.where(b < 0, (np.abs(a) == 1) * a ** (b & 1), a ** np.maximum(b, 0))


_FORMULAS: dict[BinaryOperation, Callable[[Array, Array], Array]] = {
    BinaryOperation.ADD: np.add,
    BinaryOperation.SUB: np.subtract,
    BinaryOperation.MUL: np.multiply,
    BinaryOperation.DIV: _divide,
    BinaryOperation.MINIMUM: lambda a, b: np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b)),
    BinaryOperation.MAXIMUM: lambda a, b: np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b)),
    BinaryOperation.SQUARED_DIFFERENCE: lambda a, b: np.square(a - b),
    BinaryOperation.POWER: _power,
    BinaryOperation.REMAINDER: np.fmod,
    BinaryOperation.MODULO: np.mod,
    BinaryOperation.AND: np.bitwise_and,
    BinaryOperation.OR: np.bitwise_or,
    BinaryOperation.XOR: np.bitwise_xor,
    BinaryOperation.SHIFT_LEFT: np.left_shift,
    BinaryOperation.SHIFT_RIGHT: np.right_shift,
    BinaryOperation.FLOOR_DIV: lambda a, b: np.floor(a / b) if a.dtype.kind == "f" else a // b,
}


def reference(params: ElementwiseBinaryDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    return [reference_activation(params.activation, _FORMULAS[params.operation](*inputs))]


OPERATOR = core.Operator(
    name="ElementwiseBinary",
    descriptor=ElementwiseBinaryDescriptor,
    manual=core.Manual(
        types="floats, integers, bool, quantised",
        covers="Arithmetic, minimum, maximum, power, floor division, remainders, logic, shifts; broadcasting; "
        "fused activation. Integers wrap around, and give 0 for a divisor of 0",
        ops="elementwise_binary",
    ),
    input_counts=[2],
    infer=infer,
    configure=expressed.configure,
    reference=reference,
    relayout=expressed.relayout,
    in_place=2,
    takes_float64=ends_in_float64_kernel,
)


class ElementwiseBinaryQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the two operands. Outputs: the result, which may be the buffer of an operand of its shape."""


class NeonElementwiseBinaryWorkload(core.NeonWorkload, operator=OPERATOR):
    """Elementwise arithmetic on CpuAcc."""


class RefElementwiseBinaryWorkload(core.RefWorkload, operator=OPERATOR):
    """Elementwise arithmetic on CpuRef."""
