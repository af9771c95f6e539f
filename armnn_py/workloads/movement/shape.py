"""Shape: a tensor's sizes as an int64 vector. A model's plan knows them, so there it never runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import normalized_axes


@dataclass(frozen=True, kw_only=True)
class ShapeDescriptor(core.Descriptor):
    axes: tuple[int, ...]


def infer(params: ShapeDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    return [TensorInfo([len(normalized_axes(params.axes, inputs[0].rank))], DataType.INT64)]


def sizes_of(params: ShapeDescriptor, info: TensorInfo, dtype: type = np.int64) -> Array:
    return np.array([info.shape[axis] for axis in params.axes], dtype)


def configure(
    params: ShapeDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    program.forward(program.constant(sizes_of(params, inputs[0].info)), outputs[0])


def relayout(params: ShapeDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout:
    return core.Relayout(ShapeDescriptor(axes=tuple(order.index(axis) for axis in params.axes)), [order], (0,))


OPERATOR = core.Operator(
    name="Shape",
    descriptor=ShapeDescriptor,
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=lambda params, inputs, info: [np.take(inputs[0].shape, params.axes)],
    relayout=relayout,
    takes_float64=True,
)


class NeonShapeWorkload(core.NeonWorkload, operator=OPERATOR):
    """Shape on CpuAcc."""


class RefShapeWorkload(core.RefWorkload, operator=OPERATOR):
    """Shape on CpuRef."""
