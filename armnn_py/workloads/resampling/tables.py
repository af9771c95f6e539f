"""Turns each convention into the tables of one axis: which sources an output position reads, with what weights."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from armnn_py.lowering.remap import OUTSIDE
from armnn_py.program import specs
from armnn_py.system.limits import check_table
from armnn_py.tensor import Array
from armnn_py.workloads.resampling.descriptor import (
    Axis,
    CoordinateMode,
    NearestMode,
    ResamplingConvention,
    ResamplingDescriptor,
    ResamplingMethod,
    convention_of,
)

_HALF = Fraction(1, 2)


class _Coordinates(NamedTuple):
    """Where each output position lies among the sources. That is `whole + rest / unit`, in which ties are exact."""

    whole: Array
    rest: Array
    unit: int = 1


def _line(mode: CoordinateMode, axis: Axis) -> tuple[Fraction, Fraction]:
    """The coordinate of position 0, and the step to the next."""
    step, last = 1 / axis.scale, axis.source_size - 1
    if mode in (CoordinateMode.ALIGN_CORNERS, CoordinateMode.TF_CROP_AND_RESIZE):
        start, end = (edge * last for edge in axis.crop)
        if axis.size > 1:
            return start, (end - start) / (axis.size - 1)
        return (start if mode is CoordinateMode.ALIGN_CORNERS else (start + end) / 2), step
    starts = {
        CoordinateMode.HALF_PIXEL: step / 2 - _HALF,
        CoordinateMode.HALF_PIXEL_SYMMETRIC: (last - (axis.size - 1) * step) / 2,
        CoordinateMode.PYTORCH_HALF_PIXEL: step / 2 - _HALF if axis.size > 1 else Fraction(0),
        CoordinateMode.ASYMMETRIC: Fraction(0),
        CoordinateMode.TF_HALF_PIXEL_FOR_NN: step / 2,
    }
    return starts[mode], step


def _exact_coordinates(mode: CoordinateMode, axis: Axis) -> _Coordinates:
    start, step = _line(mode, axis)
    unit = math.lcm(start.denominator, step.denominator)
    fits = (abs(start) + abs(step) * axis.size + 1) * unit < 2**53
    counts = np.arange(axis.size, dtype=np.int64 if fits else object) * int(step * unit) + int(start * unit)
    whole = np.clip(counts // unit, -2, axis.source_size + 1)  # a crop may lie any distance away
    return _Coordinates(whole.astype(np.int64), counts % unit, unit)


def _float32_coordinates(params: ResamplingDescriptor, axis: Axis) -> _Coordinates:
    """Arm NN and TFLite round each operation to float32, which for some sizes picks another pixel."""
    corner, half = int(params.align_corners and axis.size > 1), np.float32(params.half_pixel_centers / 2)
    step = np.float32(axis.source_size - corner) / np.float32(axis.size - corner)
    at = (np.arange(axis.size).astype(np.float32) + half) * step
    if params.method is not ResamplingMethod.NEAREST:
        at -= half
    return _Coordinates(np.floor(at).astype(np.int64), at.astype(np.float64) - np.floor(at))


def _coordinates(params: ResamplingDescriptor, axis: Axis) -> _Coordinates:
    check_table(axis.size)
    if convention_of(params) is ResamplingConvention.ARMNN:
        return _float32_coordinates(params, axis)
    return _exact_coordinates(params.coordinate_mode or CoordinateMode.HALF_PIXEL, axis)


def _is_inside(params: ResamplingDescriptor, axis: Axis, at: _Coordinates) -> Array:
    """Only a crop can leave the source. All else that lies beyond an edge takes the edge's value."""
    inside: Array = (at.whole >= 0) & (at.whole + (at.rest > 0) < axis.source_size)
    return inside if params.crop else np.ones(axis.size, bool)


def inside_indices(params: ResamplingDescriptor, axis: Axis) -> Array | None:
    """Each output position's own index, or OUTSIDE where it is extrapolated. None if none is."""
    inside = _is_inside(params, axis, _coordinates(params, axis))
    return None if inside.all() else np.where(inside, np.arange(axis.size), OUTSIDE)


