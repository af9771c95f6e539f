"""Concat: joins tensors along an axis."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.program import specs
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.conditions import require, same_shape
from armnn_py.tensor.dimensions import Shape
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

    def joined(shape: Shape, index: int) -> Shape:
        info = inputs[index]

        def message() -> str:
            return f"input {index} is {info}; expected {first}, apart from axis {axis}"

        is_alike = (info.data_type, info.quantization, info.rank) == (first.data_type, first.quantization, first.rank)
        require(is_alike, message)
        before = same_shape(shape[:axis], info.shape[:axis], message)
        after = same_shape(shape[axis + 1 :], info.shape[axis + 1 :], message)
        return (*before, shape[axis] + info.shape[axis], *after)

    return [first.with_shape(functools.reduce(joined, range(1, len(inputs)), first.shape))]


def configure(
    params: ConcatDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    result = outputs[0].info
    rows, itemsize = math.prod(result.shape[: params.axis]), result.data_type.itemsize
    start = 0
    for part in inputs:
        width = math.prod(part.info.shape[params.axis :])
        copy = specs.StridedCopySpec(
            element_bytes=itemsize,
            shape=[rows, width],
            input_strides=[width, 1],
            output_strides=[math.prod(result.shape[params.axis :]), 1],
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
    takes_storage_types=True,
)


class ConcatQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: one or more tensors of any one type. Outputs: the result."""


class NeonConcatWorkload(core.NeonWorkload, operator=OPERATOR):
    """Concat on CpuAcc."""


class RefConcatWorkload(core.RefWorkload, operator=OPERATOR):
    """Concat on CpuRef."""
