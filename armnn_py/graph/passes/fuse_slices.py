"""Makes one slice of two, and spares a convolution the outputs that slices would drop, as in causal audio models."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.passes.pairs import fuse_pairs
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.movement.pad import PaddingMode
from armnn_py.workloads.movement.slice import SliceDescriptor, slices_of
from armnn_py.workloads.products.convolution import ConvolutionDescriptor, axes_of

_WHOLE = slice(None, None, 1)


def fuse_slices(graph: Graph) -> Graph:
    graph = fuse_pairs(graph, _merged)
    readers: dict[Tensor, list[Layer]] = defaultdict(list)
    for layer in graph.layers:
        for tensor in layer.inputs:
            readers[tensor].append(layer)
    replacements: dict[Layer, list[Layer]] = {}
    for layer in graph.layers:
        if isinstance(layer.params, ConvolutionDescriptor) and layer.outputs[0] not in graph.outputs.values():
            replacements |= _cropped(layer, layer.params, readers[layer.outputs[0]])
    return graph.with_layers([new for layer in graph.layers for new in replacements.get(layer, [layer])])


def _parts(layer: Layer) -> dict[int, slice] | None:
    """What a Slice layer takes of each axis that it cuts."""
    if not layer.is_accelerated or not isinstance(layer.params, SliceDescriptor):
        return None
    return {
        axis: part for axis, part in enumerate(slices_of(layer.params, layer.inputs[0].info.rank)) if part != _WHOLE
    }


def _slice_layer(name: str, parts: Mapping[int, slice], source: Tensor, result: Tensor) -> Layer:
    begin, end, strides = (
        tuple(getattr(part, field) for part in parts.values()) for field in ("start", "stop", "step")
    )
    return Layer(name, SliceDescriptor(begin=begin, end=end, strides=strides, axes=tuple(parts)), [source], [result])


def _merged(producer: Layer, reader: Layer, index: int) -> Layer | None:
    first, second = _parts(producer), _parts(reader)
    if first is None or second is None or first.keys() & second.keys():
        return None
    return _slice_layer(reader.name, first | second, producer.inputs[0], reader.outputs[0])


def _cropped(layer: Layer, params: ConvolutionDescriptor, readers: Sequence[Layer]) -> dict[Layer, list[Layer]]:
    """What takes the place of the convolution and of its readers, if those all cut a spatial axis alike."""
    (data, weights, *others), [result] = layer.inputs, layer.outputs
    cuts = [parts for parts in map(_parts, readers) if parts]
    is_plain = layer.is_accelerated and params.padding_mode is PaddingMode.CONSTANT and not params.residual
    if not is_plain or len(cuts) < max(len(readers), 1) or not is_known(*data.info.shape[1:], *weights.info.shape):
        return {}
    padding, trimmed, input_shape, output_shape = [], {}, list(data.info.shape), list(result.info.shape)
    spatial = params.data_layout.split(range(data.info.rank))[2]
    for axis, window in zip(spatial, axes_of(params, data.info, weights.info)):
        taken, *rest = {range(window.outputs)[parts.get(axis, _WHOLE)] for parts in cuts}
        # The span of the input under those outputs. It reaches into the padding where it is beyond 0 or the size.
        start = taken.start * window.stride - window.before
        end = start + (len(taken) - 1) * window.stride + window.span
        if rest or taken.step != 1 or len(taken) in (0, window.outputs) or end <= 0 or start >= window.size:
            padding.append((window.before, window.after))
            continue
        padding.append((max(-start, 0), max(end - window.size, 0)))
        trimmed[axis] = slice(max(start, 0), min(end, window.size), 1)
        input_shape[axis], output_shape[axis] = len(range(window.size)[trimmed[axis]]), len(taken)
    if not trimmed:
        return {}
    needed, kept = Tensor(data.info.with_shape(input_shape)), Tensor(result.info.with_shape(output_shape))
    smaller = Layer(layer.name, dataclasses.replace(params, padding=tuple(padding)), [needed, weights, *others], [kept])
    replacements = {layer: [_slice_layer(layer.name, trimmed, data, needed), smaller]}
    for reader, parts in zip(readers, cuts):
        left = {axis: part for axis, part in parts.items() if axis not in trimmed}
        replacements[reader] = [_slice_layer(reader.name, left, kept, reader.outputs[0])]
    return replacements
