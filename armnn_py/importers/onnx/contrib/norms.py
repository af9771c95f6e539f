"""Layer norms of a sum with a residual."""

import dataclasses

from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted, number, unary
from armnn_py.importers.onnx.contrib.operands import biased, check_serves_batch, widened, zeros
from armnn_py.importers.onnx.contrib.registry import imports
from armnn_py.importers.onnx.layer_normalization import layer_normalization
from armnn_py.importers.onnx.node import Node
from armnn_py.tensor import DataType
from armnn_py.workloads.core.checks import check_rank
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.normalization.layer_normalization import LayerNormalizationDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation


def normalized(node: Node, x: Tensor, gamma: Tensor, beta: Tensor | None, epsilon: float, rms: bool = False) -> Tensor:
    params = LayerNormalizationDescriptor(eps=epsilon, axis=-1, use_scale=True, use_shift=bool(beta), rms=rms)
    return node.add(params, x, widened(node, "gamma", gamma), beta and widened(node, "beta", beta))


def _sum(node: Node, x: Tensor, skip: Tensor, bias: Tensor | None) -> Tensor:
    check_rank("the input", x.info, 2, 3)
    check_rank("skip", skip.info, 2, x.info.rank)
    check_serves_batch("skip", skip, x.info.shape)
    # In this order, the bias and then the residual move into the product that makes x.
    shifted = biased(node, widened(node, "the input", x), bias and widened(node, "the bias", bias))
    return binary(BinaryOperation.ADD, node, shifted, widened(node, "skip", skip))


@imports("SkipLayerNormalization")
def skip_layer_normalization(
    node: Node,
    x: Tensor,
    skip: Tensor,
    gamma: Tensor,
    beta: Tensor | None,
    bias: Tensor | None,
    *,
    epsilon: float = 1e-12,
) -> list[Tensor]:
    total, own = _sum(node, x, skip, bias), x.info.data_type
    y = converted(node, normalized(node, total, gamma, beta, epsilon), own)
    if node.output_count == 1:
        return [y]
    # Models read the sum and hardly ever the statistics, so these have a layer of their own, which is then dropped.
    with_statistics = dataclasses.replace(node, output_count=3)
    _, mean, inverse = layer_normalization(with_statistics, total, widened(node, "gamma", gamma), epsilon=epsilon)
    return [y, mean, inverse, converted(node, total, own)]


@imports("SkipSimplifiedLayerNormalization")
def skip_simplified_layer_normalization(
    node: Node, x: Tensor, skip: Tensor, gamma: Tensor, bias: Tensor | None, *, epsilon: float = 1e-12
) -> list[Tensor]:
    total, own = _sum(node, x, skip, bias), x.info.data_type
    y = converted(node, normalized(node, total, gamma, None, epsilon, rms=True), own)
    if node.output_count == 1:
        return [y]
    squares = binary(BinaryOperation.MUL, node, total, total)
    power = node.add(ReduceDescriptor(operation=ReduceOperation.MEAN, axes=-1, keep_dims=True), squares)
    inverse = unary(ActivationFunction.RSQRT, node, binary(BinaryOperation.ADD, node, power, number(epsilon, power)))
    mean = zeros(node, power.info.shape, DataType.FLOAT32)
    return [y, mean, inverse, converted(node, total, own)]
