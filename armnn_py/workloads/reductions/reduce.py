"""Reductions over any set of axes."""

import enum
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from armnn_py.lowering.along_axes import gathered
from armnn_py.lowering.conversions import element_type, in_float32
from armnn_py.lowering.expression import evaluate, function_of
from armnn_py.lowering.formulas import Lines, double
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import Axes, axes_of, moved_axes, reduced_order, reduced_shape
from armnn_py.workloads.core.checks import FLOATS, INTEGERS, check_type

__all__ = ["NeonReduceWorkload", "ReduceDescriptor", "ReduceOperation", "ReduceQueueDescriptor", "RefReduceWorkload"]

NUMBERS = (*FLOATS, *INTEGERS)


class ReduceOperation(enum.Enum):
    SUM = enum.auto()
    MEAN = enum.auto()
    MIN = enum.auto()
    MAX = enum.auto()
    PRODUCT = PROD = enum.auto()
    L1 = enum.auto()
    L2 = enum.auto()
    SUM_SQUARE = enum.auto()
    LOG_SUM = enum.auto()
    LOG_SUM_EXP = enum.auto()


_LOGARITHMS = (ReduceOperation.LOG_SUM, ReduceOperation.LOG_SUM_EXP)


@dataclass(frozen=True, kw_only=True)
class ReduceDescriptor(core.Descriptor):
    """`axes` of None reduces all axes, and () none. `keep_dims` leaves them in the shape, with size 1.

    MIN and MAX propagate NaN. Integers wrap around; their MEAN and L2 are summed exactly and rounded towards zero.
    Reducing no elements gives the operation's identity.
    """

    operation: ReduceOperation = ReduceOperation.SUM
    axes: Axes = None
    keep_dims: bool = False
    rounding: core.Rounding = core.Rounding.ARMNN


def infer(params: ReduceDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    compares = params.operation in (ReduceOperation.MIN, ReduceOperation.MAX)
    accepted = FLOATS if params.operation in _LOGARITHMS else tuple(DataType) if compares else NUMBERS
    check_type(f"the input of {params.operation.name}", data, accepted)
    axes = axes_of(params.axes, data.rank)
    if params.operation is ReduceOperation.MEAN and not data.data_type.is_float:
        has_elements = all_of(*(data.shape[axis] > 0 for axis in axes))
        require(has_elements, lambda: f"the input has shape {data.shape}; the MEAN of no integers has no value")
    return [data.with_shape(reduced_shape(data.shape, axes, params.keep_dims))]


def _limits(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (False, True) if dtype.kind == "b" else (-np.inf, np.inf)


def _logarithm_in_float64(
    program: core.ProgramBuilder, operation: ReduceOperation, data: core.Slot, axes: Sequence[int], output: core.Slot
) -> None:
    lines, x = Lines(program, data.info.shape, axes), double(data)
    if operation is ReduceOperation.LOG_SUM:
        result = function_of("log", lines.reduce("sum", x))
    else:
        # An infinite peak would make NaN of itself.
        lowest, highest = DataType.FLOAT64.limits
        peak = lines.once(function_of("bounded_relu", lines.reduce("max", x), highest, lowest))
        result = peak + lines.log_sum_exp(x - peak)
    evaluate(program, result, output.viewed_as(output.info.with_shape(lines.reduced_shape)))


@in_float32
def configure(
    params: ReduceDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    axes, data_type = axes_of(params.axes, inputs[0].info.rank), inputs[0].info.data_type
    if data_type is DataType.FLOAT64 and params.operation in _LOGARITHMS:
        _logarithm_in_float64(program, params.operation, inputs[0], axes, outputs[0])
        return
    (data, view), reduction = gathered(program, inputs[0], axes), native_reduction(params.operation)
    kernel: specs.Spec = specs.ReduceSpec(view=view, reduction=reduction)
    if data_type is not DataType.FLOAT32:
        kernel = specs.PlainReduceSpec(view=view, type=element_type(data_type), reduction=reduction)
    program.add(kernel, [data], outputs)


def native_reduction(operation: ReduceOperation) -> specs.Reduction:
    return specs.Reduction[operation.name]


def _formulas(lowest: Any, highest: Any) -> dict[ReduceOperation, Callable[[Array], Any]]:
    """Each reduces the last axis."""
    return {
        ReduceOperation.SUM: lambda x: x.sum(-1),
        ReduceOperation.MEAN: lambda x: x.sum(-1) / x.shape[-1],
        ReduceOperation.MIN: functools.partial(np.min, axis=-1, initial=highest),
        ReduceOperation.MAX: functools.partial(np.max, axis=-1, initial=lowest),
        ReduceOperation.PRODUCT: lambda x: x.prod(-1),
        ReduceOperation.L1: lambda x: abs(x).sum(-1),
        ReduceOperation.L2: lambda x: (x * x).sum(-1) ** 0.5,
        ReduceOperation.SUM_SQUARE: lambda x: (x * x).sum(-1),
        ReduceOperation.LOG_SUM: lambda x: np.log(x.sum(-1)),
        ReduceOperation.LOG_SUM_EXP: lambda x: np.logaddexp.reduce(x, -1),
    }


def reference(params: ReduceDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [x], [output] = inputs, info.outputs
    axes = axes_of(params.axes, x.ndim)
    rows = np.moveaxis(x, axes, range(-len(axes), 0)).reshape(output.size, -1)
    formula = _formulas(*_limits(x.dtype))[params.operation]
    if x.dtype.kind not in "iu":
        return [formula(rows).reshape(output.shape)]
    # Python's integers are exact, but their quotient and their root are floats.
    exact = rows.astype(object)
    if params.operation is ReduceOperation.MEAN:
        values = [t // rows.shape[1] if t > 0 else -(-t // rows.shape[1]) for t in exact.sum(-1)]
    elif params.operation is ReduceOperation.L2:
        values = [math.isqrt(total) for total in (exact * exact).sum(-1)]
    else:
        values = formula(exact)
    return [np.array([int(value) % 2**64 for value in values], np.uint64).astype(x.dtype).reshape(output.shape)]


def relayout(params: ReduceDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout:
    moved = replace(params, axes=moved_axes(params.axes, order))
    return core.Relayout(moved, [order], reduced_order(order, params.axes, params.keep_dims))


OPERATOR = core.Operator(
    name="Reduce",
    descriptor=ReduceDescriptor,
    manual=core.Manual(
        types="floats, integers, bool, quantised",
        covers="Sum, mean, min, max, product, L1, L2, sum of squares, log-sum, log-sum-exp; any axes. The mean and "
        "L2 of integers are exact, and the rest wrap around",
        ops="reduce",
    ),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    operations=lambda params, info: info.inputs[0].size,
    relayout=relayout,
    takes_float64=True,
)


class ReduceQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the result, of the same type."""


class NeonReduceWorkload(core.NeonWorkload, operator=OPERATOR):
    """Reduce on CpuAcc."""


class RefReduceWorkload(core.RefWorkload, operator=OPERATOR):
    """Reduce on CpuRef."""
