"""Assigns back ends and runs the passes: on a model's graph at load, and on what its deferred layers become."""

import weakref
from collections.abc import Callable, Sequence

from armnn_py import _native
from armnn_py.backends import WorkloadFactory
from armnn_py.graph.deferred import DeferredDescriptor
from armnn_py.graph.graph import Graph
from armnn_py.graph.passes.assign_backends import Fallback, assign_backends, warn_of
from armnn_py.graph.passes.remove_dead_layers import remove_dead_layers


class Optimizer:
    def __init__(self, backends: Sequence[WorkloadFactory], passes: Sequence[Callable[[Graph], Graph]]) -> None:
        self.backends, self._passes = backends, list(passes)
        self.fallbacks: dict[Fallback, None] = {}  # all so far, in order
        # Plans come back to the same graphs, such as the branches of an If.
        self._optimized: weakref.WeakKeyDictionary[Graph, Graph] = weakref.WeakKeyDictionary()

    def __call__(self, graph: Graph) -> Graph:
        if graph not in self._optimized:
            self._optimized[graph] = self._optimize(graph)
        return self._optimized[graph]

    def _optimize(self, graph: Graph) -> Graph:
        with _native.StandardFloatMode():
            graph = self.assign(remove_dead_layers(graph))
            for optimize in self._passes:
                graph = remove_dead_layers(optimize(graph))
        for layer in graph.layers:
            if isinstance(layer.params, DeferredDescriptor):
                for branch in layer.params.branches:
                    self(branch)
        return graph

    def assign(self, graph: Graph) -> Graph:
        graph, fallbacks = assign_backends(graph, self.backends)
        warn_of([fallback for fallback in fallbacks if fallback not in self.fallbacks], self.backends[0])
        self.fallbacks.update(dict.fromkeys(fallbacks))
        return graph
