"""Evenly spaced numbers, whose count may be open."""

import math
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, clamped, compare, converted, number, unary
from armnn_py.importers.node import Node
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, choose, equal, floor_divide, maximum
from armnn_py.workloads.core.checks import check_type
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.range import RangeDescriptor

_TOO_MANY = 2**31


def positions(node: Node, count: int, start: int = 0, step: int = 1, axes_after: int = 0) -> Tensor:
    """In int64, with so many axes of size 1 after their own."""
    vector = node.add(RangeDescriptor(count=count), node.tensor_of(start), node.tensor_of(step))
    return reshaped(node, vector, (0,), *[1] * axes_after)


def range_(node: Node, start: Tensor, limit: Tensor, delta: Tensor, accumulates: bool = False) -> Tensor:
    """Floats are counted and computed in float64, or in their own type if the range `accumulates`."""
    own, bounds = start.info.data_type, [start, limit, delta]
    for role, tensor in (("limit", limit), ("delta", delta)):
        check_type(role, tensor.info, [own])
    require(all_of(*(equal(x.info.size, 1) for x in bounds)), lambda: "start, limit and delta must be single numbers")
    working = DataType.INT64 if not own.is_float else own if accumulates else DataType.FLOAT64
    start, limit, delta = bounds = [converted(node, reshaped(node, x), working) for x in bounds]
    if not own.is_float:
        count = _integer_count(*(node.number("a bound", x) for x in bounds))
    elif len(values := [x.value[()] for x in bounds if x.value is not None]) == len(bounds):
        count = _float_count(*values)
    else:
        count = _computed_count(node, *bounds)
    return converted(node, node.add(RangeDescriptor(count=count, accumulates=accumulates), start, delta), own)


def _refusal(first: object, last: object, step: object) -> str:
    return f"the range is from {first} to {last} by {step}; expected fewer than 2^31 steps"


def _integer_count(first: int, last: int, step: int) -> int:
    span, stride = choose(step < 0, first - last, last - first), maximum(step, -step)
    require(all_of(stride > 0, floor_divide(span, stride) < _TOO_MANY), lambda: _refusal(first, last, step))
    return maximum(floor_divide(span - 1, stride) + 1, 0)


def _float_count(first: Any, last: Any, step: Any) -> int:
    with np.errstate(all="ignore"):
        if step == 0 or not (steps := (last - first) / step) < _TOO_MANY:
            raise InvalidArgumentError(_refusal(first, last, step))
    return math.ceil(max(steps, 0))


def _computed_count(node: Node, start: Tensor, limit: Tensor, delta: Tensor) -> int:
    """`_float_count`, by kernels."""
    zero, too_many = number(0, start), number(_TOO_MANY, start)
    steps = binary(BinaryOperation.DIV, node, binary(BinaryOperation.SUB, node, limit, start), delta)
    moves = compare(ComparisonOperation.NOT_EQUAL, node, delta, zero)
    ends = binary(BinaryOperation.AND, node, moves, compare(ComparisonOperation.LESS, node, steps, too_many))
    whole = unary(ActivationFunction.CEIL, node, clamped(node, steps, zero, None))
    counted = converted(node, node.add(WhereDescriptor(), ends, whole, too_many), DataType.INT64)
    count = node.number("the count", counted, low=0, high=_TOO_MANY)
    require(count < _TOO_MANY, lambda: "the range does not reach its limit; expected fewer than 2^31 steps")
    return count
