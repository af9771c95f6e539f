"""Activation: a function of each element. Other descriptors take it in an `activation` field, to have it fused."""

import enum
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core import expression
from armnn_py.workloads.core.checks import FLOATS, check_holds, check_type
from armnn_py.workloads.core.expression import Value, cast, expresses, widened

__all__ = [
    "ActivationDescriptor",
    "ActivationFunction",
    "ActivationQueueDescriptor",
    "NeonActivationWorkload",
    "RefActivationWorkload",
]


class ActivationFunction(enum.Enum):
    RELU = enum.auto()
    BOUNDED_RELU = enum.auto()
    LEAKY_RELU = enum.auto()
    THRESHOLDED_RELU = enum.auto()
    LINEAR = enum.auto()
    SIGMOID = enum.auto()
    HARD_SIGMOID = enum.auto()
    TANH = enum.auto()
    ELU = enum.auto()
    SELU = enum.auto()
    CELU = enum.auto()
    GELU = enum.auto()
    GELU_TANH = enum.auto()
    SILU = enum.auto()
    HARD_SWISH = enum.auto()
    SOFTPLUS = enum.auto()
    SOFTSIGN = enum.auto()
    MISH = enum.auto()
    SHRINK = enum.auto()
    ABS = enum.auto()
    NEG = enum.auto()
    SIGN = enum.auto()
    FLOOR = enum.auto()
    CEIL = enum.auto()
    ROUND = enum.auto()
    SQUARE = enum.auto()
    SQRT = enum.auto()
    RSQRT = enum.auto()
    RECIPROCAL = enum.auto()
    EXP = enum.auto()
    EXPM1 = enum.auto()
    LOG = enum.auto()
    LOG1P = enum.auto()
    ERF = enum.auto()
    SIN = enum.auto()
    COS = enum.auto()
    TAN = enum.auto()
    ASIN = enum.auto()
    ACOS = enum.auto()
    ATAN = enum.auto()
    SINH = enum.auto()
    COSH = enum.auto()
    ASINH = enum.auto()
    ACOSH = enum.auto()
    ATANH = enum.auto()


def _gated(x: Array, gate: Array) -> Array:
    """x·gate, with its limit of 0 at −inf."""
    return np.where(gate == 0, np.copysign(0, x), x * gate)


def _sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


_erf, _erfc = (np.vectorize(function, [np.float64]) for function in (math.erf, math.erfc))

# Each function in float64, with the defaults of those of `a` and `b` that it takes.
_FORMULAS: dict[ActivationFunction, tuple[Callable[..., Array], dict[str, float]]] = {
    ActivationFunction.RELU: (lambda x: np.maximum(x, 0), {}),
    ActivationFunction.BOUNDED_RELU: (lambda x, a, b: np.minimum(np.maximum(x, b), a), {"a": 6, "b": 0}),
    ActivationFunction.LEAKY_RELU: (lambda x, a: np.where(x < 0, a * x, x), {"a": 0.01}),
    ActivationFunction.THRESHOLDED_RELU: (lambda x, a: np.where(x > np.float32(a), x, 0), {"a": 1}),
    ActivationFunction.LINEAR: (lambda x, a, b: a * x + b, {"a": 1, "b": 0}),
    ActivationFunction.SIGMOID: (_sigmoid, {}),
    ActivationFunction.HARD_SIGMOID: (lambda x, a, b: np.clip(a * x + b, 0, 1), {"a": 0.2, "b": 0.5}),
    ActivationFunction.TANH: (lambda x, a, b: a * np.tanh(b * x), {"a": 1, "b": 1}),
    ActivationFunction.ELU: (lambda x, a: np.where(x < 0, a * np.expm1(x), x), {"a": 1}),
    ActivationFunction.SELU: (
        lambda x, a, b: b * np.where(x < 0, a * np.expm1(x), x),
        {"a": 1.6732632423543772, "b": 1.0507009873554805},
    ),
    ActivationFunction.CELU: (lambda x, a: np.where(x < 0, a * np.expm1(x / a), x), {"a": 1}),
    ActivationFunction.GELU: (lambda x: _gated(x, _erfc(-x / math.sqrt(2)) / 2), {}),
    ActivationFunction.GELU_TANH: (lambda x: _gated(x, _sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))), {}),
    ActivationFunction.SILU: (lambda x, a: _gated(x, _sigmoid(a * x)), {"a": 1}),
    ActivationFunction.HARD_SWISH: (lambda x: _gated(x, np.clip(x + 3, 0, 6) / 6), {}),
    ActivationFunction.SOFTPLUS: (lambda x: np.logaddexp(x, 0), {}),
    ActivationFunction.SOFTSIGN: (lambda x: np.where(np.isinf(x), np.sign(x), x / (1 + np.abs(x))), {}),
    ActivationFunction.MISH: (lambda x: _gated(x, np.tanh(np.logaddexp(x, 0))), {}),
    ActivationFunction.SHRINK: (
        lambda x, a, b: np.select([x < -np.float32(a), x > np.float32(a)], [x + b, x - b]),
        {"a": 0.5, "b": 0},
    ),
    ActivationFunction.ABS: (np.abs, {}),
    ActivationFunction.NEG: (np.negative, {}),
    ActivationFunction.SIGN: (np.sign, {}),
    ActivationFunction.FLOOR: (np.floor, {}),
    ActivationFunction.CEIL: (np.ceil, {}),
    ActivationFunction.ROUND: (np.rint, {}),
    ActivationFunction.SQUARE: (np.square, {}),
    ActivationFunction.SQRT: (np.sqrt, {}),
    ActivationFunction.RSQRT: (lambda x: 1 / np.sqrt(x), {}),
    ActivationFunction.RECIPROCAL: (np.reciprocal, {}),
    ActivationFunction.EXP: (np.exp, {}),
    ActivationFunction.EXPM1: (np.expm1, {}),
    ActivationFunction.LOG: (np.log, {}),
    ActivationFunction.LOG1P: (np.log1p, {}),
    ActivationFunction.ERF: (_erf, {}),
    ActivationFunction.SIN: (np.sin, {}),
    ActivationFunction.COS: (np.cos, {}),
    ActivationFunction.TAN: (np.tan, {}),
    ActivationFunction.ASIN: (np.arcsin, {}),
    ActivationFunction.ACOS: (np.arccos, {}),
    ActivationFunction.ATAN: (np.arctan, {}),
    ActivationFunction.SINH: (np.sinh, {}),
    ActivationFunction.COSH: (np.cosh, {}),
    ActivationFunction.ASINH: (np.arcsinh, {}),
    ActivationFunction.ACOSH: (np.arccosh, {}),
    ActivationFunction.ATANH: (np.arctanh, {}),
}
# The functions that need no approximation.
_IN_FLOAT64 = {
    ActivationFunction[name]
    for name in (
        *("RELU", "BOUNDED_RELU", "ABS", "NEG", "SIGN", "FLOOR", "CEIL", "ROUND"),
        *("SQUARE", "SQRT", "RSQRT", "RECIPROCAL"),
    )
}


