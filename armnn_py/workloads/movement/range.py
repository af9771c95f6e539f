"""Range: evenly spaced numbers, from a start and a step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.conversions import element_type
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_rank, check_type


@dataclass(frozen=True, kw_only=True)
class RangeDescriptor(core.Descriptor):
    """Element i is start + i · step, where the inputs are those two scalars. Integers wrap around.

    With `accumulates`, each element is the one before it plus the step, rounded, as in LiteRT.
    """

    count: int
    accumulates: bool = False


def infer(params: RangeDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    start, step = inputs
    check_type("the start", start, [DataType.INT64, DataType.FLOAT32, DataType.FLOAT64])
    check_type("the step", step, [start.data_type])
    check_rank("the start", start, 0, 0)
    check_rank("the step", step, 0, 0)
    require(params.count >= 0, lambda: f"count is {params.count}; expected 0 or more")
    return [start.with_shape([params.count])]


def configure(
    params: RangeDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    element = element_type(outputs[0].info.data_type)
    program.add(specs.RangeSpec(type=element, count=params.count, accumulates=params.accumulates), inputs, outputs)


def reference(params: RangeDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    start, step = inputs
    if not params.accumulates:
        return [start + np.arange(params.count) * step]
    terms = np.full(params.count, step, info.outputs[0].data_type.dtype)
    terms[:1] = start
    return [np.add.accumulate(terms)]


OPERATOR = core.Operator(
    name="Range",
    descriptor=RangeDescriptor,
    input_counts=[2],
    infer=infer,
    configure=configure,
    reference=reference,
    takes_float64=True,
)


class NeonRangeWorkload(core.NeonWorkload, operator=OPERATOR):
    """Range on CpuAcc."""


class RefRangeWorkload(core.RefWorkload, operator=OPERATOR):
    """Range on CpuRef."""
