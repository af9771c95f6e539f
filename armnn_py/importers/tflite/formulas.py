"""Elementwise nodes that take several layers."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, clamped, compare, converted, number, unary
from armnn_py.importers.shapes import broadcast_to
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.tensor import DataType
from armnn_py.workloads.core.checks import FLOATS, INTEGERS, check_type
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor


@imports("ATAN2")
def atan2(node: Node, y: Tensor, x: Tensor) -> Tensor:
    """The angle in the first quadrant, mirrored by each sign. Zeros and infinities are as in C."""
    check_type("the input", y.info, FLOATS)
    where, zero, one = functools.partial(node.add, WhereDescriptor()), number(0, y), number(1, y)

    def has_minus(value: Tensor) -> Tensor:
        # The reciprocal shows the sign of a zero.
        beyond_zero = binary(BinaryOperation.ADD, node, value, binary(BinaryOperation.DIV, node, one, value))
        return compare(ComparisonOperation.LESS, node, beyond_zero, zero)

    rise, run = (unary(ActivationFunction.ABS, node, value) for value in (y, x))
    is_diagonal, quotient = (
        compare(ComparisonOperation.EQUAL, node, rise, run),
        binary(BinaryOperation.DIV, node, rise, run),
    )
    slope = where(is_diagonal, unary(ActivationFunction.SIGN, node, rise), quotient)
    angle = unary(ActivationFunction.ATAN, node, slope)
    angle = where(has_minus(x), binary(BinaryOperation.SUB, node, number(math.pi, y), angle), angle)
    return where(has_minus(y), unary(ActivationFunction.NEG, node, angle), angle)


@imports("BUCKETIZE")
def bucketize(node: Node, x: Tensor, *, boundaries: Sequence[float] = ()) -> Tensor:
    """A binary search for how many boundaries are not above each element. NaN is above them all."""
    check_type("the input", x.info, (*FLOATS, *INTEGERS))
    if not np.all(np.less_equal(boundaries[:-1], boundaries[1:])):
        raise InvalidArgumentError("the boundaries are not in ascending order")
    x = x if x.info.data_type is DataType.FLOAT64 else converted(node, x, DataType.FLOAT32)
    levels, count = len(boundaries).bit_length(), Tensor.constant(np.zeros((), np.int32))
    # Entry n is the highest of the first n boundaries.
    table = np.array([-np.inf, *boundaries, *[np.inf] * (2**levels - len(boundaries))], x.info.data_type.dtype)
    for level in reversed(range(levels)):
        more = binary(BinaryOperation.ADD, node, count, number(2**level, count))
        is_below = compare(
            ComparisonOperation.LESS, node, x, node.add(GatherDescriptor(), Tensor.constant(table), more)
        )
        count = node.add(WhereDescriptor(), is_below, count, more)
    return broadcast_to(node, clamped(node, count, None, number(len(boundaries), count)), x.info.shape)


@imports("RIGHT_SHIFT")
def right_shift(node: Node, x: Tensor, count: Tensor) -> Tensor:
    """A count beyond the bits of the type stands for the nearest within them."""
    check_type("the count", count.info, INTEGERS)
    within = clamped(node, count, number(0, count), number(count.info.data_type.bits - 1, count))
    return binary(BinaryOperation.SHIFT_RIGHT, node, x, within)
