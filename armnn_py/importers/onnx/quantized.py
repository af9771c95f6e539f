"""The quantised operators. ONNX's integer tensors are plain ones, and each node names the scales that it reads them by.

Constant scales and zero points become a `Quantization`. Those that it cannot hold, or that the model computes,
become elementwise arithmetic.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.graph.widened import Coded, Widened, is_worth_keeping
from armnn_py.importers.arithmetic import binary, clamped, compare, converted, unary
from armnn_py.importers.onnx.convolution import check_kernel, window_fields
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.stored import data_type_of
from armnn_py.importers.ranges import positions
from armnn_py.importers.shapes import reshaped, squeezed, unsqueezed
from armnn_py.tensor import DataType, Quantization, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import any_of, equal, is_known, maybe
from armnn_py.workloads.core import Descriptor, Rounding
from armnn_py.workloads.core.checks import NARROW_FLOATS, check_shape, check_type, normalized_axes
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.cast import CastDescriptor
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.products.batch_mat_mul import BatchMatMulDescriptor
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.products.headroom import HIGHEST_SUM, LARGEST_PRODUCT, summed_axes
from armnn_py.workloads.quantization.checks import BYTES
from armnn_py.workloads.quantization.quantize import STORED_TYPES, DequantizeDescriptor, QuantizeDescriptor
from armnn_py.workloads.quantization.real_values import scales_and_offsets
from armnn_py.workloads.quantization.reinterpret import ReinterpretDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation

_CODES = (*STORED_TYPES, *(x for x in DataType if x.is_storage and x is not DataType.FLOAT8_E8M0FNU))
_SUMS = TensorInfo((), DataType.INT32)
_add, _sub, _mul, _div, _minimum, _maximum = (
    functools.partial(binary, BinaryOperation[name]) for name in ("ADD", "SUB", "MUL", "DIV", "MINIMUM", "MAXIMUM")
)


def _number(value: float, data_type: DataType) -> Tensor:
    return Tensor.constant(np.array(value, data_type.dtype))


def _arithmetic_type(scale: Tensor) -> DataType:
    return DataType.FLOAT32 if scale.info.data_type is DataType.FLOAT8_E8M0FNU else scale.info.data_type


def _stored_as(data_type: DataType, scale: Any, offset: Any, axis: int | None = None, rank: int = 0) -> TensorInfo:
    """An info for `like`. With an axis, its size there is that of the scales or offsets."""
    count = max(np.size(scale), np.size(offset))
    if count == 1:
        return TensorInfo((), data_type, quantization=Quantization(scale, offset))
    if axis is None or max(np.ndim(scale), np.ndim(offset)) > 1:
        raise UnsupportedError(f"there are {count} scales or zero points, where only one is supported")
    [axis] = normalized_axes([axis], rank)
    quantization = Quantization(np.full(count, scale) if np.size(scale) == 1 else scale, offset, axis)
    return TensorInfo([count] * rank, data_type, quantization=quantization)


def _read_by(node: Node, x: Tensor, scale: Any, offset: Any, axis: int | None = None) -> Tensor:
    like = _stored_as(x.info.data_type, scale, offset, axis, x.info.rank)
    return node.add(ReinterpretDescriptor(), x, like=like) if x.value is None else Tensor.constant(x.value, like)


def _plain(node: Node, x: Tensor) -> Tensor:
    return node.add(ReinterpretDescriptor(), x)


def _zero_point(x: Tensor, zero_point: Tensor | None) -> Tensor:
    if zero_point is None:
        return _number(0, x.info.data_type)
    check_type("the zero point", zero_point.info, [x.info.data_type])
    return zero_point


def _are_usual(scale: Tensor, zero_point: Tensor) -> bool:
    """Constant, and with no scale of zero or below, such as that of a dead channel."""
    return scale.value is not None and zero_point.value is not None and not np.any(scale.value <= 0)


def _is_quantization(x: Tensor, scale: Tensor, zero_point: Tensor, block_size: int) -> bool:
    is_plain = scale.info.data_type is DataType.FLOAT32 and not block_size and not zero_point.info.data_type.is_storage
    return is_plain and _are_usual(scale, zero_point) and (scale.info.size == 1 or x.value is not None)


def _along(node: Node, x: Tensor, values: Tensor, axis: int, block_size: int) -> Tensor:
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


def _saturated(node: Node, steps: Tensor, zero_point: Tensor) -> Tensor:
    """The cast saturates, except to the integers of less than 8 bits."""
    whole = converted(node, unary(ActivationFunction.ROUND, node, steps), DataType.FLOAT32)
    total, stored = _add(node, whole, converted(node, zero_point, DataType.FLOAT32)), zero_point.info.data_type
    if stored.is_storage:
        total = clamped(node, total, *(_number(limit, DataType.FLOAT32) for limit in stored.limits))
    return converted(node, total, stored)


def _lowest_for_nan(node: Node, steps: Tensor) -> Tensor:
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
        like = _stored_as(zero_point.info.data_type, scale.value, zero_point.value, axis, x.info.rank)
        return _plain(node, node.add(QuantizeDescriptor(rounding=Rounding.ONNX), values, like=like))
    scale, zero_point = (_along(node, x, tensor, axis, block_size) for tensor in (scale, zero_point))
    steps, stored = _div(node, values, scale), zero_point.info.data_type
    if not stored.is_float:
        return _saturated(node, _lowest_for_nan(node, steps), zero_point)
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
        entries: list[Any] = [_along(node, x, tensor, axis, block_size).value for tensor in (scale, zero_point)]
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
        _zero_point(x, zero_point),
        data_type_of(output_dtype) if output_dtype else _arithmetic_type(scale),
    )
    if result is DataType.FLOAT32 and _is_quantization(x, scale, zero_point, block_size):
        values = node.add(DequantizeDescriptor(), _read_by(node, x, scale.value, zero_point.value, axis))
    elif result in NARROW_FLOATS and (coded := _coded(node, x, scale, zero_point, axis, block_size)):
        values = Widened(coded, result)
    else:
        scale, zero_point = (_along(node, x, tensor, axis, block_size) for tensor in (scale, zero_point))
        stored, zero_point, scale = (converted(node, tensor, DataType.FLOAT32) for tensor in (x, zero_point, scale))
        values = _mul(node, _sub(node, stored, zero_point), scale)
    return converted(node, values, result)


@imports("DynamicQuantizeLinear")
def dynamic_quantize_linear(node: Node, x: Tensor) -> list[Tensor]:
    check_type("x", x.info, [DataType.FLOAT32])
    zero, steps = (_number(value, DataType.FLOAT32) for value in (0, 255))
    low = _minimum(node, node.add(ReduceDescriptor(operation=ReduceOperation.MIN), x), zero)
    span = _sub(node, _maximum(node, node.add(ReduceDescriptor(operation=ReduceOperation.MAX), x), zero), low)
    scale = _div(
        node, node.add(WhereDescriptor(), compare(ComparisonOperation.EQUAL, node, span, zero), steps, span), steps
    )
    zero_point = _saturated(node, _div(node, _sub(node, zero, low), scale), _number(0, DataType.UINT8))
    return [_saturated(node, _div(node, x, scale), zero_point), scale, zero_point]


def _product_of(b: Tensor) -> Descriptor:
    if b.info.rank == 2:
        return FullyConnectedDescriptor(transpose_weights=False, rounding=Rounding.ONNX)
    return BatchMatMulDescriptor(rounding=Rounding.ONNX)


class Operand(NamedTuple):
    values: Tensor
    scale: Tensor
    zero_point: Tensor

    def has_quantization(self, per_channel: bool = False) -> bool:
        parts = (self.scale.info, self.zero_point.info)
        fits = all(x.size == 1 or (per_channel and x.rank == 1) for x in parts)
        return fits and _are_usual(self.scale, self.zero_point)

    def read(self, node: Node, axis: int | None = None) -> Tensor:
        scale, zero_point = node.constant("a scale", self.scale), node.constant("a zero point", self.zero_point)
        return _read_by(node, self.values, scale.astype(np.float32), zero_point, axis)


def _check_shapes(params: Descriptor, x: Tensor, w: Tensor) -> None:
    operator_of(params).outputs_for(params, [TensorInfo(side.info.shape) for side in (x, w)])


def _as_one_layer(
    node: Node, params: Descriptor, axis: int, x: Operand, w: Operand, y: Sequence[Tensor], bias: Tensor | None = None
) -> Tensor | None:
    """None unless each side has a `Quantization`. `axis` is that of the weights' output channels."""
    _check_shapes(params, x.values, w.values)
    scale, zero_point = y
    if not all(maybe(equal(tensor.info.size, 1)) for tensor in y):
        raise UnsupportedError("the result has several scales or zero points, where only one is supported")
    per_channel = w.values.info.rank > 1 and is_known(w.values.info.shape[axis])
    if not (x.has_quantization() and w.has_quantization(per_channel) and _are_usual(scale, zero_point)):
        return None
    like = _stored_as(zero_point.info.data_type, node.constant("a scale", scale).astype(np.float32), zero_point.value)
    return _plain(node, node.add(params, x.read(node), w.read(node, axis), bias, like=like))


