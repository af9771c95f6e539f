"""Where a tensor of bools is true, in three operators: how often, at which positions, and at which coordinates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import Shape
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_rank, check_type


@dataclass(frozen=True, kw_only=True)
class CountTrueDescriptor(core.Descriptor):
    """The output is one int64."""


@dataclass(frozen=True, kw_only=True)
class FindTrueDescriptor(core.Descriptor):
    """The output is the first `count` positions in the flattened input. It is an error if there are fewer."""

    count: int


@dataclass(frozen=True, kw_only=True)
class UnravelDescriptor(core.Descriptor):
    """Gives a column of coordinates for each of a vector of positions in a tensor of this shape."""

    shape: Shape


def infer_count(params: CountTrueDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    check_type("the input", inputs[0], [DataType.BOOL])
    return [TensorInfo((), DataType.INT64)]


def configure_count(
    params: CountTrueDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    program.add(specs.CountTrueSpec(size=inputs[0].info.size), inputs, outputs)


def infer_find(params: FindTrueDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    check_type("the input", inputs[0], [DataType.BOOL])
    require(params.count >= 0, lambda: f"count is {params.count}; expected 0 or more")
    return [TensorInfo([params.count], DataType.INT64)]


def configure_find(
    params: FindTrueDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    program.add(specs.FindTrueSpec(size=inputs[0].info.size, count=params.count), inputs, outputs)


def reference_find(params: FindTrueDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    if len(positions := np.flatnonzero(inputs[0])) < params.count:
        raise InvalidArgumentError("fewer elements are true than were counted")
    return [positions[: params.count]]


def infer_unravel(params: UnravelDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [positions] = inputs
    check_type("the input", positions, [DataType.INT64])
    check_rank("the input", positions, 1, 1)
    return [positions.with_shape([len(params.shape), positions.size])]


def configure_unravel(
    params: UnravelDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    program.add(specs.UnravelSpec(shape=params.shape, count=inputs[0].info.size), inputs, outputs)


def reference_unravel(params: UnravelDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [positions] = inputs
    if ((positions < 0) | (positions >= math.prod(params.shape))).any():
        raise InvalidArgumentError("a position lies outside the tensor")
    return [np.stack(np.unravel_index(positions, params.shape))]


COUNT_TRUE = core.Operator(
    name="CountTrue",
    descriptor=CountTrueDescriptor,
    input_counts=[1],
    infer=infer_count,
    configure=configure_count,
    reference=lambda params, inputs, info: [np.array(np.count_nonzero(inputs[0]))],
)
FIND_TRUE = core.Operator(
    name="FindTrue",
    descriptor=FindTrueDescriptor,
    input_counts=[1],
    infer=infer_find,
    configure=configure_find,
    reference=reference_find,
)
UNRAVEL = core.Operator(
    name="Unravel",
    descriptor=UnravelDescriptor,
    input_counts=[1],
    infer=infer_unravel,
    configure=configure_unravel,
    reference=reference_unravel,
)


class NeonCountTrueWorkload(core.NeonWorkload, operator=COUNT_TRUE):
    """CountTrue on CpuAcc."""


class RefCountTrueWorkload(core.RefWorkload, operator=COUNT_TRUE):
    """CountTrue on CpuRef."""


class NeonFindTrueWorkload(core.NeonWorkload, operator=FIND_TRUE):
    """FindTrue on CpuAcc."""


class RefFindTrueWorkload(core.RefWorkload, operator=FIND_TRUE):
    """FindTrue on CpuRef."""


class NeonUnravelWorkload(core.NeonWorkload, operator=UNRAVEL):
    """Unravel on CpuAcc."""


class RefUnravelWorkload(core.RefWorkload, operator=UNRAVEL):
    """Unravel on CpuRef."""
