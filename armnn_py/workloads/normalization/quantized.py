"""Quantised softmax and Lp normalisation: in fixed point for the outputs that TFLite prescribes, else in floats."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.lowering.along_axes import map_along
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import axes_of
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.normalization.lp_normalization import LpNormalizationDescriptor
from armnn_py.workloads.normalization.softmax import SoftmaxDescriptor
from armnn_py.workloads.quantization import form
from armnn_py.workloads.quantization.checks import limits_of, quantization_of
from armnn_py.workloads.quantization.fixed_point import (
    Multiplier,
    exponential,
    high_product,
    inverse_root,
    logarithm,
    reciprocal,
    shifted_right,
)
from armnn_py.workloads.quantization.real_values import scales_and_offsets


def _has_steps(output: TensorInfo, count: int, zero: int) -> bool:
    """Whether `count` steps make 1, and 0 lies so many steps above the lowest byte."""
    unit = quantization_of(output)
    return abs(unit.scale * count - 1) < 1e-3 and unit.offset == limits_of(output)[0] + zero


def _exponents(params: SoftmaxDescriptor, data: TensorInfo, output: TensorInfo) -> Array | None:
    """−beta · scale · d with 26 bits of fraction, for each distance d from a line's maximum. None for float32."""
    is_standard = _has_steps(output, 16, 255) if params.logarithm else _has_steps(output, 256, 0)
    factor = float(np.float32(params.beta)) * float(scales_and_offsets(data)[0]) * 2**26
    if params.rounding is not Rounding.TFLITE or not is_standard or factor <= 1:
        return None
    multiplier, distances = Multiplier.of(factor), np.arange(256)
    # TFLite drops the terms that might overflow.
    return np.where(distances <= 31 << 26 >> multiplier.exponent, multiplier.times(-distances), -(2**32))


def _signs(data: core.Slot, output: core.Slot) -> dict[str, Any]:
    return {f"{role}_is_signed": x.info.data_type is DataType.INT8 for role, x in (("input", data), ("output", output))}


def configure_softmax(
    params: SoftmaxDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    [data], [output] = inputs, outputs
    exponents = _exponents(params, data.info, output.info)
    if exponents is None:
        form.configure_in_floats(params, inputs, outputs, program)
        return
    kernel = functools.partial(
        specs.SoftmaxBytesSpec,
        **_signs(data, output),
        exponentials=exponential(exponents).astype(np.int32),
        exponents=np.maximum(exponents if params.logarithm else [], -(2**31)).astype(np.int32),
    )
    map_along(program, kernel, data, axes_of(params.axis, data.info.rank), output)


def reference_softmax(params: SoftmaxDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    exponents = _exponents(params, info.inputs[0], info.outputs[0])
    if exponents is None:
        return form.reference_in_floats(params, inputs, info)
    x = inputs[0].astype(np.int64)
    distances = x.max(params.axis, keepdims=True) - x
    terms = exponential(exponents)[distances]
    total = shifted_right(terms, 12).sum(params.axis, keepdims=True)
    if params.logarithm:
        steps = shifted_right(exponents[distances] - logarithm(total), 22) + 255
    else:
        # Beyond this total, every probability rounds to 0.
        inverse, length = reciprocal(np.minimum(total, 2**31 - 1))
        steps = shifted_right(high_product(inverse, terms), length + 3)
    return [np.clip(steps, 0, 255) + limits_of(info.outputs[0])[0]]


def _is_tflite_norm(params: LpNormalizationDescriptor, output: TensorInfo) -> bool:
    return params.rounding is Rounding.TFLITE and params.p == 2 and _has_steps(output, 128, 128)


def configure_norm(
    params: LpNormalizationDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    if _is_tflite_norm(params, outputs[0].info):
        [data], [output], offset = inputs, outputs, quantization_of(inputs[0].info).offset
        kernel = functools.partial(specs.NormalizeBytesSpec, **_signs(data, output), input_offset=offset)
        map_along(program, kernel, data, axes_of(params.axis, data.info.rank), output)
    else:
        form.configure_in_floats(params, inputs, outputs, program)


def reference_norm(params: LpNormalizationDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    if not _is_tflite_norm(params, info.outputs[0]):
        return form.reference_in_floats(params, inputs, info)
    x = inputs[0].astype(np.int64) - quantization_of(info.inputs[0]).offset
    root = inverse_root(np.maximum(np.square(x).sum(params.axis, keepdims=True), 1))
    steps = root.doubled(7).times(x) if info.inputs[0].data_type is DataType.INT8 else root.times(x << 7)
    return [np.clip(steps, -128, 127) + quantization_of(info.outputs[0]).offset]


form.add_quantized_form(SoftmaxDescriptor, configure=configure_softmax, reference=reference_softmax)
form.add_quantized_form(LpNormalizationDescriptor, configure=configure_norm, reference=reference_norm)
