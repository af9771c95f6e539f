"""The tables in which TFLite interpolates its functions of int16."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from armnn_py.lowering.expression import Value, evaluate, function_of
from armnn_py.system.target import make_target
from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.quantization.real_values import rounded

LOWEST, HIGHEST = -(2**15), 2**15 - 1
_INTERVALS = 512


def precisely(function: str, x: Array) -> Array:
    """An `ActivationFunction` by our own float64 kernel, since NumPy's differ between CPUs."""
    program, result = core.ProgramBuilder(make_target(None, 1)), np.empty(x.shape)
    source = Value.of(program.constant(x.astype(np.float64)))
    evaluate(program, function_of(function, source, 1, 1), program.output(TensorInfo(x.shape, result.dtype)))
    program.compute([result])
    return result


def _whole(x: Array) -> Array:
    return rounded(np.nan_to_num(x), Rounding.TFLITE)


def knots(function: Callable[[Array], Array], scale: np.floating[Any], offset: int, unit: np.floating[Any]) -> Array:
    """The function at 513 evenly spaced inputs, in steps of `unit`. It is computed in the type of the two scales.

    Each is moved by half of the error that interpolation leaves in the middle of the interval after it.
    """
    real = type(scale)
    first, last = scale * real(LOWEST - offset), scale * real(HIGHEST - offset)
    step, per_unit = (last - first) / real(_INTERVALS), real(2**16) / (unit * real(HIGHEST) - unit * real(LOWEST))
    at = first + np.arange(_INTERVALS + 1).astype(real) * step
    values, middles, end = (
        function(x).astype(real) * per_unit for x in (at, at[:-1] + step / real(2), np.full(1, last))
    )
    starts = _whole(values[:-1])
    errors = _whole((values[1:] + starts) / real(2)) - _whole(middles)
    moved = np.nan_to_num(np.append(starts - _whole(errors / real(2)), _whole(end)))
    return np.asarray(np.clip(moved, LOWEST, HIGHEST), np.int64)


def interpolated(table: Array, x: Array) -> Array:
    """Between the `knots`, for int16 values."""
    index = (x >> 7) + _INTERVALS // 2
    return np.asarray(table[index] + ((table[index + 1] - table[index]) * (x & 127) + 64 >> 7))


@functools.cache
def softmax_knots() -> tuple[Array, Array]:
    """exp(x) from −10 to 0, and 1 / (1 + x) from 0 to 1, both with about 15 bits of fraction."""
    step = 1 / np.float64(2**16 - 1)
    exponentials = knots(functools.partial(precisely, "exp"), 10 * step, HIGHEST, 2 * step)
    return exponentials, knots(lambda x: 1 / (1 + x), step, LOWEST, 2 * step)


@functools.cache
def _sigmoid_knots() -> Array:
    """sigmoid(i / 24) with 16 bits of fraction, raised by half of the error of interpolating. The last is the limit."""
    below, at, above = (2**16 * precisely("sigmoid", (np.arange(255) + side) / 24) for side in (-0.5, 0, 0.5))
    return np.append(np.rint(at + (at - (below + above) / 2) / 2), 2**16 - 1).astype(np.int64)


def _in_sigmoid_steps(x: Array, scale: np.float64, whole_powers: tuple[int, ...]) -> Array:
    """In steps of 1 / (3 · 4096). A scale that is near one of these powers of two counts as that."""
    for power in whole_powers:
        if is_near_power(float(scale), power):
            return np.asarray(3 * x << power + 12)
    factor = float(scale) * 4096 * 3
    shift = next((count for count in range(31) if factor * 2**count > HIGHEST / 2), 31)
    return np.asarray(x * int(min(factor * 2**shift, 2**20)) + (1 << shift >> 1) >> shift)


def is_near_power(scale: float, power: int) -> bool:
    """As TFLite judges it: the logarithm to base 2 is within 0.001."""
    return 0.99930709 < scale / 2.0**power < 1.00069339


def _upper_sigmoid(steps: Array, bits: int, limit: int) -> Array:
    """Of the magnitudes, which have so many `bits` between two knots. The result has 16 more."""
    table, whole, rest = _sigmoid_knots(), *np.divmod(np.abs(steps), 2**bits)
    index = np.minimum(whole, 254)
    return np.where(whole < 255, (table[index] << bits) + rest * (table[index + 1] - table[index]), limit)


def sigmoid(x: Array, scale: np.float64, output: np.float64) -> Array:
    """With 15 bits of fraction, as is `tanh`."""
    steps = _in_sigmoid_steps(x, scale, (-12,))
    upper = _upper_sigmoid(steps, 9, HIGHEST << 10)
    return np.asarray(np.where(steps >= 0, upper, 2**25 - 1 - upper) + 2**9 >> 10)


def tanh(x: Array, scale: np.float64, output: np.float64) -> Array:
    steps = _in_sigmoid_steps(x, scale, (-12, -11))
    upper = _upper_sigmoid(steps, 8, 2**16 - 1 << 8) - 2**23
    return np.asarray(np.where(steps >= 0, upper, -1 - upper) + 2**7 >> 8)
