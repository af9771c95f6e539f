"""Computes once what several layers compute alike, such as the mask and the angles in each block of a decoder."""

import dataclasses
from collections.abc import Hashable

import numpy as np

from armnn_py.graph.control import Control, Sizes
from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.matcher import Findings, Stage

# Constants up to this size are told apart by their values, and larger ones by which tensor they are.
_MOST_COMPARED = 64


def _identity(tensor: Tensor) -> Hashable:
    if tensor.is_constant and tensor.info.size <= _MOST_COMPARED:
        return tensor.info, np.asarray(tensor.value).tobytes()
    return tensor


def _work(layer: Layer) -> Hashable:
    if not isinstance(params := layer.params, Sizes) and (isinstance(params, Control) or not layer.is_accelerated):
        return layer
    what = params.values if isinstance(params, Sizes) else params
    return what, *map(_identity, layer.inputs), *(y.info for y in layer.outputs)


def _share(graph: Graph, findings: Findings | None) -> Graph:
    # A branch or a loop knows its inputs by their tensors.
    kept = {
        *graph.outputs.values(),
        *(x for each in graph.layers if isinstance(each.params, Control) for x in each.inputs),
    }
    firsts: dict[Hashable, Layer] = {}
    same: dict[Tensor, Tensor] = {}
    layers = []
    for layer in graph.layers:
        if not same.keys().isdisjoint(layer.inputs):
            layer = dataclasses.replace(layer, inputs=[same.get(x, x) for x in layer.inputs])
        if (first := firsts.setdefault(_work(layer), layer)) is layer or not kept.isdisjoint(layer.outputs):
            layers.append(layer)
            continue
        same.update(zip(layer.outputs, first.outputs))
        if findings:
            findings.fired[share_repeats.name].append(layer.name)
    return graph.with_layers(layers) if same else graph


share_repeats = Stage("repeats", _share)
