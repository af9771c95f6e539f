"""The quantised operators. ONNX's integer tensors are plain ones, and each node names the scales that it reads them by.

Constant scales and zero points become a `Quantization`. Those that the model computes become elementwise arithmetic.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.convolution import check_kernel, window_fields
from armnn_py.importers.onnx.elementwise import binary, compare, converted, unary
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.stored import data_type_of
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor import DataType, Quantization, TensorInfo
from armnn_py.workloads.activation import ActivationFunction
from armnn_py.workloads.batch_mat_mul import BatchMatMulDescriptor
from armnn_py.workloads.comparison import ComparisonOperation
from armnn_py.workloads.convolution import ConvolutionDescriptor
from armnn_py.workloads.core import Descriptor, Rounding
from armnn_py.workloads.core.checks import check_type, normalized_axes
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.elementwise_binary import BinaryOperation
from armnn_py.workloads.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.gather import GatherDescriptor
from armnn_py.workloads.quantize import STORED_TYPES, DequantizeDescriptor, QuantizeDescriptor
from armnn_py.workloads.quantized.checks import BYTES
from armnn_py.workloads.quantized.reinterpret import ReinterpretDescriptor
from armnn_py.workloads.reduce import ReduceDescriptor, ReduceOperation
from armnn_py.workloads.reshape import kept
from armnn_py.workloads.where import WhereDescriptor

_SUMS = TensorInfo((), DataType.INT32)
_add, _sub, _mul, _div, _minimum, _maximum = (
    functools.partial(binary, BinaryOperation[name]) for name in ("ADD", "SUB", "MUL", "DIV", "MINIMUM", "MAXIMUM")
)


def _number(value: float, data_type: DataType) -> Tensor:
    return Tensor.constant(np.array(value, data_type.dtype))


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


def _is_quantization(x: Tensor, scale: Tensor, zero_point: Tensor, block_size: int) -> bool:
    is_constant = scale.value is not None and zero_point.value is not None and scale.info.data_type is DataType.FLOAT32
    return is_constant and not block_size and (scale.info.size == 1 or x.value is not None)


def _along(node: Node, x: Tensor, values: Tensor, axis: int, block_size: int) -> Tensor:
    """Scales or zero points, in a shape that broadcasts against `x`."""
    if values.info.rank <= 1 and values.info.size == 1:
        return reshaped(node, values)
    [axis] = normalized_axes([axis], x.info.rank)
    if block_size > 0:
        return node.add(GatherDescriptor(axis=axis), values, np.arange(node.shape("x", x)[axis]) // block_size)
    if values.info.rank != 1 or values.info.shape[0] != x.info.shape[axis]:
        raise InvalidArgumentError(f"the scale has shape {values.info.shape}, for axis {axis} of {x.info.shape}")
    return reshaped(node, values, -1, *[1] * (x.info.rank - 1 - axis))


def _saturated(node: Node, steps: Tensor, zero_point: Tensor) -> Tensor:
    """The cast saturates."""
    whole = converted(node, unary(ActivationFunction.ROUND, node, steps), DataType.FLOAT32)
    return converted(node, _add(node, whole, converted(node, zero_point, DataType.FLOAT32)), zero_point.info.data_type)


# `saturate` bears on the 8-bit floats alone.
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
    zero_point = zero_point or _number(0, data_type_of(output_dtype) if output_dtype else DataType.UINT8)
    check_type("the zero point", zero_point.info, [data_type_of(output_dtype)] if output_dtype else STORED_TYPES)
    node.expect(zero_point.info.with_shape(x.info.shape))
    working = data_type_of(precision) if precision else scale.info.data_type
    values, scale = converted(node, x, working), converted(node, scale, working)
    if _is_quantization(x, scale, zero_point, block_size):
        like = _stored_as(zero_point.info.data_type, scale.value, zero_point.value, axis, x.info.rank)
        return _plain(node, node.add(QuantizeDescriptor(rounding=Rounding.ONNX), values, like=like))
    scale, zero_point = (_along(node, x, tensor, axis, block_size) for tensor in (scale, zero_point))
    return _saturated(node, _div(node, values, scale), zero_point)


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
    check_type("x", x.info, [*STORED_TYPES, DataType.INT32])
    zero_point, result = (
        _zero_point(x, zero_point),
        data_type_of(output_dtype) if output_dtype else scale.info.data_type,
    )
    node.expect(TensorInfo(x.info.shape, result))
    if _is_quantization(x, scale, zero_point, block_size):
        values = node.add(DequantizeDescriptor(), _read_by(node, x, scale.value, zero_point.value, axis))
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


def _linear(
    node: Node,
    params: Descriptor,
    axis: int,
    x: Sequence[Tensor],
    w: Sequence[Tensor],
    y: Sequence[Tensor],
    bias: Tensor | None,
) -> Tensor:
    """`x` and `w` are each a tensor, its scale and its zero point. `axis` is that of the weights' output channels."""
    [inferred] = operator_of(params).outputs_for(params, [TensorInfo(operand[0].info.shape) for operand in (x, w)])
    node.expect(y[1].info.with_shape(inferred.shape), keeps_axes=False)

    def constants(scale: Tensor, zero_point: Tensor) -> tuple[Any, Any]:
        return node.constant("a scale", scale).astype(np.float32), node.constant("a zero point", zero_point)

    data, weights = _read_by(node, x[0], *constants(*x[1:])), _read_by(node, w[0], *constants(*w[1:]), axis)
    return _plain(node, node.add(params, data, weights, bias, like=_stored_as(y[1].info.data_type, *constants(*y))))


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
    operands = (a, a_scale, a_zero_point), (b, b_scale, b_zero_point), (y_scale, y_zero_point)
    return _linear(node, _product_of(b), -1, *operands, None)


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
    operands = (x, x_scale, x_zero_point), (w, w_scale, w_zero_point), (y_scale, y_zero_point)
    return _linear(node, ConvolutionDescriptor(groups=group, rounding=Rounding.ONNX, **fields), 0, *operands, bias)


