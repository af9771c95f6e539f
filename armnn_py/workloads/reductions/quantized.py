"""Quantised pooling and reductions: in integers for a maximum and where TFLite has them so, else in floats."""

import math
from collections.abc import Sequence

import numpy as np

from armnn_py.lowering.along_axes import gathered
from armnn_py.lowering.conversions import Configure
from armnn_py.lowering.strided import transpose, transposed
from armnn_py.program import specs
from armnn_py.program.specs import Arithmetic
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
from armnn_py.workloads.quantization.real_values import native_encoding, rounded, scales_and_offsets
from armnn_py.workloads.quantization.rescaling import Rescaling
from armnn_py.workloads.reductions import pooling
from armnn_py.workloads.reductions.pooling import PoolingAlgorithm, PoolingDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation

# So many bytes always have a sum within 31 bits.
_MOST_SUMMED = 2**23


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
        windows=pooling.native_windows(batch, axes, outputs, channels),
    )
    program.add(kernel, [source], [target])


def _pools_integers(params: PoolingDescriptor, data: TensorInfo, output: TensorInfo) -> bool:
    """A condition."""
    if params.algorithm is PoolingAlgorithm.MAX:
        return True
    is_tflite = params.rounding is Rounding.TFLITE and data.with_shape(()) == output.with_shape(())
    is_average = params.algorithm is PoolingAlgorithm.AVERAGE and not params.count_include_pad
    axes = pooling.axes_with_outputs(params, data)
    return is_tflite and is_average and math.prod(axis.kernel for axis in axes) < _MOST_SUMMED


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


def _rescaling_of_sums(data: TensorInfo, output: TensorInfo) -> Rescaling:
    factor = scales_and_offsets(data)[0].astype(np.float64) / scales_and_offsets(output)[0]
    return Rescaling(Arithmetic.FIXED_POINT, factor, Multiplier.of(factor), output, limits_of(output))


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
    sums = program.temporary(TensorInfo((outer, 1, inner), DataType.INT32))
    _pool(program, "SUM", data, [WindowAxis(count, count, 1, 1)], sums)
    divisor = count if params.operation is ReduceOperation.MEAN else 1
    _rescaling_of_sums(data.info, output.info).add_step(program, sums, output, divisor)


def configure_reduce(
    params: ReduceDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    _either_way(_sums_integers(params, inputs[0].info), _sum_integers, params, inputs, outputs, program)


def reference_reduce(params: ReduceDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [data], [output] = info.inputs, info.outputs
    if not _sums_integers(params, data):
        return form.reference_in_floats(params, inputs, info)
    rescaling = _rescaling_of_sums(data, output)
    if params.operation is ReduceOperation.MEAN:
        rescaling = rescaling._replace(multiplier=rescaling.multiplier.divided_by(_count(params, data)))
    centred = inputs[0].astype(np.int64) - quantization_of(data).offset
    return [rescaling.reference(centred.sum(axes_of(params.axes, data.rank), keepdims=params.keep_dims))]


form.add_quantized_form(PoolingDescriptor, configure=configure_pooling, reference=reference_pooling)
form.add_quantized_form(ReduceDescriptor, configure=configure_reduce, reference=reference_reduce)
