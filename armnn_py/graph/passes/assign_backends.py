"""Gives each layer to the first of the caller's back ends that supports it."""

import dataclasses
import logging
from collections.abc import Sequence

from armnn_py.backends import WorkloadFactory
from armnn_py.errors import UnsupportedError
from armnn_py.graph.graph import Graph

_log = logging.getLogger("armnn_py")


def assign_backends(graph: Graph, backends: Sequence[WorkloadFactory]) -> Graph:
    layers, refusals, fallbacks = [], [], []
    for layer in graph.layers:
        inputs, outputs = ([tensor.info for tensor in side] for side in (layer.inputs, layer.outputs))
        reasons: list[str] = []
        for backend in backends:
            status = backend.is_supported(inputs, outputs, layer.params)
            if status:
                layers.append(dataclasses.replace(layer, backend=backend))
                if reasons:
                    fallbacks.append(f"{layer} runs on {backend.name}: {'; '.join(reasons)}")
                break
            reasons.append(status.reason)
        else:
            refusals.append(f"{layer}: {'; '.join(reasons)}")
    if refusals:
        names = " or ".join(backend.name for backend in backends)
        raise UnsupportedError("\n  ".join([f"{len(refusals)} layer(s) cannot run on {names}:", *refusals]))
    if fallbacks:
        _log.warning("\n  ".join([f"{len(fallbacks)} layer(s) fall back from {backends[0].name}:", *fallbacks]))
    return graph.with_layers(layers)
