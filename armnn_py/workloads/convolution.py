"""Convolution (cross-correlation) in 1 to 3 dimensions."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor import Array, DataLayout, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.activation import (
    ActivationDescriptor,
    check_activation,
    native_activation,
    reference_activation,
)
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_shape, check_type
from armnn_py.workloads.core.panels import panels
from armnn_py.workloads.core.steps import in_float32, transpose, transposed
from armnn_py.workloads.core.window import AutoPadding, Padding, PerAxis, WindowAxis, check_fits, window_axes
from armnn_py.workloads.pad import PaddingMode, padded_size, source_indices

__all__ = [
    "AutoPadding",
    "ConvolutionDescriptor",
    "ConvolutionQueueDescriptor",
    "NeonConvolutionWorkload",
    "RefConvolutionWorkload",
]


@dataclasses.dataclass(frozen=True, kw_only=True)
class ConvolutionDescriptor(core.Descriptor):
    """Weights follow the data's layout: OIHW for NCHW and OHWI for NHWC, where I is the input channels of one group.

    `padding` is one amount, an AutoPadding, or for each spatial axis an amount or a (before, after) pair.
    """

    strides: PerAxis = 1
    dilations: PerAxis = 1
    padding: Padding = 0
    padding_mode: PaddingMode = PaddingMode.CONSTANT
    groups: int = 1
    data_layout: DataLayout = DataLayout.NCHW
    activation: ActivationDescriptor | None = None


def _axes(params: ConvolutionDescriptor, data: TensorInfo, weights: TensorInfo) -> list[WindowAxis]:
    sizes, kernel = (params.data_layout.split(info.shape)[2] for info in (data, weights))
    return window_axes(sizes, kernel, params.strides, params.dilations, params.padding)


def infer(params: ConvolutionDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, weights, *bias = inputs
    check_rank("the input", data, 3, 5)
    check_rank("the weights tensor", weights, data.rank, data.rank)
    check_type("the input", data, FLOATS)
    check_type("the weights tensor", weights, [data.data_type])
    check_activation(params.activation)
    layout, groups = params.data_layout, params.groups
    batch, channels, _ = layout.split(data.shape)
    filters, group_channels, _ = layout.split(weights.shape)
    if groups < 1 or channels % groups != 0 or filters % groups != 0:
        raise InvalidArgumentError(
            f"groups is {groups}; it must divide the {channels} input and {filters} output channels"
        )
    if channels != group_channels * groups or channels == 0:
        raise InvalidArgumentError(
            f"the {layout.name} input {data.shape} has {channels} channels, but the weights {weights.shape}"
            f" take {group_channels} in each of {groups} group(s)"
        )
    if bias:
        check_type("the bias", bias[0], [data.data_type, DataType.FLOAT32])
        check_shape("the bias", bias[0], (filters,))
    axes = _axes(params, data, weights)
    check_fits(axes)
    for axis in axes:
        if axis.size == 0:
            padded_size(0, axis.before, axis.after, params.padding_mode)
    return [data.with_shape(layout.join(batch, filters, [axis.outputs for axis in axes]))]


def _packed(program: core.ProgramBuilder, weights: core.Slot, layout: DataLayout, groups: int) -> core.Slot:
    filters, *rest = weights.info.shape
    ohwi = transposed(program, weights, layout.order_to(DataLayout.NHWC, weights.info.rank))
    return panels(program, ohwi, groups, filters // groups, math.prod(rest), by_columns=True)


@in_float32
def configure(
    params: ConvolutionDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data, weights, *bias = inputs
    layout, rank = params.data_layout, data.info.rank
    batch, channels, _ = layout.split(data.info.shape)
    _, filters, spatial = layout.split(outputs[0].info.shape)
    axes = [WindowAxis(1, 1, 1, 1)] * (5 - rank) + _axes(params, data.info, weights.info)
    depth, height, width = (
        _native.ConvolutionAxis(
            _native.IndexTable(axis.size, source_indices(axis.size, axis.before, axis.after, params.padding_mode)),
            axis.kernel,
            axis.stride,
            axis.dilation,
        )
        for axis in axes
    )
    geometry = _native.ConvolutionGeometry(batch, depth, height, width, channels, filters, params.groups)
    operands = [
        transposed(program, data, layout.order_to(DataLayout.NHWC, rank)),
        _packed(program, weights, layout, params.groups),
        *(bias or [program.constant(np.zeros(filters, np.float32))]),
    ]
    result = outputs[0] if layout is DataLayout.NHWC else program.temporary(TensorInfo((batch, *spatial, filters)))
    program.add(_native.Convolution(program.target, geometry, native_activation(params.activation)), operands, [result])
    if result is not outputs[0]:
        transpose(program, result, DataLayout.NHWC.order_to(layout, rank), outputs[0])


def reference(params: ConvolutionDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    axes = _axes(params, *info.inputs[:2])
    x, w = (tensor.transpose(params.data_layout.order_to(DataLayout.NHWC, tensor.ndim)) for tensor in inputs[:2])
    x = np.pad(x, [(0, 0), *((a.before, a.after) for a in axes), (0, 0)], params.padding_mode.name.lower())  # type: ignore[call-overload]
    x, w = x.reshape(*x.shape[:-1], params.groups, -1), w.reshape(params.groups, -1, *w.shape[1:])
    y = np.zeros((len(x), *(axis.outputs for axis in axes), *w.shape[:2]))
    for tap in np.ndindex(*(axis.kernel for axis in axes)):
        under = (
            slice(k * a.dilation, k * a.dilation + a.outputs * a.stride - a.stride + 1, a.stride)
            for k, a in zip(tap, axes)
        )
        y += np.einsum("...gi,goi->...go", x[(slice(None), *under)], w[(slice(None), slice(None), *tap)])
    y = y.reshape(*y.shape[:-2], -1) + (inputs[2] if len(inputs) > 2 else 0)
    return [reference_activation(params.activation, y.transpose(DataLayout.NHWC.order_to(params.data_layout, y.ndim)))]


def relayout(params: ConvolutionDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout:
    needed = params.data_layout.order_to(DataLayout.NHWC, inputs[0].rank)
    return core.Relayout(dataclasses.replace(params, data_layout=DataLayout.NHWC), [needed, needed], needed)


OPERATOR = core.Operator(
    name="Convolution",
    descriptor=ConvolutionDescriptor,
    input_counts=[2, 3],
    infer=infer,
    configure=configure,
    reference=reference,
    operations=lambda params, info: 2 * info.outputs[0].size * math.prod(info.inputs[1].shape[1:]),
    relayout=relayout,
)


class ConvolutionQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, the weights and optionally the bias. Outputs: the result."""


class NeonConvolutionWorkload(core.NeonWorkload, operator=OPERATOR):
    """Convolution on CpuAcc."""


class RefConvolutionWorkload(core.RefWorkload, operator=OPERATOR):
    """Convolution on CpuRef."""
