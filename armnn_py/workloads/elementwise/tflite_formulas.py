"""What TFLite's reference kernels make of each element, for the operators that they compute in integers.

Each formula takes the inputs less their offsets, and the scales: the inputs', then the output's. It gives the result in
steps of the output. Scales are float32 values, which TFLite multiplies in float64 wherever it makes a `Multiplier`.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction, fused_activation
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.elementwise.prelu import PreluDescriptor
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.quantization import word_tables
from armnn_py.workloads.quantization.checks import is_clamp, quantization_of
from armnn_py.workloads.quantization.fixed_point import (
    Multiplier,
    high_product,
    inverse_root,
    reciprocal,
    shifted_right,
)
from armnn_py.workloads.quantization.real_values import rounded, stored_bounds
from armnn_py.workloads.quantization.word_tables import precisely
from armnn_py.workloads.quantization.words import has_words

Formula = Callable[..., Array]
Scale = np.float64
# The terms of a sum of int16 gain so many bits.
WORD_SUM_BITS = 15
# So many steps saturate any output.
_TOO_MANY = 2**17


def scales_of(*infos: TensorInfo) -> list[Scale]:
    return [Scale(np.float32(quantization_of(info).scale)) for info in infos]


def _rescale(x: Array, scale: Scale, output: Scale) -> Array:
    return Multiplier.of(scale / output).times(x)


def _concatenate(offset: int, x: Array, scale: Scale, output: Scale) -> Array:
    """In float32, where the stored value and the offset are each multiplied first."""
    factor = np.minimum(np.float32(scale) * (1 / np.float32(output)), _TOO_MANY)
    steps = (x + offset).astype(np.float32) * factor - np.float32(offset) * factor
    return rounded(steps.astype(np.float64), Rounding.TFLITE)


def _leaky_relu(slope: float, x: Array, scale: Scale, output: Scale) -> Array:
    return np.where(x < 0, _rescale(x, scale * Scale(np.float32(slope)), output), _rescale(x, scale, output))


def _hard_swish(x: Array, scale: Scale, output: Scale) -> Array:
    """In 16 bits: x, times a gate that rises from 0 to 1 between −3 and 3."""

    def saturated(value: Array) -> Array:
        return np.clip(value, -(2**15), 2**15 - 1)

    def times_mantissa(value: Array, multiplier: Multiplier) -> Array:
        return high_product(value, saturated(high_product(multiplier.mantissa, 1, 16)), 15)

    to_output, to_gate = (Multiplier.of(scale / Scale(128) / unit) for unit in (output, Scale(3 / 2**15)))
    raised = int(to_gate.exponent)
    gate = times_mantissa(saturated(x << 7 + max(raised - 1, 0)), to_gate)
    gate = saturated(gate << 1) if raised > 0 else shifted_right(gate, -raised)
    product = ((gate + 2**15) >> 1) * times_mantissa(x << 7, to_output)
    product = np.sign(product) * (np.abs(product) >> 15)
    return shifted_right(product << max(int(to_output.exponent), 0), max(-int(to_output.exponent), 0))


def _square_root(x: Array, scale: Scale, output: Scale) -> Array:
    root = np.sqrt(np.maximum(x, 0).astype(np.float32) * np.float32(scale))
    return np.asarray(np.minimum(root / np.float32(output), _TOO_MANY)).astype(np.int64)


def _inverse_square_root(x: Array, scale: Scale, output: Scale) -> Array:
    root, to_output = inverse_root(np.maximum(x, 1)), Multiplier.of(1 / (np.sqrt(scale) * output))
    steps = to_output.doubled(-20).times(root.doubled(20).times(np.ones_like(x)))
    return np.where(x > 0, steps, _TOO_MANY)


def _on_one_scale(bits: int, a: Array, b: Array, scale_a: Scale, scale_b: Scale) -> tuple[Array, Array, Scale]:
    common = 2 * max(scale_a, scale_b)
    a, b = (Multiplier.of(scale / common).times(x << bits) for x, scale in ((a, scale_a), (b, scale_b)))
    return a, b, common / 2**bits


def _add(bits: int, sign: int, a: Array, b: Array, scale_a: Scale, scale_b: Scale, output: Scale) -> Array:
    a, b, step = _on_one_scale(bits, a, b, scale_a, scale_b)
    return Multiplier.of(step / output).times(a + sign * b)


def factors_of_word_sum(scale_a: Scale, scale_b: Scale, output: Scale) -> list[Multiplier]:
    """Those of the two terms, and that of their sum."""
    common = 2 * max(scale_a, scale_b)
    return list(map(Multiplier.of, (scale_a / common, scale_b / common, common / 2**WORD_SUM_BITS / output)))


def _squared_difference(a: Array, b: Array, scale_a: Scale, scale_b: Scale, output: Scale) -> Array:
    a, b, step = _on_one_scale(7, a, b, scale_a, scale_b)
    return Multiplier.of(step * step / output).times(np.square(a - b))


def _multiply(a: Array, b: Array, scale_a: Scale, scale_b: Scale, output: Scale) -> Array:
    return _rescale(a * b, scale_a * scale_b, output)


# Two int16 with 15 bits of fraction make a byte with 7. The mantissa drops 15 bits and the shift 8, and both round.
FRACTIONS_TO_BYTE = Multiplier(np.array([2**16]), np.array([-8]))


def multiplies_fractions(a: TensorInfo, b: TensorInfo, output: TensorInfo) -> bool:
    """Whether the scales are those that TFLite takes for granted in a product of two int16 that gives bytes."""
    if has_words(output) or not all(has_words(info) and not quantization_of(info).offset for info in (a, b)):
        return False
    left, right, unit = scales_of(a, b, output)
    return word_tables.is_near_power(float(left * right / unit), -23)


def _divide(a: Array, b: Array, scale_a: Scale, scale_b: Scale, output: Scale) -> Array:
    a = np.where(b < 0, -a, a)
    inverse, length = reciprocal(np.maximum(np.abs(b), 1))
    headroom = 31 - np.frexp(np.where(a < 0, ~a, a))[1].astype(np.int64)
    to_output = Multiplier.of(scale_a / (scale_b * output)).doubled(1 - length - headroom)
    return np.where(b == 0, _TOO_MANY * np.sign(a), to_output.times(high_product(a << headroom, inverse)))


def _prelu(x: Array, alpha: Array, scale: Scale, alpha_scale: Scale, output: Scale) -> Array:
    return np.where(x < 0, _multiply(x, alpha, scale, alpha_scale, output), _rescale(x, scale, output))


def _from_knots(function: Callable[[Array, Scale], Array], x: Array, scale: Scale, output: Scale) -> Array:
    table = word_tables.knots(lambda at: function(at, output), np.float32(scale), 0, np.float32(output))
    return word_tables.interpolated(table, x)


def _gelu(x: Array, output: Scale) -> Array:
    tail = 1 - precisely("erf", x * np.float32(-math.sqrt(0.5)))
    return np.asarray(np.float32(0.5) * x * tail.astype(np.float32))


def _gelu_by_tanh(x: Array, output: Scale) -> Array:
    inner = np.float32(math.sqrt(2 / math.pi)) * (x + np.float32(0.044715) * x * x * x)
    return np.asarray(np.float32(0.5) * x * (1 + precisely("tanh", inner).astype(np.float32)))


# In float32, of the input and the output's scale. Outside its domain a function is at an end of the output's range.
_INTERPOLATED: dict[object, Callable[[Array, Scale], Array]] = {
    ActivationFunction.EXP: lambda x, output: precisely("exp", x),
    ActivationFunction.LOG: lambda x, output: np.where(x > 0, precisely("log", x), word_tables.LOWEST * output),
    ActivationFunction.RSQRT: lambda x, output: np.where(x > 0, 1 / np.sqrt(x), word_tables.HIGHEST * output),
    ActivationFunction.GELU: _gelu,
    ActivationFunction.GELU_TANH: _gelu_by_tanh,
}
_SQUASHED: dict[object, Formula] = {
    ActivationFunction.SIGMOID: word_tables.sigmoid,
    ActivationFunction.TANH: word_tables.tanh,
}
_FORMULAS: dict[object, Formula] = {
    ActivationFunction.RELU: _rescale,
    ActivationFunction.BOUNDED_RELU: _rescale,
    ActivationFunction.ABS: lambda x, scale, output: _rescale(np.abs(x), scale, output),
    ActivationFunction.HARD_SWISH: _hard_swish,
    ActivationFunction.SQRT: _square_root,
    ActivationFunction.RSQRT: _inverse_square_root,
    BinaryOperation.ADD: functools.partial(_add, 20, 1),
    BinaryOperation.SUB: functools.partial(_add, 20, -1),
    BinaryOperation.MUL: _multiply,
    BinaryOperation.DIV: _divide,
    BinaryOperation.SQUARED_DIFFERENCE: _squared_difference,
}


def _formula_for_words(key: object, inputs: Sequence[TensorInfo], output: TensorInfo) -> Formula | None:
    """TFLite has most of its own only for symmetric tensors, and for some scales."""
    infos = (*inputs, output)
    is_symmetric = all(has_words(info) and not quantization_of(info).offset for info in infos)
    if key in (BinaryOperation.ADD, BinaryOperation.SUB):
        fits = is_symmetric and bool(factors_of_word_sum(*scales_of(*infos))[-1].exponent < 0)
        return functools.partial(_add, WORD_SUM_BITS, 1 if key is BinaryOperation.ADD else -1) if fits else None
    if key is BinaryOperation.MUL and multiplies_fractions(*infos):
        return lambda a, b, *scales: FRACTIONS_TO_BYTE.times(a * b).reshape(np.broadcast(a, b).shape)
    if key in _INTERPOLATED:
        return functools.partial(_from_knots, _INTERPOLATED[key]) if is_symmetric else None
    if key in _SQUASHED:
        fits = is_symmetric and word_tables.is_near_power(quantization_of(output).scale, -15)
        return _SQUASHED[key] if fits else None
    return None if key in (ActivationFunction.HARD_SWISH, BinaryOperation.SQUARED_DIFFERENCE) else _FORMULAS.get(key)


def formula_of(params: Any, inputs: Sequence[TensorInfo], output: TensorInfo) -> Formula | None:
    """None if the descriptor asks for float32 arithmetic, or TFLite itself applies the float operator."""
    if params.rounding is not Rounding.TFLITE:
        return None
    match params:
        case ActivationDescriptor(function=ActivationFunction.LEAKY_RELU):
            return functools.partial(_leaky_relu, 0.01 if params.a is None else params.a)
        case ActivationDescriptor(function=key) | ElementwiseBinaryDescriptor(operation=key):
            return _formula_for_words(key, inputs, output) if has_words(*inputs, output) else _FORMULAS.get(key)
        case PreluDescriptor():
            return _prelu
        case ConcatDescriptor():
            return functools.partial(_concatenate, quantization_of(inputs[0]).offset)
    return _rescale


def apply(formula: Formula, params: Any, inputs: Sequence[Array], info: core.WorkloadInfo) -> Array:
    """The stored results."""
    output: TensorInfo = info.outputs[0]
    centred = [x.astype(np.int64) - quantization_of(tensor).offset for x, tensor in zip(inputs, info.inputs)]
    with np.errstate(all="ignore"):
        steps = formula(*centred, *scales_of(*info.inputs, output))
    activation = params if isinstance(params, ActivationDescriptor) else fused_activation(params)
    low, high = stored_bounds(activation if is_clamp(activation) else None, output, Rounding.TFLITE)
    return np.asarray(np.clip(steps + quantization_of(output).offset, low, high)).astype(output.data_type.dtype)
