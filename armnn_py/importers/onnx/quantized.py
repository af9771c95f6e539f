"""Quantising and dequantising. ONNX's integer tensors are plain ones, and each node names the scales to read them by.

Constant scales and zero points become a `Quantization`. Those that it cannot hold, or that the model computes,
become elementwise arithmetic.
"""

import functools
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.graph.widened import Coded, Widened, is_worth_keeping
from armnn_py.importers.arithmetic import binary, clamped, compare, converted, unary
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.stored import data_type_of
from armnn_py.importers.ranges import positions
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor import DataType, Quantization, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import any_of, equal
from armnn_py.workloads.core import Rounding
from armnn_py.workloads.core.checks import NARROW_FLOATS, check_shape, check_type, normalized_axes
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.cast import CastDescriptor
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.quantization.dynamic import DynamicQuantizeDescriptor
from armnn_py.workloads.quantization.quantize import STORED_TYPES, DequantizeDescriptor, QuantizeDescriptor
from armnn_py.workloads.quantization.reinterpret import ReinterpretDescriptor

_CODES = (*STORED_TYPES, *(x for x in DataType if x.is_storage and x is not DataType.FLOAT8_E8M0FNU))
_add, _sub, _mul, _div = (functools.partial(binary, BinaryOperation[name]) for name in ("ADD", "SUB", "MUL", "DIV"))


def _number(value: float, data_type: DataType) -> Tensor:
    return Tensor.constant(np.array(value, data_type.dtype))


def _arithmetic_type(scale: Tensor) -> DataType:
    return DataType.FLOAT32 if scale.info.data_type is DataType.FLOAT8_E8M0FNU else scale.info.data_type


def stored_as(data_type: DataType, scale: Any, offset: Any, axis: int | None = None, rank: int = 0) -> TensorInfo:
    """An info for `like`. With an axis, its size there is that of the scales or offsets."""
    count = max(np.size(scale), np.size(offset))
    if count == 1:
        return TensorInfo((), data_type, quantization=Quantization(scale, offset))
    if axis is None or max(np.ndim(scale), np.ndim(offset)) > 1:
        raise UnsupportedError(f"there are {count} scales or zero points, where only one is supported")
    [axis] = normalized_axes([axis], rank)
    quantization = Quantization(np.full(count, scale) if np.size(scale) == 1 else scale, offset, axis)
    return TensorInfo([count] * rank, data_type, quantization=quantization)


def read_by(node: Node, x: Tensor, scale: Any, offset: Any, axis: int | None = None) -> Tensor:
    like = stored_as(x.info.data_type, scale, offset, axis, x.info.rank)
    return node.add(ReinterpretDescriptor(), x, like=like) if x.value is None else Tensor.constant(x.value, like)


def unlabelled(node: Node, x: Tensor) -> Tensor:
    return node.add(ReinterpretDescriptor(), x)


def zero_point_of(x: Tensor, zero_point: Tensor | None) -> Tensor:
    if zero_point is None:
        return _number(0, x.info.data_type)
    check_type("the zero point", zero_point.info, [x.info.data_type])
    return zero_point


def are_usual(scale: Tensor, zero_point: Tensor) -> bool:
    """Constant, and with no scale of zero or below, such as that of a dead channel."""
    return scale.value is not None and zero_point.value is not None and not np.any(scale.value <= 0)


def _is_quantization(x: Tensor, scale: Tensor, zero_point: Tensor, block_size: int) -> bool:
    is_plain = scale.info.data_type is DataType.FLOAT32 and not block_size and not zero_point.info.data_type.is_storage
    return is_plain and are_usual(scale, zero_point) and (scale.info.size == 1 or x.value is not None)