def source_indices(params: ResamplingDescriptor, axis: Axis) -> Array:
    """For each output position the nearest source, or OUTSIDE."""
    at = _coordinates(params, axis)
    mode = {
        ResamplingConvention.ONEDNN: NearestMode.ROUND_PREFER_CEIL,
        ResamplingConvention.ARMNN: NearestMode.ROUND_PREFER_CEIL if params.align_corners else NearestMode.FLOOR,
        ResamplingConvention.ONNX: params.nearest_mode or NearestMode.ROUND_PREFER_FLOOR,
    }[convention_of(params)]
    rounds_up = {
        NearestMode.ROUND_PREFER_FLOOR: 2 * at.rest > at.unit,
        NearestMode.ROUND_PREFER_CEIL: 2 * at.rest >= at.unit,
        NearestMode.FLOOR: False,
        NearestMode.CEIL: at.rest > 0,
        NearestMode.SIMPLE: (at.rest > 0) & (axis.scale < 1),
    }[mode]
    return np.where(_is_inside(params, axis, at), (at.whole + rounds_up).clip(0, axis.source_size - 1), OUTSIDE)


def _filter(params: ResamplingDescriptor, distance: Array) -> Array:
    if params.method is ResamplingMethod.LINEAR:
        return np.where(distance < 1, 1 - distance, 0)
    a, rest = params.cubic_coefficient, distance - 1
    # Keys' cubic, in factors that make it exactly zero at 1 and 2.
    near = rest * (((a + 2) * distance - 1) * distance - 1)
    return np.where(distance < 1, near, np.where(distance < 2, a * rest * (rest - 1) * (rest - 1), 0))


def _windows(params: ResamplingDescriptor, axis: Axis) -> tuple[Array, Array]:
    """A row of sources and one of their weights for each output position. Edge sources repeat within a row."""
    if params.method is ResamplingMethod.NEAREST:
        nearest = source_indices(params, axis)[:, None]
        return nearest.clip(0), (nearest != OUTSIDE).astype(np.float64)
    at = _coordinates(params, axis)
    squeeze = min(axis.scale, Fraction(1)) if params.antialias else Fraction(1)
    radius = math.ceil((2 if params.method is ResamplingMethod.CUBIC else 1) / squeeze)
    check_table(2 * radius * axis.size)
    offsets = np.arange(1 - radius, radius + 1)
    sources = at.whole[:, None] + offsets
    distances = np.abs(offsets - (at.rest / at.unit).astype(np.float64)[:, None])
    weights = _filter(params, distances * squeeze.numerator / squeeze.denominator)
    if params.exclude_outside:
        weights[(sources < 0) | (sources >= axis.source_size)] = 0
    totals = np.cumsum(weights, axis=1)[:, -1:]  # unlike `sum`, in an order that no CPU changes
    weights /= np.where(totals == 0, 1, totals)
    weights[~_is_inside(params, axis, at)] = 0
    return sources.clip(0, axis.source_size - 1), weights


def tap_table(params: ResamplingDescriptor, axis: Axis) -> specs.TapTable:
    """The sparse matrix of one axis. A backward pass has the transpose, and so gathers too."""
    sources, weights = _windows(params, axis)
    positions = np.arange(axis.size).repeat(sources.shape[1])
    sides = [(positions, axis.size), (sources.ravel(), axis.source_size)]
    (written, output_size), (read, input_size) = sides if params.propagation.is_forward else sides[::-1]

    check_table(output_size)
    order = np.lexsort((read, written))
    written, read = written[order], read[order]
    is_first = (np.diff(written, prepend=-1) != 0) | (np.diff(read, prepend=-1) != 0)
    # bincount adds the repeats of a tap one by one, in order.
    merged = np.bincount(np.cumsum(is_first) - 1, weights.ravel()[order]).astype(np.float32)
    kept = np.flatnonzero(is_first)[merged != 0]
    starts = np.searchsorted(written[kept], np.arange(output_size + 1))
    return specs.TapTable(input_size=input_size, starts=starts, indices=read[kept], weights=merged[merged != 0])


def identity_table(size: int) -> specs.TapTable:
    check_table(size)
    return specs.TapTable(
        input_size=size, starts=np.arange(size + 1), indices=np.arange(size), weights=np.ones(size, np.float32)
    )
