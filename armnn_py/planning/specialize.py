"""Gives a graph real sizes: infers and checks each layer, folds arithmetic on shapes, and expands deferred layers."""

import dataclasses
import itertools
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from armnn_py.errors import ArmnnError, UnsupportedError, in_layer
from armnn_py.graph.deferred import DeferredDescriptor, NotKnownYet
from armnn_py.graph.folding import fold
from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.optimizer import Optimizer
from armnn_py.graph.passes.remove_dead_layers import remove_dead_layers
from armnn_py.tensor import TensorInfo
from armnn_py.workloads.core import WorkloadInfo
from armnn_py.workloads.movement.reshape import ReshapeDescriptor, kept

# Every cached plan holds what it folded, so anything larger is left to each run.
_MOST_FOLDED_BYTES = 4096


class Specialized(NamedTuple):
    """`head` is ready to be planned. If there is a `tail`, head's first output is the value that planning it needs."""

    head: Graph
    tail: Graph | None = None  # its inputs are head's inputs, then head's outputs


def specialize(graph: Graph, inputs: Sequence[Tensor], optimize: Optimizer) -> Specialized:
    """`inputs` stand for the graph's, with real sizes. `optimize` is for the graphs that deferred layers become."""
    real = dict(zip(graph.inputs.values(), inputs))
    named_inputs = dict(zip(graph.inputs, inputs))
    pending = list(reversed(graph.layers))
    layers: list[Layer] = []
    seen: dict[Hashable, list[TensorInfo]] = {}

    def rewired(layer: Layer) -> Layer:
        return Layer(layer.name, layer.params, [real.get(x, x) for x in layer.inputs], layer.outputs, layer.backend)

    def so_far() -> Graph:
        outputs = {name: real.get(tensor, tensor) for name, tensor in graph.outputs.items()}
        return Graph(named_inputs, outputs, [*layers, *map(rewired, reversed(pending))])

    while pending:
        layer = rewired(pending.pop())
        try:
            if isinstance(layer.params, DeferredDescriptor):
                expansion = optimize(layer.params.expand(layer.inputs))
                real.update(zip(expansion.inputs.values(), layer.inputs))
                pending += reversed([*expansion.layers, *_links(expansion, layer)])
                continue
            sized = _sized(layer, seen, optimize)
        except NotKnownYet as need:
            pending.append(layer)
            return _split(so_far(), need.tensor)
        except ArmnnError as error:
            raise in_layer(str(layer), error) from None
        changes_nothing = isinstance(layer.params, ReshapeDescriptor) and sized.outputs[0].info == layer.inputs[0].info
        settled = layer.inputs if changes_nothing else fold(sized, _MOST_FOLDED_BYTES)
        real.update(zip(layer.outputs, map(_unmarked, settled) if settled else sized.outputs))
        if not settled:
            layers.append(sized)
    return Specialized(remove_dead_layers(so_far()))


def _unmarked(tensor: Tensor) -> Tensor:
    """A value that a plan has found is not marked as constant: that may choose a kernel, and a batch folds less."""
    return (
        dataclasses.replace(tensor, info=tensor.info.with_shape(tensor.info.shape)) if tensor.info.constant else tensor
    )


def _sized(layer: Layer, seen: dict[Hashable, list[TensorInfo]], optimize: Optimizer) -> Layer:
    """The layer with new outputs of real sizes, checked as its back end's workload checks it.

    Models repeat their blocks, so most layers have been `seen`.
    """
    inputs = [tensor.info for tensor in layer.inputs]
    key = (layer.backend, layer.params, *inputs, *((y.info.data_type, y.info.quantization) for y in layer.outputs))
    if (outputs := seen.get(key)) is None:
        inferred = layer.operator.outputs_for(layer.params, inputs)
        outputs = [tensor.info.with_shape(info.shape) for tensor, info in zip(layer.outputs, inferred)]
        try:
            layer.backend.workloads[type(layer.params)].check(layer.params, WorkloadInfo(inputs, outputs))
        except UnsupportedError:
            if layer.is_accelerated:  # It may be fused, and so not fit for another back end.
                raise
            # The back end took the layer before its sizes were known.
            refused = dataclasses.replace(layer, outputs=[Tensor(info) for info in outputs])
            return optimize.assign(Graph({}, {}, [refused])).layers[0]
        seen[key] = outputs
    return Layer(layer.name, layer.params, layer.inputs, [Tensor(info) for info in outputs], layer.backend)


def _links(expansion: Graph, deferred: Layer) -> list[Layer]:
    """Layers that pass the expansion's outputs on as the deferred layer's."""
    links = []
    for found, expected in zip(expansion.outputs.values(), deferred.outputs):
        if (found.info.rank, found.info.data_type) != (expected.info.rank, expected.info.data_type):
            raise UnsupportedError(f"an output is {found.info}, but the model was loaded for {expected.info}")
        params = ReshapeDescriptor(shape=kept(range(found.info.rank)))
        links.append(dataclasses.replace(deferred, params=params, inputs=[found], outputs=[expected]))
    return links


def _split(graph: Graph, needed: Tensor) -> Specialized:
    """The head is just what `needed` depends on."""
    early = remove_dead_layers(Graph(graph.inputs, {"": needed}, graph.layers)).layers
    done = set(early)
    tail = graph.with_layers([layer for layer in graph.layers if layer not in done])
    read_later = tail.reader_counts()
    handed_on = [needed, *(y for layer in early for y in layer.outputs if y in read_later and y is not needed)]
    new_names = (name for number in itertools.count() if (name := f"+{number}") not in graph.inputs)
    outputs = dict(zip(new_names, handed_on))
    inputs = {**graph.inputs, **outputs}
    return Specialized(Graph(graph.inputs, outputs, early), dataclasses.replace(tail, inputs=inputs))
