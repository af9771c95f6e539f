"""The determinants of square matrices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.expression import Value, cast, evaluate
from armnn_py.lowering.formulas import double, stored
from armnn_py.program import specs
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_type


@dataclass(frozen=True, kw_only=True)
class DeterminantDescriptor(core.Descriptor):
    """The matrices are the last two axes. Every type is computed in float64."""


def infer(params: DeterminantDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    check_rank("the input", data, 2, MAX_RANK)
    check_type("the input", data, FLOATS)
    require(equal(*data.shape[-2:]), lambda: f"the input has shape {data.shape}; expected square matrices")
    return [data.with_shape(data.shape[:-2])]


def configure(
    params: DeterminantDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    [data], [output] = inputs, outputs
    result = program.temporary(TensorInfo(output.info.shape, DataType.FLOAT64))
    kernel = specs.DeterminantSpec(count=output.info.size, side=data.info.shape[-1])
    program.add(kernel, [stored(program, double(data), data.info.shape)], [result])
    evaluate(program, cast(Value.of(result), output.info.data_type), output)


OPERATOR = core.Operator(
    name="Determinant",
    descriptor=DeterminantDescriptor,
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=lambda params, inputs, info: [np.linalg.det(inputs[0])],
    operations=lambda params, info: 2 * math.prod(info.inputs[0].shape) * info.inputs[0].shape[-1] // 3,
    takes_float64=True,
)


class NeonDeterminantWorkload(core.NeonWorkload, operator=OPERATOR):
    """Determinants on CpuAcc."""


class RefDeterminantWorkload(core.RefWorkload, operator=OPERATOR):
    """Determinants on CpuRef."""
