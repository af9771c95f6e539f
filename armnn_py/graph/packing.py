"""Puts weights into their kernels' formats ahead of any plan, so that a model need not keep them twice."""

import dataclasses
from collections import Counter

from armnn_py.graph.folding import execute
from armnn_py.graph.graph import Layer, Tensor
from armnn_py.limits import check_room, hold
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.convolution import ConvolutionDescriptor
from armnn_py.workloads.core import WorkloadInfo
from armnn_py.workloads.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.reorder import ReorderDescriptor

# Smaller weights are left to the plans, which pack them with less ado.
_LARGE_BYTES = 2**17


def pack_weights(layers: list[Layer]) -> None:
    """Changes the list, a layer at a time: each original is freed before the next is packed, if nothing else has it."""
    shared = _shared_tensors(layers)
    for index, layer in enumerate(layers):
        if (info := _packed_info(layer)) and layer.inputs[1] not in shared:
            data, weights, *others = layer.inputs
            layers[index] = dataclasses.replace(layer, inputs=[data, _packed(layer.name, weights, info), *others])


def _shared_tensors(layers: list[Layer]) -> set[Tensor]:
    return {tensor for tensor, count in Counter(x for layer in layers for x in layer.inputs).items() if count > 1}


def _packed_info(layer: Layer) -> TensorInfo | None:
    """The weights as every plan would pack them."""
    if not layer.is_accelerated or not isinstance(layer.params, (ConvolutionDescriptor, FullyConnectedDescriptor)):
        return None
    data, weights, *others = (tensor.info for tensor in layer.inputs)
    if not weights.constant or weights.data_type is not DataType.FLOAT32 or weights.nbytes < _LARGE_BYTES:
        return None
    # A convolution chooses its algorithm by the shape of one sample.
    if isinstance(layer.params, ConvolutionDescriptor) and not is_known(*data.shape[1:]):
        return None
    info = WorkloadInfo([data, weights, *others], [tensor.info for tensor in layer.outputs])
    packed = layer.operator.formats(layer.params, info).inputs[1]
    return None if packed.is_row_major or packed.format.kind != "blocked" else packed


def _packed(name: str, weights: Tensor, info: TensorInfo) -> Tensor:
    assert weights.value is not None
    check_room(f"layer {name!r}: the packed weights", info.nbytes)
    [value] = execute(Layer(name, ReorderDescriptor(), [weights], [Tensor(info)]), [weights.value])
    hold(value)
    return Tensor(info, value)
