"""Convolutions and matrix products."""

import math

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.shapes import reshaped, transposed
from armnn_py.importers.tflite import hybrid
from armnn_py.importers.tflite.elementwise import with_activation
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.importers.tflite.stored import BlockWeights, SparseWeights
from armnn_py.importers.tflite.windows import auto_padding
from armnn_py.tensor import DataLayout, DataType
from armnn_py.tensor.dimensions import settle, unknown
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads.core import Descriptor
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type
from armnn_py.workloads.movement.transpose import TransposeDescriptor
from armnn_py.workloads.products.batch_mat_mul import BatchMatMulDescriptor
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.quantization.checks import limits_of


def _channels(x: Tensor, rank: int) -> int:
    check_rank("the input", x.info, rank, rank)
    return x.info.shape[-1]


def _input_channels(node: Node, x: Tensor, weights: Tensor, outputs_axis: int) -> int:
    """They set the number of groups, so the layer waits for them if they are open."""
    channels = _channels(x, 4)
    node.expect(x.info.with_shape((x.info.shape[0], unknown(), unknown(), weights.info.shape[outputs_axis])))
    settle(channels, weights.info.shape[-1])
    return channels


def weighted(
    node: Node, params: Descriptor, activation: int, x: Tensor, weights: Tensor, bias: Tensor | None
) -> Tensor:
    """An integer bias counts in the product of the file's scales, and the layer's in that of their magnitudes."""
    if bias and bias.info.data_type.dtype.kind == "i" and len(node.signs) == 2 and min(map(np.min, node.signs)) < 0:
        if {len(signs) for signs in node.signs} - {1, bias.info.size}:
            raise InvalidArgumentError(f"the scales do not fit a bias of shape {bias.info.shape}")
        counts = node.constant("the bias", bias).astype(np.int64) * node.signs[0] * node.signs[1]
        bias = Tensor.constant(np.minimum(counts, limits_of(bias.info)[1]).astype(bias.info.data_type.dtype))
    return with_activation(node, params, activation, x, weights, bias)


@imports("CONV_2D")
def conv_2d(
    node: Node,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    *,
    padding: int,
    stride_h: int,
    stride_w: int,
    dilation_h_factor: int,
    dilation_w_factor: int,
    fused_activation_function: int,
    quantized_bias_type: int = 0,  # repeats the type of the bias
) -> Tensor:
    check_rank("the weights tensor", weights.info, 4, 4)
    params = ConvolutionDescriptor(
        strides=(stride_h, stride_w),
        dilations=(dilation_h_factor, dilation_w_factor),
        padding=auto_padding(padding),
        groups=max(_input_channels(node, x, weights, 0) // (weights.info.shape[3] or 1), 1),
        data_layout=DataLayout.NHWC,
    )
    scales = set(weights.info.quantization.scales if weights.info.quantization else ())
    operands = hybrid.operands(node, x, weights, asymmetric=len(scales) > 1 or params.groups > 1)
    return weighted(node, params, fused_activation_function, *operands, bias)


@imports("DEPTHWISE_CONV_2D")
def depthwise_conv_2d(
    node: Node,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    *,
    padding: int,
    stride_h: int,
    stride_w: int,
    dilation_h_factor: int,
    dilation_w_factor: int,
    fused_activation_function: int,
    depth_multiplier: int,  # LiteRT too goes by the shapes
) -> Tensor:
    check_rank("the weights tensor", weights.info, 4, 4)
    check_shape("the weights tensor", weights.info, (1, *weights.info.shape[1:]))
    params = ConvolutionDescriptor(
        strides=(stride_h, stride_w),
        dilations=(dilation_h_factor, dilation_w_factor),
        padding=auto_padding(padding),
        groups=_input_channels(node, x, weights, 3),
        data_layout=DataLayout.NHWC,
    )
    ohwi = node.add(TransposeDescriptor(permutation=(3, 1, 2, 0)), weights)
    return weighted(node, params, fused_activation_function, *hybrid.operands(node, x, ohwi), bias)


@imports("CONV_3D")
def conv_3d(
    node: Node,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    *,
    padding: int,
    stride_d: int,
    stride_h: int,
    stride_w: int,
    dilation_d_factor: int,
    dilation_h_factor: int,
    dilation_w_factor: int,
    fused_activation_function: int,
) -> Tensor:
    params = ConvolutionDescriptor(
        strides=(stride_d, stride_h, stride_w),
        dilations=(dilation_d_factor, dilation_h_factor, dilation_w_factor),
        padding=auto_padding(padding),
        data_layout=DataLayout.NDHWC,
    )
    odhwi = transposed(node, weights, 4, 0, 1, 2, 3)
    return weighted(node, params, fused_activation_function, *hybrid.operands(node, x, odhwi), bias)


@imports("FULLY_CONNECTED")
def fully_connected(
    node: Node,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    *,
    fused_activation_function: int = 0,
    keep_num_dims: bool = False,
    asymmetric_quantize_inputs: bool = False,
    quantized_bias_type: int = 0,  # repeats the type of the bias
) -> Tensor:
    if not keep_num_dims and x.info.shape[1:] != weights.info.shape[1:]:
        node.expect_rank(x, 2)
        x = reshaped(node, x, -1, _channels(weights, 2))
    if isinstance(weights, SparseWeights) and x.info.quantization:
        return _as_convolution(node, fused_activation_function, x, weights, bias)
    if isinstance(weights, BlockWeights):
        check_type("the input", x.info, [DataType.FLOAT32])
        x = hybrid.on_byte_grid(node, x, [-1], asymmetric=True)
    operands = hybrid.operands(node, x, weights, asymmetric_quantize_inputs, [-1])
    return weighted(node, FullyConnectedDescriptor(), fused_activation_function, *operands, bias)


def _as_convolution(node: Node, activation: int, x: Tensor, weights: Tensor, bias: Tensor | None) -> Tensor:
    """LiteRT rounds a product with sparse weights as it rounds a convolution, and not as one with dense weights."""
    check_rank("the input", x.info, 1, MAX_RANK)
    check_rank("the weights tensor", weights.info, 2, 2)
    pixels = reshaped(node, x, 1, 1, math.prod(x.info.shape[:-1]), x.info.shape[-1])
    filters = Tensor.constant(node.constant("the weights", weights)[:, None, None], like=weights.info)
    y = weighted(node, ConvolutionDescriptor(data_layout=DataLayout.NHWC), activation, pixels, filters, bias)
    return reshaped(node, y, *x.info.shape[:-1], weights.info.shape[0])


@imports("BATCH_MATMUL")
def batch_matmul(
    node: Node,
    x: Tensor,
    y: Tensor,
    *,
    adj_x: bool = False,
    adj_y: bool = False,
    asymmetric_quantize_inputs: bool = False,
) -> Tensor:
    node.expect_rank(x, max(x.info.rank, y.info.rank))
    params: Descriptor = BatchMatMulDescriptor(transpose_x=adj_x, transpose_y=adj_y)
    # Quantised, the two round differently.
    if y.info.rank == 2 and not adj_x and not x.info.quantization:
        params = FullyConnectedDescriptor(transpose_weights=adj_y)
    return node.add_result(params, *hybrid.operands(node, x, y, asymmetric_quantize_inputs, [-2 if adj_x else -1]))
