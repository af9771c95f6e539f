"""Folds a constant scale and shift per channel into the weights and bias of the layer before it.

That covers batch normalization, and a bias or a factor that a model has as a separate node.
"""

import dataclasses
from typing import get_args

import numpy as np

from armnn_py.graph.graph import Layer, Tensor
from armnn_py.graph.matcher import Match, Pattern, Rewritten, Unmet, Value, binary, clue, constant, fusion, layer
from armnn_py.graph.widened import Widened
from armnn_py.tensor import Array, DataType
from armnn_py.workloads.core.checks import FLOATS
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.reshape import ReshapeDescriptor, kept
from armnn_py.workloads.normalization.batch_normalization import BatchNormalizationDescriptor
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.products.epilogue import Dense, first_addend
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.products.mat_mul_n_bits import MatMulNBitsDescriptor
from armnn_py.workloads.products.transpose_convolution import TransposeConvolutionDescriptor

_Weighted = ConvolutionDescriptor | TransposeConvolutionDescriptor | FullyConnectedDescriptor | MatMulNBitsDescriptor


def _is_plain(params: _Weighted) -> bool:
    return not params.activation and (isinstance(params, TransposeConvolutionDescriptor) or not params.residual)


_data, _operand = Value(), constant()
_weights = constant()
_weighted: Pattern[_Weighted] = layer(get_args(_Weighted), _data, _weights)
_product = (
    clue(_weighted)
    .having("have no activation or residual", _is_plain)
    .giving("give floats", lambda tensor: tensor.info.data_type in FLOATS)
)
_statistics = [constant() for _ in range(4)]
_norm = layer(BatchNormalizationDescriptor, _product, *_statistics)
_scaled = binary(BinaryOperation.MUL, _operand, _product, activated_too=True)
_shifted = binary(BinaryOperation.ADD, _operand, _product, activated_too=True)
_affine = _norm | _scaled | _shifted


@fusion("weights", _affine, grows=True)
def fold_into_weights(match: Match) -> Rewritten:
    product, params = match.layer(_product), match.params(_product)
    (data, weights, *others), biases = product.inputs[: first_addend(params)], product.inputs[first_addend(params) :]
    if (bias := biases[0].value if biases else np.zeros(1)) is None:
        return Unmet(product, "have a constant bias")
    with np.errstate(all="ignore"):
        if (affine := _per_channel(match)) is None:
            return Unmet(match.last, "work on each channel of the layer before it as a whole")
        scale, shift = affine
        if scale is not None:
            if match[_product].info.data_type is not DataType.FLOAT32:
                return Unmet(product, "work in float32, since 16-bit weights would be rounded twice")
            if isinstance(weights, Widened) or weights.info.data_type is not DataType.FLOAT32:
                return Unmet(product, "have float32 weights, since narrower ones stay so")
            by_columns = isinstance(params, FullyConnectedDescriptor) and not params.transpose_weights
            factors = scale if by_columns else scale.reshape(-1, *[1] * (weights.info.rank - 1))
            if not np.isfinite(scaled := (match.value(_weights) * factors).astype(np.float32)).all():
                return Unmet(product, "have weights that stay finite when scaled")
            weights, bias = Tensor.constant(scaled), bias * scale
        constants = [weights, *others, Tensor.constant((bias.astype(np.float64) + shift).astype(np.float32))]
    params = dataclasses.replace(params, activation=match.params(_affine).activation)
    # A constant may have given a dense layer's result more axes, as where a batch of one was squeezed away.
    if not (ones := (1,) * (match[_affine].info.rank - match[_product].info.rank)):
        return [Layer(product.name, params, [data, *constants], match.last.outputs)]
    rows = Tensor(data.info.with_shape(ones + data.info.shape))
    return [
        Layer(product.name, ReshapeDescriptor(shape=ones + kept(range(data.info.rank))), [data], [rows]),
        Layer(product.name, params, [rows, *constants], match.last.outputs),
    ]


def _per_channel(match: Match) -> tuple[Array | None, Array] | None:
    """The scale (None for 1) and the shift of each channel, in float64, if that is all that the last layer does."""
    params, data = match.params(_product), match[_product].info
    axes = range(-data.rank, 0)
    axis = -1 if isinstance(params, Dense) else params.data_layout.split(axes)[1]
    if _norm in match:
        gamma, beta, mean, variance = (match.value(part).astype(np.float64) for part in _statistics)
        if match.params(_norm).data_layout.split(axes)[1] != axis:
            return None
        scale = gamma / np.sqrt(variance + match.params(_norm).eps)
        return scale, beta - mean * scale
    operand, channels = match.value(_operand).astype(np.float64), data.shape[axis]
    sizes = (1,) * (data.rank - operand.ndim) + operand.shape
    if len(sizes) > data.rank and not isinstance(params, Dense):
        return None
    if operand.size != sizes[axis] or operand.size not in (1, channels):
        return None
    values = np.broadcast_to(operand.reshape(-1), channels)
    return (values, np.zeros(channels)) if _scaled in match else (None, values)
