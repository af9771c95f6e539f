"""A float operator between dequantising and quantising, which graph/passes/fuse_quantized_pairs.py makes one layer.

Each tensor is followed by its scale and its zero point.
"""

import math
from collections.abc import Sequence

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, number, unary
from armnn_py.importers.onnx.contrib.registry import imports
from armnn_py.importers.onnx.convolution import window_fields
from armnn_py.importers.onnx.elementwise import leaky_relu, where
from armnn_py.importers.onnx.integer_products import q_linear_conv
from armnn_py.importers.onnx.movement import concat, transpose
from armnn_py.importers.onnx.node import Node
from armnn_py.importers.onnx.quantized import dequantize_linear, quantize_linear
from armnn_py.importers.onnx.reduction import axes_from
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor import DataLayout, DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal
from armnn_py.workloads.core.checks import check_rank, check_type
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.normalization.softmax import SoftmaxDescriptor
from armnn_py.workloads.quantization.checks import BYTES
from armnn_py.workloads.reductions.pooling import PoolingAlgorithm, PoolingDescriptor, ShortInput


def _encoding(node: Node, like: Tensor, scale: Tensor, zero_point: Tensor | None) -> list[Tensor]:
    zero_point = zero_point or number(0, like)
    for role, x, types in (("a scale", scale, [DataType.FLOAT32]), ("a zero point", zero_point, [like.info.data_type])):
        check_type(role, x.info, types)
        _check_is_single(role, x)
    return [reshaped(node, scale), reshaped(node, zero_point)]


def _check_is_single(role: str, x: Tensor) -> None:
    require(equal(x.info.size, 1), lambda: f"{role} has shape {x.info.shape}; expected one number")


def real_values(node: Node, x: Tensor, scale: Tensor, zero_point: Tensor | None) -> Tensor:
    check_type("an operand", x.info, BYTES)
    return dequantize_linear(node, x, *_encoding(node, x, scale, zero_point))


def _stored(node: Node, y: Tensor, like: Tensor, scale: Tensor, zero_point: Tensor | None) -> Tensor:
    return quantize_linear(node, y, *_encoding(node, like, scale, zero_point))


def _layout(channels_last: int) -> DataLayout:
    return DataLayout.NHWC if channels_last else DataLayout.NCHW


# These two served 16-bit integers before ONNX's did.
@imports("QuantizeLinear")
def quantize(node: Node, x: Tensor, scale: Tensor, zero_point: Tensor | None, *, axis: int = 1) -> Tensor:
    return quantize_linear(node, x, scale, zero_point, axis=axis)


@imports("DequantizeLinear")
def dequantize(node: Node, x: Tensor, scale: Tensor, zero_point: Tensor | None, *, axis: int = 1) -> Tensor:
    return dequantize_linear(node, x, scale, zero_point, axis=axis)


def _import_binary(op_type: str, operation: BinaryOperation) -> None:
    @imports(op_type)
    def of_pairs(
        node: Node,
        a: Tensor,
        a_scale: Tensor,
        a_zero_point: Tensor | None,
        b: Tensor,
        b_scale: Tensor,
        b_zero_point: Tensor | None,
        y_scale: Tensor,
        y_zero_point: Tensor | None,
    ) -> Tensor:
        y = binary(
            operation, node, real_values(node, a, a_scale, a_zero_point), real_values(node, b, b_scale, b_zero_point)
        )
        return _stored(node, y, a, y_scale, y_zero_point)


_import_binary("QLinearAdd", BinaryOperation.ADD)
_import_binary("QLinearMul", BinaryOperation.MUL)


@imports("QLinearSigmoid")
def q_linear_sigmoid(
    node: Node, x: Tensor, scale: Tensor, zero_point: Tensor | None, y_scale: Tensor, y_zero_point: Tensor | None
) -> Tensor:
    y = unary(ActivationFunction.SIGMOID, node, real_values(node, x, scale, zero_point))
    return _stored(node, y, x, y_scale, y_zero_point)


@imports("QLinearLeakyRelu")
def q_linear_leaky_relu(
    node: Node,
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None,
    y_scale: Tensor,
    y_zero_point: Tensor | None,
    *,
    alpha: float = 0.01,
) -> Tensor:
    return _stored(
        node, leaky_relu(node, real_values(node, x, scale, zero_point), alpha=alpha), x, y_scale, y_zero_point
    )


