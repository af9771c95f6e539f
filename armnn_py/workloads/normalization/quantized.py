"""Quantised softmax and Lp normalisation: in fixed point for the outputs that TFLite prescribes, else in floats."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.lowering.along_axes import map_along, map_rows
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import Axes, axes_of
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
from armnn_py.workloads.quantization.word_tables import HIGHEST, LOWEST, interpolated, softmax_knots
from armnn_py.workloads.quantization.words import has_words


def _has_steps(output: TensorInfo, count: int, zero: int) -> bool:
    """Whether `count` steps make 1, and 0 lies so many steps above the lowest value."""
    unit = quantization_of(output)
    return abs(unit.scale * count - 1) < 1e-3 and unit.offset == limits_of(output)[0] + zero


def _exponents(params: SoftmaxDescriptor, data: TensorInfo, output: TensorInfo) -> Array | None:
    """−beta · scale · d with 26 bits of fraction, for each distance d from a line's maximum. None for float32."""
    is_standard = (
        _has_steps(output, 16, 255) if params.logarithm else _has_steps(output, 256**output.data_type.itemsize, 0)
    )
    factor = float(np.float32(params.beta)) * float(scales_and_offsets(data)[0]) * 2**26
    is_of_bytes = not has_words(data) and not (params.logarithm and has_words(output))
    if params.rounding is not Rounding.TFLITE or not is_standard or not is_of_bytes or factor <= 1:
        return None
    multiplier, distances = Multiplier.of(factor), np.arange(256)
    # TFLite drops the terms that might overflow.
    return np.where(distances <= 31 << 26 >> multiplier.exponent, multiplier.times(-distances), -(2**32))


def _signs(data: core.Slot, output: core.Slot) -> dict[str, Any]:
    return {
        f"{role}_is_signed": x.info.data_type is not DataType.UINT8 for role, x in (("input", data), ("output", output))
    }


def _word_exponentials(params: SoftmaxDescriptor, data: TensorInfo, output: TensorInfo) -> Array | None:
    """With 15 bits of fraction, for each distance of an int16 from its line's maximum. None for any other form."""
    is_standard = has_words(data) and has_words(output) and _has_steps(output, 2**15, 2**15)
    if params.rounding is not Rounding.TFLITE or params.logarithm or not is_standard or params.beta < 0:
        return None
    factor = float(np.float32(params.beta)) * float(scales_and_offsets(data)[0]) / (10 / (2**16 - 1))
    places = np.maximum(HIGHEST + Multiplier.of(factor).times(-np.arange(2**16)), LOWEST)
    return interpolated(softmax_knots()[0], places)


@functools.cache
def _word_reciprocals() -> Array:
    return interpolated(softmax_knots()[1], np.arange(LOWEST, HIGHEST + 1)).astype(np.int16)


def _reference_of_words(exponentials: Array, x: Array, axis: Axes) -> Array:
    terms = exponentials[x.max(axis, keepdims=True, initial=LOWEST) - x]
    total = np.clip(terms.sum(axis, keepdims=True), 2, 2**31 - 1)
    shift = np.frexp(total)[1].astype(np.int64) - 1
    fraction = high_product(total, 1 << 30 - shift, 14) - 2**16
    products = terms * _word_reciprocals()[np.minimum(fraction, 2**16 - 1)]
    return np.minimum(shifted_right(products, shift), HIGHEST)


def configure_softmax(
    params: SoftmaxDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    [data], [output] = inputs, outputs
    if (exponentials := _word_exponentials(params, data.info, output.info)) is not None:
        tables = map(program.constant, (exponentials.astype(np.int16), _word_reciprocals()))
        map_rows(program, specs.SoftmaxWordsSpec, [data, *tables], axes_of(params.axis, data.info.rank), output)
        return
    exponents = _exponents(params, data.info, output.info)
    if exponents is None:
        form.configure_in_floats(params, inputs, outputs, program)
        return
    kernel = functools.partial(
        specs.SoftmaxBytesSpec,
        **_signs(data, output),
        exponentials=exponential(exponents).astype(np.int32),
        exponents=np.maximum(exponents if params.logarithm else [], -(2**31)).astype(np.int32),
        gives_words=has_words(output.info),
    )
    map_along(program, kernel, data, axes_of(params.axis, data.info.rank), output)


def reference_softmax(params: SoftmaxDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    if (exponentials := _word_exponentials(params, info.inputs[0], info.outputs[0])) is not None:
        return [_reference_of_words(exponentials, inputs[0].astype(np.int64), params.axis)]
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
        steps = shifted_right(high_product(inverse, terms), length + 11 - 8 * info.outputs[0].data_type.itemsize)
    lowest, highest = limits_of(info.outputs[0])
    return [np.clip(steps + lowest, lowest, highest)]


def _is_tflite_norm(params: LpNormalizationDescriptor, data: TensorInfo, output: TensorInfo) -> bool:
    is_tflite = params.rounding is Rounding.TFLITE and not has_words(data, output)
    return is_tflite and params.p == 2 and _has_steps(output, 128, 128)


def configure_norm(
    params: LpNormalizationDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    if _is_tflite_norm(params, inputs[0].info, outputs[0].info):
        [data], [output], offset = inputs, outputs, quantization_of(inputs[0].info).offset
        kernel = functools.partial(specs.NormalizeBytesSpec, **_signs(data, output), input_offset=offset)
        map_along(program, kernel, data, axes_of(params.axis, data.info.rank), output)
    else:
        form.configure_in_floats(params, inputs, outputs, program)


def reference_norm(params: LpNormalizationDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    if not _is_tflite_norm(params, info.inputs[0], info.outputs[0]):
        return form.reference_in_floats(params, inputs, info)
    x = inputs[0].astype(np.int64) - quantization_of(info.inputs[0]).offset
    root = inverse_root(np.maximum(np.square(x).sum(params.axis, keepdims=True), 1))
    steps = root.doubled(7).times(x) if info.inputs[0].data_type is DataType.INT8 else root.times(x << 7)
    return [np.clip(steps, -128, 127) + quantization_of(info.outputs[0]).offset]


form.add_quantized_form(SoftmaxDescriptor, configure=configure_softmax, reference=reference_softmax)
form.add_quantized_form(LpNormalizationDescriptor, configure=configure_norm, reference=reference_norm)
