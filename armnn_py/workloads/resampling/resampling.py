"""Resampling: oneDNN's operator of that name, and the Resize of Arm NN, TFLite and ONNX, forward and backward."""

import dataclasses
import math
from collections.abc import Mapping, Sequence

import numpy as np

from armnn_py.lowering.conversions import element_type
from armnn_py.lowering.remap import listed, remap
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, Quantization, TensorInfo
from armnn_py.tensor.dimensions import Shape
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_holds, check_rank, check_shape, check_type
from armnn_py.workloads.core.operator import same_as_inferred
from armnn_py.workloads.resampling import tables
from armnn_py.workloads.resampling.descriptor import (
    AspectPolicy,
    CoordinateMode,
    NearestMode,
    ResamplingConvention,
    ResamplingDescriptor,
    ResamplingMethod,
    axes_of,
    changed_axes,
    check_fields,
    resampled_shape,
    source_shape,
)
from armnn_py.workloads.resampling.formats import arrangement_of, formats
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
# With so many elements behind it, a single axis is blended as whole rows.
_LONG_BLOCK = 64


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


def nearest_indices(params: ResamplingDescriptor, shape: Shape) -> list[Array | None] | None:
    """For each axis of an input of this shape, the index that each output position reads; None where it stays as it is.

    Only a `crop` gives OUTSIDE. The whole result is None unless the descriptor is nearest and forward.
    """
    if params.method is not ResamplingMethod.NEAREST or not params.propagation.is_forward:
        return None
    axes = changed_axes(params, shape)
    return [tables.source_indices(params, axes[n]) if n in axes else None for n in range(len(shape))]


def configure(
    params: ResamplingDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    [data], [output] = inputs, outputs
    arrangement = arrangement_of(params, [data.info, output.info])
    _resample(program, _reordered(params, arrangement.order), arrangement.view(data), arrangement.view(output))
    if params.crop or output.info.quantization:  # else the input's padding gives zeros
        arrangement.clear_padding(program, output)


def _resample(program: core.ProgramBuilder, params: ResamplingDescriptor, data: core.Slot, output: core.Slot) -> None:
    is_requantized = data.info.with_shape(()) != output.info.with_shape(())
    if not is_requantized and (indices := nearest_indices(params, data.info.shape)) is not None:
        remap(
            program,
            data,
            [t if t is None else listed(n, t) for n, t in zip(data.info.shape, indices)],
            output,
            params.extrapolation_value,
        )
        return
    axes = changed_axes(params, source_shape(params, data.info.shape))
    taps = {number: tables.tap_table(params, axis) for number, axis in axes.items()}
    cropped = axes if params.crop and params.propagation.is_forward else {}
    inside = [tables.inside_indices(params, axes[n]) if n in cropped else None for n in range(data.info.rank)]
    if not taps and not is_requantized:
        program.forward(data, output)
    elif all(table is None for table in inside):
        _blend(program, params, data, taps, output)
    else:
        blended = program.temporary(output.info)
        _blend(program, params, data, taps, blended)
        remap(
            program,
            blended,
            [t if t is None else listed(len(t), t) for t in inside],
            output,
            params.extrapolation_value,
        )


def _passes(axes: Sequence[int], before: Shape, after: Shape) -> list[list[int]]:
    """One or two neighbouring axes for each pass over the data. Those that shrink it most come first."""
    passes: list[list[int]] = []
    for axis in sorted(axes, reverse=True):
        if passes and passes[-1] == [axis + 1]:
            passes[-1].insert(0, axis)
        else:
            passes.append([axis])
    return sorted(passes, key=lambda group: math.prod(after[axis] / before[axis] for axis in group))


def _blend(
    program: core.ProgramBuilder,
    params: ResamplingDescriptor,
    source: core.Slot,
    taps: Mapping[int, specs.TapTable],
    target: core.Slot,
) -> None:
    # The weights of a position add up to 1, so stored integers are blended as they are, and scaled once at the end.
    old, new = (slot.info.quantization or Quantization(1.0) for slot in (source, target))
    ratio = min(old.scale / new.scale, float(np.finfo(np.float32).max))
    ties_away = bool(target.info.quantization) and params.rounding is not core.Rounding.ONNX
    scaling = specs.SampleScaling(input_offset=old.offset, ratio=ratio, output_offset=new.offset, ties_away=ties_away)
    passes = _passes(list(taps), source.info.shape, target.info.shape) or [[]]
    for group in passes:
        shape = [target.info.shape[axis] if axis in group else size for axis, size in enumerate(source.info.shape)]
        result = target if group is passes[-1] else program.temporary(TensorInfo(shape))
        first = group[0] if group else 0
        block = math.prod(shape[first + len(group) :])
        axis_tables = [taps[axis] for axis in group]
        if not group or (len(group) == 1 and block < _LONG_BLOCK):
            axis_tables.insert(0, tables.identity_table(1))
        planes, (rows, *columns) = math.prod(shape[:first]), axis_tables
        kernel = specs.BlendSpec(
            input_type=element_type(source.info.data_type),
            output_type=element_type(result.info.data_type),
            planes=planes,
            rows=rows,
            columns=columns[0] if columns else None,
            block=block,
            scaling=scaling,
        )
        program.add(kernel, [source], [result])
        source = result


def _reordered(params: ResamplingDescriptor, order: core.Order) -> ResamplingDescriptor:
    return dataclasses.replace(params, axes=tuple(order.index(axis) for axis in axes_of(params, len(order))))


def relayout(params: ResamplingDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout:
    return core.Relayout(_reordered(params, order), [order], order)


OPERATOR = core.Operator(
    name="Resampling",
    manual=core.Manual(
        types="floats, 8-bit; all for nearest",
        covers="Nearest, linear, cubic; the conventions of oneDNN, Arm NN, TFLite and ONNX; "
        "blocked formats; requantisation; backward. See [resampling](resampling.md)",
        ops="resample resample_backward",
    ),
    takes_float64=lambda params: params.method is ResamplingMethod.NEAREST and params.propagation.is_forward,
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
    """Inputs: the data. Outputs: the result, which for quantised 8-bit data may have another quantisation and sign.

    Backward, the input is the gradient of the result, and the output is that of the data.
    """


class NeonResamplingWorkload(core.NeonWorkload, operator=OPERATOR):
    """Resampling on CpuAcc."""


class RefResamplingWorkload(core.RefWorkload, operator=OPERATOR):
    """Resampling on CpuRef."""
