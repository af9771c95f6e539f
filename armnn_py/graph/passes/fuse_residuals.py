"""Moves an addition into the convolution or dense layer that makes one of its operands."""

import dataclasses

from armnn_py.graph.graph import Graph, Layer
from armnn_py.graph.passes.pairs import fuse_pairs
from armnn_py.workloads.core.checks import FLOATS
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor


def fuse_residuals(graph: Graph) -> Graph:
    return fuse_pairs(graph, _fuse)


def _fuse(producer: Layer, reader: Layer, index: int) -> Layer | None:
    params, addition = producer.params, reader.params
    if (
        not isinstance(params, (ConvolutionDescriptor, FullyConnectedDescriptor))
        or params.residual
        or params.activation
    ):
        return None
    if not isinstance(addition, ElementwiseBinaryDescriptor) or addition.operation is not BinaryOperation.ADD:
        return None
    residual = reader.inputs[1 - index]
    # Unknown sizes are equal only where that is certain, so nothing that might broadcast is fused.
    if residual.info.shape != producer.outputs[0].info.shape or residual.info.data_type not in FLOATS:
        return None
    fused = dataclasses.replace(params, residual=True, activation=addition.activation)
    return dataclasses.replace(producer, params=fused, inputs=[*producer.inputs, residual], outputs=reader.outputs)
