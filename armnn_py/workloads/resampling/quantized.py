"""The quantised form of Resampling, for TFLite's bilinear and for int16."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from armnn_py.lowering.expression import Value, arithmetic, cast, evaluate
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.dimensions import settle
from armnn_py.workloads import core
from armnn_py.workloads.core.operator import all_row_major
from armnn_py.workloads.quantization import form
from armnn_py.workloads.quantization.checks import check_quantized, check_stored_output, is_stored_alike
from armnn_py.workloads.quantization.real_values import constant
from armnn_py.workloads.quantization.words import has_words
from armnn_py.workloads.resampling import resampling
from armnn_py.workloads.resampling.descriptor import Axis, axes_of, changed_axes, convention_of
from armnn_py.workloads.resampling.native import native_axes, native_rule, native_spec
from armnn_py.workloads.resampling.resampling import ResamplingConvention, ResamplingDescriptor, ResamplingMethod

_Side = TypeVar("_Side")
_BLENDED_AS = {DataType.UINT8: DataType.FLOAT32, DataType.INT8: DataType.INT32, DataType.INT16: DataType.INT64}


def _is_in_floats(params: ResamplingDescriptor, data: TensorInfo, output: TensorInfo) -> bool:
    """The kernel can only pick int16."""
    return has_words(data, output) and not (params.method is ResamplingMethod.NEAREST and is_stored_alike(data, output))


def infer(params: ResamplingDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    return (form.infer if has_words(*inputs) and params.propagation.is_forward else resampling.infer)(params, inputs)


def check_outputs(params: ResamplingDescriptor, info: core.WorkloadInfo, inferred: Sequence[TensorInfo]) -> None:
    (check_stored_output if has_words(*info.inputs, *info.outputs) else resampling.check_outputs)(
        params, info, inferred
    )
    if has_words(*info.outputs):
        check_quantized("the input", info.inputs[0])


def formats(params: ResamplingDescriptor, info: core.WorkloadInfo) -> core.WorkloadInfo:
    return (all_row_major if _is_in_floats(params, *info.inputs, *info.outputs) else resampling.OPERATOR.formats)(
        params, info
    )


def _blended_axes(params: ResamplingDescriptor, data: TensorInfo, output: TensorInfo) -> list[int]:
    """Those of TFLite's bilinear resize, or none if this is not one. It is exact along an axis that keeps its size."""
    is_tflite = params.rounding is core.Rounding.TFLITE and convention_of(params) is ResamplingConvention.TFLITE
    is_plain = data.is_row_major and output.is_row_major and is_stored_alike(data, output)
    if not is_tflite or not is_plain or params.method is not ResamplingMethod.LINEAR:
        return []
    kept = [axis for axis in range(data.rank) if data.shape[axis] == output.shape[axis]]
    axes = [axis for axis in axes_of(params, data.rank) if axis not in kept]
    if len(axes) > 2:
        # It takes the sizes themselves to tell how many change.
        settle(*(info.shape[axis] for info in (data, output) for axis in axes))
    return axes if len(axes) <= 2 else []


def _corners(axes: Sequence[Sequence[_Side]]) -> list[tuple[_Side, ...]]:
    """The terms in the order that TFLite adds them. Each has one of the two sides of each axis."""
    return [(y, x) for x in axes[1] for y in axes[0]] if len(axes) == 2 else [(y,) for y in axes[0]]


def _rule(params: ResamplingDescriptor, data: TensorInfo) -> specs.ResamplingRule:
    """Picks a neighbour."""
    rule = native_rule(params)
    rule.method = specs.ResamplingMethod.NEAREST
    if data.data_type is not DataType.UINT8:
        rule.precision = specs.CoordinatePrecision.TEN_BITS
    return rule


def _sides(
    program: core.ProgramBuilder, params: ResamplingDescriptor, data: TensorInfo, output: TensorInfo, number: int
) -> list[tuple[int, specs.NearestMode, core.Slot]]:
    """Below and above along an axis: its number, how that neighbour is picked, and its weights."""
    rule, axis = _rule(params, data), native_axes(params, data.shape, output.shape)[number]
    shape = (axis.size, *[1] * (data.rank - 1 - number))
    info = TensorInfo(shape, DataType.FLOAT32 if data.data_type is DataType.UINT8 else DataType.INT32)
    below, above = program.temporary(info), program.temporary(info)
    program.add(specs.NeighbourWeightsSpec(axis=axis, mode=rule.mode, precision=rule.precision), [], [below, above])
    return [(number, specs.NearestMode.FLOOR, below), (number, specs.NearestMode.CEIL, above)]


