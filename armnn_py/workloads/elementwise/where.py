"""Where: each element from one of two tensors, as a third says. All three broadcast as in NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.expression import Value
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.conditions import broadcast
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_type
from armnn_py.workloads.elementwise import expressed
from armnn_py.workloads.elementwise.expressed import expresses

__all__ = ["NeonWhereWorkload", "RefWhereWorkload", "WhereDescriptor", "WhereQueueDescriptor"]


@dataclass(frozen=True, kw_only=True)
class WhereDescriptor(core.Descriptor):
    """There is nothing to set."""


def infer(params: WhereDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    condition, if_true, if_false = inputs
    check_type("the condition", condition, [DataType.BOOL])
    check_type("input 1", if_true, list(DataType))
    check_type("input 2", if_false, [if_true.data_type])
    return [if_true.with_shape(broadcast(*(info.shape for info in inputs)))]


@expresses(WhereDescriptor)
def express(params: WhereDescriptor, condition: Value, if_true: Value, if_false: Value) -> Value:
    return Value(if_true.data_type, "where", [condition, if_true, if_false])


OPERATOR = core.Operator(
    name="Where",
    descriptor=WhereDescriptor,
    manual=core.Manual(types="all", covers="All three inputs broadcast", ops="where"),
    input_counts=[3],
    infer=infer,
    configure=expressed.configure,
    reference=lambda params, inputs, info: [np.where(inputs[0], inputs[1], inputs[2])],
    relayout=expressed.relayout,
    in_place=3,
    takes_float64=True,
    takes_storage_types=True,
)


class WhereQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the condition, the values where it is true, and those where it is false. Outputs: the result."""


class NeonWhereWorkload(core.NeonWorkload, operator=OPERATOR):
    """Where on CpuAcc."""


class RefWhereWorkload(core.RefWorkload, operator=OPERATOR):
    """Where on CpuRef."""
