"""Lp normalization: `x / max(‖x‖, eps)`, with the L1 or L2 norm over some axes."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.along_axes import map_along
from armnn_py.lowering.conversions import in_float32
from armnn_py.lowering.expression import Value, arithmetic, evaluate
from armnn_py.lowering.formulas import Lines, double, in_float64, number
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import Axes, axes_of, follow_axis
from armnn_py.workloads.core.checks import FLOATS, check_type
from armnn_py.workloads.normalization.layer_normalization import check_eps
from armnn_py.workloads.reductions.reduce import ReduceOperation, native_reduction

__all__ = [
    "LpNormalizationDescriptor",
    "LpNormalizationQueueDescriptor",
    "NeonLpNormalizationWorkload",
    "RefLpNormalizationWorkload",
]


@dataclass(frozen=True, kw_only=True)
class LpNormalizationDescriptor(core.Descriptor):
    """The norm runs over `axis`, which may be several. Where the divisor is 0, so is the result."""

    p: int = 2
    axis: Axes = -1
    eps: float = 0.0
    rounding: core.Rounding = core.Rounding.ARMNN


def infer(params: LpNormalizationDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    check_type("the input", data, FLOATS)
    axes_of(params.axis, data.rank)
    check_eps(params.eps)
    if params.p not in (1, 2):
        raise InvalidArgumentError(f"p is {params.p}; expected 1 or 2")
    return [data.with_shape(data.shape)]


@in_float32
def configure(
    params: LpNormalizationDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    norm = native_reduction(ReduceOperation.L1 if params.p == 1 else ReduceOperation.L2)
    [data], axes = inputs, axes_of(params.axis, inputs[0].info.rank)
    if in_float64(data):
        x, zero = double(data), number(program, 0)
        length = Lines(program, data.info.shape, axes).reduce(norm.name, x)
        divisor = arithmetic("maximum", length, number(program, params.eps))
        is_zero = Value(DataType.BOOL, "equal", [divisor, zero])
        evaluate(program, Value(x.data_type, "where", [is_zero, zero, x / divisor]), outputs[0])
        return
    kernel = functools.partial(specs.LpNormalizeSpec, norm=norm, eps=params.eps)
    map_along(program, kernel, data, axes, outputs[0])


def reference(params: LpNormalizationDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [x] = inputs
    divisor = np.maximum((abs(x) ** params.p).sum(params.axis, keepdims=True) ** (1 / params.p), params.eps)
    return [np.where(divisor == 0, 0, x / divisor)]


OPERATOR = core.Operator(
    name="LpNormalization",
    descriptor=LpNormalizationDescriptor,
    manual=core.Manual(
        types="floats, quantised", covers="L1 or L2; any axes; a floor for the norm; in place", ops="lp_norm"
    ),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=follow_axis,
    in_place=1,
    takes_float64=True,
)


class LpNormalizationQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the result, which may be the data's buffer."""


class NeonLpNormalizationWorkload(core.NeonWorkload, operator=OPERATOR):
    """Lp normalization on CpuAcc."""


class RefLpNormalizationWorkload(core.RefWorkload, operator=OPERATOR):
    """Lp normalization on CpuRef."""
