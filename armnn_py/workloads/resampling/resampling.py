"""Resampling: oneDNN's operator of that name, and the Resize of Arm NN, TFLite and ONNX, forward and backward."""

import dataclasses
from collections.abc import Sequence

from armnn_py.tensor import DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_holds, check_rank, check_shape, check_type
from armnn_py.workloads.core.operator import same_as_inferred
from armnn_py.workloads.resampling.descriptor import (
    WHOLE,
    AspectPolicy,
    CoordinateMode,
    NearestMode,
    ResamplingConvention,
    ResamplingDescriptor,
    ResamplingMethod,
    axes_of,
    check_fields,
    crops_of,
    resampled_shape,
    source_shape,
)
from armnn_py.workloads.resampling.formats import arrangement_of, formats
from armnn_py.workloads.resampling.native import native_spec
from armnn_py.workloads.resampling.reference import reference

__all__ = [
    "AspectPolicy",
    "CoordinateMode",
    "NearestMode",
    "NeonResamplingWorkload",
    "RefResamplingWorkload",
    "ResamplingConvention",
    "ResamplingDescriptor",
    "ResamplingMethod",
    "ResamplingQueueDescriptor",
]

_EIGHT_BIT = (DataType.INT8, DataType.UINT8)


def infer(params: ResamplingDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    check_fields(params)
    if params.axes is None:
        check_rank("the input", data, 3, 5)
    source = source_shape(params, data.shape)
    result = resampled_shape(params, source)
    if not params.propagation.is_forward:
        check_type("the gradient", data, FLOATS)
        check_shape(f"the gradient, for a source of {source},", data, result)
        return [data.with_shape(source)]
    if params.crop and data.data_type.is_float:
        check_holds("extrapolation_value", params.extrapolation_value, data.data_type)
    if params.method is not ResamplingMethod.NEAREST:
        check_type(f"the input of {params.method.name}", TensorInfo((), data.data_type), FLOATS + _EIGHT_BIT)
    return [data.with_shape(result)]


def check_outputs(params: ResamplingDescriptor, info: core.WorkloadInfo, inferred: Sequence[TensorInfo]) -> None:
    [data], [output] = info.inputs, info.outputs
    if all(x.quantization and x.quantization.axis is None and x.data_type in _EIGHT_BIT for x in (data, output)):
        check_shape("output 0", output, inferred[0].shape)
    else:
        same_as_inferred(params, info, inferred)


def configure(
    params: ResamplingDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    [data], [output] = inputs, outputs
    if data.info.is_row_major and output.info.is_row_major:
        _resample(program, params, data, output)
        return
    arrangement = arrangement_of(params, [data.info, output.info])
    _resample(program, _reordered(params, arrangement.order), arrangement.view(data), arrangement.view(output))
    if params.crop or output.info.quantization:  # else the input's padding gives zeros
        arrangement.clear_padding(program, output)


def _resample(program: core.ProgramBuilder, params: ResamplingDescriptor, data: core.Slot, output: core.Slot) -> None:
    kernel = native_spec(params, data.info, output.info)
    is_cropped = any(crop != WHOLE for crop in crops_of(params) or ())
    if data.info.shape == output.info.shape and not kernel.requantizes and not is_cropped:
        program.forward(data, output)
    else:
        program.add(kernel, [data], [output])


def _reordered(params: ResamplingDescriptor, order: core.Order) -> ResamplingDescriptor:
    return dataclasses.replace(params, axes=tuple(order.index(axis) for axis in axes_of(params, len(order))))


def relayout(params: ResamplingDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout:
    return core.Relayout(_reordered(params, order), [order], order)


OPERATOR = core.Operator(
    name="Resampling",
    manual=core.Manual(
        types="floats, 8-bit, quantised; all for nearest",
        covers="Nearest, linear, cubic; the conventions of oneDNN, Arm NN, TFLite and ONNX; "
        "blocked formats; requantisation; backward. See [resampling](resampling.md)",
        ops="resample resample_backward",
    ),
    takes_float64=True,
    descriptor=ResamplingDescriptor,
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    check_outputs=check_outputs,
    relayout=relayout,
    formats=formats,
)


class ResamplingQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the result, which for quantised data may have another quantisation and type.

    Backward, the input is the gradient of the result, and the output is that of the data.
    """


class NeonResamplingWorkload(core.NeonWorkload, operator=OPERATOR):
    """Resampling on CpuAcc."""


class RefResamplingWorkload(core.RefWorkload, operator=OPERATOR):
    """Resampling on CpuRef."""
