"""Assigns back ends and runs the passes: on a model's graph at load, and on what its deferred layers become."""

import dataclasses
from collections.abc import Sequence

from armnn_py import _native
from armnn_py.backends import WorkloadFactory
from armnn_py.graph.control import Branch, Repeat
from armnn_py.graph.graph import Graph, Layer
from armnn_py.graph.matcher import Findings, Stage
from armnn_py.graph.passes.assign_backends import Fallback, assign_backends, warn_of
from armnn_py.graph.passes.remove_dead_layers import remove_dead_layers

# The stages before the passes.
IMPORT, BACKENDS = "import", "backends"


class Optimizer:
    def __init__(self, backends: Sequence[WorkloadFactory], passes: Sequence[Stage]) -> None:
        self.backends, self._passes = backends, list(passes)
        self.fallbacks: dict[Fallback, None] = {}  # all so far, in order

    def __call__(self, graph: Graph, findings: Findings | None = None) -> Graph:
        """The graph and its branches after all stages. Loading does not spend the time to note `findings`."""
        graph = self.after(None, graph, findings)
        return graph.with_layers([self._with_branches(layer, findings) for layer in graph.layers])

    def _with_branches(self, layer: Layer, findings: Findings | None) -> Layer:
        if isinstance(params := layer.params, Branch):
            cases = tuple(case._replace(graph=self(case.graph, findings)) for case in params.cases)
            return dataclasses.replace(layer, params=dataclasses.replace(params, cases=cases))
        if isinstance(params, Repeat):
            return dataclasses.replace(layer, params=dataclasses.replace(params, body=self(params.body, findings)))
        return layer

    def after(self, last: str | None, graph: Graph, findings: Findings | None = None) -> Graph:
        """The graph after the stage of this name, or after all."""
        if last == IMPORT:
            return graph
        with _native.StandardFloatMode():
            graph = remove_dead_layers(graph)
            for stage in [Stage(BACKENDS, lambda graph, findings: self.assign(graph)), *self._passes]:
                if (rewritten := stage.apply(graph, findings)) is not graph:
                    graph = remove_dead_layers(rewritten)
                if stage.name == last:
                    break
        return graph

    def assign(self, graph: Graph) -> Graph:
        graph, fallbacks = assign_backends(graph, self.backends)
        warn_of([fallback for fallback in fallbacks if fallback not in self.fallbacks], self.backends[0])
        self.fallbacks.update(dict.fromkeys(fallbacks))
        return graph
