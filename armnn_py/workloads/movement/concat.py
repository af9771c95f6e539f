"""Concat: joins tensors along an axis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.program import specs
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.dimensions import is_known, shapes_differ
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import normalized_axes

__all__ = ["ConcatDescriptor", "ConcatQueueDescriptor", "NeonConcatWorkload", "RefConcatWorkload"]


@dataclass(frozen=True, kw_only=True)
class ConcatDescriptor(core.Descriptor):
    axis: int = 0
    rounding: core.Rounding = core.Rounding.ARMNN


def infer(params: ConcatDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    first = inputs[0]
    [axis] = normalized_axes([params.axis], first.rank)
    shape = list(first.shape)
    for index, info in enumerate(inputs[1:], start=1):
        alike = (info.data_type, info.quantization, info.rank) == (first.data_type, first.quantization, first.rank)
        if not alike or shapes_differ(info.shape, [*shape[:axis], info.shape[axis], *shape[axis + 1 :]]):
            raise InvalidArgumentError(f"input {index} is {info}; expected {first}, apart from axis {axis}")
        total = shape[axis] + info.shape[axis]
        shape = [other if is_known(other) else size for size, other in zip(shape, info.shape)]
        shape[axis] = total
    return [first.with_shape(shape)]


def configure(
    params: ConcatDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    result = outputs[0].info
    rows, itemsize = math.prod(result.shape[: params.axis]), result.data_type.itemsize
    start = 0
    for part in inputs:
        if width := part.info.size // rows:
            copy = specs.StridedCopySpec(
                element_bytes=itemsize,
                shape=[rows, width],
                input_strides=[width, 1],
                output_strides=[result.size // rows, 1],
            )
            program.add(copy, [part], [outputs[0].viewed_as(part.info, start * itemsize)])
        start += width


def relayout(params: ConcatDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout:
    moved = ConcatDescriptor(axis=order.index(params.axis % len(order)), rounding=params.rounding)
    return core.Relayout(moved, [order] * len(inputs), order)


OPERATOR = core.Operator(
    name="Concat",
    descriptor=ConcatDescriptor,
    manual=core.Manual(types="all", covers="Any number of tensors, along any axis", ops="concat"),
    input_counts=range(1, 2**31),
    infer=infer,
    configure=configure,
    reference=lambda params, inputs, info: [np.concatenate(inputs, params.axis)],
    relayout=relayout,
    takes_float64=True,
)


class ConcatQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: one or more tensors of any one type. Outputs: the result."""


class NeonConcatWorkload(core.NeonWorkload, operator=OPERATOR):
    """Concat on CpuAcc."""


class RefConcatWorkload(core.RefWorkload, operator=OPERATOR):
    """Concat on CpuRef."""
