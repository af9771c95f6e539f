"""Resampling's parameters, their checks, and what they mean for each axis."""

import dataclasses
import enum
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor import DataLayout
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import Shape, all_of, any_of, choose, equal, maximum, scaled
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import normalized_axes, per_axis
from armnn_py.workloads.core.propagation import PropagationKind

_FLOAT32 = np.finfo(np.float32)
# The crop that leaves an axis as it is.
WHOLE = (Fraction(0), Fraction(1))


class ResamplingMethod(enum.Enum):
    NEAREST = enum.auto()
    LINEAR = enum.auto()
    CUBIC = enum.auto()
    NEAREST_NEIGHBOR = NEAREST
    BILINEAR = LINEAR


class ResamplingConvention(enum.Enum):
    """Whose rule maps an output position to a source coordinate."""

    ONEDNN = enum.auto()
    ARMNN = enum.auto()
    ONNX = enum.auto()
    TFLITE = ARMNN


class CoordinateMode(enum.Enum):
    """ONNX's `coordinate_transformation_mode`."""

    HALF_PIXEL = enum.auto()
    HALF_PIXEL_SYMMETRIC = enum.auto()
    PYTORCH_HALF_PIXEL = enum.auto()
    ALIGN_CORNERS = enum.auto()
    ASYMMETRIC = enum.auto()
    TF_HALF_PIXEL_FOR_NN = enum.auto()
    TF_CROP_AND_RESIZE = enum.auto()


class NearestMode(enum.Enum):
    """ONNX's `nearest_mode`."""

    ROUND_PREFER_FLOOR = enum.auto()
    ROUND_PREFER_CEIL = enum.auto()
    FLOOR = enum.auto()
    CEIL = enum.auto()
    SIMPLE = enum.auto()  # opset 10's rule: CEIL along the axes that shrink, and FLOOR along the others


class AspectPolicy(enum.Enum):
    """ONNX's `keep_aspect_ratio_policy`."""

    STRETCH = enum.auto()
    NOT_LARGER = enum.auto()
    NOT_SMALLER = enum.auto()


@dataclasses.dataclass(frozen=True, kw_only=True)
class ResamplingDescriptor(core.Descriptor):
    """Give `sizes` or `factors`, for the spatial axes of `data_layout` or else for `axes`.

    Without a `convention`, it is the one whose fields are set, or else oneDNN's. For a backward pass, keep the fields
    of the forward pass and add `source_sizes`: the sizes that those axes had in its input.
    """

    method: ResamplingMethod = ResamplingMethod.NEAREST
    sizes: int | tuple[int, ...] | None = None
    factors: float | tuple[float, ...] | None = None
    data_layout: DataLayout = DataLayout.NCHW
    axes: tuple[int, ...] | None = None
    propagation: PropagationKind = PropagationKind.FORWARD_INFERENCE
    source_sizes: int | tuple[int, ...] | None = None
    convention: ResamplingConvention | None = None
    rounding: core.Rounding = core.Rounding.ARMNN

    # Arm NN and TFLite
    align_corners: bool = False
    half_pixel_centers: bool = False

    # ONNX. The two modes default to HALF_PIXEL and ROUND_PREFER_FLOOR.
    coordinate_mode: CoordinateMode | None = None
    nearest_mode: NearestMode | None = None
    aspect_policy: AspectPolicy = AspectPolicy.STRETCH
    antialias: bool = False
    exclude_outside: bool = False
    cubic_coefficient: float = -0.75
    crop: tuple[tuple[float, float], ...] | None = None  # ONNX's `roi`, as a (start, end) pair for each axis
    extrapolation_value: float = 0.0
    # In place of `factors` that a model computes: their bits as float32, which are open like sizes.
    factor_bits: tuple[int, ...] | None = None


_OWN_FIELDS = {
    ResamplingConvention.ARMNN: ("align_corners", "half_pixel_centers"),
    ResamplingConvention.ONNX: (
        "coordinate_mode",
        "nearest_mode",
        "aspect_policy",
        "antialias",
        "exclude_outside",
        "cubic_coefficient",
        "crop",
        "extrapolation_value",
        "factor_bits",
    ),
}