def _with_offset(node: Node, x: Tensor, zero_point: Tensor | None, axis: int | None) -> tuple[Tensor, Tensor | None]:
    """The operand with its zero point if an offset can hold that. Else with none, and the zero point left over."""
    check_type("an operand", x.info, BYTES)
    zero_point = _zero_point(x, zero_point)
    if zero_point.value is None or (
        zero_point.info.size > 1 and (axis is None or zero_point.info.rank > 1 or x.value is None)
    ):
        return _read_by(node, x, 1, 0), zero_point
    return _read_by(node, x, 1, zero_point.value, axis), None


@imports("MatMulInteger")
def mat_mul_integer(
    node: Node, a: Tensor, b: Tensor, a_zero_point: Tensor | None = None, b_zero_point: Tensor | None = None
) -> Tensor:
    """With zero points p and q left over, Σ (a − p)(b − q) is Σ ab − p · Σ (b − q) − q · Σ a."""
    (left, p), (right, q) = _with_offset(node, a, a_zero_point, None), _with_offset(node, b, b_zero_point, -1)
    result = node.add(_product_of(b), left, right, like=_SUMS)

    def share(factor: Tensor, x: Tensor, zero_point: Tensor | None, axis: int) -> Tensor:
        values, offset = (converted(node, tensor, DataType.INT32) for tensor in (x, _zero_point(x, zero_point)))
        sums = ReduceDescriptor(axes=max(axis, -x.info.rank), keep_dims=min(a.info.rank, b.info.rank) > 1)
        return _mul(node, converted(node, factor, DataType.INT32), node.add(sums, _sub(node, values, offset)))

    if p is not None:
        per_row = reshaped(node, p, *kept([0]), 1) if p.info.rank == 1 and min(a.info.rank, b.info.rank) > 1 else p
        result = _sub(node, result, share(per_row, b, b_zero_point, -2))
    if q is not None:
        result = _sub(node, result, share(q, a, None if p else a_zero_point, -1))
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
    """A zero point that is left over is spread over its operand's shape, convolved as well, and subtracted."""
    check_kernel(kernel_shape, w)
    params = ConvolutionDescriptor(groups=group, **window_fields(auto_pad, pads, strides, dilations))

    def terms(tensor: Tensor, zero_point: Tensor | None, axis: int | None) -> list[Tensor]:
        operand, left_over = _with_offset(node, tensor, zero_point, axis)
        if left_over is None:
            return [operand]
        zeros = binary(BinaryOperation.AND, node, tensor, _zero_point(tensor, None))
        spread = binary(BinaryOperation.OR, node, zeros, _along(node, tensor, left_over, 0, 0))
        return [operand, _read_by(node, spread, 1, 0)]

    weights = terms(w, w_zero_point, 0)
    parts = [
        _sub(node, *(node.add(params, data, y, like=_SUMS) for y in weights)) for data in terms(x, x_zero_point, None)
    ]
    return _sub(node, *parts)
