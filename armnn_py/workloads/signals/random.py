"""Random: a tensor of uniform or normal numbers."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_rank, check_type
from armnn_py.workloads.signals.threefry import numbers_of


class Distribution(enum.Enum):
    UNIFORM = enum.auto()  # the multiples of 2^-24 from 0 to below 1
    NORMAL = enum.auto()  # with a mean of 0 and a deviation of 1


@dataclass(frozen=True, kw_only=True)
class RandomDescriptor(core.Descriptor):
    """Element i is offset + scale · (number i of the stream), in float32, where the inputs are those two scalars.

    Any integers name a stream, and they may be open sizes.
    """

    distribution: Distribution
    shape: tuple[int, ...]
    stream: tuple[int, ...] = ()


def infer(params: RandomDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    for role, info in zip(("the offset", "the scale"), inputs):
        check_type(role, info, [DataType.FLOAT32])
        check_rank(role, info, 0, 0)
    are_sizes = all_of(*(size >= 0 for size in params.shape))
    require(are_sizes, lambda: f"shape is {params.shape}; expected sizes of 0 or more")
    return [TensorInfo(params.shape)]


def configure(
    params: RandomDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    distribution = specs.Distribution[params.distribution.name]
    kernel = specs.RandomSpec(distribution=distribution, stream=params.stream, count=outputs[0].info.size)
    program.add(kernel, inputs, outputs)


def reference(params: RandomDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    offset, scale = inputs
    numbers = numbers_of(params.stream, info.outputs[0].size).reshape(params.shape)
    first, second = numbers.astype(np.uint32), (numbers >> 32).astype(np.int32)
    if params.distribution is Distribution.UNIFORM:
        return [offset + scale * (first >> 8) / 2**24]
    # The logarithm magnifies the rounding of a number near 1, so that is part of the definition.
    rounded = (first >> 1).astype(np.float32) + np.float32(0.5)
    radius = np.sqrt(-2 * np.log(rounded.astype(np.float64) / 2**31))
    quarter_turns = second % 4 + ((second >> 8) + 0.5) / 2**24
    return [offset + scale * radius * np.sin(quarter_turns * np.pi / 2)]


OPERATOR = core.Operator(
    name="Random",
    descriptor=RandomDescriptor,
    input_counts=[2],
    infer=infer,
    configure=configure,
    reference=reference,
)


class NeonRandomWorkload(core.NeonWorkload, operator=OPERATOR):
    """Random on CpuAcc."""


class RefRandomWorkload(core.RefWorkload, operator=OPERATOR):
    """Random on CpuRef. It draws the same numbers, but for rounding."""
