"""The GELUs, and products with what ONNX Runtime folds into them."""

from collections.abc import Sequence

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, number, unary
from armnn_py.importers.onnx.contrib.operands import biased
from armnn_py.importers.onnx.contrib.registry import imports
from armnn_py.importers.onnx.convolution import conv
from armnn_py.importers.onnx.elementwise import swish
from armnn_py.importers.onnx.movement import transpose
from armnn_py.importers.onnx.node import Node
from armnn_py.importers.onnx.products import gemm, mat_mul
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation

# Our function, and the fields that its parameters go to.
_ACTIVATIONS = {
    "Relu": (ActivationFunction.RELU, ""),
    "Tanh": (ActivationFunction.TANH, ""),
    "Sigmoid": (ActivationFunction.SIGMOID, ""),
    "Softplus": (ActivationFunction.SOFTPLUS, ""),
    "Softsign": (ActivationFunction.SOFTSIGN, ""),
    "HardSwish": (ActivationFunction.HARD_SWISH, ""),
    "Elu": (ActivationFunction.ELU, "a"),
    "LeakyRelu": (ActivationFunction.LEAKY_RELU, "a"),
    "ThresholdedRelu": (ActivationFunction.THRESHOLDED_RELU, "a"),
    "Clip": (ActivationFunction.BOUNDED_RELU, "ba"),
    "HardSigmoid": (ActivationFunction.HARD_SIGMOID, "ab"),
    "ScaledTanh": (ActivationFunction.TANH, "ab"),
    "Selu": (ActivationFunction.SELU, "ab"),
}


@imports("Gelu")
def gelu(node: Node, x: Tensor) -> Tensor:
    return unary(ActivationFunction.GELU, node, x)


@imports("BiasGelu")
def bias_gelu(node: Node, x: Tensor, bias: Tensor) -> Tensor:
    return gelu(node, biased(node, x, bias))


@imports("FastGelu")
def fast_gelu(node: Node, x: Tensor, bias: Tensor | None) -> Tensor:
    return unary(ActivationFunction.GELU_TANH, node, biased(node, x, bias))


@imports("QuickGelu")
def quick_gelu(node: Node, x: Tensor, *, alpha: float = 1.702) -> Tensor:
    return swish(node, x, alpha=alpha)


def _activated(node: Node, x: Tensor, name: str, parameters: Sequence[float]) -> Tensor:
    if not name:
        return x
    if name not in _ACTIVATIONS:
        raise UnsupportedError(f"activation is {name!r}; accepted: {', '.join(_ACTIVATIONS)}")
    function, fields = _ACTIVATIONS[name]
    if len(parameters) < len(fields):
        raise InvalidArgumentError(f"{name} has {len(parameters)} parameter(s); expected {len(fields)}")
    values = dict(zip(fields, parameters))
    return node.add(ActivationDescriptor(function=function, a=values.get("a"), b=values.get("b")), x)


def _turned(node: Node, x: Tensor, swaps: int, moves_batch: int) -> Tensor:
    order = list(range(x.info.rank))
    if moves_batch:
        check_rank("an operand whose batch is transposed", x.info, 3, MAX_RANK)
        order.insert(-1, order.pop(0))
    if swaps:
        order[-2:] = order[-2:][::-1]
    return x if order == sorted(order) else transpose(node, x, perm=order)


@imports("FusedMatMul")
def fused_mat_mul(
    node: Node,
    a: Tensor,
    b: Tensor,
    *,
    alpha: float = 1,
    transA: int = 0,
    transB: int = 0,
    transBatchA: int = 0,
    transBatchB: int = 0,
) -> Tensor:
    check_type("A", a.info, FLOATS)
    product = mat_mul(node, _turned(node, a, transA, transBatchA), _turned(node, b, transB, transBatchB))
    return product if alpha == 1 else binary(BinaryOperation.MUL, node, product, number(alpha, product))


@imports("FusedGemm")
def fused_gemm(
    node: Node,
    a: Tensor,
    b: Tensor,
    c: Tensor | None,
    *,
    activation: str = "",
    activation_alpha: float | None = None,
    activation_beta: float | None = None,
    activation_gamma: float | None = None,
    alpha: float = 1,
    beta: float = 1,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    second = activation_gamma if activation == "Selu" else activation_beta
    parameters = [value for value in (activation_alpha, second) if value is not None]
    product = gemm(node, a, b, c, alpha=alpha, beta=beta, transA=transA, transB=transB)
    return _activated(node, product, activation, [] if activation_alpha is None else parameters)


@imports("FusedConv")
def fused_conv(
    node: Node,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    *,
    activation: str = "",
    activation_params: Sequence[float] = (),
    auto_pad: str = "NOTSET",
    dilations: Sequence[int] = (),
    group: int = 1,
    kernel_shape: Sequence[int] = (),
    pads: Sequence[int] = (),
    strides: Sequence[int] = (),
) -> Tensor:
    y = conv(
        node,
        x,
        weights,
        bias,
        auto_pad=auto_pad,
        dilations=dilations,
        group=group,
        kernel_shape=kernel_shape,
        pads=pads,
        strides=strides,
    )
    if residual:
        check_shape("Z", residual.info, y.info.shape)
        y = binary(BinaryOperation.ADD, node, y, residual)
    return _activated(node, y, activation, activation_params)
