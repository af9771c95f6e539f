"""What a reorder does about quantisations, so that its result stands for the same real values as its input."""

import dataclasses
import math

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.lowering.expression import Value, function_of
from armnn_py.lowering.formulas import double, stored
from armnn_py.lowering.reorder import reorder, reordered
from armnn_py.program import specs
from armnn_py.tensor import Array, BlockedFormat, DataType, Quantization, TensorInfo, WinogradFormat
from armnn_py.tensor.conditions import broadcast
from armnn_py.workloads import core
from armnn_py.workloads.quantization import real_values
from armnn_py.workloads.quantization.checks import check_quantized
from armnn_py.workloads.quantization.quantize import STORED_TYPES

# Scales and their reciprocals are each rounded to float32.
_SCALE_TOLERANCE = 1e-4


def _adjustment(info: TensorInfo) -> float:
    return (info.format.scale_adjust if isinstance(info.format, BlockedFormat) else None) or 1


def _as_stored(info: TensorInfo) -> TensorInfo:
    """Row-major, and with the scales that its integers have after any `scale_adjust`."""
    own = info.quantization
    adjusted = own and Quantization(np.divide(own.scales, _adjustment(info)), own.offsets, own.axis)
    return TensorInfo(info.shape, info.data_type, quantization=adjusted)


def _takes_steps(source: TensorInfo, target: TensorInfo) -> bool:
    """oneDNN's compensated weights are made from floats that are in steps already, if no scales make them so."""
    is_compensated = isinstance(target.format, BlockedFormat) and target.format.compensation_mask is not None
    return source.data_type.is_float and is_compensated and target.quantization is not None


def converts_values(info: core.WorkloadInfo) -> bool:
    """Whether the quantisations say how to convert. Otherwise the scales do, or the integers only move."""
    (source, *scales), [target] = info.inputs, info.outputs
    if scales or _takes_steps(source, target):
        return False
    if source.quantization and target.quantization:
        return source.quantization != target.quantization or _adjustment(source) != 1
    return bool(source.quantization or target.quantization) and (source.data_type.is_float or target.data_type.is_float)


def check_tensors(info: core.WorkloadInfo) -> None:
    (source, *scales), [target] = info.inputs, info.outputs
    is_half_labelled = (source.quantization is None) != (target.quantization is None)
    if converts_values(info):
        if source.quantization:
            check_quantized("the input", source, [*STORED_TYPES, DataType.INT32], range(source.rank))
        if target.quantization:
            check_quantized("the output", target, STORED_TYPES, range(target.rank))
            if isinstance(target.format, WinogradFormat):
                raise UnsupportedError("quantised Winograd weights need scales: the reciprocals of their own")
    elif scales:
        if any(any(x.quantization.offsets) for x in (source, target) if x.quantization):
            raise InvalidArgumentError("scales cannot apply a quantisation's offset; leave them out")
    elif source.data_type is not target.data_type and is_half_labelled and not _takes_steps(source, target):
        raise InvalidArgumentError(
            f"the input is {source} and the output {target}; plain integers could be steps or real values, so give"
            " both a quantisation or one data type"
        )


def checks_values(info: core.WorkloadInfo) -> bool:
    (source, *scales), [target] = info.inputs, info.outputs
    return bool(source.quantization or target.quantization) if scales else _takes_steps(source, target)


def _expected_scales(info: core.WorkloadInfo) -> Array:
    sides = (_as_stored(info.inputs[0]), info.outputs[0])
    before, after = (real_values.scales_and_offsets(x)[0] if x.quantization else 1 for x in sides)
    return np.asarray(np.divide(before, after, dtype=np.float64))


def add_check(program: core.ProgramBuilder, info: core.WorkloadInfo, values: core.Slot) -> None:
    """`check_values`, as native steps."""
    x, shape, of_scales = double(values), values.info.shape, len(info.inputs) > 1
    if of_scales:
        scales = _expected_scales(info)
        expected, margin = (real_values.constant(program, y, float) for y in (scales, _SCALE_TOLERANCE * scales))
        holds = Value(DataType.BOOL, "less_equal", [function_of("abs", x - expected), margin])
        shape = broadcast(shape, scales.shape)
    else:
        holds = Value(DataType.BOOL, "equal", [x, function_of("round", x)])
    program.add(
        specs.ReorderCheckSpec(count=math.prod(shape), of_scales=of_scales), [stored(program, holds, shape)], []
    )


def check_values(info: core.WorkloadInfo, values: Array) -> None:
    """`values` are the scales, in a shape that broadcasts, or else the input."""
    if len(info.inputs) > 1:
        if not np.allclose(values, _expected_scales(info), _SCALE_TOLERANCE, 0):
            raise InvalidArgumentError(
                "the scales contradict the quantisations; expected the input's scale over the output's, or no scales"
            )
    elif np.any(values != np.rint(values)):
        raise InvalidArgumentError(
            "compensated weights take floats as whole steps, and some are not whole; for real values, give the"
            " reciprocals of the quantisation's scales as scales"
        )


def convert(program: core.ProgramBuilder, source: core.Slot, target: core.Slot) -> None:
    before, after = _as_stored(source.info), _as_stored(target.info)
    values = reordered(program, source, before).viewed_as(before)
    if before.quantization:
        stored, values = values, program.temporary(TensorInfo(before.shape))
        real_values.dequantize(program, stored, values)
    if after.quantization:
        real, values = values, program.temporary(after)
        real_values.quantize(program, real, values, core.Rounding.ONNX)
        if isinstance(format := target.info.format, BlockedFormat):
            target = target.viewed_as(target.info.with_format(dataclasses.replace(format, scale_adjust=None)))
    reorder(program, values, target)


def converted(x: Array, source: TensorInfo, target: TensorInfo) -> Array:
    real = real_values.dequantized(x, _as_stored(source))
    return real_values.quantized(real, _as_stored(target), core.Rounding.ONNX) if target.quantization else real
