"""Transposed convolution. The outputs at each offset within a stride make one ordinary convolution, on some taps."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.conversions import in_float32
from armnn_py.lowering.convolve import Axis, convolve, pack_weights
from armnn_py.lowering.formulas import in_float64
from armnn_py.lowering.panels import panels
from armnn_py.lowering.remap import OUTSIDE, listed, remap, stepping
from armnn_py.lowering.strided import transpose, transposed
from armnn_py.program import specs
from armnn_py.tensor import Array, DataLayout, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, dense_strides, equal, is_known, maximum, maybe, settle, surely
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import per_axis
from armnn_py.workloads.core.window import AutoPadding, Padding, PerAxis, WindowAxis, window_axes
from armnn_py.workloads.elementwise.activation import (
    ActivationDescriptor,
    WithActivation,
    ends_in_float64_kernel,
    native_activation,
    reference_activation,
)
from armnn_py.workloads.products.convolution import check_operands, convolve_doubles, relayout, with_known_channels
from armnn_py.workloads.products.epilogue import check_bias

__all__ = [
    "NeonTransposeConvolutionWorkload",
    "RefTransposeConvolutionWorkload",
    "TransposeConvolutionDescriptor",
    "TransposeConvolutionQueueDescriptor",
]

# Each phase is a step. With more along an axis, it takes the sizes to tell which have outputs.
_MOST_OPEN_PHASES = 1024
_SHORTEST_ROW = 12


@dataclass(frozen=True, kw_only=True)
class TransposeConvolutionDescriptor(WithActivation):
    """Weights are OIHW or OHWI, as for Convolution; PyTorch and ONNX have O and I the other way round.

    `padding` is cut off the output, and `output_padding` is added at its end. SAME padding gives size · stride
    outputs, or else `output_sizes`.
    """

    strides: PerAxis = 1
    dilations: PerAxis = 1
    padding: Padding = 0
    output_padding: PerAxis = 0
    output_sizes: tuple[int, ...] | None = None
    groups: int = 1
    data_layout: DataLayout = DataLayout.NCHW
    activation: ActivationDescriptor | None = None
    rounding: core.Rounding = core.Rounding.ARMNN


def _check_axis(size: int, extra: int, outputs: int) -> None:
    require(
        all_of(extra >= 0, size > 0, outputs > 0),
        lambda: (
            f"an axis of {size} with output_padding {extra} gives {outputs} outputs; neither size may be"
            " below 1, nor output_padding below 0"
        ),
    )


def axes_of(
    params: TransposeConvolutionDescriptor, data: TensorInfo, weights: TensorInfo
) -> list[tuple[WindowAxis, int]]:
    """Each axis with its number of outputs. Input i and tap k add to output i · stride + k · dilation − before."""
    sizes, kernel = (params.data_layout.split(info.shape)[2] for info in (data, weights))
    is_same = params.padding in (AutoPadding.SAME_UPPER, AutoPadding.SAME_LOWER)
    if params.output_sizes is not None and not is_same:
        raise InvalidArgumentError(
            f"output_sizes sets the amounts to cut, so padding must be SAME, not {params.padding}"
        )
    result = []
    for axis, extra, wanted in zip(
        window_axes(sizes, kernel, params.strides, params.dilations, 0 if is_same else params.padding),
        per_axis("output_padding", params.output_padding, len(sizes)),
        per_axis("output_sizes", params.output_sizes, len(sizes)),
    ):
        full = (axis.size - 1) * axis.stride + axis.span + extra
        outputs = full - axis.before - axis.after
        if is_same:
            outputs = axis.size * axis.stride if wanted is None else wanted
            cut = maximum(full - outputs, 0)
            axis = axis._replace(before=(cut + (params.padding is AutoPadding.SAME_LOWER)) // 2)
        _check_axis(axis.size, extra, outputs)
        result.append((axis, outputs))
    return result


def infer(params: TransposeConvolutionDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, weights, *bias = inputs
    check_operands(params, data, weights)
    check_bias(bias, weights.shape[0], data.data_type)
    sizes = [outputs for _, outputs in axes_of(params, data, weights)]
    return [data.with_shape(params.data_layout.join(data.shape[0], weights.shape[0], sizes))]


class _Phase(NamedTuple):
    """The outputs offset, offset + stride, ... of one axis."""

    offset: int
    outputs: int
    taps: tuple[int, ...]
    axis: Axis


def _phases(axis: WindowAxis, size: int) -> list[_Phase]:
    phases = []
    dilation = axis.dilation // math.gcd(axis.stride, axis.dilation)
    if axis.stride > _MOST_OPEN_PHASES:
        settle(size, axis.before)
    # A phase's taps go by its place in the uncut output, so that they are the same whatever is cut off.
    first = axis.before if is_known(axis.before) else 0
    for place in range(first, first + axis.stride):
        offset = (place - axis.before) % axis.stride
        outputs = (size - offset + axis.stride - 1) // axis.stride
        if outputs == 0:
            break
        taps = tuple(k for k in reversed(range(axis.kernel)) if (place - k * axis.dilation) % axis.stride == 0)
        if taps:
            start = (offset + axis.before - taps[0] * axis.dilation) // axis.stride
            source = stepping(axis.size, outputs + (len(taps) - 1) * dilation, start)
        else:
            # No tap reaches these outputs: one zero times another leaves the bias.
            taps, source = (OUTSIDE,), stepping(axis.size, outputs, start=axis.size)
        phases.append(_Phase(offset, outputs, taps, Axis(source, len(taps), 1, dilation)))
    return phases


def _weights_of(program: core.ProgramBuilder, ohwi: core.Slot, phases: Sequence[_Phase], groups: int) -> core.Slot:
    taps = tuple(phase.taps for phase in phases)
    info = TensorInfo((ohwi.info.shape[0], *map(len, taps), ohwi.info.shape[-1]))
    tables = [None, *map(listed, ohwi.info.shape[1:], map(np.array, taps))]
    picked = program.derive(("taps", taps), [ohwi], info, lambda p, xs, y: remap(p, xs[0], tables, y))
    return pack_weights(program, picked, DataLayout.NHWC, groups)


def as_convolution(
    program: core.ProgramBuilder, params: TransposeConvolutionDescriptor, data: TensorInfo, weights: core.Slot
) -> tuple[core.Slot, list[Axis]]:
    """The flipped kernel, and the axes along which it slides over an input with zeros between its elements."""
    axes = []
    for axis, size in axes_of(params, data, weights.info):
        source = stepping(axis.size, size + axis.span - 1, axis.before - axis.span + 1, spacing=axis.stride)
        axes.append(Axis(source, axis.kernel, 1, axis.dilation))
    flips = params.data_layout.join(None, None, [stepping(a.kernel, a.kernel, a.kernel - 1, -1) for a in axes])

    def flip(program: core.ProgramBuilder, sources: Sequence[core.Slot], target: core.Slot) -> None:
        remap(program, sources[0], flips, target.viewed_as(TensorInfo(target.info.shape, target.info.data_type)))

    return program.derive(("flipped", params.data_layout), [weights], weights.info, flip), axes


def _spreads_pixels(params: TransposeConvolutionDescriptor, axes: Sequence[tuple[WindowAxis, int]]) -> bool:
    """Whether each pixel becomes a block of its own, in rows that are long enough to make a product each."""
    is_tiled = (
        all_of(equal(a.kernel, a.stride), equal(a.dilation, 1), equal(a.before, 0), equal(size, a.size * a.stride))
        for a, size in axes
    )
    return params.groups == 1 and surely(all_of(*is_tiled)) and maybe(axes[-1][0].size >= _SHORTEST_ROW)


def _spread(
    program: core.ProgramBuilder, inputs: Sequence[core.Slot], activation: specs.Activation, y: core.Slot
) -> None:
    """All channels-last. A row of the input times a row of the kernel is a row of the output, so nothing is copied."""
    data, ohwi, bias = inputs
    (batch, *sizes, row, channels), (filters, *kernel, taps, _) = data.info.shape, ohwi.info.shape
    by_taps = transposed(program, ohwi, (*range(1, ohwi.info.rank - 1), 0, ohwi.info.rank - 1))
    weights = panels(program, by_taps, math.prod(kernel), taps * filters, channels, by_columns=True)
    tables = [listed(filters, np.arange(taps * filters) % filters)]
    biases = program.derive(
        ("repeated", taps), [bias], TensorInfo([taps * filters]), lambda p, xs, y: remap(p, xs[0], tables, y)
    )
    sample, *along = dense_strides((batch, *sizes))
    product = specs.MatMulSpec(
        batch_shape=(batch, *itertools.chain(*zip(sizes, kernel))),
        left_strides=(sample, *(step for stride in along for step in (stride, 0))),
        right_strides=(0, *(step for stride in dense_strides(tuple(kernel)) for step in (0, stride))),
        rows=row,
        depth=channels,
        columns=taps * filters,
        has_bias=True,
        activation=activation,
    )
    program.add(product, [data, weights, biases], [y])


@in_float32
def configure(
    params: TransposeConvolutionDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    [output], layout = outputs, params.data_layout
    axes = axes_of(params, inputs[0].info, inputs[1].info)
    data, weights = with_known_channels(params, inputs[0], inputs[1].info), inputs[1]
    if in_float64(data):
        flipped, sliding = as_convolution(program, params, data.info, weights)
        convolve_doubles(program, params, [data, flipped, *inputs[2:]], sliding, output)
        return
    data, weights = (transposed(program, x, layout.order_to(DataLayout.NHWC, x.info.rank)) for x in (data, weights))
    batch, filters, _ = layout.split(output.info.shape)
    bias = inputs[2] if len(inputs) > 2 else program.filled(TensorInfo([filters]), 0)
    if is_known(*weights.info.shape) and _spreads_pixels(params, axes):
        order = layout.order_to(DataLayout.NHWC, output.info.rank)
        result = output if layout is DataLayout.NHWC else program.temporary(output.info.transposed(order))
        _spread(program, [data, weights, bias], native_activation(params.activation), result)
        if result is not output:
            transpose(program, result, DataLayout.NHWC.order_to(layout, output.info.rank), output)
        return
    sample_stride, channel_stride, strides = layout.split(dense_strides(output.info.shape))
    steps = [sample_stride, *(stride * axis.stride for stride, (axis, _) in zip(strides, axes)), channel_stride]
    for phases in itertools.product(*itertools.starmap(_phases, axes)):
        shape = (batch, *(phase.outputs for phase in phases), filters)
        is_whole = layout is DataLayout.NHWC and shape == output.info.shape
        part = output if is_whole else program.temporary(TensorInfo(shape))
        operands = [data, _weights_of(program, weights, phases, params.groups), bias]
        convolve(program, operands, part, [p.axis for p in phases], params.groups, native_activation(params.activation))
        if not is_whole:
            start = sum(phase.offset * stride for phase, stride in zip(phases, strides))
            place = output.viewed_as(part.info, 4 * start)
            program.add(
                specs.StridedCopySpec(
                    element_bytes=4, shape=shape, input_strides=dense_strides(shape), output_strides=steps
                ),
                [part],
                [place],
            )


def reference(params: TransposeConvolutionDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    axes = axes_of(params, *info.inputs[:2])
    x, w = (tensor.transpose(params.data_layout.order_to(DataLayout.NHWC, tensor.ndim)) for tensor in inputs[:2])
    x, w = x.reshape(*x.shape[:-1], params.groups, -1), w.reshape(params.groups, -1, *w.shape[1:])
    uncut = [axis.size * axis.stride + axis.span + axis.before + outputs for axis, outputs in axes]
    y = np.zeros((len(x), *uncut, *w.shape[:2]))
    for tap in np.ndindex(*w.shape[2:-1]):
        reached = np.ix_(*(k * axis.dilation + np.arange(axis.size) * axis.stride for k, (axis, _) in zip(tap, axes)))
        y[(slice(None), *reached)] += np.einsum("...gi,goi->...go", x, w[(slice(None), slice(None), *tap)])
    y = y[(slice(None), *(slice(axis.before, axis.before + outputs) for axis, outputs in axes))]
    y = sum(inputs[2:], y.reshape(*y.shape[:-2], -1))
    return [reference_activation(params.activation, y.transpose(DataLayout.NHWC.order_to(params.data_layout, y.ndim)))]


OPERATOR = core.Operator(
    name="TransposeConvolution",
    descriptor=TransposeConvolutionDescriptor,
    manual=core.Manual(
        types="floats, quantised",
        covers="1 to 3 dimensions; strides, dilations, groups; output padding or sizes; fused activation",
        ops="transpose_convolution",
    ),
    input_counts=[2, 3],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=relayout,
    takes_float64=ends_in_float64_kernel,
)


class TransposeConvolutionQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, the weights and optionally the bias. Outputs: the result."""


class NeonTransposeConvolutionWorkload(core.NeonWorkload, operator=OPERATOR):
    """Transposed convolution on CpuAcc."""


class RefTransposeConvolutionWorkload(core.RefWorkload, operator=OPERATOR):
    """Transposed convolution on CpuRef."""
