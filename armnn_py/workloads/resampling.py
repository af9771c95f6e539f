"""Resampling: changes the sizes of some axes, taking the nearest element."""

import dataclasses
import enum
import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor import Array, DataLayout, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_rank, check_type, normalized_axes, per_axis
from armnn_py.workloads.core.remap import remap

__all__ = [
    "CoordinateMode",
    "NearestMode",
    "NeonResamplingWorkload",
    "RefResamplingWorkload",
    "ResamplingDescriptor",
    "ResamplingQueueDescriptor",
]


class CoordinateMode(enum.Enum):
    HALF_PIXEL = enum.auto()
    ASYMMETRIC = enum.auto()


class NearestMode(enum.Enum):
    ROUND_PREFER_CEIL = enum.auto()
    ROUND_PREFER_FLOOR = enum.auto()
    FLOOR = enum.auto()
    CEIL = enum.auto()


@dataclasses.dataclass(frozen=True, kw_only=True)
class ResamplingDescriptor(core.Descriptor):
    """Give `sizes` or `factors`, for the spatial axes of `data_layout` or else for `axes`."""

    sizes: tuple[int, ...] | None = None
    factors: float | tuple[float, ...] | None = None
    data_layout: DataLayout = DataLayout.NCHW
    axes: tuple[int, ...] | None = None
    coordinate_mode: CoordinateMode = CoordinateMode.HALF_PIXEL
    nearest_mode: NearestMode = NearestMode.ROUND_PREFER_CEIL


def _axes(params: ResamplingDescriptor, rank: int) -> tuple[int, ...]:
    return params.data_layout.split(range(rank))[2] if params.axes is None else normalized_axes(params.axes, rank)


def infer(params: ResamplingDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    check_type("the input", data, list(DataType))
    if params.axes is None:
        check_rank("the input", data, 3, 5)
    axes, shape = _axes(params, data.rank), list(data.shape)
    if params.factors is not None and params.sizes is None:
        for axis, factor in zip(axes, per_axis("factors", params.factors, len(axes))):
            if not 0 < factor < math.inf:
                raise InvalidArgumentError(f"a factor is {factor}; expected a finite value above 0")
            numerator, denominator = factor.as_integer_ratio()
            shape[axis] = shape[axis] * numerator // denominator
    elif params.sizes is not None and params.factors is None:
        for axis, size in zip(axes, per_axis("sizes", params.sizes, len(axes))):
            shape[axis] = size
    else:
        raise InvalidArgumentError("give either sizes or factors")
    if any((old == 0 and new != 0) or (old != 0 and new == 0) for old, new in zip(data.shape, shape)):
        raise InvalidArgumentError(
            f"{data.shape} would become {tuple(shape)}; an axis cannot turn empty or stop being so"
        )
    return [data.with_shape(shape)]


def _scales(params: ResamplingDescriptor, info: core.WorkloadInfo) -> dict[int, Fraction]:
    before, after = info.inputs[0].shape, info.outputs[0].shape
    axes = _axes(params, len(before))
    if params.factors is None:
        return {axis: Fraction(after[axis], before[axis]) for axis in axes}
    return dict(zip(axes, map(Fraction, per_axis("factors", params.factors, len(axes)))))


def configure(
    params: ResamplingDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    before, after = inputs[0].info, outputs[0].info
    tables: list[Array | None] = [None] * before.rank
    half = params.coordinate_mode is CoordinateMode.HALF_PIXEL
    for axis, scale in _scales(params, core.WorkloadInfo([before], [after])).items():
        # Coordinates are exact, in units of 1 / (2 * scale.numerator).
        one = 2 * scale.numerator
        coordinates = (2 * np.arange(after.shape[axis], dtype=object) + half) * scale.denominator - half * one // 2
        bias = {"ROUND_PREFER_CEIL": one // 2, "ROUND_PREFER_FLOOR": one // 2 - 1, "FLOOR": 0, "CEIL": one - 1}
        tables[axis] = (
            ((coordinates + bias[params.nearest_mode.name]) // one).astype(np.int64).clip(0, before.shape[axis] - 1)
        )
    remap(program, inputs[0], tables, outputs[0])


def reference(params: ResamplingDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [x] = inputs
    half = Fraction(1, 2)
    shift = half if params.coordinate_mode is CoordinateMode.HALF_PIXEL else 0
    for axis, scale in _scales(params, info).items():
        indices = []
        for i in range(info.outputs[0].shape[axis]):
            at = (i + shift) / scale - shift
            choices = [math.floor(at + half), math.ceil(at - half), math.floor(at), math.ceil(at)]
            indices.append(choices[params.nearest_mode.value - 1])
        x = x.take(indices, axis, mode="clip")
    return [x]


def relayout(params: ResamplingDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout:
    axes = tuple(order.index(axis) for axis in _axes(params, len(order)))
    return core.Relayout(dataclasses.replace(params, axes=axes), [order], order)


OPERATOR = core.Operator(
    name="Resampling",
    descriptor=ResamplingDescriptor,
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=relayout,
)


class ResamplingQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the result."""


class NeonResamplingWorkload(core.NeonWorkload, operator=OPERATOR):
    """Resampling on CpuAcc."""


class RefResamplingWorkload(core.RefWorkload, operator=OPERATOR):
    """Resampling on CpuRef."""
