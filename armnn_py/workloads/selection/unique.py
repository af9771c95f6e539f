"""Unique: finds the distinct slices along the first axis."""

import collections
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.conversions import as_float32, element_type
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, INTEGERS, check_rank, check_type


@dataclass(frozen=True, kw_only=True)
class UniqueDescriptor(core.Descriptor):
    """The outputs are the number of distinct slices, and three vectors as long as the axis: where each first occurs,
    which of them each slice is, and how often each occurs. Zeros fill what is left of the first and the last.

    They come in ascending order, or without `sorts` as they occur. The two zeros are equal, and so are all NaNs, last.
    """

    sorts: bool = True


def infer(params: UniqueDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    check_type("the input", data, (*FLOATS, *INTEGERS, DataType.BOOL))
    check_rank("the input", data, 1, MAX_RANK)
    return [TensorInfo((), DataType.INT64), *[TensorInfo(data.shape[:1], DataType.INT64)] * 3]


def configure(
    params: UniqueDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    data = as_float32(program, inputs[0])
    (rows, *others), element = data.info.shape, element_type(data.info.data_type)
    kernel = specs.UniqueSpec(type=element, rows=rows, columns=math.prod(others), sorts=params.sorts)
    program.add(kernel, [data], outputs)


def reference(params: UniqueDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [data] = inputs
    # Elements are compared by their ranks, so that neither NaN nor the sign of zero upsets the order.
    rows = [tuple(np.ravel(row)) for row in np.unique(data, return_inverse=True)[1].reshape(data.shape)]
    counts, firsts = collections.Counter(rows), {row: place for place, row in reversed(list(enumerate(rows)))}
    numbers = {row: number for number, row in enumerate(sorted(counts) if params.sorts else counts)}
    rest = [0] * (len(rows) - len(numbers))
    lists = [*map(firsts.get, numbers), *rest], [*map(numbers.get, rows)], [*map(counts.get, numbers), *rest]
    return [np.array(values, np.int64) for values in (len(numbers), *lists)]


OPERATOR = core.Operator(
    name="Unique",
    descriptor=UniqueDescriptor,
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    takes_float64=True,
)


class NeonUniqueWorkload(core.NeonWorkload, operator=OPERATOR):
    """Unique on CpuAcc."""


class RefUniqueWorkload(core.RefWorkload, operator=OPERATOR):
    """Unique on CpuRef."""
