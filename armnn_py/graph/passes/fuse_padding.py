"""Moves padding into the convolution that reads it, where it is only an entry in a table."""

import dataclasses

from armnn_py.graph.graph import Graph, Layer
from armnn_py.graph.passes.pairs import fuse_pairs
from armnn_py.workloads.core.window import AutoPadding
from armnn_py.workloads.movement.pad import PadDescriptor, PaddingMode
from armnn_py.workloads.products.convolution import ConvolutionDescriptor, axes_of


def fuse_padding(graph: Graph) -> Graph:
    return fuse_pairs(graph, _fuse, quantized_too=True)


def _fuse(producer: Layer, reader: Layer, index: int) -> Layer | None:
    pad, convolution = producer.params, reader.params
    if index != 0 or not isinstance(pad, PadDescriptor) or not isinstance(convolution, ConvolutionDescriptor):
        return None
    batch, channels, spatial = convolution.data_layout.split(pad.padding)
    if any(batch + channels) or min(map(min, spatial)) < 0 or (pad.mode is PaddingMode.CONSTANT and pad.value != 0):
        return None
    if convolution.padding in (AutoPadding.SAME_UPPER, AutoPadding.SAME_LOWER):
        return None
    own = [(axis.before, axis.after) for axis in axes_of(convolution, reader.inputs[0].info, reader.inputs[1].info)]
    # Only zeros around zeros are one padding.
    if any(map(any, own)) and {pad.mode, convolution.padding_mode} != {PaddingMode.CONSTANT}:
        return None
    padding = tuple((outer[0] + inner[0], outer[1] + inner[1]) for outer, inner in zip(own, spatial))
    fused = dataclasses.replace(convolution, padding=padding, padding_mode=pad.mode)
    return dataclasses.replace(reader, params=fused, inputs=[producer.inputs[0], *reader.inputs[1:]])
