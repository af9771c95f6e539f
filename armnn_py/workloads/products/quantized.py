"""Quantised layers with weights. All are one channels-last convolution, of bytes, with exact sums."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.lowering.conversions import Configure
from armnn_py.lowering.convolve import Axis
from armnn_py.lowering.expression import evaluate
from armnn_py.lowering.formulas import double, number
from armnn_py.lowering.remap import unchanged
from armnn_py.lowering.reorder import reordered
from armnn_py.lowering.strided import broadcast_strides, read_strided, transpose, transposed
from armnn_py.program import specs
from armnn_py.program.specs import Arithmetic
from armnn_py.tensor import Array, BlockedFormat, DataLayout, DataType, TensorInfo
from armnn_py.tensor.dimensions import Shape, equal, maybe
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_shape
from armnn_py.workloads.core.operator import all_row_major, operator_of
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.elementwise.activation import fused_activation
from armnn_py.workloads.products import batch_mat_mul, convolution, transpose_convolution
from armnn_py.workloads.products.batch_mat_mul import BatchMatMulDescriptor, swap_last_axes
from armnn_py.workloads.products.convolution import ConvolutionAlgorithm, ConvolutionDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.products.headroom import HIGHEST_SUM, LOWEST_SUM, gain_of, may_wrap, room_for_bias, summed_axes
from armnn_py.workloads.products.quantized_convolve import Weights, convolve
from armnn_py.workloads.products.transpose_convolution import TransposeConvolutionDescriptor
from armnn_py.workloads.quantization import form
from armnn_py.workloads.quantization.checks import check_quantized, check_stored_output, quantization_of
from armnn_py.workloads.quantization.real_values import constant, scales_and_offsets
from armnn_py.workloads.quantization.rescaling import Rescaling
from armnn_py.workloads.quantization.words import byte_planes, has_words, plane_infos

# How far a bias's own scale may be from the product of the input's and the weights': rounding errors only.
_BIAS_SCALE_TOLERANCE = 1e-4
_WINOGRAD = (ConvolutionAlgorithm.WINOGRAD_2X2, ConvolutionAlgorithm.WINOGRAD_4X4)
_CONVOLUTIONS = (ConvolutionDescriptor, TransposeConvolutionDescriptor)


def _channel_axes(params: Any, weights: TensorInfo) -> list[int]:
    """The axis of the weights that gives the output's channels. A vector has none."""
    if isinstance(params, BatchMatMulDescriptor):
        return [weights.rank - 1 - params.transpose_y] if weights.rank > 1 else []
    return [int(not params.transpose_weights) if isinstance(params, FullyConnectedDescriptor) else 0]


def _check_bias(bias: TensorInfo, data: TensorInfo, weights: TensorInfo) -> None:
    accepted = [DataType.INT32, DataType.INT64] if has_words(data) else [DataType.INT32]
    if bias.data_type not in accepted:
        names = " or ".join(map(str, accepted))
        raise UnsupportedError(f"the bias has data type {bias.data_type}; a quantised layer takes {names}")
    if quantization := bias.quantization:
        expected = quantization_of(data).scale * np.array(quantization_of(weights).scales)
        if any(quantization.offsets) or not np.allclose(quantization.scales, expected, _BIAS_SCALE_TOLERANCE, 0):
            raise InvalidArgumentError(
                "the bias has a quantisation of its own; expected the input's scale times the weights', and offset 0"
            )


