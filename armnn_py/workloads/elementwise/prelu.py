"""Prelu: `x` where that is not negative, else `alpha · x`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.expression import Value, arithmetic, cast
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import broadcast
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, INTEGERS, check_type
from armnn_py.workloads.elementwise import expressed
from armnn_py.workloads.elementwise.expressed import expresses

__all__ = ["NeonPreluWorkload", "PreluDescriptor", "PreluQueueDescriptor", "RefPreluWorkload"]


@dataclass(frozen=True, kw_only=True)
class PreluDescriptor(core.Descriptor):
    """Nothing to set. Alpha broadcasts as in NumPy: one for each channel is (C,) in NHWC, (C, 1, 1) in NCHW."""

    rounding: core.Rounding = core.Rounding.ARMNN


def infer(params: PreluDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, alpha = inputs
    check_type("the input", data, [*FLOATS, *INTEGERS])
    check_type("alpha", alpha, [data.data_type])
    return [data.with_shape(broadcast(data.shape, alpha.shape))]


@expresses(PreluDescriptor)
def express(params: PreluDescriptor, x: Value, alpha: Value) -> Value:
    return cast(arithmetic("prelu", x, alpha), x.data_type)


def reference(params: PreluDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    x, alpha = inputs
    return [np.where(x < 0, alpha * x, x)]


OPERATOR = core.Operator(
    name="Prelu",
    descriptor=PreluDescriptor,
    manual=core.Manual(types="floats, integers, quantised", covers="Alpha broadcasts", ops="prelu"),
    input_counts=[2],
    infer=infer,
    configure=expressed.configure,
    reference=reference,
    relayout=expressed.relayout,
    in_place=1,
    takes_float64=True,
)


class PreluQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data and alpha. Outputs: the result, which may be the data's buffer."""


class NeonPreluWorkload(core.NeonWorkload, operator=OPERATOR):
    """Prelu on CpuAcc."""


class RefPreluWorkload(core.RefWorkload, operator=OPERATOR):
    """Prelu on CpuRef."""
