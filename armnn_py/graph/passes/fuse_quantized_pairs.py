"""Makes a quantised layer of a float one whose inputs are all dequantised and whose output is quantised again.

That is how ONNX writes a quantised model. Elsewhere such a layer is meant to run in floats, and does.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.workloads.core import Rounding
from armnn_py.workloads.elementwise.activation import ActivationDescriptor
from armnn_py.workloads.products.headroom import may_wrap, room_for_bias, summed_axes
from armnn_py.workloads.quantization.quantize import DequantizeDescriptor, QuantizeDescriptor
from armnn_py.workloads.quantization.real_values import scales_and_offsets

_MOVES = ("Gather", "Pad", "Reshape", "Slice", "Transpose")
_WITH_WEIGHTS = ("BatchMatMul", "Convolution", "FullyConnected", "TransposeConvolution")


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
        output, has_bias = last.outputs[0], layer.operator.name in _WITH_WEIGHTS and len(layer.inputs) == 3
        inputs = self._integer_inputs(layer.inputs[:2] if has_bias else layer.inputs)
        if inputs is None:
            return None
        infos = [x.info for x in inputs] + [
            TensorInfo(x.info.shape, DataType.INT32) for x in layer.inputs[len(inputs) :]
        ]
        if not layer.backend.is_supported(infos, [output.info], params):
            return None
        if has_bias:
            if (bias := _integer_bias(params, layer.inputs[2], inputs[0], inputs[1], output)) is None:
                return None
            inputs.append(bias)
        elif layer.operator.name in _WITH_WEIGHTS:
            data, weights = inputs
            if may_wrap(data.info, weights.info, weights.value, summed_axes(params, weights.info)):
                return None
        return dataclasses.replace(layer, params=params, inputs=inputs, outputs=last.outputs)

    def _integer_inputs(self, tensors: Sequence[Tensor]) -> list[Tensor] | None:
        found = [self._stored.get(x, x.stored) if x.info.data_type.is_float else x for x in tensors]
        inputs = [x for x in found if x is not None]
        return inputs if len(inputs) == len(found) and inputs[0].info.quantization else None


def _integer_bias(params: Any, bias: Tensor, data: Tensor, weights: Tensor, output: Tensor) -> Tensor | None:
    """In steps of the sums. None unless one that lets no sum wrap around is well within a step of the output."""
    if bias.value is None or weights.value is None:
        return None
    scale, scales, unit = (scales_and_offsets(x.info)[0].astype(np.float64).ravel() for x in (data, weights, output))
    lowest, highest = room_for_bias(data.info, weights.info, weights.value, summed_axes(params, weights.info))
    steps, wanted = scale * scales, bias.value.astype(np.float64)
    # Converters saturate the bias of a channel whose weights are tiny, and so leave its sums no room.
    counts = np.clip(np.rint(wanted / steps), lowest, highest)
    is_close = np.abs(counts * steps - wanted) <= unit / 16 + np.minimum(steps, unit) / 2
    return Tensor.constant(counts.astype(np.int32)) if np.all(is_close & (lowest <= highest)) else None
