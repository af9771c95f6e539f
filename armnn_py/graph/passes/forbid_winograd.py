"""For `winograd=False`: every convolution that was free to choose runs directly."""

import dataclasses

from armnn_py.graph.graph import Graph, Layer
from armnn_py.workloads.products.convolution import ConvolutionAlgorithm, ConvolutionDescriptor


def forbid_winograd(graph: Graph) -> Graph:
    return graph.with_layers([_direct(layer) for layer in graph.layers])


def _direct(layer: Layer) -> Layer:
    params = layer.params
    if isinstance(params, ConvolutionDescriptor) and params.algorithm is ConvolutionAlgorithm.AUTO:
        return dataclasses.replace(layer, params=dataclasses.replace(params, algorithm=ConvolutionAlgorithm.DIRECT))
    return layer
