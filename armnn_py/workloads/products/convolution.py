"""Convolution (cross-correlation) in 1 to 3 dimensions."""

import dataclasses
import enum
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.lowering.conversions import in_float32
from armnn_py.lowering.convolve import Axis, convolve, pack_weights, panel_format
from armnn_py.lowering.formulas import in_float64
from armnn_py.lowering.plain_products import convolved
from armnn_py.lowering.strided import transpose, transposed
from armnn_py.tensor import Array, DataLayout, DataType, TensorInfo
from armnn_py.tensor.conditions import either, require
from armnn_py.tensor.dimensions import all_of, equal, is_known, maybe
from armnn_py.tensor.winograd import WinogradFormat
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_type
from armnn_py.workloads.core.operator import all_row_major
from armnn_py.workloads.core.window import AutoPadding, Padding, PerAxis, WindowAxis, check_fits, window_axes
from armnn_py.workloads.elementwise.activation import (
    ActivationDescriptor,
    WithActivation,
    check_activation,
    ends_in_float64_kernel,
    native_activation,
    reference_activation,
)
from armnn_py.workloads.movement.pad import PaddingMode, padded_size, padding_table
from armnn_py.workloads.products.epilogue import broadcasting_residual, check_addends, finish_plainly, split_inputs
from armnn_py.workloads.products.winograd import (
    cheapest_tile,
    is_plain,
    winograd_extras,
    winograd_format,
    winograd_weights,
)

__all__ = [
    "AutoPadding",
    "ConvolutionAlgorithm",
    "ConvolutionDescriptor",
    "ConvolutionQueueDescriptor",
    "NeonConvolutionWorkload",
    "RefConvolutionWorkload",
]


class ConvolutionAlgorithm(enum.Enum):
    """AUTO goes by the weights' format if they are packed already, and else by the shape of one sample.

    Open sizes of a model's inputs count as 256.
    """

    AUTO = None
    # The values are the side of a tile.
    DIRECT = 0
    WINOGRAD_2X2 = 2
    WINOGRAD_4X4 = 4


@dataclasses.dataclass(frozen=True, kw_only=True)
class ConvolutionDescriptor(WithActivation):
    """Weights follow the data's layout: OIHW for NCHW and OHWI for NHWC, where I is the input channels of one group.
    In a Winograd format their shape is always OIHW.

    `padding` is one amount, an AutoPadding, or for each spatial axis an amount or a (before, after) pair.
    With `residual`, the last input is added to the result before the activation.
    """

    strides: PerAxis = 1
    dilations: PerAxis = 1
    padding: Padding = 0
    padding_mode: PaddingMode = PaddingMode.CONSTANT
    groups: int = 1
    data_layout: DataLayout = DataLayout.NCHW
    algorithm: ConvolutionAlgorithm = ConvolutionAlgorithm.AUTO
    residual: bool = False
    activation: ActivationDescriptor | None = None
    rounding: core.Rounding = core.Rounding.ARMNN


def weights_layout(params: Any, weights: TensorInfo) -> DataLayout:
    return DataLayout.NCHW if isinstance(weights.format, WinogradFormat) else DataLayout(params.data_layout)


def axes_of(params: ConvolutionDescriptor, data: TensorInfo, weights: TensorInfo) -> list[WindowAxis]:
    sizes, kernel = params.data_layout.split(data.shape)[2], weights_layout(params, weights).split(weights.shape)[2]
    return window_axes(sizes, kernel, params.strides, params.dilations, params.padding)


def padded_axes(axes: Sequence[WindowAxis], mode: PaddingMode) -> list[Axis]:
    return [Axis(padding_table(a.size, a.before, a.after, mode), a.kernel, a.stride, a.dilation) for a in axes]


def check_operands(params: Any, data: TensorInfo, weights: TensorInfo) -> None:
    """The checks that transposed convolution shares."""
    check_rank("the input", data, 3, 5)
    check_rank("the weights tensor", weights, data.rank, data.rank)
    check_type("the input", data, FLOATS)
    check_type("the weights tensor", weights, [data.data_type])
    check_activation(params.activation)
    groups, channels = params.groups, params.data_layout.split(data.shape)[1]
    filters, group_channels, _ = weights_layout(params, weights).split(weights.shape)
    require(
        groups > 0 and all_of(equal(channels % groups, 0), equal(filters % groups, 0)),
        lambda: f"groups is {groups}; it must divide the {channels} input and {filters} output channels",
    )
    require(
        all_of(equal(channels, group_channels * groups), channels > 0),
        lambda: (
            f"the {params.data_layout.name} input {data.shape} has {channels} channels, but the weights {weights.shape}"
            f" take {group_channels} in each of {groups} group(s)"
        ),
    )


