"""Resampling on CpuRef: each convention's formula, one output position at a time."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.resampling.descriptor import (
    Axis,
    CoordinateMode,
    NearestMode,
    ResamplingConvention,
    ResamplingDescriptor,
    ResamplingMethod,
    changed_axes,
    convention_of,
    source_shape,
)

_HALF = Fraction(1, 2)


def _coordinate(params: ResamplingDescriptor, axis: Axis, i: int) -> Fraction:
    old, new, scale, (start, end) = axis
    if convention_of(params) is ResamplingConvention.ARMNN:
        f32 = np.float32
        step = f32(old - 1) / f32(new - 1) if params.align_corners and new > 1 else f32(old) / f32(new)
        if not params.half_pixel_centers:
            return Fraction(float(f32(i) * step))
        centre = f32(i + 0.5) * step
        return Fraction(float(centre if params.method is ResamplingMethod.NEAREST else centre - f32(0.5)))
    match params.coordinate_mode:
        case CoordinateMode.ASYMMETRIC:
            return i / scale
        case CoordinateMode.TF_HALF_PIXEL_FOR_NN:
            return (i + _HALF) / scale
        case CoordinateMode.ALIGN_CORNERS:
            return Fraction(i * (old - 1), max(new - 1, 1))
        case CoordinateMode.TF_CROP_AND_RESIZE:
            return (start + (end - start) * (Fraction(i, new - 1) if new > 1 else _HALF)) * (old - 1)
        case CoordinateMode.HALF_PIXEL_SYMMETRIC:
            return old * _HALF * (1 - new / (old * scale)) + (i + _HALF) / scale - _HALF
        case CoordinateMode.PYTORCH_HALF_PIXEL if new == 1:
            return Fraction(0)
    return (i + _HALF) / scale - _HALF


def _nearest(params: ResamplingDescriptor, axis: Axis, at: Fraction) -> int:
    convention = convention_of(params)
    if convention is ResamplingConvention.ARMNN:
        return math.floor(at + _HALF * params.align_corners)
    if convention is ResamplingConvention.ONEDNN or params.nearest_mode is NearestMode.ROUND_PREFER_CEIL:
        return math.floor(at + _HALF)
    if params.nearest_mode is NearestMode.SIMPLE:
        return math.ceil(at) if axis.scale < 1 else math.floor(at)
    if params.nearest_mode is NearestMode.FLOOR:
        return math.floor(at)
    return math.ceil(at if params.nearest_mode is NearestMode.CEIL else at - _HALF)


def _weight(params: ResamplingDescriptor, d: Fraction) -> Fraction:
    if params.method is ResamplingMethod.LINEAR:
        return 1 - d
    a = Fraction(params.cubic_coefficient)
    return (a + 2) * d**3 - (a + 3) * d**2 + 1 if d <= 1 else a * (d**3 - 5 * d**2 + 8 * d - 4)


def _taps(params: ResamplingDescriptor, axis: Axis, i: int) -> list[tuple[int, float]] | None:
    """The sources of output position i with their weights, or None where it is extrapolated."""
    at, last = _coordinate(params, axis, i), axis.source_size - 1
    if params.crop and not 0 <= at <= last:
        return None
    if params.method is ResamplingMethod.NEAREST:
        return [(min(max(_nearest(params, axis, at), 0), last), 1.0)]
    stretch = 1 / axis.scale if params.antialias and axis.scale < 1 else Fraction(1)
    radius = stretch * (1 if params.method is ResamplingMethod.LINEAR else 2)
    near = range(math.ceil(at - radius), math.floor(at + radius) + 1)
    weights = {j: _weight(params, abs(j - at) / stretch) for j in near if 0 <= j <= last or not params.exclude_outside}
    total, merged = sum(weights.values()) or 1, dict[int, Fraction]()
    for j, weight in weights.items():
        source = min(max(j, 0), last)
        merged[source] = merged.get(source, 0) + weight / total
    return [(j, float(weight)) for j, weight in merged.items() if weight]


def _stored(real: Array, info: TensorInfo, ties_to_even: bool = False) -> Array:
    if info.data_type.is_float or info.data_type.dtype == np.bool_:
        return real.astype(info.data_type.dtype)
    real = np.nan_to_num(real)
    if info.quantization:
        steps = real / info.quantization.scale
        real = (
            np.rint(steps) if ties_to_even else np.trunc(steps + np.copysign(0.5, steps))
        ) + info.quantization.offset
    limits = np.iinfo(info.data_type.dtype)
    stored = np.rint(real).clip(limits.min, limits.max).astype(limits.dtype)
    return np.where(real >= limits.max, limits.max, stored)  # a float64 cannot hold the largest 64-bit integers


def reference(params: ResamplingDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [x], [before], [after] = inputs, info.inputs, info.outputs
    same_scale = (before.data_type, before.quantization) == (after.data_type, after.quantization)
    only_moves = params.method is ResamplingMethod.NEAREST and params.propagation.is_forward and same_scale
    if not only_moves:
        x = x.astype(np.float64)
        x = (x - before.quantization.offset) * before.quantization.scale if before.quantization else x
    extrapolated = np.zeros(after.shape, bool)
    for number, axis in changed_axes(params, source_shape(params, before.shape)).items():
        x = np.moveaxis(x, number, 0)
        y = np.zeros((after.shape[number], *x.shape[1:]), x.dtype)
        for i in range(axis.size):
            taps = _taps(params, axis, i)
            if taps is None and params.propagation.is_forward:
                np.moveaxis(extrapolated, number, 0)[i] = True
            for j, weight in taps or []:
                if only_moves:
                    y[i] = x[j]
                elif params.propagation.is_forward:
                    y[i] += weight * x[j]
                else:
                    y[j] += weight * x[i]
        x = np.moveaxis(y, 0, number)
    fill = _stored(np.array(params.extrapolation_value), after)
    return [np.where(extrapolated, fill, x if only_moves else _stored(x, after, params.rounding is core.Rounding.ONNX))]
