"""Makes a quantised layer of a float one whose inputs are all dequantised and whose output is quantised again.

That is how ONNX writes a quantised model. Elsewhere such a layer is meant to run in floats, and does.
"""

import dataclasses
from typing import Any

import numpy as np

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.workloads.activation import ActivationDescriptor
from armnn_py.workloads.core import Rounding
from armnn_py.workloads.quantize import DequantizeDescriptor, QuantizeDescriptor
from armnn_py.workloads.quantized.checks import quantization_of
from armnn_py.workloads.quantized.real_values import scales_and_offsets

_MOVES = ("Gather", "Pad", "Reshape", "Slice", "Transpose")
_WITH_BIAS = ("Convolution", "FullyConnected", "TransposeConvolution")


def fuse_quantized_pairs(graph: Graph) -> Graph:
    fuser = _Fuser(graph)
    return graph.with_layers([fuser.fused(layer) or layer for layer in graph.layers])


class _Fuser:
    def __init__(self, graph: Graph) -> None:
        readers = graph.reader_counts()
        layers = [layer for layer in graph.layers if layer.is_accelerated and len(layer.outputs) == 1]
        # The producers that nothing else needs, once their reader has taken them in.
        self._private = {layer.outputs[0]: layer for layer in layers if readers[layer.outputs[0]] == 1}
        self._stored = {x.outputs[0]: x.inputs[0] for x in layers if isinstance(x.params, DequantizeDescriptor)}

    def fused(self, last: Layer) -> Layer | None:
        if last.params != QuantizeDescriptor(rounding=Rounding.ONNX) or not last.is_accelerated:
            return None
        if (layer := self._private.get(last.inputs[0])) is None:
            return None
        params: Any = layer.params
        if isinstance(params, ActivationDescriptor) and (before := self._private.get(layer.inputs[0])):
            earlier: Any = before.params
            if getattr(earlier, "activation", True) is None:
                layer, params = before, dataclasses.replace(earlier, activation=params)
        if hasattr(params, "rounding"):
            params = dataclasses.replace(params, rounding=Rounding.ONNX)
        elif layer.operator.name not in _MOVES:
            return None
        inputs = self._integer_inputs(layer, last.outputs[0])
        if inputs is None or not layer.backend.is_supported([x.info for x in inputs], [last.outputs[0].info], params):
            return None
        return dataclasses.replace(layer, params=params, inputs=inputs, outputs=last.outputs)

    def _integer_inputs(self, layer: Layer, output: Tensor) -> list[Tensor] | None:
        inputs: list[Tensor] = []
        for tensor in layer.inputs:
            if len(inputs) == 2 and layer.operator.name in _WITH_BIAS:
                found = _integer_bias(tensor, inputs[0], inputs[1], output)
            else:
                found = self._stored.get(tensor, tensor.stored) if tensor.info.data_type.is_float else tensor
            if found is None:
                return None
            inputs.append(found)
        return inputs if inputs[0].info.quantization else None


def _integer_bias(bias: Tensor, data: Tensor, weights: Tensor, output: Tensor) -> Tensor | None:
    """In steps of the sums, and far enough from the ends of int32 that no sum wraps around."""
    if (
        bias.value is None
        or weights.value is None
        or len(quantization_of(weights.info).scales) not in (1, bias.info.size)
    ):
        return None
    (scales, offsets), axis = scales_and_offsets(weights.info), quantization_of(weights.info).axis
    steps = np.float32(quantization_of(data.info).scales[0]) * scales.ravel()
    sizes = np.abs(weights.value.astype(np.int32) - offsets)
    if axis is None:
        reach = sizes.max(initial=0) * (sizes.size // max(bias.info.size, 1))
    else:
        reach = sizes.sum(tuple(other for other in range(sizes.ndim) if other != axis), np.int64)
    room = np.maximum(2**31 - 1 - 255.0 * reach, 0)
    with np.errstate(all="ignore"):
        counts = np.clip(np.rint(bias.value.astype(np.float64) / steps), -room, room)
        # Converters saturate the bias of a channel whose weights are tiny. Holding it back a little does no harm.
        is_close = np.abs(counts * steps - bias.value) <= steps + quantization_of(output.info).scales[0] / 16
    return Tensor.constant(counts.astype(np.int32)) if is_close.all() else None