@dataclass(frozen=True, kw_only=True)
class ActivationDescriptor(core.Descriptor):
    """None stands for the usual value of `a` or `b`. A field of this type also takes just a function.

    BOUNDED_RELU is min(a, max(b, x)), LINEAR is a·x + b, HARD_SIGMOID is that held within [0, 1], TANH is a·tanh(b·x)
    and SILU is x·sigmoid(a·x). `a` is the slope of LEAKY_RELU, the threshold of THRESHOLDED_RELU and SHRINK, and the
    alpha of ELU, SELU and CELU. `b` is the scale of SELU, and how far SHRINK moves a value towards 0.
    """

    function: ActivationFunction
    a: float | None = None
    b: float | None = None
    rounding: core.Rounding = core.Rounding.ARMNN

    @classmethod
    def from_shorthand(cls, value: object) -> "ActivationDescriptor":
        return cls(function=value)  # type: ignore[arg-type]


def arguments_of(params: ActivationDescriptor) -> dict[str, float]:
    given = {name: value for name, value in (("a", params.a), ("b", params.b)) if value is not None}
    return _FORMULAS[params.function][1] | given


def check_activation(params: ActivationDescriptor | None) -> None:
    if params is None:
        return
    for name, value in arguments_of(params).items():
        if name not in _FORMULAS[params.function][1]:
            raise InvalidArgumentError(f"{name} is {value}, but {params.function.name} has no parameter {name}")
        if math.isnan(value):
            raise InvalidArgumentError(f"{name} of {params.function.name} is nan; expected a number")
        # A bound beyond float32 does to any float32 what an infinite one does.
        if params.function is not ActivationFunction.BOUNDED_RELU:
            check_holds(f"{name} of {params.function.name}", value, DataType.FLOAT32)
    if params.function is ActivationFunction.CELU and params.a == 0:
        raise InvalidArgumentError("a of CELU is 0; expected any other number, since it divides")


def has_float64_kernel(params: ActivationDescriptor | None) -> bool:
    """The kernels keep `a` and `b` as float32, which must hold them exactly."""
    if params is None:
        return True
    with np.errstate(all="ignore"):
        return params.function in _IN_FLOAT64 and all(float(np.float32(x)) == x for x in arguments_of(params).values())


def native_activation(params: ActivationDescriptor | None) -> _native.Activation:
    arguments = arguments_of(params) if params else {}
    function = _native.ActivationFunction.__members__[params.function.name.lower() if params else "identity"]
    return _native.Activation(function, arguments.get("a", 0), arguments.get("b", 0))


def reference_activation(params: ActivationDescriptor | None, x: Array) -> Array:
    return _FORMULAS[params.function][0](x, **arguments_of(params)) if params else x


def infer(params: ActivationDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    check_type("the input", inputs[0], FLOATS)
    check_activation(params)
    return [inputs[0].with_shape(inputs[0].shape)]


def activated(params: ActivationDescriptor | None, x: Value) -> Value:
    """The activation of a float32 or float64 value."""
    return x if params is None else Value(x.data_type, "activate", [x], native_activation(params))


@expresses(ActivationDescriptor)
def express(params: ActivationDescriptor, x: Value) -> Value:
    return cast(activated(params, widened(x)), x.data_type)


OPERATOR = core.Operator(
    name="Activation",
    descriptor=ActivationDescriptor,
    input_counts=[1],
    infer=infer,
    configure=expression.configure,
    reference=lambda params, inputs, info: [reference_activation(params, inputs[0])],
    relayout=lambda params, inputs, order: core.Relayout(params, [order], order),
    in_place=1,
    takes_float64=has_float64_kernel,
)


class ActivationQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the result, which may be the same buffer."""


class NeonActivationWorkload(core.NeonWorkload, operator=OPERATOR):
    """Activation on CpuAcc."""


class RefActivationWorkload(core.RefWorkload, operator=OPERATOR):
    """Activation on CpuRef."""
