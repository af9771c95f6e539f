"""Runs a model in two ways, and compares the tensors that both compute."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from armnn_py import _native
from armnn_py.backends import CpuAcc, CpuRef, WorkloadFactory, workload_factory
from armnn_py.checking.peers import PEERS, Values
from armnn_py.checking.verification import check_model
from armnn_py.graph.definition import Definition
from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.passes.assign_backends import assign_backends
from armnn_py.graph.passes.remove_dead_layers import remove_dead_layers
from armnn_py.model import Model
from armnn_py.model.compiled import Compiled, Settings, definition_of, optimized
from armnn_py.model.model import first_run
from armnn_py.model.origin import Origin
from armnn_py.tensor.conform import conform
from armnn_py.tensor.difference import difference


@dataclass(frozen=True)
class LayerDifference:
    """Between the two sides, in one layer's output. Shape and index are in the model's own order of axes."""

    layer: str
    operator: str
    output: str | None  # its name, if it is one of the model's outputs
    shape: tuple[int, ...]
    largest: float  # infinite if only one side has a NaN there, or the shapes differ
    relative: float  # to the other side's largest magnitude
    worst_index: tuple[int, ...] | None


def compare(
    model: Model, inputs: Mapping[str, ArrayLike], against: str | Sequence[str | WorkloadFactory] = "CpuRef"
) -> list[LayerDifference]:
    """The error of each layer, in order. `against` is an instruction set, "onnxruntime", "litert", or back ends.

    Each side runs the whole model, so errors accumulate. What either side fuses away has no row, but neither side
    fuses across the edges of a layer that another package's back end runs.
    """
    check_model(model)
    origin, settings = model.compiled.origin, model.compiled.settings
    definition = definition_of(origin, settings)
    if peer := PEERS.get(against) if isinstance(against, str) else None:
        other = settings
    elif isinstance(against, str) and against.lower() in _native.Isa.__members__:
        other = replace(settings, isa=against)
    else:
        backends: Any = against if isinstance(against, (list, tuple)) else [against]
        other = replace(settings, backends=backends)
    edges = [y for side in (settings, other) for y in _edges_of_external_layers(definition, side)]
    definition = replace(definition, graph=_with_outputs(definition.graph, "edge", edges))

    ours, layers = _run(origin, definition, settings, inputs)
    if peer:
        arrays = {name: conform(inputs[name], info.data_type) for name, info in model.inputs.items()}
        theirs = peer(model.compiled, definition, arrays, ours)
    else:
        theirs, _ = _run(origin, definition, other, inputs)
    names = {definition.graph.outputs[name]: name for name in model.outputs}
    return [
        LayerDifference(layer.name, layer.operator.name, names.get(y), ours[y].shape, *difference(ours[y], theirs[y]))
        for y, layer in layers.items()
        if y in theirs
    ]


def _edges_of_external_layers(definition: Definition, settings: Settings) -> list[Tensor]:
    """The computed tensors that such layers read and write."""
    factories = [workload_factory(backend) for backend in settings.backends]
    if set(factories) <= {CpuAcc, CpuRef}:
        return []
    graph, _ = assign_backends(remove_dead_layers(definition.graph), factories)
    external, computed = [layer for layer in graph.layers if layer.backend not in (CpuAcc, CpuRef)], graph.producers()
    return [y for layer in external for y in (*layer.inputs, *layer.outputs) if y in computed and not y.shapes]


def _with_outputs(graph: Graph, kind: str, tensors: Iterable[Tensor]) -> Graph:
    return replace(graph, outputs={**graph.outputs, **{_key(kind, number): y for number, y in enumerate(tensors)}})


def _key(kind: str, number: int) -> str:
    """A name that no model has."""
    return f"\0{kind} {number}"


def _run(
    origin: Origin, definition: Definition, settings: Settings, inputs: Mapping[str, ArrayLike]
) -> tuple[Values, dict[Tensor, Layer]]:
    """The definition's tensors that are left after optimising: their values, and the layers that compute them."""
    (planner, graph), declared = optimized(definition, settings), definition.graph.producers()
    held: dict[Tensor, tuple[Tensor, tuple[int, ...]]] = {}
    layers: dict[Tensor, Layer] = {}
    for layer in graph.layers:
        for tensor in layer.outputs:
            original, order = _original(tensor)
            if original in declared and original not in held and not original.shapes:
                held[original], layers[original] = (tensor, order), layer
    # An output may be no layer's any more: a transpose is only bookkeeping.
    for name in definition.signature.outputs:
        if (tensor := definition.graph.outputs[name]) in declared and name not in graph.ranks:
            held[tensor] = graph.outputs[name], tuple(range(tensor.info.rank))
            layers.setdefault(tensor, declared[tensor])
    # Making outputs of them only now changes no layer.
    opened = _with_outputs(graph, "held", (tensor for tensor, _ in held.values()))
    results = first_run(Model.of(Compiled.planned(origin, definition.signature, settings, planner, opened)), inputs)
    values = (results[_key("held", n)].transpose(np.argsort(order)) for n, (_, order) in enumerate(held.values()))
    return dict(zip(held, values)), layers


def _original(tensor: Tensor) -> tuple[Tensor, tuple[int, ...]]:
    """The tensor before the layout pass, and the order that this one holds it in."""
    order = tuple(range(tensor.info.rank))
    while tensor.stands_for:
        tensor, earlier = tensor.stands_for
        order = tuple(earlier[axis] for axis in order)
    return tensor, order
