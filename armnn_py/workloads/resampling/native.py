"""A descriptor as the native operators take it. They make the tables: see cpp/operators/resampling."""

from fractions import Fraction

import numpy as np

from armnn_py.lowering.conversions import element_type
from armnn_py.lowering.remap import element_bytes
from armnn_py.program import specs
from armnn_py.tensor import Quantization, TensorInfo
from armnn_py.tensor.dimensions import Shape
from armnn_py.workloads import core
from armnn_py.workloads.resampling.descriptor import (
    AspectPolicy,
    CoordinateMode,
    NearestMode,
    ResamplingConvention,
    ResamplingDescriptor,
    ResamplingMethod,
    axes_of,
    common_scale,
    convention_of,
    crops_of,
    factor_bits_of,
    scales_by_factors,
)

_BITS = 61


def _ratio(value: Fraction) -> specs.Ratio:
    return specs.Ratio(numerator=value.numerator, denominator=value.denominator)


def _within_bits(crop: tuple[Fraction, Fraction]) -> list[Fraction]:
    """Edges that are absurdly far from the source, or near to 0, move to where 64 bits hold them.

    They stay on their side of the source, and far ones keep their proportion, so the same positions are outside.
    """
    excess = max(int(max(map(abs, crop))).bit_length() - _BITS, 0)
    edges = []
    for edge in crop:
        size = abs(edge)
        if excess and size > 2:
            size = Fraction(max(int(size) >> excess, 2))
        elif size.denominator > 2**_BITS:
            size = Fraction(1, 2**_BITS)
        edges.append(-size if edge < 0 else size)
    return edges


def _coordinate_mode(params: ResamplingDescriptor) -> CoordinateMode:
    if convention_of(params) is not ResamplingConvention.ARMNN:
        return params.coordinate_mode or CoordinateMode.HALF_PIXEL
    if params.half_pixel_centers:
        is_nearest = params.method is ResamplingMethod.NEAREST
        return CoordinateMode.TF_HALF_PIXEL_FOR_NN if is_nearest else CoordinateMode.HALF_PIXEL
    return CoordinateMode.ALIGN_CORNERS if params.align_corners else CoordinateMode.ASYMMETRIC


def native_rule(params: ResamplingDescriptor) -> specs.ResamplingRule:
    is_armnn = convention_of(params) is ResamplingConvention.ARMNN
    return specs.ResamplingRule(
        method=specs.ResamplingMethod[params.method.name],
        mode=specs.CoordinateMode[_coordinate_mode(params).name],
        precision=specs.CoordinatePrecision.FLOAT32 if is_armnn else specs.CoordinatePrecision.EXACT,
        antialias=params.antialias,
        exclude_outside=params.exclude_outside,
        cubic_coefficient=params.cubic_coefficient,
        backward=not params.propagation.is_forward,
    )


def native_axes(params: ResamplingDescriptor, source: Shape, result: Shape) -> list[specs.ResampledAxis]:
    """Every axis of a forward pass between these shapes."""
    nearest = {
        ResamplingConvention.ONEDNN: NearestMode.ROUND_PREFER_CEIL,
        ResamplingConvention.ARMNN: NearestMode.ROUND_PREFER_CEIL if params.align_corners else NearestMode.FLOOR,
        ResamplingConvention.ONNX: params.nearest_mode or NearestMode.ROUND_PREFER_FLOOR,
    }[convention_of(params)]
    axes = [
        specs.ResampledAxis(source_size=before, size=after, nearest_mode=specs.NearestMode[nearest.name])
        for before, after in zip(source, result)
    ]
    resampled = [axes[number] for number in axes_of(params, len(axes))]
    if scales_by_factors(params):
        for axis, bits in zip(resampled, factor_bits_of(params, len(resampled))):
            axis.factor_bits = bits
    elif params.aspect_policy is not AspectPolicy.STRETCH:
        numerator, denominator = common_scale(params, [axis.source_size for axis in resampled])
        for axis in resampled:
            axis.scale = specs.Ratio(numerator=numerator, denominator=denominator)
    for axis, crop in zip(resampled, crops_of(params) or ()):
        axis.crop_start, axis.crop_end = map(_ratio, _within_bits(crop))
    return axes


def _scaling(params: ResamplingDescriptor, data: TensorInfo, output: TensorInfo) -> specs.SampleScaling:
    # The weights of a position add up to 1, so stored integers are blended as they are, and scaled once at the end.
    old, new = (info.quantization or Quantization(1.0) for info in (data, output))
    ratio = min(old.scale / new.scale, float(np.finfo(np.float32).max))
    ties_away = bool(output.quantization) and params.rounding is not core.Rounding.ONNX
    return specs.SampleScaling(input_offset=old.offset, ratio=ratio, output_offset=new.offset, ties_away=ties_away)


def native_spec(params: ResamplingDescriptor, data: TensorInfo, output: TensorInfo) -> specs.ResampleSpec:
    source, result = (data, output) if params.propagation.is_forward else (output, data)
    return specs.ResampleSpec(
        input_type=element_type(data.data_type),
        output_type=element_type(output.data_type),
        axes=native_axes(params, source.shape, result.shape),
        rule=native_rule(params),
        requantizes=data.with_shape(()) != output.with_shape(()),
        scaling=_scaling(params, data, output),
        fill=element_bytes(params.extrapolation_value, output),
    )