def infer(params: Any, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, weights, *biases = inputs
    if isinstance(params, (ConvolutionDescriptor, FullyConnectedDescriptor)) and params.residual:
        raise UnsupportedError("residual is set; a quantised layer takes none, so add it with ElementwiseBinary")
    if isinstance(params, ConvolutionDescriptor) and params.algorithm in _WINOGRAD:
        raise UnsupportedError(f"algorithm is {params.algorithm.name}, which is not exact in integers; use DIRECT")
    check_quantized("the input", data)
    outputs = form.infer_like_floats(params, inputs)
    check_quantized("the weights tensor", weights, axes=_channel_axes(params, weights))
    for bias in biases:
        _check_bias(bias, data, weights)
    return outputs


def check_outputs(params: Any, info: core.WorkloadInfo, inferred: Sequence[TensorInfo]) -> None:
    """An int32 output takes the sums as they are."""
    [output] = info.outputs
    if output.data_type is not DataType.INT32:
        check_stored_output(params, info, inferred)
        return
    check_shape("the output", output, inferred[0].shape)
    if has_words(*info.inputs):
        raise UnsupportedError("an int32 output cannot hold the sums of int16; expected a quantised output")
    if output.quantization or fused_activation(params):
        raise UnsupportedError("an int32 output holds the sums as they are; expected no quantisation and no activation")


def _tflite_arithmetic(params: Any, data: TensorInfo, weights: TensorInfo, bias: TensorInfo | None) -> Arithmetic:
    if isinstance(params, FullyConnectedDescriptor):
        return Arithmetic.SHORT_FIXED_POINT if has_words(weights) else Arithmetic.FLOAT64
    # TFLite's sums have the type of the bias.
    is_long = has_words(data, weights) and (bias is None or bias.data_type is DataType.INT64)
    return Arithmetic.SHORT_FIXED_POINT if is_long else Arithmetic.FIXED_POINT


def _rescaling(
    params: Any, data: TensorInfo, weights: TensorInfo, output: TensorInfo, bias: TensorInfo | None = None
) -> Rescaling | None:
    if output.data_type is DataType.INT32:
        return None
    arithmetic = _tflite_arithmetic(params, data, weights, bias) if params.rounding is Rounding.TFLITE else None
    return Rescaling.of_products(params, data, weights, output, arithmetic)


def reference(params: Any, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    centred = [x.astype(np.int64) - scales_and_offsets(tensor)[1] for x, tensor in zip(inputs[:2], info.inputs)]
    centred[1] *= gain_of(info.inputs[1])
    # float64 holds these sums exactly, in any order.
    sums = form.float_reference(_without_activation(params), [*centred, *inputs[2:]], info)
    sums = np.asarray(np.clip(sums, -(2.0**62), 2.0**62)).astype(np.int64)
    rescaling = _rescaling(params, info.inputs[0], info.inputs[1], info.outputs[0], *info.inputs[2:])
    if rescaling is None:
        if np.any((sums < LOWEST_SUM) | (sums > HIGHEST_SUM)):
            raise InvalidArgumentError("there is a sum which the int32 output cannot hold")
        return [sums]
    if _is_channels_first(params):
        return [np.moveaxis(rescaling.reference(np.moveaxis(sums, 1, -1)), -1, 1)]
    return [rescaling.reference(sums).reshape(sums.shape)]


def _with_room(params: Any, info: core.WorkloadInfo, values: Array | None, bias: Array) -> Array:
    """Converters saturate the bias of a channel with tiny weights. It gives way to the sums where no output changes."""
    data, weights, _ = info.inputs
    if not (rescaling := _rescaling(params, data, weights, info.outputs[0])):
        return bias
    lowest, highest = room_for_bias(data, weights, values, summed_axes(params, weights))
    moved = np.clip(bias, lowest, highest)
    # Outputs rise with the sums, so those at both ends tell.
    ends = np.minimum(bias, moved) + LOWEST_SUM - lowest, np.maximum(bias, moved) + HIGHEST_SUM - highest
    is_harmless = np.equal(*map(rescaling.reference, ends)) & (lowest <= highest)
    return np.where(is_harmless, moved, bias).astype(np.int32)


def _without_activation(params: Any) -> Any:
    return dataclasses.replace(params, activation=None) if fused_activation(params) else params


def _is_channels_first(params: Any) -> bool:
    return isinstance(params, _CONVOLUTIONS) and params.data_layout is DataLayout.NCHW


def _float64_sums(params: Any, inputs: Sequence[core.Slot], shape: Shape, program: core.ProgramBuilder) -> core.Slot:
    def widened(slot: core.Slot, gain: int = 1) -> core.Slot:
        offsets = scales_and_offsets(slot.info)[1] if slot.info.quantization else 0

        def centre(program: core.ProgramBuilder, sources: Sequence[core.Slot], target: core.Slot) -> None:
            evaluate(program, (double(sources[0]) - constant(program, offsets, float)) * number(program, gain), target)

        source = reordered(program, slot, slot.info.with_format(None))
        return program.derive(("centred", gain), [source], TensorInfo(slot.info.shape, DataType.FLOAT64), centre)

    data, weights, *bias = inputs
    sums = program.temporary(TensorInfo(shape, DataType.FLOAT64))
    operands = [widened(data), widened(weights, gain_of(weights.info)), *map(widened, bias)]
    operator_of(params).configure(_without_activation(params), operands, [sums], program)
    return sums


def _sum_in_float64(params: Any, inputs: Sequence[core.Slot], output: core.Slot, program: core.ProgramBuilder) -> None:
    rescaling = _rescaling(params, inputs[0].info, inputs[1].info, output.info)
    kernel = specs.StoreLongSumsSpec(
        count=output.info.size,
        inner=math.prod(output.info.shape[2:]) if _is_channels_first(params) else 1,
        rescaling=rescaling.native() if rescaling else None,
    )
    program.add(kernel, [_float64_sums(params, inputs, output.info.shape, program)], [output])


def _with_words(
    configure: Configure, params: Any, inputs: Sequence[core.Slot], output: core.Slot, program: core.ProgramBuilder
) -> None:
    """Each byte of the data has a product of its own. With int16 weights too, one in float64 is faster than four."""
    data, weights, *bias = inputs
    if _is_channels_first(params):
        rank, last = data.info.rank, dataclasses.replace(params, data_layout=DataLayout.NHWC)
        order = DataLayout.NCHW.order_to(DataLayout.NHWC, rank)
        operands = [transposed(program, data, order), transposed(program, weights, order), *bias]
        _with_words(configure, last, operands, result := program.temporary(output.info.transposed(order)), program)
        transpose(program, result, DataLayout.NHWC.order_to(DataLayout.NCHW, rank), output)
        return
    axes = summed_axes(params, weights.info)
    if has_words(weights.info) or any(may_wrap(x, weights.info, weights.value, axes) for x in plane_infos(data.info)):
        sums = [_float64_sums(params, [data, weights], output.info.shape, program)]
    else:
        sums = []
        for plane in byte_planes(program, data):
            sums.append(program.temporary(TensorInfo(output.info.shape, DataType.INT32)))
            configure(_without_activation(params), [plane, weights], sums[-1:], program)
    rescaling = _rescaling(params, data.info, weights.info, output.info, *(x.info for x in bias))
    assert rescaling
    rescaling.add_word_step(program, sums, output, bias[0] if bias else None)


def _exactly(configure: Configure) -> Configure:
    """A layer whose sums could leave int32 makes them in float64, which holds them exactly."""

    def add_steps(
        params: Any, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
    ) -> None:
        data, weights, *bias = inputs
        if has_words(data.info, weights.info, outputs[0].info):
            _with_words(configure, params, inputs, outputs[0], program)
            return
        plain, axes = weights.info.with_format(None), summed_axes(params, weights.info)
        values = None if weights.value is None else reordered(program, weights, plain).value
        # The kernel's packer checks a bias that comes with each run.
        added = bias[0].value if bias else None
        if added is not None and may_wrap(data.info, weights.info, values, axes, added):
            info = core.WorkloadInfo([x.info for x in inputs], [outputs[0].info])
            added = _with_room(params, info, values, added)
            inputs = [data, weights, program.constant(added)]
        if may_wrap(data.info, weights.info, values, axes, added):
            _sum_in_float64(params, inputs, outputs[0], program)
        else:
            configure(params, inputs, outputs, program)

    return add_steps


def convolution_formats(params: ConvolutionDescriptor, info: core.WorkloadInfo) -> core.WorkloadInfo:
    """Among bytes, the weights may come in any blocked format, and with the extras that oneDNN's reorder adds."""
    plain, weights = all_row_major(params, info), info.inputs[1]
    if not isinstance(format := weights.format, BlockedFormat) or has_words(*info.inputs, *info.outputs):
        return plain
    if format.compensation_mask not in (None, 1):
        raise UnsupportedError(f"the weights have compensation_mask {format.compensation_mask}; accepted: 1")
    if format.scale_adjust not in (None, 1, 0.5):
        raise UnsupportedError(f"the weights have scale_adjust {format.scale_adjust}; accepted: 1, 0.5")
    if format.extra_flags and any(quantization_of(weights).offsets):
        raise UnsupportedError("the weights have extra flags and an offset; the flags are for offset 0")
    return core.WorkloadInfo([plain.inputs[0], weights, *plain.inputs[2:]], plain.outputs)


def _convolve_in_layout(
    program: core.ProgramBuilder,
    params: Any,
    data: core.Slot,
    weights: Weights,
    output: core.Slot,
    axes: Sequence[Axis],
) -> None:
    layout, rank = params.data_layout, data.info.rank
    data = convolution.with_known_channels(params, data, weights.values.info)
    channels_last = layout.order_to(DataLayout.NHWC, rank)
    weights = weights._replace(values=transposed(program, weights.values, channels_last))
    result = output if layout is DataLayout.NHWC else program.temporary(output.info.transposed(channels_last))
    rescaling = _rescaling(params, data.info, weights.values.info, output.info)
    convolve(program, transposed(program, data, channels_last), weights, result, axes, params.groups, rescaling)
    if result is not output:
        transpose(program, result, DataLayout.NHWC.order_to(layout, rank), output)


def configure_convolution(
    params: ConvolutionDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data, given, *bias = inputs
    info, compensation = given.info, []
    if (
        isinstance(info.format, BlockedFormat)
        and info.format.compensation_mask
        and data.info.data_type is DataType.INT8
    ):
        compensation = [given.viewed_as(TensorInfo(info.shape[:1], DataType.INT32), info.blocking.compensation_offset)]
    weights = Weights(reordered(program, given, info.with_format(None)), bias, compensation, gain_of(info))
    axes = convolution.padded_axes(convolution.axes_of(params, data.info, info), params.padding_mode)
    _convolve_in_layout(program, params, data, weights, outputs[0], axes)


def configure_transposed(
    params: TransposeConvolutionDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data, weights, *bias = inputs
    flipped, axes = transpose_convolution.as_convolution(program, params, data.info, weights)
    _convolve_in_layout(program, params, data, Weights(flipped, bias), outputs[0], axes)


def _multiply(
    program: core.ProgramBuilder, params: Any, data: core.Slot, weights: Weights, output: core.Slot, sizes: Shape
) -> None:
    """Of (batch, rows, depth) and (batch, columns, depth)."""
    batch, rows, depth, columns = sizes
    rescaling = _rescaling(params, data.info, weights.values.info, output.info)
    result = output.viewed_as(output.info.with_shape((batch, rows, columns)))

    def add_product(data: core.Slot, values: core.Slot, depth: int) -> None:
        data = data.viewed_as(data.info.with_shape((batch, rows, depth)))
        matrices = weights._replace(values=values, per_sample=True)
        convolve(program, data, matrices, result, [Axis(unchanged(rows))], 1, rescaling)

    with program.only_if(depth):
        add_product(data, weights.values, depth)
    if maybe(is_empty := equal(depth, 0)):
        # An empty sum is the sum of one zero.
        with program.only_if(is_empty):
            zeros = program.filled(data.info.with_shape([batch * rows]), quantization_of(data.info).offset)
            values = program.filled(TensorInfo([batch * columns], DataType.UINT8), 0)
            add_product(zeros.viewed_as(data.info), values.viewed_as(weights.values.info), 1)


def configure_dense(
    params: FullyConnectedDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data, weights, *bias = inputs
    weights = weights if params.transpose_weights else transposed(program, weights, (1, 0))
    sizes = (1, math.prod(data.info.shape[:-1]), *weights.info.shape[::-1])
    _multiply(program, params, data, Weights(weights, bias), outputs[0], sizes)


def _spread(program: core.ProgramBuilder, source: core.Slot, own: Shape, batch: Shape) -> core.Slot:
    """The matrices of `source`, whose shape is `own`, repeated to fill `batch`."""
    shape = (*batch, math.prod(own[-2:]))
    given = (*[1] * (len(batch) + 2 - len(own)), *own[:-2], shape[-1])
    if given == shape or source.info.size == 0:
        return source
    result = program.temporary(TensorInfo(shape, source.info.data_type))
    strides = broadcast_strides(given)
    read_strided(program, source, shape, strides, result)
    return result.viewed_as(source.info)


def configure_batched(
    params: BatchMatMulDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    x, y = inputs
    left, right = batch_mat_mul.matrix_shapes(params, x.info, y.info)
    x = transposed(program, x, swap_last_axes(x.info.rank)) if params.transpose_x else x
    y = y if params.transpose_y or y.info.rank == 1 else transposed(program, y, swap_last_axes(y.info.rank))
    if math.prod(right[:-2]) == 1:
        sizes = (1, math.prod(left[:-1]), *right[-2:])
    else:
        batch = outputs[0].info.shape[: max(len(left), len(right)) - 2]
        x, y = _spread(program, x, left, batch), _spread(program, y, right, batch)
        sizes = (math.prod(batch), left[-2], *right[-2:])
    _multiply(program, params, x, Weights(y), outputs[0], sizes)


_SHARED: dict[str, Any] = {
    "infer": infer,
    "check_outputs": check_outputs,
    "reference": reference,
    "takes_per_channel": True,
}
form.add_quantized_form(
    ConvolutionDescriptor, configure=_exactly(configure_convolution), formats=convolution_formats, **_SHARED
)
form.add_quantized_form(TransposeConvolutionDescriptor, configure=_exactly(configure_transposed), **_SHARED)
form.add_quantized_form(FullyConnectedDescriptor, configure=_exactly(configure_dense), **_SHARED)
form.add_quantized_form(BatchMatMulDescriptor, configure=_exactly(configure_batched), **_SHARED)
