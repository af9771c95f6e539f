"""Makes one slice of two, and spares a convolution the outputs that slices would drop, as in causal audio models."""

import dataclasses
from collections.abc import Mapping

from armnn_py.graph.graph import Layer, Tensor
from armnn_py.graph.matcher import Match, Rewritten, Unmet, Value, fusion, layer
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.movement.pad import PaddingMode
from armnn_py.workloads.movement.slice import SliceDescriptor, slices_of
from armnn_py.workloads.products.convolution import ConvolutionDescriptor, axes_of

_WHOLE = slice(None, None, 1)


def _parts(cut: Layer | None) -> dict[int, slice]:
    """What a Slice layer takes of each axis that it cuts."""
    if not cut or not cut.is_accelerated or not isinstance(cut.params, SliceDescriptor):
        return {}
    return {axis: part for axis, part in enumerate(slices_of(cut.params, cut.inputs[0].info.rank)) if part != _WHOLE}


def _slice_layer(name: str, parts: Mapping[int, slice], source: Tensor, result: Tensor) -> Layer:
    params = SliceDescriptor(
        begin=tuple(part.start for part in parts.values()),
        end=tuple(part.stop for part in parts.values()),
        strides=tuple(part.step for part in parts.values()),
        axes=tuple(parts),
    )
    return Layer(name, params, [source], [result])


_data, _weights = Value(), Value()
_first = layer(SliceDescriptor, _data)
_second = layer(SliceDescriptor, _first).where(
    "cut other axes than the slice before it",
    lambda match: _parts(match.last).keys().isdisjoint(_parts(match.layer(_first))),
)


@fusion("slices", _second, grows=True)
def fuse_slices(match: Match) -> Rewritten:
    return [
        _slice_layer(match.last.name, _parts(match.layer(_first)) | _parts(match.last), match[_data], match[_second])
    ]


def _cuts_space(match: Match) -> bool:
    spatial = match.params(_convolution).data_layout.split(range(match[_data].info.rank))[2]
    return any(axis in spatial for reader in match.readers(_convolution) for axis in _parts(reader))


_convolution = layer(ConvolutionDescriptor, _data, _weights)


@fusion("cropping", _convolution.where("have a spatial axis cut by a slice", _cuts_space), quantized_too=True)
def crop_convolutions(match: Match) -> Rewritten:
    """Replaces the convolution and its readers, if those all cut a spatial axis alike."""
    last, params, readers = match.last, match.params(_convolution), match.readers(_convolution)
    (data, weights, *others), [result] = last.inputs, last.outputs
    if not all(cuts := [_parts(reader) for reader in readers]):
        return Unmet(last, "be read by slices alone")
    if params.padding_mode is not PaddingMode.CONSTANT or params.residual:
        return Unmet(last, "pad with zeros, and have no residual")
    if not is_known(*data.info.shape[1:], *weights.info.shape):
        return Unmet(last, "have fixed sizes, apart from the batch")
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
        return Unmet(last, "have one run of outputs, along some axis, that all its readers take")
    needed, fewer = Tensor(data.info.with_shape(input_shape)), Tensor(result.info.with_shape(output_shape))
    smaller = Layer(last.name, dataclasses.replace(params, padding=tuple(padding)), [needed, weights, *others], [fewer])
    layers = [_slice_layer(last.name, trimmed, data, needed), smaller]
    for reader, parts in zip(filter(None, readers), cuts):
        left = {axis: part for axis, part in parts.items() if axis not in trimmed}
        layers.append(_slice_layer(reader.name, left, fewer, reader.outputs[0]))
    return layers
