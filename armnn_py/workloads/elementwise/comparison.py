"""Compares two tensors of one type, which broadcast as in NumPy."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.expression import Value, widened
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import broadcast
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_type
from armnn_py.workloads.elementwise import expressed
from armnn_py.workloads.elementwise.expressed import expresses

__all__ = [
    "ComparisonDescriptor",
    "ComparisonOperation",
    "ComparisonQueueDescriptor",
    "NeonComparisonWorkload",
    "RefComparisonWorkload",
]


class ComparisonOperation(enum.Enum):
    EQUAL = enum.auto()
    NOT_EQUAL = enum.auto()
    LESS = enum.auto()
    LESS_OR_EQUAL = enum.auto()
    GREATER = enum.auto()
    GREATER_OR_EQUAL = enum.auto()


@dataclass(frozen=True, kw_only=True)
class ComparisonDescriptor(core.Descriptor):
    """With a NaN only NOT_EQUAL is true. −0 equals +0."""

    operation: ComparisonOperation


# The native operation, whether it takes the operands the other way round, and the reference.
_FORMULAS: dict[ComparisonOperation, tuple[str, bool, Callable[[Array, Array], Array]]] = {
    ComparisonOperation.EQUAL: ("equal", False, np.equal),
    ComparisonOperation.NOT_EQUAL: ("not_equal", False, np.not_equal),
    ComparisonOperation.LESS: ("less", False, np.less),
    ComparisonOperation.LESS_OR_EQUAL: ("less_equal", False, np.less_equal),
    ComparisonOperation.GREATER: ("less", True, np.greater),
    ComparisonOperation.GREATER_OR_EQUAL: ("less_equal", True, np.greater_equal),
}


def infer(params: ComparisonDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    left, right = inputs
    check_type("input 0", left, list(DataType))
    check_type("input 1", right, [left.data_type])
    return [TensorInfo(broadcast(left.shape, right.shape), DataType.BOOL)]


@expresses(ComparisonDescriptor)
def express(params: ComparisonDescriptor, left: Value, right: Value) -> Value:
    operation, swapped, _ = _FORMULAS[params.operation]
    return Value(DataType.BOOL, operation, [widened(x) for x in ((right, left) if swapped else (left, right))])


OPERATOR = core.Operator(
    name="Comparison",
    descriptor=ComparisonDescriptor,
    manual=core.Manual(types="all", covers="The six comparisons; broadcasting", ops="compare"),
    input_counts=[2],
    infer=infer,
    configure=expressed.configure,
    reference=lambda params, inputs, info: [_FORMULAS[params.operation][2](*inputs)],
    relayout=expressed.relayout,
    takes_float64=True,
)


class ComparisonQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the two operands. Outputs: the result, of type bool."""


class NeonComparisonWorkload(core.NeonWorkload, operator=OPERATOR):
    """Comparison on CpuAcc."""


class RefComparisonWorkload(core.RefWorkload, operator=OPERATOR):
    """Comparison on CpuRef."""
