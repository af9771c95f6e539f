"""Softmax, `exp(beta · x) / sum(exp(beta · x))`, and its logarithm."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.along_axes import map_along
from armnn_py.lowering.conversions import in_float32
from armnn_py.lowering.expression import evaluate, function_of
from armnn_py.lowering.formulas import Lines, double, in_float64, number, stored
from armnn_py.program import specs
from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import Axes, axes_of, follow_axis
from armnn_py.workloads.core.checks import FLOATS, check_type

__all__ = ["NeonSoftmaxWorkload", "RefSoftmaxWorkload", "SoftmaxDescriptor", "SoftmaxQueueDescriptor"]


@dataclass(frozen=True, kw_only=True)
class SoftmaxDescriptor(core.Descriptor):
    """The sum runs over `axis`, which may be several. `logarithm` makes it LogSoftmax.

    In float32, an input more than 87 / beta below the largest, −infinity included, has probability 0. A line that has
    NaN, +infinity or only −infinity becomes all NaN.
    """

    axis: Axes = -1
    beta: float = 1.0
    logarithm: bool = False
    rounding: core.Rounding = core.Rounding.ARMNN


def infer(params: SoftmaxDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    check_type("the input", data, FLOATS)
    axes_of(params.axis, data.rank)
    if not 2.0**-126 <= params.beta < 2.0**127:
        raise InvalidArgumentError(f"beta is {params.beta}; expected a finite float32 value above 0")
    return [data.with_shape(data.shape)]


@in_float32
def configure(
    params: SoftmaxDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    [data], [output], axes = inputs, outputs, axes_of(params.axis, inputs[0].info.rank)
    if not in_float64(data):
        kernel = functools.partial(specs.SoftmaxSpec, beta=params.beta, logarithm=params.logarithm)
        map_along(program, kernel, data, axes, output)
        return
    lines = Lines(program, data.info.shape, axes)
    shifted = (double(data) - lines.reduce("max", double(data))) * number(program, params.beta)
    if params.logarithm:
        evaluate(program, shifted - lines.log_sum_exp(shifted), output)
    else:
        terms = double(stored(program, function_of("exp", shifted), data.info.shape))
        evaluate(program, terms / lines.reduce("sum", terms), output)


def reference(params: SoftmaxDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [x] = inputs
    shifted = (x - x.max(params.axis, keepdims=True)) * params.beta
    logarithm = shifted - np.log(np.exp(shifted).sum(params.axis, keepdims=True))
    return [logarithm if params.logarithm else np.exp(logarithm)]


OPERATOR = core.Operator(
    name="Softmax",
    descriptor=SoftmaxDescriptor,
    manual=core.Manual(
        types="floats, quantised",
        covers="Over any axis or axes; `beta`; its logarithm; in place",
        ops="softmax log_softmax",
    ),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=follow_axis,
    in_place=1,
    takes_float64=True,
)


class SoftmaxQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the result, which may be the data's buffer."""


class NeonSoftmaxWorkload(core.NeonWorkload, operator=OPERATOR):
    """Softmax on CpuAcc."""


class RefSoftmaxWorkload(core.RefWorkload, operator=OPERATOR):
    """Softmax on CpuRef."""
