"""Splitter: cuts a tensor into neighbouring parts along an axis."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.strided import read_strided
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, dense_strides, equal, maybe
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import normalized_axes

__all__ = ["NeonSplitterWorkload", "RefSplitterWorkload", "SplitterDescriptor", "SplitterQueueDescriptor"]


@dataclass(frozen=True, kw_only=True)
class SplitterDescriptor(core.Descriptor):
    """`sizes` has each output's size along `axis`. Together they fill it."""

    sizes: tuple[int, ...]
    axis: int = 0


def infer(params: SplitterDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data], sizes = inputs, params.sizes
    [axis] = normalized_axes([params.axis], data.rank)
    if not sizes:
        raise InvalidArgumentError("sizes is empty; expected one for each output")
    require(
        all_of(equal(sum(sizes), data.shape[axis]), *(size >= 0 for size in sizes)),
        lambda: f"sizes is {sizes}; expected sizes of 0 or more that add up to {data.shape[axis]}",
    )
    return [data.with_shape((*data.shape[:axis], size, *data.shape[axis + 1 :])) for size in sizes]


def configure(
    params: SplitterDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    strides = dense_strides(inputs[0].info.shape)
    for start, part in zip(itertools.accumulate(params.sizes, initial=0), outputs):
        if maybe(part.info.size):
            read_strided(program, inputs[0], part.info.shape, strides, part, start * strides[params.axis])


def reference(params: SplitterDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    return np.split(inputs[0], np.cumsum(params.sizes)[:-1], params.axis)


OPERATOR = core.Operator(
    name="Splitter",
    descriptor=SplitterDescriptor,
    manual=core.Manual(types="all", covers="Parts of any sizes, along any one axis", ops="split"),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    takes_float64=True,
    takes_storage_types=True,
)


class SplitterQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, of any type. Outputs: the parts."""


class NeonSplitterWorkload(core.NeonWorkload, operator=OPERATOR):
    """Splitter on CpuAcc."""


class RefSplitterWorkload(core.RefWorkload, operator=OPERATOR):
    """Splitter on CpuRef."""