def convention_of(params: ResamplingDescriptor) -> ResamplingConvention:
    owners = {
        field: convention
        for convention, fields in _OWN_FIELDS.items()
        for field in fields
        if getattr(params, field) != getattr(ResamplingDescriptor, field)
    }
    if params.method is ResamplingMethod.CUBIC:
        owners["the CUBIC method"] = ResamplingConvention.ONNX
    convention = params.convention or next(iter(owners.values()), ResamplingConvention.ONEDNN)
    for field, owner in owners.items():
        if owner is not convention:
            raise InvalidArgumentError(f"{field} belongs to the {owner.name} convention, not to {convention.name}")
    return convention


def check_fields(params: ResamplingDescriptor) -> None:
    convention_of(params)
    if sum(field is not None for field in (params.sizes, params.factors, params.factor_bits)) != 1:
        raise InvalidArgumentError(f"sizes is {params.sizes} and factors is {params.factors}; give exactly one of them")
    if params.align_corners and params.half_pixel_centers:
        raise InvalidArgumentError("align_corners and half_pixel_centers are both set; at most one is accepted")
    if params.propagation.is_forward != (params.source_sizes is None):
        raise InvalidArgumentError(
            f"source_sizes is {params.source_sizes} for {params.propagation.name}; give it for a backward pass only"
        )
    if params.antialias and params.method is ResamplingMethod.NEAREST:
        raise InvalidArgumentError("antialias is set for the NEAREST method; it needs LINEAR or CUBIC")
    if params.aspect_policy is not AspectPolicy.STRETCH and params.sizes is None:
        raise InvalidArgumentError(f"aspect_policy is {params.aspect_policy.name}, which needs sizes and not factors")
    if not abs(params.cubic_coefficient) <= 3:
        raise InvalidArgumentError(f"cubic_coefficient is {params.cubic_coefficient}; expected -3 to 3")
    if params.crop is not None:
        if params.coordinate_mode is not CoordinateMode.TF_CROP_AND_RESIZE:
            raise InvalidArgumentError("crop is set, which needs the coordinate_mode TF_CROP_AND_RESIZE")
        if not all(math.isfinite(edge) for pair in params.crop for edge in pair):
            raise InvalidArgumentError(f"crop is {params.crop}; expected finite values")


def axes_of(params: ResamplingDescriptor, rank: int) -> tuple[int, ...]:
    return params.data_layout.split(range(rank))[2] if params.axes is None else normalized_axes(params.axes, rank)


def _sizes(field: str, value: object, count: int) -> tuple[int, ...]:
    sizes = per_axis(field, value, count)
    require(all_of(*(size >= 0 for size in sizes)), lambda: f"{field} is {value}; expected no negative size")
    return sizes


def _bits_of(value: float) -> int:
    return int(np.float32(value).view(np.int32))


def factor_bits_of(params: ResamplingDescriptor, count: int) -> tuple[int, ...]:
    """As float32, which is how all three conventions hold factors."""
    least, most = float(_FLOAT32.tiny), float(_FLOAT32.max)
    if params.factor_bits is None:
        factors = per_axis("factors", params.factors, count)
        if not all(least <= factor <= most for factor in factors):
            raise InvalidArgumentError(f"factors is {params.factors}; expected finite float32 values above 0")
        return tuple(map(_bits_of, factors))
    for bits in per_axis("factors", params.factor_bits, count):
        is_valid = all_of(bits >= _bits_of(least), bits <= _bits_of(most))
        require(is_valid, lambda: "the model has computed other factors than finite float32 values above 0")
    return params.factor_bits


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    whole = math.floor(low)
    if whole == low or whole + 1 <= high:
        return Fraction(math.ceil(low))
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))


def _meant(value: float) -> Fraction:
    """The simplest fraction that rounds to this float32. Taken at its word, 1/3 would put pixel 1 just short of 3."""
    if float(value).is_integer() or not abs(value) < 2**23:
        return Fraction(value)
    single = np.float32(value)
    below, above = (Fraction(float(np.nextafter(single, np.float32(end)))) for end in (-np.inf, np.inf))
    return _simplest_between((below + Fraction(float(single))) / 2, (Fraction(float(single)) + above) / 2)


