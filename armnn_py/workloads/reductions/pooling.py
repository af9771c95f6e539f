"""Pooling in 1 to 3 dimensions."""

import dataclasses
import enum
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.conversions import convert, in_float32
from armnn_py.lowering.convolve import Axis
from armnn_py.lowering.expression import Value, arithmetic, evaluate, function_of
from armnn_py.lowering.formulas import Lines, double, in_float64, number, stored
from armnn_py.lowering.plain_products import unfolded
from armnn_py.lowering.remap import stepping
from armnn_py.program import specs
from armnn_py.tensor import Array, DataLayout, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, choose, maximum, minimum, surely
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import follow_data_layout
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_type, per_axis
from armnn_py.workloads.core.window import AutoPadding, Padding, PerAxis, WindowAxis, check_fits, window_axes

__all__ = [
    "NeonPoolingWorkload",
    "PoolingAlgorithm",
    "PoolingDescriptor",
    "PoolingQueueDescriptor",
    "RefPoolingWorkload",
    "ShortInput",
]

_BYTES = (DataType.INT8, DataType.UINT8)


class PoolingAlgorithm(enum.Enum):
    MAX = enum.auto()
    AVERAGE = enum.auto()
    L2 = enum.auto()  # the root of the mean square, as in Arm NN and TFLite
    SUM = enum.auto()
    L2_NORM = enum.auto()  # the root of the sum of squares, as in ONNX


_ROOTS = (PoolingAlgorithm.L2, PoolingAlgorithm.L2_NORM)


class ShortInput(enum.Enum):
    """What comes of an axis that, with its padding, is shorter than the window.

    If it lacks less than a stride, PADDED and CLIPPED give one window, and EMPTY none. PADDED adds padding, whereas a
    CLIPPED window overhangs. If it lacks more, all three give no window. From two strides on it is always refused.
    """

    REFUSED = enum.auto()
    EMPTY = enum.auto()  # LiteRT's reference kernels
    PADDED = enum.auto()  # ONNX Runtime, before opset 19
    CLIPPED = enum.auto()  # ONNX Runtime


@dataclasses.dataclass(frozen=True, kw_only=True)
class PoolingDescriptor(core.Descriptor):
    """A `kernel` of None pools each whole plane. `padding` is as in `ConvolutionDescriptor`.

    `ceil_mode` adds a last window that overhangs the padding, unless it would start beyond the input.
    `count_include_pad` makes the padding, but never an overhang, count as zeros in AVERAGE and L2.
    MAX propagates NaN. A window that holds only padding gives the type's lowest value in MAX, and else 0.
    """

    algorithm: PoolingAlgorithm = PoolingAlgorithm.MAX
    kernel: PerAxis | None = None
    strides: PerAxis = 1
    dilations: PerAxis = 1
    padding: Padding = 0
    ceil_mode: bool = False
    count_include_pad: bool = False
    short_input: ShortInput = ShortInput.REFUSED
    data_layout: DataLayout = DataLayout.NCHW
    rounding: core.Rounding = core.Rounding.ARMNN


def axes_of(params: PoolingDescriptor, data: TensorInfo) -> list[WindowAxis]:
    sizes = params.data_layout.split(data.shape)[2]
    kernel = sizes if params.kernel is None else per_axis("kernel", params.kernel, len(sizes))
    axes = window_axes(sizes, kernel, params.strides, params.dilations, params.padding)
    return list(map(_lengthened, axes)) if params.short_input is ShortInput.PADDED and not _is_same(params) else axes


def _lack(axis: WindowAxis) -> int:
    return axis.span - axis.size - axis.before - axis.after


def _lengthened(axis: WindowAxis) -> WindowAxis:
    lack = _lack(axis)
    # Here `choose` would always give 0, which the bounds of an open size do not tell.
    if axis.stride == 1 or surely(axis.size + lack <= 1):
        return axis
    return axis._replace(after=axis.after + choose(all_of(axis.size > 0, lack > 0, lack < axis.stride), lack, 0))


def _is_same(params: PoolingDescriptor) -> bool:
    return params.padding in (AutoPadding.SAME_UPPER, AutoPadding.SAME_LOWER)


def with_overhang(params: PoolingDescriptor, axis: WindowAxis) -> WindowAxis:
    """The axis with as much padding after it as windows may cover."""
    if _is_same(params) or params.kernel is None:
        return axis
    if not params.ceil_mode:
        return _lengthened(axis) if params.short_input is ShortInput.CLIPPED else axis
    return axis._replace(after=maximum(axis.after, minimum(axis.after + axis.stride, axis.span) - 1))


