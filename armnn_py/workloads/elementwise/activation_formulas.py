"""What each activation function is, and how closely its kernel computes it. cpp/kernels/activation.hpp lists them."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from armnn_py.program.specs import ActivationFunction
from armnn_py.tensor import Array


class Formula(NamedTuple):
    reference: Callable[..., Array]  # in float64
    ulp: float  # the kernel's largest error
    floor: float = 0  # where x is negative, a smaller result has the error of one of this size
    defaults: Mapping[str, float] = {}  # of those of `a` and `b` that it takes
    in_float64: bool = True  # it has a float64 kernel too


def _gated(x: Array, gate: Array) -> Array:
    """x·gate, with its limit of 0 at −inf."""
    return np.where(gate == 0, np.copysign(0, x), x * gate)


def _sigmoid(x: Array) -> Array:
    return np.where(x < -700, np.exp(x), 1 / (1 + np.exp(-x)))


_erf, _erfc = (np.vectorize(function, [np.float64]) for function in (math.erf, math.erfc))

_BY_NAME = {
    "RELU": Formula(lambda x: np.maximum(x, 0), ulp=0),
    "BOUNDED_RELU": Formula(lambda x, a, b: np.minimum(np.maximum(x, b), a), ulp=0, defaults={"a": 6, "b": 0}),
    "LEAKY_RELU": Formula(lambda x, a: np.where(x < 0, a * x, x), ulp=1, defaults={"a": 0.01}),
    "THRESHOLDED_RELU": Formula(lambda x, a: np.where(x > np.float32(a), x, 0), ulp=0, defaults={"a": 1}),
    "LINEAR": Formula(lambda x, a, b: a * x + b, ulp=0, defaults={"a": 1, "b": 0}),
    "SIGMOID": Formula(_sigmoid, ulp=4),
    "HARD_SIGMOID": Formula(lambda x, a, b: np.clip(a * x + b, 0, 1), ulp=1, floor=0.5, defaults={"a": 0.2, "b": 0.5}),
    "TANH": Formula(lambda x, a, b: a * np.tanh(b * x), ulp=4, defaults={"a": 1, "b": 1}),
    "ELU": Formula(lambda x, a: np.where(x < 0, a * np.expm1(x), x), ulp=2, defaults={"a": 1}),
    "SELU": Formula(
        lambda x, a, b: b * np.where(x < 0, a * np.expm1(x), x),
        ulp=4,
        defaults={"a": 1.6732632423543772, "b": 1.0507009873554805},
    ),
    "CELU": Formula(lambda x, a: np.where(x < 0, a * np.expm1(x / a), x), ulp=2, defaults={"a": 1}),
    "GELU": Formula(lambda x: _gated(x, _erfc(-x / math.sqrt(2)) / 2), ulp=6, floor=0.125),
    "GELU_TANH": Formula(
        lambda x: _gated(x, _sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))), ulp=4, floor=0.125
    ),
    "SILU": Formula(lambda x, a: _gated(x, _sigmoid(a * x)), ulp=4, floor=1e-28, defaults={"a": 1}),
    "HARD_SWISH": Formula(lambda x: _gated(x, np.clip(x + 3, 0, 6) / 6), ulp=4),
    "SOFTPLUS": Formula(lambda x: np.logaddexp(x, 0), ulp=4),
    "SOFTSIGN": Formula(lambda x: np.where(np.isinf(x), np.sign(x), x / (1 + np.abs(x))), ulp=2),
    "MISH": Formula(lambda x: _gated(x, np.tanh(np.logaddexp(x, 0))), ulp=5, floor=1e-35),
    "SHRINK": Formula(
        lambda x, a, b: np.select([x < -np.float32(a), x > np.float32(a)], [x + b, x - b]),
        ulp=0,
        defaults={"a": 0.5, "b": 0},
    ),
    "ABS": Formula(np.abs, ulp=0),
    "NEG": Formula(np.negative, ulp=0),
    "SIGN": Formula(np.sign, ulp=0),
    "FLOOR": Formula(np.floor, ulp=0),
    "CEIL": Formula(np.ceil, ulp=0),
    "ROUND": Formula(np.rint, ulp=0),
    "SQUARE": Formula(np.square, ulp=0.5),
    "SQRT": Formula(np.sqrt, ulp=0.5),
    "RSQRT": Formula(lambda x: 1 / np.sqrt(x), ulp=2),
    "RECIPROCAL": Formula(np.reciprocal, ulp=0.5),
    "EXP": Formula(np.exp, ulp=2),
    "EXPM1": Formula(np.expm1, ulp=2),
    "LOG": Formula(np.log, ulp=1),
    "LOG1P": Formula(np.log1p, ulp=2),
    "ERF": Formula(_erf, ulp=2),
    "SIN": Formula(np.sin, ulp=2, in_float64=False),
    "COS": Formula(np.cos, ulp=2, in_float64=False),
    "TAN": Formula(np.tan, ulp=4, in_float64=False),
    "ASIN": Formula(np.arcsin, ulp=4, in_float64=False),
    "ACOS": Formula(np.arccos, ulp=2, in_float64=False),
    "ATAN": Formula(np.arctan, ulp=2, in_float64=False),
    "SINH": Formula(np.sinh, ulp=4),
    "COSH": Formula(np.cosh, ulp=2),
    "ASINH": Formula(np.arcsinh, ulp=4),
    "ACOSH": Formula(np.arccosh, ulp=4),
    "ATANH": Formula(np.arctanh, ulp=4),
}
FORMULAS = {function: _BY_NAME[function.name] for function in ActivationFunction}
