"""Transposed convolutions."""

from collections.abc import Sequence

from armnn_py.graph.graph import Tensor
from armnn_py.importers.shapes import transposed
from armnn_py.importers.tflite import hybrid
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.importers.tflite.weighted import weighted
from armnn_py.importers.tflite.windows import auto_padding
from armnn_py.tensor import DataLayout
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, choose, shapes_equal, unknown
from armnn_py.workloads.core.checks import check_rank, check_shape
from armnn_py.workloads.core.window import AutoPadding, PerAxis, window_axes
from armnn_py.workloads.products.transpose_convolution import TransposeConvolutionDescriptor


def _expect(node: Node, x: Tensor, weights: Tensor, rank: int) -> None:
    check_rank("the input", x.info, rank, rank)
    check_rank("the weights tensor", weights.info, rank, rank)
    node.expect(x.info.with_shape((x.info.shape[0], *(unknown() for _ in range(rank - 2)), weights.info.shape[0])))


def _sizes_in(node: Node, output_shape: Tensor, rank: int) -> list[int]:
    check_shape("output_shape", output_shape.info, (rank,))
    return node.numbers("output_shape", output_shape)[1:-1]


def _descriptor(
    x: Tensor, weights: Tensor, sizes: Sequence[int], padding: int, strides: tuple[int, ...], dilations: PerAxis = 1
) -> TransposeConvolutionDescriptor:
    forward = window_axes(sizes, weights.info.shape[1:-1], strides, dilations, auto_padding(padding))
    require(
        shapes_equal([axis.outputs for axis in forward], x.info.shape[1:-1]),
        lambda: f"a convolution of sizes {sizes} does not give the input's {x.info.shape[1:-1]}",
    )
    # With the sizes given, SAME cuts what is too much, and that is nothing where the file says VALID.
    return TransposeConvolutionDescriptor(
        strides=strides,
        dilations=dilations,
        padding=AutoPadding.SAME,
        output_sizes=tuple(sizes),
        data_layout=DataLayout.NHWC,
    )


@imports("TRANSPOSE_CONV")
def transpose_conv(
    node: Node,
    output_shape: Tensor,
    weights: Tensor,
    x: Tensor,
    bias: Tensor | None = None,
    *,
    padding: int,
    stride_h: int,
    stride_w: int,
    fused_activation_function: int,
    quantized_bias_type: int,  # repeats the type of the bias
) -> Tensor:
    _expect(node, x, weights, 4)
    params = _descriptor(x, weights, _sizes_in(node, output_shape, 4), padding, (stride_h, stride_w))
    return weighted(node, params, fused_activation_function, *hybrid.operands(node, x, weights), bias)


@imports("CONV_3D_TRANSPOSE")
def conv_3d_transpose(
    node: Node,
    output_shape: Tensor,
    weights: Tensor,
    x: Tensor,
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
    check_rank("the weights tensor", weights.info, 5, 5)
    odhwi = transposed(node, weights, 3, 0, 1, 2, 4)
    _expect(node, x, odhwi, 5)
    strides, dilations = (stride_d, stride_h, stride_w), (dilation_d_factor, dilation_h_factor, dilation_w_factor)
    params = _descriptor(x, odhwi, _sizes_in(node, output_shape, 5), padding, strides, dilations)
    return weighted(node, params, fused_activation_function, *hybrid.operands(node, x, odhwi), bias)


@imports("Convolution2DTransposeBias")
def transpose_conv_with_bias(
    node: Node, x: Tensor, weights: Tensor, bias: Tensor, *, padding: int, stride_h: int, stride_w: int
) -> Tensor:
    """MediaPipe's. With SAME its output is a multiple of the stride, unless the file declares one that is shorter."""
    _expect(node, x, weights, 4)
    strides, sizes = (stride_h, stride_w), []
    declared = node.result.shape[1:3] if node.result.rank == 4 else (0, 0)
    for size, taps, stride, stated in zip(x.info.shape[1:3], weights.info.shape[1:3], strides, declared):
        if auto_padding(padding) is AutoPadding.VALID:
            sizes.append((size - 1) * stride + taps)
        else:
            sizes.append(choose(all_of((size - 1) * stride < stated, stated < size * stride), stated, size * stride))
    return weighted(node, _descriptor(x, weights, sizes, padding, strides), 0, *hybrid.operands(node, x, weights), bias)
