"""Quantised pooling and reductions: in integers for a maximum and where TFLite has them so, else in floats."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from armnn_py.lowering.along_axes import gathered
from armnn_py.lowering.conversions import Configure
from armnn_py.lowering.strided import transpose, transposed
from armnn_py.program import specs
from armnn_py.tensor import Array, DataLayout, DataType, TensorInfo
from armnn_py.tensor.dimensions import all_of, is_known, maybe
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import axes_of
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.core.window import WindowAxis
from armnn_py.workloads.elementwise.quantized import requantize, requantized
from armnn_py.workloads.quantization import form
from armnn_py.workloads.quantization.checks import limits_of, quantization_of
from armnn_py.workloads.quantization.fixed_point import Multiplier
from armnn_py.workloads.quantization.real_values import native_encoding, native_range, rounded, scales_and_offsets
from armnn_py.workloads.quantization.rescaling import Rescaling
from armnn_py.workloads.quantization.words import as_words, byte_planes, has_words, writing_words
from armnn_py.workloads.reductions import pooling
from armnn_py.workloads.reductions.pooling import PoolingAlgorithm, PoolingDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation

# So many bytes always have a sum within 31 bits.
_MOST_SUMMED = 2**23
_MOST_AVERAGED_WORDS = 2**16 - 1


def _either_way(
    condition: int,
    in_integers: Configure,
    params: core.Descriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    """In integers where the condition holds, and else in floats."""
    for holds, configure in ((condition, in_integers), (1 - condition, form.configure_in_floats)):
        if maybe(holds):
            with program.only_if(holds):
                configure(params, inputs, outputs, program)


def _pool(
    program: core.ProgramBuilder, method: str, source: core.Slot, axes: Sequence[WindowAxis], target: core.Slot
) -> None:
    batch, *outputs, channels = target.info.shape
    kernel = specs.PoolBytesSpec(
        method=specs.BytePoolingMethod[method],
        stored=native_encoding(source.info),
        has_words=has_words(source.info),
        windows=pooling.native_windows(batch, axes, outputs, channels),
    )
    program.add(kernel, [source], [target])


def _pools_integers(params: PoolingDescriptor, data: TensorInfo, output: TensorInfo) -> bool:
    """A condition."""
    if params.algorithm is PoolingAlgorithm.MAX:
        return True
    is_tflite = params.rounding is Rounding.TFLITE and data.with_shape(()) == output.with_shape(())
    is_average = params.algorithm is PoolingAlgorithm.AVERAGE and not params.count_include_pad
    axes, most = pooling.axes_with_outputs(params, data), _MOST_AVERAGED_WORDS if has_words(data) else _MOST_SUMMED
    return is_tflite and is_average and math.prod(axis.kernel for axis in axes) < most


def _pool_integers(
    params: PoolingDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    [data], [output], layout = inputs, outputs, params.data_layout
    order = layout.order_to(DataLayout.NHWC, data.info.rank)
    axes = pooling.axes_with_outputs(params, data.info)
    unscaled = data.info.with_shape(output.info.shape)
    result = output if unscaled == output.info else program.temporary(unscaled)
    pooled = result if layout is DataLayout.NHWC else program.temporary(unscaled.transposed(order))
    _pool(program, params.algorithm.name, transposed(program, data, order), axes, pooled)
    if pooled is not result:
        transpose(program, pooled, DataLayout.NHWC.order_to(layout, len(order)), result)
    if result is not output:
        requantize(program, result, output, params.rounding)


def configure_pooling(
    params: PoolingDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    _either_way(
        _pools_integers(params, inputs[0].info, outputs[0].info), _pool_integers, params, inputs, outputs, program
    )


def reference_pooling(params: PoolingDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [data], [output] = info.inputs, info.outputs
    if not _pools_integers(params, data, output):
        return form.reference_in_floats(params, inputs, info)
    pooled = form.float_reference(params, inputs, info)
    if params.algorithm is PoolingAlgorithm.MAX:
        return [requantized(np.maximum(pooled, limits_of(data)[0]), data, output, params.rounding)]
    # TFLite averages the stored values, so it is their sign that settles a tie.
    is_empty = form.float_reference(params, [np.ones(data.shape)], info) == 0
    return [np.where(is_empty, quantization_of(data).offset, rounded(pooled, params.rounding))]


def _count(params: ReduceDescriptor, data: TensorInfo) -> int:
    return math.prod(data.shape[axis] for axis in axes_of(params.axes, data.rank))


def _sums_integers(params: ReduceDescriptor, data: TensorInfo) -> bool:
    """A condition."""
    is_sum, count = params.operation in (ReduceOperation.SUM, ReduceOperation.MEAN), _count(params, data)
    return params.rounding is Rounding.TFLITE and is_sum and all_of(count > 0, count < _MOST_SUMMED)


def _sum_integers(
    params: ReduceDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    [data], [output] = inputs, outputs
    axes = axes_of(params.axes, data.info.rank)
    count, inner = _count(params, data.info), math.prod(data.info.shape[max(axes, default=-1) + 1 :])
    if axes and (not is_known(inner) or inner >= 16):
        data, view = gathered(program, data, axes)
        outer = view.outer
    else:
        # The kernel's vectors lie along what is not summed, so that must come last.
        order = (*axes, *(axis for axis in range(data.info.rank) if axis not in axes))
        data, outer, inner = transposed(program, data, order), 1, output.info.size
    sums = []
    for plane in byte_planes(program, data):
        sums.append(program.temporary(TensorInfo((outer, 1, inner), DataType.INT32)))
        _pool(program, "SUM", plane, [WindowAxis(count, count, 1, 1)], sums[-1])
    divisor = count if params.operation is ReduceOperation.MEAN else 1
    rescaling = Rescaling.between(data.info, output.info)
    if has_words(data.info, output.info):
        rescaling.add_word_step(program, sums, output, divisor=divisor)
    else:
        rescaling.add_step(program, sums[0], output, divisor)


def _multiplies_integers(params: ReduceDescriptor, data: TensorInfo) -> bool:
    """A condition."""
    is_product = params.operation is ReduceOperation.PRODUCT
    return params.rounding is Rounding.TFLITE and is_product and _count(params, data) > 0


def _multiply_integers(
    params: ReduceDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    [data], [output] = inputs, outputs
    words, view = gathered(program, as_words(program, data), sorted(axes_of(params.axes, data.info.rank)))
    kernel = specs.QuantizedProductSpec(
        view=view,
        input_offset=quantization_of(data.info).offset,
        input_scale=float(scales_and_offsets(data.info)[0]),
        output_scale=float(scales_and_offsets(output.info)[0]),
        range=native_range(output.info, *limits_of(output.info)),
    )
    with writing_words(program, output) as products:
        program.add(kernel, [words], [products])


def _reference_product(params: ReduceDescriptor, x: Array, data: TensorInfo, output: TensorInfo) -> Array:
    """TFLite spreads the output's scale evenly over the terms, and rounds after each."""
    axes, count = sorted(axes_of(params.axes, data.rank)), _count(params, data)
    centred = np.moveaxis(x.astype(np.int64) - quantization_of(data).offset, axes, range(len(axes)))
    scale, unit = (float(scales_and_offsets(info)[0]) for info in (data, output))
    factor = Multiplier.of(scale / unit ** (1 / count))
    product = functools.reduce(lambda a, b: factor.times_short(a * b), centred.reshape(count, *output.shape))
    return np.asarray(np.clip(factor.times_short(product) + quantization_of(output).offset, *limits_of(output)))


def configure_reduce(
    params: ReduceDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    if params.operation is ReduceOperation.PRODUCT:
        _either_way(_multiplies_integers(params, inputs[0].info), _multiply_integers, params, inputs, outputs, program)
    else:
        _either_way(_sums_integers(params, inputs[0].info), _sum_integers, params, inputs, outputs, program)


def reference_reduce(params: ReduceDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [data], [output] = info.inputs, info.outputs
    if _multiplies_integers(params, data):
        return [_reference_product(params, inputs[0], data, output)]
    if not _sums_integers(params, data):
        return form.reference_in_floats(params, inputs, info)
    rescaling = Rescaling.between(data, output)
    if params.operation is ReduceOperation.MEAN:
        rescaling = rescaling._replace(multiplier=rescaling.multiplier.divided_by(_count(params, data)))
    centred = inputs[0].astype(np.int64) - quantization_of(data).offset
    return [rescaling.reference(centred.sum(axes_of(params.axes, data.rank), keepdims=params.keep_dims))]


form.add_quantized_form(PoolingDescriptor, configure=configure_pooling, reference=reference_pooling)
form.add_quantized_form(ReduceDescriptor, configure=configure_reduce, reference=reference_reduce)
