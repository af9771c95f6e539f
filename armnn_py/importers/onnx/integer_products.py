"""Matrix products and convolutions of bytes, with int32 sums or with a quantised result."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from armnn_py.errors import UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted
from armnn_py.importers.onnx.convolution import check_kernel, window_fields
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.quantized import (
    along_axis,
    are_usual,
    lowest_for_nan,
    read_by,
    saturated,
    stored_as,
    unlabelled,
    zero_point_of,
)
from armnn_py.importers.shapes import reshaped, squeezed, unsqueezed
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal, is_known, maybe
from armnn_py.workloads.core import Descriptor, Rounding
from armnn_py.workloads.core.checks import check_type
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.products.batch_mat_mul import BatchMatMulDescriptor
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.products.dynamic import DynamicProductDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.products.headroom import HIGHEST_SUM, LARGEST_PRODUCT, summed_axes
from armnn_py.workloads.quantization.checks import BYTES, quantization_of
from armnn_py.workloads.quantization.dynamic import DynamicQuantizeDescriptor
from armnn_py.workloads.quantization.real_values import scales_and_offsets
from armnn_py.workloads.reductions.reduce import ReduceDescriptor

_SUMS = TensorInfo((), DataType.INT32)
_add, _sub, _mul, _div = (functools.partial(binary, BinaryOperation[name]) for name in ("ADD", "SUB", "MUL", "DIV"))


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
        return fits and are_usual(self.scale, self.zero_point)

    def read(self, node: Node, axis: int | None = None) -> Tensor:
        scale, zero_point = node.constant("a scale", self.scale), node.constant("a zero point", self.zero_point)
        return read_by(node, self.values, scale.astype(np.float32), zero_point, axis)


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
    if not (x.has_quantization() and w.has_quantization(per_channel) and are_usual(scale, zero_point)):
        return None
    like = stored_as(zero_point.info.data_type, node.constant("a scale", scale).astype(np.float32), zero_point.value)
    return unlabelled(node, node.add(params, x.read(node), w.read(node, axis), bias, like=like))


def _rescaled(node: Node, sums: Tensor, x_scale: Tensor, w_scale: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    """With the same arithmetic as in one layer. The operands' scales broadcast against the sums."""
    check_type("the zero point", zero_point.info, BYTES)
    sums, x_scale, w_scale, scale = (converted(node, x, DataType.FLOAT32) for x in (sums, x_scale, w_scale, scale))
    steps = _mul(node, sums, _div(node, _mul(node, x_scale, w_scale), reshaped(node, scale)))
    return saturated(node, lowest_for_nan(node, steps), reshaped(node, zero_point))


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
        sums = _add(node, *(converted(node, y, DataType.INT64) for y in (sums, along_axis(node, sums, bias, 1, 0))))
    return _rescaled(node, sums, reshaped(node, x_scale), along_axis(node, sums, w_scale, 1, 0), y_scale, y_zero_point)


def _with_offset(node: Node, x: Tensor, zero_point: Tensor | None, axis: int | None) -> tuple[Tensor, Tensor | None]:
    """The operand with its zero point if an offset can hold that. Else with none, and the zero point left over."""
    check_type("an operand", x.info, BYTES)
    zero_point = zero_point_of(x, zero_point)
    if zero_point.value is None or (
        zero_point.info.size > 1 and (axis is None or zero_point.info.rank > 1 or x.value is None or x.info.rank == 1)
    ):
        return read_by(node, x, 1, 0), zero_point
    return read_by(node, x, 1, zero_point.value, axis), None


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


def _of_floats(node: Node, params: Descriptor, x: Tensor, zero_point: Tensor | None, weights: Tensor) -> Tensor | None:
    """The sums as one layer on the floats that `x` was quantised from, if the model did that and has the weights."""
    maker = node.network.maker_of(x)
    if not maker or not isinstance(maker.params, DynamicQuantizeDescriptor) or zero_point is not maker.outputs[2]:
        return None
    has_weights = weights.value is not None and weights.info.size > 0
    if not has_weights or not isinstance(params, ConvolutionDescriptor | FullyConnectedDescriptor):
        return None
    dynamic = DynamicProductDescriptor(product=params, weight_offsets=tuple(quantization_of(weights.info).offsets))
    return node.add(dynamic, maker.inputs[0], unlabelled(node, weights))


@imports("MatMulInteger")
def mat_mul_integer(
    node: Node, a: Tensor, b: Tensor, a_zero_point: Tensor | None = None, b_zero_point: Tensor | None = None
) -> Tensor:
    """With zero points p and q left over, Σ (a − p)(b − q) is Σ ab − p · Σ (b − q) − q · Σ a."""
    (left, p), (right, q) = _with_offset(node, a, a_zero_point, None), _with_offset(node, b, b_zero_point, -1)
    if p or q:
        _check_left_overs(_product_of(b), a, b, None if q else right)
    if not q and (sums := _of_floats(node, _product_of(b), a, p, right)):
        return sums
    result = node.add(_product_of(b), left, right, like=_SUMS)

    def share(factor: Tensor, own: Tensor, other: Tensor, zero_point: Tensor | None, axis: int) -> Tensor:
        """`axis` is the depth of `other`, whose sums the zero points of `own` multiply."""
        values, offset = (converted(node, x, DataType.INT32) for x in (other, zero_point_of(other, zero_point)))
        centred = _sub(node, values, reshaped(node, offset) if offset.info.size == 1 else offset)
        summing = ReduceDescriptor(axes=max(axis, -other.info.rank), keep_dims=min(a.info.rank, b.info.rank) > 1)
        spread = along_result(node, converted(node, factor, DataType.INT32), own, other, -3 - axis)
        return _mul(node, spread, node.add(summing, centred))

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
        zeros = binary(BinaryOperation.AND, node, tensor, zero_point_of(tensor, None))
        spread = binary(BinaryOperation.OR, node, zeros, along_axis(node, tensor, left_over, 0, 0))
        return [operand, read_by(node, spread, 1, 0)]

    inputs, weights = terms(x, x_zero_point, None), terms(w, w_zero_point, 0)
    if len(inputs) > 1 or len(weights) > 1:
        _check_left_overs(params, x, w, weights[0] if len(weights) == 1 else None)
    if len(weights) == 1 and (sums := _of_floats(node, params, x, x_zero_point, weights[0])):
        return sums
    return _sub(node, *(_sub(node, *(node.add(params, data, y, like=_SUMS) for y in weights)) for data in inputs))
