"""For `winograd=False`: every convolution that was free to choose runs directly."""

import dataclasses

from armnn_py.graph.graph import Layer
from armnn_py.graph.matcher import Stage
from armnn_py.workloads.products.convolution import ConvolutionAlgorithm, ConvolutionDescriptor


def _direct(layer: Layer) -> Layer:
    params = layer.params
    if isinstance(params, ConvolutionDescriptor) and params.algorithm is ConvolutionAlgorithm.AUTO:
        return dataclasses.replace(layer, params=dataclasses.replace(params, algorithm=ConvolutionAlgorithm.DIRECT))
    return layer


forbid_winograd = Stage("direct", lambda graph, findings: graph.with_layers([_direct(x) for x in graph.layers]))