def with_known_channels(params: Any, data: core.Slot, weights: TensorInfo) -> core.Slot:
    """If the data leaves its number of channels open, the weights supply it."""
    batch, channels, sizes = params.data_layout.split(data.info.shape)
    channels = either(channels, weights_layout(params, weights).split(weights.shape)[1] * params.groups)
    return data.viewed_as(data.info.with_shape(params.data_layout.join(batch, channels, sizes)))


def _required_tile(params: ConvolutionDescriptor, weights: TensorInfo) -> int | None:
    """The tile that the descriptor or the weights' format insists on."""
    asked: int | None = params.algorithm.value
    if not isinstance(weights.format, WinogradFormat):
        return asked
    tile = weights.format.alpha - 2
    if asked not in (None, tile):
        raise InvalidArgumentError(
            f"algorithm is {params.algorithm.name}, but the weights are packed for {ConvolutionAlgorithm(tile).name}"
        )
    return tile


def _tile(params: ConvolutionDescriptor, data: TensorInfo, weights: TensorInfo) -> int:
    required, axes = _required_tile(params, weights), axes_of(params, data, weights)
    if required is not None:
        return required
    if (
        params.groups > 1
        or not is_known(*weights.shape)
        or (weights.format.kind == "blocked" and not weights.is_row_major)
    ):
        return 0
    filters, channels, _ = params.data_layout.split(weights.shape)
    return cheapest_tile(axes, channels, filters)


def _check_winograd(params: ConvolutionDescriptor, axes: Sequence[WindowAxis]) -> None:
    def message() -> str:
        return (
            "Winograd needs a 3×3 kernel, stride 1, no dilation and one group; this layer has kernel"
            f" {tuple(axis.kernel for axis in axes)}, strides {params.strides}, dilations {params.dilations}"
            f" and {params.groups} group(s)"
        )

    if params.groups > 1 or not maybe(is_plain(axes)):
        raise UnsupportedError(message())
    require(is_plain(axes), message)