@imports("QLinearSoftmax")
def q_linear_softmax(
    node: Node,
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None,
    y_scale: Tensor,
    y_zero_point: Tensor | None,
    *,
    opset: int,
    axis: int = -1,
) -> Tensor:
    axes = axes_from(axis, x)
    y = node.add(SoftmaxDescriptor(axis=axes if opset < 13 else axes[0]), real_values(node, x, scale, zero_point))
    return _stored(node, y, x, y_scale, y_zero_point)


@imports("QLinearGlobalAveragePool")
def q_linear_global_average_pool(
    node: Node,
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None,
    y_scale: Tensor,
    y_zero_point: Tensor | None,
    *,
    channels_last: int = 0,
) -> Tensor:
    params = PoolingDescriptor(algorithm=PoolingAlgorithm.AVERAGE, data_layout=_layout(channels_last))
    return _stored(node, node.add(params, real_values(node, x, scale, zero_point)), x, y_scale, y_zero_point)


@imports("QLinearAveragePool")
def q_linear_average_pool(
    node: Node,
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None,
    y_scale: Tensor,
    y_zero_point: Tensor | None,
    *,
    kernel_shape: Sequence[int],
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
    channels_last: int = 0,
    count_include_pad: int = 0,
    pads: Sequence[int] = (),
    strides: Sequence[int] = (),
) -> Tensor:
    # Unlike AveragePool, it then also counts the taps that hang over the padding.
    counts_all = bool(ceil_mode and count_include_pad)
    params = PoolingDescriptor(
        algorithm=PoolingAlgorithm.SUM if counts_all else PoolingAlgorithm.AVERAGE,
        kernel=tuple(kernel_shape),
        ceil_mode=bool(ceil_mode),
        count_include_pad=bool(count_include_pad) and not counts_all,
        short_input=ShortInput.CLIPPED if ceil_mode else ShortInput.PADDED,
        data_layout=_layout(channels_last),
        **window_fields(auto_pad, pads, strides, ()),
    )
    y = node.add(params, real_values(node, x, scale, zero_point))
    if counts_all:
        y = binary(BinaryOperation.DIV, node, y, number(math.prod(kernel_shape), y))
    return _stored(node, y, x, y_scale, y_zero_point)


@imports("QLinearConcat")
def q_linear_concat(node: Node, y_scale: Tensor, y_zero_point: Tensor, *inputs: Tensor | None, axis: int) -> Tensor:
    given = [x for x in inputs if x]
    if not given or len(given) % 3 or len(given) < len(inputs):
        raise InvalidArgumentError("expected a tensor, a scale and a zero point for each part")
    parts = [real_values(node, *given[first : first + 3]) for first in range(0, len(given), 3)]
    return _stored(node, concat(node, *parts, axis=axis), given[0], y_scale, y_zero_point)


@imports("QLinearWhere")
def q_linear_where(
    node: Node,
    condition: Tensor,
    a: Tensor,
    a_scale: Tensor,
    a_zero_point: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero_point: Tensor,
    y_scale: Tensor,
    y_zero_point: Tensor,
) -> Tensor:
    y = where(node, condition, real_values(node, a, a_scale, a_zero_point), real_values(node, b, b_scale, b_zero_point))
    return _stored(node, y, a, y_scale, y_zero_point)


@imports("QLinearConv")
def q_linear_conv_in_any_layout(
    node: Node,
    x: Tensor,
    x_scale: Tensor,
    x_zero_point: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero_point: Tensor,
    y_scale: Tensor,
    y_zero_point: Tensor,
    bias: Tensor | None,
    *,
    auto_pad: str = "NOTSET",
    channels_last: int = 0,
    dilations: Sequence[int] = (),
    group: int = 1,
    kernel_shape: Sequence[int] = (),
    pads: Sequence[int] = (),
    strides: Sequence[int] = (),
) -> Tensor:
    """The pass that chooses layouts cancels the transposes."""
    check_rank("the input", x.info, 3, 5)
    layout, rank = _layout(channels_last), x.info.rank
    y = q_linear_conv(
        node,
        transpose(node, x, perm=layout.order_to(DataLayout.NCHW, rank)),
        *(x_scale, x_zero_point, w, w_scale, w_zero_point, y_scale, y_zero_point, bias),
        auto_pad=auto_pad,
        dilations=dilations,
        group=group,
        kernel_shape=kernel_shape,
        pads=pads,
        strides=strides,
    )
    return transpose(node, y, perm=DataLayout.NCHW.order_to(layout, rank))
