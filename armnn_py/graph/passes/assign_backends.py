"""Gives each layer to the first of the caller's back ends that supports it."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from armnn_py.backends import CpuAcc, WorkloadFactory
from armnn_py.errors import UnsupportedError
from armnn_py.graph.control import Control
from armnn_py.graph.graph import Graph
from armnn_py.graph.refusals import faults_in, refusal
from armnn_py.workloads.core import NeonWorkload


class Fallback(NamedTuple):
    layer: str
    operator: str
    backend: str
    reason: str  # why each earlier back end refused


def assign_backends(graph: Graph, backends: Sequence[WorkloadFactory]) -> tuple[Graph, list[Fallback]]:
    layers, faults, fallbacks = [], [], []
    for layer in graph.layers:
        inputs, outputs = ([tensor.info for tensor in side] for side in (layer.inputs, layer.outputs))
        is_settled = backends[0] is layer.backend is CpuAcc and not NeonWorkload.has_float64(*inputs, *outputs)
        if is_settled or isinstance(layer.params, Control):
            layers.append(layer)
            continue
        reasons: list[str] = []
        for backend in backends:
            status = backend.is_supported(inputs, outputs, layer.params)
            if status:
                layers.append(dataclasses.replace(layer, backend=backend))
                if reasons:
                    fallbacks.append(Fallback(layer.name, layer.operator.name, backend.name, "; ".join(reasons)))
                break
            reasons.append(status.reason)
        else:
            faults += faults_in(UnsupportedError("; ".join(reasons)), "layer", layer.name, layer.operator.name)
    if faults:
        names = " or ".join(backend.name for backend in backends)
        raise refusal(faults, f"{len(faults)} layer(s) cannot run on {names}:")
    return graph.with_layers(layers), fallbacks


def warn_of(fallbacks: Sequence[Fallback], preferred: WorkloadFactory) -> None:
    """One line for each reason, since a back end with few workloads leaves most of a model to the next."""
    alike = defaultdict(list)
    for fallback in fallbacks:
        alike[fallback.operator, fallback.backend, fallback.reason].append(fallback.layer)
    lines = [
        f"layer {first!r} ({operator}) {f'and {len(rest)} more run' if rest else 'runs'} on {backend}: {reason}"
        for (operator, backend, reason), (first, *rest) in alike.items()
    ]
    if lines:
        import logging

        logging.getLogger("armnn_py").warning(
            "\n  ".join([f"{len(fallbacks)} layer(s) fall back from {preferred.name}:", *lines])
        )