def infer(params: ConvolutionDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, weights, _, _ = split_inputs(params, inputs)
    check_operands(params, data, weights)
    axes = axes_of(params, data, weights)
    check_fits(axes)
    for axis in axes:
        padded_size(axis.size, axis.before, axis.after, params.padding_mode)
    if _required_tile(params, weights):
        _check_winograd(params, axes)
    output = data.with_shape(params.data_layout.join(data.shape[0], weights.shape[0], [axis.outputs for axis in axes]))
    return [check_addends(params, inputs, weights.shape[0], output)]


def formats(params: ConvolutionDescriptor, info: core.WorkloadInfo) -> core.WorkloadInfo:
    """Float32 weights may come packed."""
    data, weights = info.inputs[:2]
    plain = all_row_major(params, info)
    if weights.data_type is not DataType.FLOAT32 or weights.size == 0:
        return plain
    if not isinstance(weights.format, WinogradFormat):
        filters, channels, _ = params.data_layout.split(weights.shape)
        tile = _tile(params, data, weights)
        if tile and not is_plain(axes_of(params, data, weights)):
            return plain
        if tile:
            packed = winograd_format(tile, filters, channels)
            weights = TensorInfo((filters, channels, 3, 3), format=packed, constant=weights.constant)
        else:
            weights = weights.with_format(panel_format(weights, params.data_layout, params.groups))
    return core.WorkloadInfo([plain.inputs[0], weights, *plain.inputs[2:]], plain.outputs)


def convolve_doubles(
    program: core.ProgramBuilder, params: Any, inputs: Sequence[core.Slot], axes: Sequence[Axis], output: core.Slot
) -> None:
    """The inputs are the data, the weights, and any bias and residual."""
    layout, rank = params.data_layout, output.info.rank
    data, weights = (transposed(program, x, layout.order_to(DataLayout.NHWC, rank)) for x in inputs[:2])
    _, filters, sizes = layout.split(output.info.shape)
    sums = convolved(program, data, weights, axes, sizes, params.groups)
    per_channel = layout.join(1, filters, [1] * len(sizes))
    addends = [x.viewed_as(x.info.with_shape(per_channel)) if x.info.rank == 1 else x for x in inputs[2:]]
    finish_plainly(program, params, transposed(program, sums, DataLayout.NHWC.order_to(layout, rank)), addends, output)


@in_float32
@broadcasting_residual
def configure(
    params: ConvolutionDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data, weights, bias, residual = split_inputs(params, inputs)
    [output], layout, data = outputs, params.data_layout, with_known_channels(params, data, weights.info)
    if in_float64(data):
        axes = padded_axes(axes_of(params, data.info, weights.info), params.padding_mode)
        convolve_doubles(program, params, [data, *inputs[1:]], axes, output)
        return
    channels_last = layout.order_to(DataLayout.NHWC, data.info.rank)
    tile, window = _tile(params, data.info, weights.info), axes_of(params, data.info, weights.info)
    order = weights_layout(params, weights.info)
    operands = [
        transposed(program, data, channels_last),
        winograd_weights(program, weights, order, window, tile)
        if tile
        else pack_weights(program, weights, order, params.groups),
        *(bias or [program.filled(TensorInfo(weights.info.shape[:1]), 0)]),
        *(transposed(program, tensor, channels_last) for tensor in residual),
    ]
    axes = padded_axes(window, params.padding_mode)
    result = output if layout is DataLayout.NHWC else program.temporary(output.info.transposed(channels_last))
    winograd = winograd_extras(program, weights, order, window, tile) if tile else None
    convolve(program, operands, result, axes, params.groups, native_activation(params.activation), winograd)
    if result is not output:
        transpose(program, result, DataLayout.NHWC.order_to(layout, data.info.rank), output)


def reference(params: ConvolutionDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    x, w, bias, residual = split_inputs(params, inputs)
    axes = axes_of(params, *info.inputs[:2])
    x = x.transpose(params.data_layout.order_to(DataLayout.NHWC, x.ndim))
    w = w.transpose(weights_layout(params, info.inputs[1]).order_to(DataLayout.NHWC, w.ndim))
    mode: Any = params.padding_mode.name.lower()
    x = np.pad(x, [(0, 0), *((axis.before, axis.after) for axis in axes), (0, 0)], mode)
    x, w = x.reshape(*x.shape[:-1], params.groups, -1), w.reshape(params.groups, -1, *w.shape[1:])
    y = np.zeros((len(x), *(axis.outputs for axis in axes), *w.shape[:2]))
    for tap in np.ndindex(*w.shape[2:-1]):
        under = np.ix_(*(k * axis.dilation + np.arange(axis.outputs) * axis.stride for k, axis in zip(tap, axes)))
        y += np.einsum("...gi,goi->...go", x[(slice(None), *under)], w[(slice(None), slice(None), *tap)])
    y = sum(bias, y.reshape(*y.shape[:-2], -1)).transpose(DataLayout.NHWC.order_to(params.data_layout, y.ndim - 1))
    return [reference_activation(params.activation, sum(residual, y))]


def relayout(params: Any, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout:
    needed = params.data_layout.order_to(DataLayout.NHWC, inputs[0].rank)
    orders = [needed if info.rank > 1 else (0,) for info in inputs]
    return core.Relayout(dataclasses.replace(params, data_layout=DataLayout.NHWC), orders, needed)


OPERATOR = core.Operator(
    name="Convolution",
    descriptor=ConvolutionDescriptor,
    manual=core.Manual(
        types="floats, quantised",
        covers="1 to 3 dimensions; strides, dilations, groups, depthwise; every padding mode; direct or Winograd; "
        "fused residual and activation. See [convolution](convolution.md)",
        ops="convolution",
    ),
    input_counts=[2, 3, 4],
    infer=infer,
    configure=configure,
    reference=reference,
    operations=lambda params, info: 2 * info.outputs[0].size * math.prod(info.inputs[1].shape[1:]),
    relayout=relayout,
    formats=formats,
    takes_float64=ends_in_float64_kernel,
)


class ConvolutionQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, the weights, optionally the bias, and with `residual` a tensor to add. Outputs: the result."""


class NeonConvolutionWorkload(core.NeonWorkload, operator=OPERATOR):
    """Convolution on CpuAcc."""


class RefConvolutionWorkload(core.RefWorkload, operator=OPERATOR):
    """Convolution on CpuRef."""