def common_scale(params: ResamplingDescriptor, before: list[int]) -> tuple[int, int]:
    """The least or the greatest ratio of the axes that are not empty, as a numerator and a denominator."""
    sign = -1 if params.aspect_policy is AspectPolicy.NOT_LARGER else 1
    numerator, denominator = 1, 0
    for new, old in zip(_sizes("sizes", params.sizes, len(before)), before):
        is_better = all_of(old > 0, any_of(equal(denominator, 0), sign * (new * denominator - numerator * old) > 0))
        numerator, denominator = choose(is_better, new, numerator), choose(is_better, old, denominator)
    return numerator, maximum(denominator, 1)


def _replaced(shape: Shape, axes: tuple[int, ...], sizes: tuple[int, ...]) -> Shape:
    by_axis = dict(zip(axes, sizes))
    return tuple(by_axis.get(axis, size) for axis, size in enumerate(shape))


def source_shape(params: ResamplingDescriptor, input_shape: Shape) -> Shape:
    """The shape that the forward pass reads, given the input of either pass."""
    if params.propagation.is_forward:
        return input_shape
    axes = axes_of(params, len(input_shape))
    return _replaced(input_shape, axes, _sizes("source_sizes", params.source_sizes, len(axes)))


def resampled_shape(params: ResamplingDescriptor, source: Shape) -> Shape:
    """The shape that the forward pass writes."""
    axes = axes_of(params, len(source))
    before = [source[axis] for axis in axes]
    if params.crop is not None:
        per_axis("crop", params.crop, len(axes))
    if params.sizes is None:
        # The product is rounded to float32 first, so 10 × 0.7 is 7.
        after = tuple(map(scaled, before, factor_bits_of(params, len(axes))))
    elif params.aspect_policy is AspectPolicy.STRETCH:
        after = _sizes("sizes", params.sizes, len(axes))
    else:
        numerator, denominator = common_scale(params, before)
        after = tuple((2 * size * numerator + denominator) // (2 * denominator) for size in before)
    result = _replaced(source, axes, after)
    require(
        all_of(*(equal(old > 0, new > 0) for old, new in zip(before, after))),
        lambda: f"{source} would become {result}; an axis cannot turn empty or stop being so",
    )
    return result


class Axis(NamedTuple):
    """One axis of the forward pass."""

    source_size: int
    size: int
    scale: Fraction  # only in ONNX can it differ from size / source_size
    crop: tuple[Fraction, Fraction]


def scales_by_factors(params: ResamplingDescriptor) -> bool:
    """In the other conventions, factors only give the sizes."""
    return params.sizes is None and convention_of(params) is ResamplingConvention.ONNX


def _given_scales(params: ResamplingDescriptor, source: Shape) -> list[tuple[int, int]] | None:
    """A numerator and a denominator for each of the descriptor's axes. None where the sizes give them."""
    axes = axes_of(params, len(source))
    if scales_by_factors(params):
        factors = np.array(factor_bits_of(params, len(axes)), np.int32).view(np.float32)
        return [_meant(factor).as_integer_ratio() for factor in factors.tolist()]
    if params.aspect_policy is not AspectPolicy.STRETCH:
        return [common_scale(params, [source[axis] for axis in axes])] * len(axes)
    return None


def crops_of(params: ResamplingDescriptor) -> list[tuple[Fraction, Fraction]] | None:
    return [(_meant(start), _meant(end)) for start, end in params.crop] if params.crop else None


def changed_axes(params: ResamplingDescriptor, source: Shape) -> dict[int, Axis]:
    """By their number. An axis with a scale of 1 that is not cropped stays as it is, whatever the mode."""
    axes, result = axes_of(params, len(source)), resampled_shape(params, source)
    # As in ONNX Runtime, factors that change no size at all count for nothing.
    given = None if result == source else _given_scales(params, source)
    scales = [Fraction(*pair) for pair in given or [(result[axis], source[axis] or 1) for axis in axes]]
    return {
        axis: Axis(source[axis], result[axis], scale, crop)
        for axis, scale, crop in zip(axes, scales, crops_of(params) or [WHOLE] * len(axes))
        if source[axis] and (scale != 1 or crop != WHOLE)
    }