def along_axis(node: Node, x: Tensor, values: Tensor, axis: int, block_size: int) -> Tensor:
    """Scales or zero points, in a shape that broadcasts against `x`."""
    if block_size < 0:
        raise InvalidArgumentError(f"block_size is {block_size}; expected at least 0")
    if values.info.rank <= 1 and values.info.size == 1:
        return reshaped(node, values)
    [axis] = normalized_axes([axis], x.info.rank)
    if block_size > 0:
        expected = [(size - 1) // block_size + 1 if each == axis else size for each, size in enumerate(x.info.shape)]
        check_shape("the scale or zero point", values.info, tuple(expected), lambda: f"blocks of {block_size}")
        blocks = _div(node, positions(node, x.info.shape[axis]), node.tensor_of(block_size))
        return node.add(GatherDescriptor(axis=axis), values, blocks)
    require(
        values.info.rank == 1 and any_of(equal(values.info.size, x.info.shape[axis]), equal(values.info.size, 1)),
        lambda: f"the scale has shape {values.info.shape}, for axis {axis} of {x.info.shape}",
    )
    return reshaped(node, values, -1, *[1] * (x.info.rank - 1 - axis))


def saturated(node: Node, steps: Tensor, zero_point: Tensor) -> Tensor:
    """The cast saturates, except to the integers of less than 8 bits."""
    whole = converted(node, unary(ActivationFunction.ROUND, node, steps), DataType.FLOAT32)
    total, stored = _add(node, whole, converted(node, zero_point, DataType.FLOAT32)), zero_point.info.data_type
    if stored.is_storage:
        total = clamped(node, total, *(_number(limit, DataType.FLOAT32) for limit in stored.limits))
    return converted(node, total, stored)


def lowest_for_nan(node: Node, steps: Tensor) -> Tensor:
    """As in ONNX Runtime. A scale of 0 makes NaN of a zero."""
    is_number = compare(ComparisonOperation.EQUAL, node, steps, steps)
    return node.add(WhereDescriptor(), is_number, steps, _number(-np.inf, steps.info.data_type))


@imports("QuantizeLinear")
def quantize_linear(
    node: Node,
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,
) -> Tensor:
    has_offset = zero_point is not None
    zero_point = zero_point or _number(0, data_type_of(output_dtype) if output_dtype else DataType.UINT8)
    check_type("the zero point", zero_point.info, [data_type_of(output_dtype)] if output_dtype else _CODES)
    check_type("the result", zero_point.info, _CODES)
    working = data_type_of(precision) if precision else _arithmetic_type(scale)
    if not working.is_float:
        raise UnsupportedError(f"the division by the scale is in {working}, where only floats are supported")
    values, scale = converted(node, x, working), converted(node, scale, working)
    if _is_quantization(x, scale, zero_point, block_size):
        like = stored_as(zero_point.info.data_type, scale.value, zero_point.value, axis, x.info.rank)
        return unlabelled(node, node.add(QuantizeDescriptor(rounding=Rounding.ONNX), values, like=like))
    scale, zero_point = (along_axis(node, x, tensor, axis, block_size) for tensor in (scale, zero_point))
    steps, stored = _div(node, values, scale), zero_point.info.data_type
    if not stored.is_float:
        return saturated(node, lowest_for_nan(node, steps), zero_point)
    total = converted(node, steps, DataType.FLOAT32)
    total = _add(node, total, converted(node, zero_point, DataType.FLOAT32)) if has_offset else total
    return node.add(CastDescriptor(data_type=stored, saturate=bool(saturate)), total)


def _coded(node: Node, x: Tensor, scale: Tensor, zero_point: Tensor, axis: int, block_size: int) -> Coded | None:
    """A constant matrix of small integers."""
    is_small = x.info.data_type.is_integer and x.info.data_type.bits <= 8
    if (
        x.value is None
        or scale.value is None
        or zero_point.value is None
        or not (is_small and is_worth_keeping(x.info))
    ):
        return None
    if block_size <= 0:
        entries: list[Any] = [along_axis(node, x, tensor, axis, block_size).value for tensor in (scale, zero_point)]
        return Coded.of(x.value, *entries)
    [axis] = normalized_axes([axis], 2)
    block = (1, block_size) if axis else (block_size, 1)
    expected = tuple(-(-size // count) for size, count in zip(x.info.shape, block))
    if scale.info.shape != expected or zero_point.info.shape not in (expected, (), (1,)):
        return None
    return Coded(x.value, scale.value, np.broadcast_to(zero_point.value, expected), block)


@imports("DequantizeLinear")
def dequantize_linear(
    node: Node,
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Tensor:
    check_type("x", x.info, [*_CODES, DataType.INT32])
    zero_point, result = (
        zero_point_of(x, zero_point),
        data_type_of(output_dtype) if output_dtype else _arithmetic_type(scale),
    )
    if result is DataType.FLOAT32 and _is_quantization(x, scale, zero_point, block_size):
        values = node.add(DequantizeDescriptor(), read_by(node, x, scale.value, zero_point.value, axis))
    elif result in NARROW_FLOATS and (coded := _coded(node, x, scale, zero_point, axis, block_size)):
        values = Widened(coded, result)
    else:
        scale, zero_point = (along_axis(node, x, tensor, axis, block_size) for tensor in (scale, zero_point))
        stored, zero_point, scale = (converted(node, tensor, DataType.FLOAT32) for tensor in (x, zero_point, scale))
        values = _mul(node, _sub(node, stored, zero_point), scale)
    return converted(node, values, result)


@imports("DynamicQuantizeLinear")
def dynamic_quantize_linear(node: Node, x: Tensor) -> list[Tensor]:
    return node.add_with_outputs(DynamicQuantizeDescriptor(), x)
