"""Folds a constant scale and shift per channel into the weights and bias of the layer before it.

That covers batch normalization, and a bias or a factor that a model has as a separate node.
"""

import dataclasses

import numpy as np

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.passes.pairs import fuse_pairs
from armnn_py.tensor import Array, DataType
from armnn_py.workloads.core.checks import FLOATS
from armnn_py.workloads.elementwise.activation import ActivationDescriptor
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.movement.reshape import ReshapeDescriptor, kept
from armnn_py.workloads.normalization.batch_normalization import BatchNormalizationDescriptor
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.products.transpose_convolution import TransposeConvolutionDescriptor

_WITH_WEIGHTS = (ConvolutionDescriptor, TransposeConvolutionDescriptor, FullyConnectedDescriptor)

# A scale (None for 1) and a shift, in float64, and the activation that follows them.
_Affine = tuple[Array | None, Array, ActivationDescriptor | None]


def fold_into_weights(graph: Graph) -> Graph:
    with np.errstate(all="ignore"):
        graph = fuse_pairs(graph, _fuse)
    return graph.with_layers([new for layer in graph.layers for new in _with_added_axes(layer)])


def _with_added_axes(layer: Layer) -> list[Layer]:
    """A constant may have given a dense layer's result more axes, as where a batch of one was squeezed away."""
    if not isinstance(layer.params, FullyConnectedDescriptor):
        return [layer]
    data, *others = layer.inputs
    if not (ones := (1,) * (layer.outputs[0].info.rank - data.info.rank)):
        return [layer]
    params = ReshapeDescriptor(shape=ones + kept(range(data.info.rank)))
    rows = Tensor(data.info.with_shape(ones + data.info.shape))
    return [Layer(layer.name, params, [data], [rows]), dataclasses.replace(layer, inputs=[rows, *others])]


def _fuse(producer: Layer, reader: Layer, index: int) -> Layer | None:
    params = producer.params
    if not isinstance(params, _WITH_WEIGHTS) or params.activation or getattr(params, "residual", False):
        return None
    data, weights, *biases = producer.inputs
    output = producer.outputs[0].info
    if output.data_type not in FLOATS or weights.info.data_type not in FLOATS:
        return None
    is_dense = isinstance(params, FullyConnectedDescriptor)
    axis = (
        output.rank - 1
        if isinstance(params, FullyConnectedDescriptor)
        else params.data_layout.split(range(output.rank))[1]
    )
    bias = biases[0].value if biases else np.zeros(1)
    if (
        bias is None
        or weights.value is None
        or (affine := _affine(reader, index, axis - output.rank, is_dense)) is None
    ):
        return None
    scale, shift, activation = affine
    if scale is not None:
        by_columns = is_dense and not getattr(params, "transpose_weights")  # noqa: B009
        scaled = (weights.value * (scale if by_columns else scale.reshape(-1, *[1] * (weights.info.rank - 1)))).astype(
            np.float32
        )
        # 16-bit weights would be rounded a second time.
        if output.data_type is not DataType.FLOAT32 or not np.isfinite(scaled).all():
            return None
        weights, bias = Tensor.constant(scaled), bias * scale
    inputs = [data, weights, Tensor.constant((bias.astype(np.float64) + shift).astype(np.float32))]
    fused = dataclasses.replace(params, activation=activation)
    return dataclasses.replace(producer, params=fused, inputs=inputs, outputs=reader.outputs)


def _affine(layer: Layer, index: int, axis: int, may_add_axes: bool) -> _Affine | None:
    """What the layer does to each channel of its input `index`, if that is a constant scale and shift.

    `axis` is that of the channels, counted from the end.
    """
    params, data = layer.params, layer.inputs[index].info
    others = [tensor.value for position, tensor in enumerate(layer.inputs) if position != index]
    if not isinstance(params, (BatchNormalizationDescriptor, ElementwiseBinaryDescriptor)):
        return None
    constants = [value.astype(np.float64) for value in others if value is not None]
    if len(constants) < len(others):
        return None
    if isinstance(params, BatchNormalizationDescriptor):
        if index != 0 or params.data_layout.split(range(data.rank))[1] != axis + data.rank:
            return None
        gamma, beta, mean, variance = constants
        scale = gamma / np.sqrt(variance + params.eps)
        return scale, beta - mean * scale, params.activation
    [constant], channels = constants, data.shape[axis]
    sizes = (1,) * (data.rank - constant.ndim) + constant.shape
    if len(sizes) > data.rank and not may_add_axes:
        return None
    if constant.size != sizes[axis] or constant.size not in (1, channels):
        return None
    values = np.broadcast_to(constant.reshape(-1), channels)
    if params.operation is BinaryOperation.ADD:
        return None, values, params.activation
    if params.operation is BinaryOperation.MUL:
        return values, np.zeros(channels), params.activation
    return None
