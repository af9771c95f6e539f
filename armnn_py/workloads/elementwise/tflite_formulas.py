"""What TFLite's reference kernels make of each element, for the operators that they compute in integers.

Each formula takes the inputs less their offsets, and the scales: the inputs', then the output's. It gives the result in
steps of the output. Scales are float32 values, which TFLite multiplies in float64 wherever it makes a `Multiplier`.
"""

import functools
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
from armnn_py.workloads.quantization.checks import is_clamp, quantization_of
from armnn_py.workloads.quantization.fixed_point import (
    Multiplier,
    high_product,
    inverse_root,
    reciprocal,
    shifted_right,
)
from armnn_py.workloads.quantization.real_values import rounded, stored_bounds

Formula = Callable[..., Array]
Scale = np.float64


def _rescale(x: Array, scale: Scale, output: Scale) -> Array:
    return Multiplier.of(scale / output).times(x)


def _concatenate(offset: int, x: Array, scale: Scale, output: Scale) -> Array:
    """In float32, where the stored value and the offset are each multiplied first."""
    factor = np.minimum(np.float32(scale) * (1 / np.float32(output)), 512)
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
    return np.asarray(np.minimum(root / np.float32(output), 512)).astype(np.int64)


def _inverse_square_root(x: Array, scale: Scale, output: Scale) -> Array:
    root, to_output = inverse_root(np.maximum(x, 1)), Multiplier.of(1 / (np.sqrt(scale) * output))
    steps = to_output.doubled(-20).times(root.doubled(20).times(np.ones_like(x)))
    return np.where(x > 0, steps, 512)


def _on_one_scale(bits: int, a: Array, b: Array, scale_a: Scale, scale_b: Scale) -> tuple[Array, Array, Scale]:
    common = 2 * max(scale_a, scale_b)
    a, b = (Multiplier.of(scale / common).times(x << bits) for x, scale in ((a, scale_a), (b, scale_b)))
    return a, b, common / 2**bits


def _add(sign: int, a: Array, b: Array, scale_a: Scale, scale_b: Scale, output: Scale) -> Array:
    a, b, step = _on_one_scale(20, a, b, scale_a, scale_b)
    return Multiplier.of(step / output).times(a + sign * b)


def _squared_difference(a: Array, b: Array, scale_a: Scale, scale_b: Scale, output: Scale) -> Array:
    a, b, step = _on_one_scale(7, a, b, scale_a, scale_b)
    return Multiplier.of(step * step / output).times(np.square(a - b))


def _multiply(a: Array, b: Array, scale_a: Scale, scale_b: Scale, output: Scale) -> Array:
    return _rescale(a * b, scale_a * scale_b, output)


def _divide(a: Array, b: Array, scale_a: Scale, scale_b: Scale, output: Scale) -> Array:
    a = np.where(b < 0, -a, a)
    inverse, length = reciprocal(np.maximum(np.abs(b), 1))
    headroom = 31 - np.frexp(np.where(a < 0, ~a, a))[1].astype(np.int64)
    to_output = Multiplier.of(scale_a / (scale_b * output)).doubled(1 - length - headroom)
    return np.where(b == 0, 512 * np.sign(a), to_output.times(high_product(a << headroom, inverse)))


def _prelu(x: Array, alpha: Array, scale: Scale, alpha_scale: Scale, output: Scale) -> Array:
    return np.where(x < 0, _multiply(x, alpha, scale, alpha_scale, output), _rescale(x, scale, output))


_FORMULAS: dict[object, Formula] = {
    ActivationFunction.RELU: _rescale,
    ActivationFunction.BOUNDED_RELU: _rescale,
    ActivationFunction.ABS: lambda x, scale, output: _rescale(np.abs(x), scale, output),
    ActivationFunction.HARD_SWISH: _hard_swish,
    ActivationFunction.SQRT: _square_root,
    ActivationFunction.RSQRT: _inverse_square_root,
    BinaryOperation.ADD: functools.partial(_add, 1),
    BinaryOperation.SUB: functools.partial(_add, -1),
    BinaryOperation.MUL: _multiply,
    BinaryOperation.DIV: _divide,
    BinaryOperation.SQUARED_DIFFERENCE: _squared_difference,
}


def formula_of(params: Any, data: TensorInfo) -> Formula | None:
    """None if the descriptor asks for float32 arithmetic, or TFLite itself applies the float operator."""
    if params.rounding is not Rounding.TFLITE:
        return None
    match params:
        case ActivationDescriptor(function=ActivationFunction.LEAKY_RELU):
            return functools.partial(_leaky_relu, 0.01 if params.a is None else params.a)
        case ActivationDescriptor(function=key) | ElementwiseBinaryDescriptor(operation=key):
            return _FORMULAS.get(key)
        case PreluDescriptor():
            return _prelu
        case ConcatDescriptor():
            return functools.partial(_concatenate, quantization_of(data).offset)
    return _rescale


def apply(formula: Formula, params: Any, inputs: Sequence[Array], info: core.WorkloadInfo) -> Array:
    """The stored results."""
    output: TensorInfo = info.outputs[0]
    centred = [x.astype(np.int64) - quantization_of(tensor).offset for x, tensor in zip(inputs, info.inputs)]
    with np.errstate(all="ignore"):
        steps = formula(
            *centred, *(Scale(np.float32(quantization_of(tensor).scale)) for tensor in (*info.inputs, output))
        )
    activation = params if isinstance(params, ActivationDescriptor) else fused_activation(params)
    low, high = stored_bounds(activation if is_clamp(activation) else None, output, Rounding.TFLITE)
    return np.asarray(np.clip(steps + quantization_of(output).offset, low, high)).astype(output.data_type.dtype)