def configure_resampling(
    params: ResamplingDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    [data], [output] = inputs, outputs
    numbers = _blended_axes(params, data.info, output.info)
    if not numbers:
        configure = form.configure_in_floats if _is_in_floats(params, data.info, output.info) else resampling.configure
        configure(params, inputs, outputs, program)
        return
    terms: list[Value] = []
    for corner in _corners([_sides(program, params, data.info, output.info, number) for number in numbers]):
        if len(terms) == 3:
            # One step has too few inputs for all four terms.
            so_far = program.temporary(TensorInfo(output.info.shape, terms[0].data_type))
            evaluate(program, functools.reduce(functools.partial(arithmetic, "add"), terms), so_far)
            terms = [Value.of(so_far)]
        pick, picked = native_spec(params, data.info, output.info), program.temporary(output.info)
        pick.rule = _rule(params, data.info)
        for number, nearest_mode, _ in corner:
            pick.axes[number].nearest_mode = nearest_mode
        program.add(pick, [data], [picked])
        weights = [cast(Value.of(slot), _BLENDED_AS[data.info.data_type]) for _, _, slot in corner]
        first = cast(Value.of(picked), weights[0].data_type)
        terms.append(functools.reduce(functools.partial(arithmetic, "mul"), weights, first))
    total = functools.reduce(functools.partial(arithmetic, "add"), terms)
    if total.data_type is DataType.FLOAT32:
        result = arithmetic("add", total, constant(program, 0.5))
    else:
        bits, half, top = (
            constant(program, value, total.data_type.dtype.type)
            for value in (10 * len(corner), 1 << 10 * len(corner) - 1, 8 * total.data_type.itemsize - 1)
        )
        # A negative total loses 1, so that its ties go down.
        lowered = arithmetic("add", total, arithmetic("shift_right", total, top))
        result = arithmetic("shift_right", arithmetic("add", lowered, half), bits)
    evaluate(program, cast(result, output.info.data_type), output)


class _Neighbour(NamedTuple):
    """For each position along an axis, one of the two sources that it blends."""

    axis: int
    indices: Array
    weights: Array  # shaped to broadcast


def _neighbours(params: ResamplingDescriptor, data: TensorInfo, number: int, axis: Axis) -> list[_Neighbour]:
    """TFLite's coordinates have 10 bits of fraction for int8 and int16, and are float32 for uint8."""
    corner, positions = int(params.align_corners and axis.size > 1), np.arange(axis.size)
    before, after = axis.source_size - corner, axis.size - corner
    at: Array
    dtype: np.dtype[Any]
    if data.data_type is not DataType.UINT8:
        unit, step, dtype = 1024, (1024 * before + after // 2) // after, np.dtype(np.int64)
        at = positions * step + params.half_pixel_centers * (step // 2 - 512)
    else:
        unit, half, dtype = 1, np.float32(params.half_pixel_centers / 2), np.dtype(np.float32)
        at = (positions.astype(dtype) + half) * (np.float32(before) / np.float32(after)) - half
    low, high = (np.clip(end, 0, axis.source_size - 1).astype(np.int64) for end in (at // unit, -(-at // unit)))
    weights = (at - (low * unit).astype(at.dtype)).astype(dtype).reshape(-1, *[1] * (data.rank - 1 - number))
    return [_Neighbour(number, low, unit - weights), _Neighbour(number, high, weights)]


def reference_resampling(
    params: ResamplingDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo
) -> Sequence[Array]:
    [data], [output] = info.inputs, info.outputs
    if not _blended_axes(params, data, output) or data.size == 0:
        reference = form.reference_in_floats if _is_in_floats(params, data, output) else resampling.OPERATOR.reference
        return reference(params, inputs, info)
    total: Any = 0
    for corner in _corners([_neighbours(params, data, *item) for item in changed_axes(params, data.shape).items()]):
        term = inputs[0]
        for side in corner:
            term = term.take(side.indices, side.axis) * side.weights
        total = total + term
    magnitude = abs(total) if total.dtype.kind == "f" else abs(total) / 1024 ** len(corner)
    return [np.sign(total) * np.floor(magnitude + 0.5)]


form.add_variant(
    ResamplingDescriptor,
    infer=infer,
    check_outputs=check_outputs,
    formats=formats,
    configure=configure_resampling,
    reference=reference_resampling,
)
