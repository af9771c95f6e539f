"""The quantised form of Resampling, for TFLite's bilinear."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from armnn_py.lowering.expression import Value, arithmetic, cast, evaluate
from armnn_py.lowering.remap import listed, remap
from armnn_py.system.limits import check_table
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.quantization import form
from armnn_py.workloads.quantization.checks import is_stored_alike
from armnn_py.workloads.quantization.real_values import constant
from armnn_py.workloads.resampling import resampling
from armnn_py.workloads.resampling.descriptor import Axis, changed_axes, convention_of
from armnn_py.workloads.resampling.resampling import ResamplingConvention, ResamplingDescriptor, ResamplingMethod


class _Neighbour(NamedTuple):
    """For each position along an axis, one of the two sources that it blends."""

    axis: int
    indices: Array
    weights: Array  # shaped to broadcast


def _neighbours(params: ResamplingDescriptor, data: TensorInfo, number: int, axis: Axis) -> list[_Neighbour]:
    """TFLite's coordinates have 10 bits of fraction for int8, and are float32 for uint8."""
    check_table(axis.size)
    corner, positions = int(params.align_corners and axis.size > 1), np.arange(axis.size)
    before, after = axis.source_size - corner, axis.size - corner
    at: Array
    dtype: np.dtype[Any]
    if data.data_type is DataType.INT8:
        unit, step, dtype = 1024, (1024 * before + after // 2) // after, np.dtype(np.int32)
        at = positions * step + params.half_pixel_centers * (step // 2 - 512)
    else:
        unit, half, dtype = 1, np.float32(params.half_pixel_centers / 2), np.dtype(np.float32)
        at = (positions.astype(dtype) + half) * (np.float32(before) / np.float32(after)) - half
    low, high = (np.clip(end, 0, axis.source_size - 1).astype(np.int64) for end in (at // unit, -(-at // unit)))
    weights = (at - (low * unit).astype(at.dtype)).astype(dtype).reshape(-1, *[1] * (data.rank - 1 - number))
    return [_Neighbour(number, low, unit - weights), _Neighbour(number, high, weights)]


def _corners(params: ResamplingDescriptor, data: TensorInfo, output: TensorInfo) -> list[tuple[_Neighbour, ...]] | None:
    """The terms of TFLite's bilinear resize in the order that it adds them, if this is one."""
    is_tflite = params.rounding is core.Rounding.TFLITE and convention_of(params) is ResamplingConvention.TFLITE
    is_plain = data.is_row_major and output.is_row_major and is_stored_alike(data, output)
    axes = [_neighbours(params, data, *item) for item in changed_axes(params, data.shape).items()]
    if not is_tflite or not is_plain or params.method is not ResamplingMethod.LINEAR or not 1 <= len(axes) <= 2:
        return None
    return [(y, x) for x in axes[1] for y in axes[0]] if len(axes) == 2 else [(y,) for y in axes[0]]


def configure_resampling(
    params: ResamplingDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    [data], [output] = inputs, outputs
    corners = _corners(params, data.info, output.info)
    if corners is None:
        resampling.configure(params, inputs, outputs, program)
        return
    terms: list[Value] = []
    for corner in corners:
        if len(terms) == 3:
            # One step has too few inputs for all four terms.
            so_far = program.temporary(TensorInfo(output.info.shape, terms[0].data_type))
            evaluate(program, functools.reduce(functools.partial(arithmetic, "add"), terms), so_far)
            terms = [Value.of(so_far)]
        picked, tables = (
            program.temporary(output.info),
            {side.axis: listed(data.info.shape[side.axis], side.indices) for side in corner},
        )
        remap(program, data, [tables.get(axis) for axis in range(data.info.rank)], picked)
        weights = [Value.of(program.constant(side.weights)) for side in corner]
        first = cast(Value.of(picked), weights[0].data_type)
        terms.append(functools.reduce(functools.partial(arithmetic, "mul"), weights, first))
    total = functools.reduce(functools.partial(arithmetic, "add"), terms)
    if total.data_type is DataType.FLOAT32:
        result = arithmetic("add", total, constant(program, 0.5))
    else:
        bits, half, top = (
            constant(program, value, np.int32) for value in (10 * len(corner), 1 << 10 * len(corner) - 1, 31)
        )
        # A negative total loses 1, so that its ties go down.
        lowered = arithmetic("add", total, arithmetic("shift_right", total, top))
        result = arithmetic("shift_right", arithmetic("add", lowered, half), bits)
    evaluate(program, cast(result, output.info.data_type), output)


def reference_resampling(
    params: ResamplingDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo
) -> Sequence[Array]:
    corners = _corners(params, *info.inputs, *info.outputs)
    if corners is None:
        return resampling.OPERATOR.reference(params, inputs, info)
    total: Any = 0
    for corner in corners:
        term = inputs[0]
        for side in corner:
            term = term.take(side.indices, side.axis) * side.weights
        total = total + term
    magnitude = abs(total) if total.dtype.kind == "f" else abs(total) / 1024 ** len(corner)
    return [np.sign(total) * np.floor(magnitude + 0.5)]


form.add_variant(ResamplingDescriptor, configure=configure_resampling, reference=reference_resampling)