def _rescaled(node: Node, sums: Tensor, x_scale: Tensor, w_scale: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    """With the same arithmetic as in one layer. The operands' scales broadcast against the sums."""
    check_type("the zero point", zero_point.info, BYTES)
    sums, x_scale, w_scale, scale = (converted(node, x, DataType.FLOAT32) for x in (sums, x_scale, w_scale, scale))
    steps = _mul(node, sums, _div(node, _mul(node, x_scale, w_scale), reshaped(node, scale)))
    return _saturated(node, _lowest_for_nan(node, steps), reshaped(node, zero_point))


def along_result(node: Node, values: Tensor, own: Tensor, other: Tensor, depth_axis: int) -> Tensor:
    """The scales or zero points of one matrix, in a shape that broadcasts against its product with the other.

    They are one number, a vector with one for each row or column, or like the matrix with a depth of 1.
    """
    if values.info.size == 1:
        return reshaped(node, values)
    rank = values.info.rank
    require(
        own.info.rank > 1 and rank <= own.info.rank and (rank == 1 or equal(values.info.shape[depth_axis], 1)),
        lambda: f"scales or zero points have shape {values.info.shape}, for {own.info.shape}",
    )
    # A product with a vector lacks that vector's axis.
    if other.info.rank == 1:
        return squeezed(node, values, axes=[depth_axis]) if rank > 1 else values
    return unsqueezed(node, values, axes=[depth_axis]) if rank == 1 else values


@imports("QLinearMatMul")
def q_linear_mat_mul(
    node: Node,
    a: Tensor,
    a_scale: Tensor,
    a_zero_point: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero_point: Tensor,
    y_scale: Tensor,
    y_zero_point: Tensor,
) -> Tensor:
    left, right = Operand(a, a_scale, a_zero_point), Operand(b, b_scale, b_zero_point)
    return requantized_product(node, left, right, y_scale, y_zero_point)


def requantized_product(
    node: Node, left: Operand, right: Operand, scale: Tensor, zero_point: Tensor, bias: Tensor | None = None
) -> Tensor:
    """`bias` is int32, and broadcasts against the sums."""
    a, b = left.values, right.values
    is_by_column = bias is None or bias.info.shape == b.info.shape[1:]
    if is_by_column and (result := _as_one_layer(node, _product_of(b), -1, left, right, (scale, zero_point), bias)):
        return result
    scales = along_result(node, left.scale, a, b, -1), along_result(node, right.scale, b, a, -2)
    sums = mat_mul_integer(node, a, b, left.zero_point, right.zero_point)
    if bias:
        sums = _add(node, *(converted(node, x, DataType.INT64) for x in (sums, bias)))
    return _rescaled(node, sums, *scales, scale, zero_point)


@imports("QLinearConv")
def q_linear_conv(
    node: Node,
    x: Tensor,
    x_scale: Tensor,
    x_zero_point: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero_point: Tensor,
    y_scale: Tensor,
    y_zero_point: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Sequence[int] = (),
    group: int = 1,
    kernel_shape: Sequence[int] = (),
    pads: Sequence[int] = (),
    strides: Sequence[int] = (),
) -> Tensor:
    check_kernel(kernel_shape, w)
    fields = window_fields(auto_pad, pads, strides, dilations)
    params = ConvolutionDescriptor(groups=group, rounding=Rounding.ONNX, **fields)
    data, weights = Operand(x, x_scale, x_zero_point), Operand(w, w_scale, w_zero_point)
    if result := _as_one_layer(node, params, 0, data, weights, (y_scale, y_zero_point), bias):
        return result
    sums = _convolved(params, node, x, w, x_zero_point, w_zero_point)
    if bias:
        check_type("the bias", bias.info, [DataType.INT32])
        sums = _add(node, *(converted(node, y, DataType.INT64) for y in (sums, _along(node, sums, bias, 1, 0))))
    return _rescaled(node, sums, reshaped(node, x_scale), _along(node, sums, w_scale, 1, 0), y_scale, y_zero_point)


def _with_offset(node: Node, x: Tensor, zero_point: Tensor | None, axis: int | None) -> tuple[Tensor, Tensor | None]:
    """The operand with its zero point if an offset can hold that. Else with none, and the zero point left over."""
    check_type("an operand", x.info, BYTES)
    zero_point = _zero_point(x, zero_point)
    if zero_point.value is None or (
        zero_point.info.size > 1 and (axis is None or zero_point.info.rank > 1 or x.value is None or x.info.rank == 1)
    ):
        return _read_by(node, x, 1, 0), zero_point
    return _read_by(node, x, 1, zero_point.value, axis), None


def _check_left_overs(params: Descriptor, x: Tensor, w: Tensor, weights: Tensor | None) -> None:
    """The shares of zero points that are left over are subtracted in int32, which must hold the result for any of them.

    `weights` is `w` with its zero point, if that is not left over.
    """
    _check_shapes(params, x, w)
    axes = summed_axes(params, w.info)
    depth = math.prod(w.info.shape[axis] for axis in axes)

    def refusal() -> str:
        return (
            f"a sum of {depth} products could leave int32; so many need one constant zero point for the data, and"
            " constant ones for the weights"
        )

    if maybe(fits := depth <= HIGHEST_SUM // LARGEST_PRODUCT):
        require(fits, refusal)
        return
    if weights and weights.value is not None:
        magnitudes = np.abs(weights.value - scales_and_offsets(weights.info)[1].astype(np.int16))
        if 255 * magnitudes.sum(axes, np.int64).max(initial=0) <= HIGHEST_SUM:
            return
    raise UnsupportedError(refusal())


@imports("MatMulInteger")
def mat_mul_integer(
    node: Node, a: Tensor, b: Tensor, a_zero_point: Tensor | None = None, b_zero_point: Tensor | None = None
) -> Tensor:
    """With zero points p and q left over, Σ (a − p)(b − q) is Σ ab − p · Σ (b − q) − q · Σ a."""
    (left, p), (right, q) = _with_offset(node, a, a_zero_point, None), _with_offset(node, b, b_zero_point, -1)
    if p or q:
        _check_left_overs(_product_of(b), a, b, None if q else right)
    result = node.add(_product_of(b), left, right, like=_SUMS)

    def share(factor: Tensor, own: Tensor, other: Tensor, zero_point: Tensor | None, axis: int) -> Tensor:
        """`axis` is the depth of `other`, whose sums the zero points of `own` multiply."""
        values, offset = (converted(node, x, DataType.INT32) for x in (other, _zero_point(other, zero_point)))
        centred = _sub(node, values, reshaped(node, offset) if offset.info.size == 1 else offset)
        sums = ReduceDescriptor(axes=max(axis, -other.info.rank), keep_dims=min(a.info.rank, b.info.rank) > 1)
        spread = along_result(node, converted(node, factor, DataType.INT32), own, other, -3 - axis)
        return _mul(node, spread, node.add(sums, centred))

    if p:
        result = _sub(node, result, share(p, a, b, b_zero_point, -2))
    if q:
        result = _sub(node, result, share(q, b, a, None if p else a_zero_point, -1))
    return result


@imports("ConvInteger")
def conv_integer(
    node: Node,
    x: Tensor,
    w: Tensor,
    x_zero_point: Tensor | None = None,
    w_zero_point: Tensor | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Sequence[int] = (),
    group: int = 1,
    kernel_shape: Sequence[int] = (),
    pads: Sequence[int] = (),
    strides: Sequence[int] = (),
) -> Tensor:
    check_kernel(kernel_shape, w)
    params = ConvolutionDescriptor(groups=group, **window_fields(auto_pad, pads, strides, dilations))
    return _convolved(params, node, x, w, x_zero_point, w_zero_point)


def _convolved(
    params: Descriptor, node: Node, x: Tensor, w: Tensor, x_zero_point: Tensor | None, w_zero_point: Tensor | None
) -> Tensor:
    """A zero point that is left over is spread over its operand's shape, convolved as well, and subtracted."""

    def terms(tensor: Tensor, zero_point: Tensor | None, axis: int | None) -> list[Tensor]:
        operand, left_over = _with_offset(node, tensor, zero_point, axis)
        if left_over is None:
            return [operand]
        zeros = binary(BinaryOperation.AND, node, tensor, _zero_point(tensor, None))
        spread = binary(BinaryOperation.OR, node, zeros, _along(node, tensor, left_over, 0, 0))
        return [operand, _read_by(node, spread, 1, 0)]

    inputs, weights = terms(x, x_zero_point, None), terms(w, w_zero_point, 0)
    if len(inputs) > 1 or len(weights) > 1:
        _check_left_overs(params, x, w, weights[0] if len(weights) == 1 else None)
    return _sub(node, *(_sub(node, *(node.add(params, data, y, like=_SUMS) for y in weights)) for data in inputs))
