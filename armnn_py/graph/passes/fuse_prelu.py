"""Moves a Prelu with a constant slope for each channel into the 1×1 convolution before it."""

import numpy as np

from armnn_py.graph.graph import Layer, Tensor
from armnn_py.graph.matcher import Match, Rewritten, Value, clue, constant, fusion, layer
from armnn_py.tensor import DataLayout, DataType
from armnn_py.workloads.elementwise.prelu import PreluDescriptor
from armnn_py.workloads.products.convolution import ConvolutionDescriptor, axes_of
from armnn_py.workloads.products.pointwise_with_prelu import PointwiseWithPreluDescriptor


def _is_pointwise(match: Match) -> bool:
    axes = axes_of(match.params(_convolution), match[_data].info, match[_weights].info)
    return all((axis.kernel, axis.stride, axis.before, axis.after) == (1, 1, 0, 0) for axis in axes)


_data = Value()
_weights = constant().giving("have row-major weights", lambda tensor: tensor.info.is_row_major)
_convolution = (
    clue(layer(ConvolutionDescriptor, _data, _weights))
    .where("have a 1×1 kernel, with no stride or padding", _is_pointwise)
    .having("have one group and no activation", lambda params: params.groups == 1 and not params.activation)
    .having("have its channels last", lambda params: params.data_layout is DataLayout.NHWC)
    .giving("work in float32", lambda tensor: tensor.info.data_type is DataType.FLOAT32)
)
_slopes = constant().giving("have one slope for each channel", lambda tensor: set(tensor.info.shape[:-1]) <= {1})
_prelu = layer(PreluDescriptor, _convolution, _slopes).where(
    "keep its input's shape", lambda match: match.last.outputs[0].info.shape == match[_convolution].info.shape
)


@fusion("prelu", _prelu, grows=True)
def fuse_prelu(match: Match) -> Rewritten:
    convolution, channels = match.layer(_convolution), match[_convolution].info.shape[-1]
    slopes = Tensor.constant(np.broadcast_to(match.value(_slopes).ravel(), channels).copy())
    params = PointwiseWithPreluDescriptor(convolution=match.params(_convolution))
    return [Layer(convolution.name, params, [*convolution.inputs, slopes], match.last.outputs)]