def _count_outputs(params: PoolingDescriptor, axis: WindowAxis) -> int:
    """The formula is negative for an axis that lacks more than a stride. It stays simple where none is let through."""
    fits = params.short_input is ShortInput.REFUSED or _is_same(params) or axis.stride == 1
    return axis.outputs if fits or surely(axis.size + _lack(axis) <= axis.stride) else maximum(axis.outputs, 0)


def infer(params: PoolingDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    check_rank("the input", data, 3, 5)
    is_max = params.algorithm is PoolingAlgorithm.MAX
    # The maximum does not depend on a quantisation, so the output keeps the input's.
    unquantised = TensorInfo(data.shape, data.data_type) if is_max else data
    check_type(f"the input of {params.algorithm.name}", unquantised, FLOATS + _BYTES if is_max else FLOATS)
    batch, channels, sizes = params.data_layout.split(data.shape)
    if params.kernel is None and (params.strides, params.dilations, params.padding) != (1, 1, 0):
        raise InvalidArgumentError(
            "kernel is None, which pools whole planes; expected no strides, dilations or padding"
        )
    if params.kernel is None:
        has_elements = all_of(*(size > 0 for size in sizes))
        require(has_elements, lambda: f"the input has shape {data.shape}; expected planes that are not empty")
    axes = axes_of(params, data)
    may_vanish = [params.short_input is not ShortInput.REFUSED and _lack(axis) < 2 * axis.stride for axis in axes]
    axes = [with_overhang(params, axis) for axis in axes]
    check_fits(axes, may_vanish)
    outputs = [_count_outputs(params, axis) for axis in axes]
    return [data.with_shape(params.data_layout.join(batch, channels, outputs))]


def native_windows(
    batch: int, axes: Sequence[WindowAxis], outputs: Sequence[int], channels: int
) -> specs.PoolingWindows:
    missing = [(WindowAxis(1, 1, 1, 1), 1)] * (3 - len(axes))
    depth, height, width = (
        specs.PoolingAxis(**axis._asdict(), outputs=count) for axis, count in [*missing, *zip(axes, outputs)]
    )
    return specs.PoolingWindows(batch=batch, depth=depth, height=height, width=width, channels=channels)


def axes_with_outputs(params: PoolingDescriptor, data: TensorInfo) -> list[WindowAxis]:
    """`axes_of` where the output is known not to be empty."""
    axes = axes_of(dataclasses.replace(params, short_input=ShortInput.REFUSED), data)
    if params.short_input is ShortInput.PADDED:
        return [axis._replace(after=axis.after + maximum(_lack(axis), 0)) for axis in axes]
    return axes


@in_float32
def _pool_floats(
    params: PoolingDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    batch, channels, sizes = params.data_layout.split(outputs[0].info.shape)
    if params.data_layout is DataLayout.NCHW:
        batch, channels = batch * channels, 1
    counted = specs.PoolingDivisor.PADDED if params.count_include_pad else specs.PoolingDivisor.INSIDE
    is_mean = params.algorithm in (PoolingAlgorithm.AVERAGE, PoolingAlgorithm.L2)
    kernel = specs.PoolingSpec(
        algorithm=specs.PoolingAlgorithm["L2" if params.algorithm in _ROOTS else params.algorithm.name],
        divisor=counted if is_mean else specs.PoolingDivisor.ONE,
        windows=native_windows(batch, axes_with_outputs(params, inputs[0].info), sizes, channels),
    )
    program.add(kernel, inputs, outputs)


def _pool_doubles(params: PoolingDescriptor, data: core.Slot, output: core.Slot, program: core.ProgramBuilder) -> None:
    """Writes the windows out, and reduces them."""
    layout, algorithm, axes = params.data_layout, params.algorithm, axes_with_outputs(params, data.info)
    batch, channels, counts = layout.split(output.info.shape)
    sizes = [axis.size for axis in axes]
    if layout is DataLayout.NCHW:
        batch, channels = batch * channels, 1

    def pooled(source: core.Slot, starts: Sequence[int], reduction: str, fill: float = 0) -> Value:
        windows = [
            Axis(stepping(size, (count - 1) * axis.stride + axis.span, start), axis.kernel, axis.stride, axis.dilation)
            for axis, count, start, size in zip(axes, counts, starts, source.info.shape[1:])
        ]
        taps = unfolded(program, source, windows, counts, 1, fill)
        shape = (source.info.shape[0], math.prod(counts), *taps.info.shape[2:])
        return Lines(program, shape, [2]).reduce(reduction, double(taps, shape))

    planes, starts = data.viewed_as(data.info.with_shape((batch, *sizes, channels))), [-axis.before for axis in axes]
    if algorithm is PoolingAlgorithm.MAX:
        result = pooled(planes, starts, "max", -math.inf)
    else:
        result = pooled(planes, starts, "sum_square" if algorithm in _ROOTS else "sum")
    if algorithm in (PoolingAlgorithm.AVERAGE, PoolingAlgorithm.L2):
        if params.count_include_pad:
            sizes, starts = [axis.before + axis.size + axis.after for axis in axes], [0] * len(axes)
        ones = stored(program, one := number(program, 1), (1, *sizes, 1))
        result /= arithmetic("maximum", pooled(ones, starts, "sum"), one)
    target = output.viewed_as(output.info.with_shape((batch, math.prod(counts), 1, channels)))
    evaluate(program, function_of("sqrt", result) if algorithm in _ROOTS else result, target)


def configure(
    params: PoolingDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    if in_float64(*inputs):
        _pool_doubles(params, inputs[0], outputs[0], program)
        return
    if inputs[0].info.data_type.is_float:
        _pool_floats(params, inputs, outputs, program)
        return
    source, result = (program.temporary(TensorInfo(slot.info.shape)) for slot in (*inputs, *outputs))
    convert(program, inputs[0], source)
    _pool_floats(params, [source], [result], program)
    convert(program, result, outputs[0])


def reference(params: PoolingDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    layout, algorithm, axes = params.data_layout, params.algorithm, axes_of(params, info.inputs[0])
    x = inputs[0].transpose(layout.order_to(DataLayout.NCHW, inputs[0].ndim))
    outputs = layout.split(info.outputs[0].shape)[2]

    def pooled(values: Array, padding: float, overhang: float, combine: np.ufunc) -> Array:
        for amounts, fill in ([(a.before, a.after) for a in axes], padding), ([(0, a.stride) for a in axes], overhang):
            values = np.pad(values, [(0, 0), (0, 0), *amounts], constant_values=fill)
        windows: Any = np.lib.stride_tricks.sliding_window_view(values, (1, 1, *(a.span for a in axes)))
        starts = (slice(0, count * a.stride, a.stride) for a, count in zip(axes, outputs))
        taps = windows[(..., *starts, 0, 0, *(slice(None, None, a.dilation) for a in axes))]
        return np.asarray(combine.reduce(taps, tuple(range(-len(axes), 0))))

    if algorithm is PoolingAlgorithm.MAX:
        lowest = np.iinfo(x.dtype).min if x.dtype.kind in "iu" else -np.inf
        y = pooled(x, lowest, lowest, np.maximum)
    else:
        y = pooled(x * x if algorithm in _ROOTS else x, 0, 0, np.add)
        if algorithm in (PoolingAlgorithm.AVERAGE, PoolingAlgorithm.L2):
            y = y / np.maximum(pooled(np.ones_like(x), params.count_include_pad, 0, np.add), 1)
    y = np.sqrt(y) if algorithm in _ROOTS else y
    return [y.transpose(DataLayout.NCHW.order_to(layout, y.ndim))]


OPERATOR = core.Operator(
    name="Pooling",
    descriptor=PoolingDescriptor,
    manual=core.Manual(
        types="floats, quantised; 8-bit for max",
        covers="Max, average, sum, root of the mean square (`L2`) or of the sum of squares (`L2_NORM`); 1 to 3 "
        "dimensions; strides, dilations, padding, ceil mode; inputs shorter than the window, by "
        "`short_input`; global; both layouts",
        ops="pool",
    ),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    operations=lambda params, info: info.outputs[0].size * math.prod(a.kernel for a in axes_of(params, *info.inputs)),
    relayout=follow_data_layout,
    takes_float64=True,
)


class PoolingQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the result."""


class NeonPoolingWorkload(core.NeonWorkload, operator=OPERATOR):
    """Pooling on CpuAcc."""


class RefPoolingWorkload(core.RefWorkload, operator=OPERATOR):
    """Pooling on CpuRef."""
