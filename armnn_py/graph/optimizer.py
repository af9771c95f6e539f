"""Assigns back ends and runs the passes: on a model's graph at load, and on what its deferred layers become."""

import weakref
from collections.abc import Iterator, Sequence

from armnn_py import _native
from armnn_py.backends import WorkloadFactory
from armnn_py.graph.deferred import DeferredDescriptor
from armnn_py.graph.graph import Graph
from armnn_py.graph.matcher import Findings, Stage
from armnn_py.graph.passes.assign_backends import Fallback, assign_backends, warn_of
from armnn_py.graph.passes.remove_dead_layers import remove_dead_layers

# The stages before the passes.
IMPORT, BACKENDS = "import", "backends"


class Optimizer:
    def __init__(self, backends: Sequence[WorkloadFactory], passes: Sequence[Stage]) -> None:
        self.backends, self._passes = backends, list(passes)
        self.fallbacks: dict[Fallback, None] = {}  # all so far, in order
        # Plans come back to the same graphs, such as the branches of an If.
        self._optimized: weakref.WeakKeyDictionary[Graph, Graph] = weakref.WeakKeyDictionary()

    def __call__(self, graph: Graph) -> Graph:
        if graph not in self._optimized:
            self._optimized[graph] = self._optimize(graph)
        return self._optimized[graph]

    def _optimize(self, graph: Graph) -> Graph:
        graph = self.after(None, graph)
        for branch in _branches(graph):
            self(branch)
        return graph

    def after(self, last: str | None, graph: Graph, findings: Findings | None = None) -> Graph:
        """The graph after the stage of this name, or after all."""
        if last == IMPORT:
            return graph
        with _native.StandardFloatMode():
            graph = remove_dead_layers(graph)
            for stage in [Stage(BACKENDS, lambda graph, findings: self.assign(graph)), *self._passes]:
                graph = remove_dead_layers(stage.apply(graph, findings))
                if stage.name == last:
                    break
        return graph

    def explain(self, graph: Graph) -> Findings:
        """What the fusions do to a graph and to its branches. Loading does not spend the time to note that."""
        findings, graphs = Findings(), [graph]
        for each in graphs:
            graphs += _branches(self.after(None, each, findings))
        return findings

    def assign(self, graph: Graph) -> Graph:
        graph, fallbacks = assign_backends(graph, self.backends)
        warn_of([fallback for fallback in fallbacks if fallback not in self.fallbacks], self.backends[0])
        self.fallbacks.update(dict.fromkeys(fallbacks))
        return graph


def _branches(graph: Graph) -> Iterator[Graph]:
    for layer in graph.layers:
        if isinstance(layer.params, DeferredDescriptor):
            yield from layer.params.branches
