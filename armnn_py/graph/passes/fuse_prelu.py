"""Moves a Prelu with a constant slope for each channel into the 1×1 convolution before it."""

import dataclasses

import numpy as np

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.passes.pairs import fuse_pairs
from armnn_py.tensor import DataLayout, DataType
from armnn_py.workloads.elementwise.prelu import PreluDescriptor
from armnn_py.workloads.products.convolution import ConvolutionDescriptor, axes_of
from armnn_py.workloads.products.pointwise_with_prelu import PointwiseWithPreluDescriptor


def fuse_prelu(graph: Graph) -> Graph:
    return fuse_pairs(graph, _fuse)


def _fuse(producer: Layer, reader: Layer, index: int) -> Layer | None:
    params = producer.params
    if index != 0 or not isinstance(reader.params, PreluDescriptor) or not isinstance(params, ConvolutionDescriptor):
        return None
    (data, weights, *_), result, slopes = producer.inputs, producer.outputs[0].info, reader.inputs[1].value
    if params.activation or params.groups > 1 or params.data_layout is not DataLayout.NHWC:
        return None
    if result.data_type is not DataType.FLOAT32 or weights.value is None or not weights.info.is_row_major:
        return None
    if any((a.kernel, a.stride, a.before, a.after) != (1, 1, 0, 0) for a in axes_of(params, data.info, weights.info)):
        return None
    if slopes is None or reader.outputs[0].info.shape != result.shape or any(size != 1 for size in slopes.shape[:-1]):
        return None
    per_channel = Tensor.constant(np.broadcast_to(slopes.ravel(), result.shape[-1:]).copy())
    fused = PointwiseWithPreluDescriptor(convolution=params)
    return dataclasses.replace(producer, params=fused, inputs=[*producer.inputs, per_channel], outputs=reader.outputs)
