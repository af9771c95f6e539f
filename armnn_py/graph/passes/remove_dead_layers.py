"""Drops the layers that no output depends on."""

from armnn_py.graph.control import Control
from armnn_py.graph.graph import Graph


def remove_dead_layers(graph: Graph) -> Graph:
    needed = set(graph.outputs.values())
    alive = []
    for layer in reversed(graph.layers):
        if not needed.isdisjoint(layer.outputs) or (isinstance(layer.params, Control) and layer.params.variables):
            alive.append(layer)
            needed.update(layer.inputs)
    return graph.with_layers(alive[::-1])
