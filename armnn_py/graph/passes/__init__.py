"""Rewrites of a graph, one per module. They depend on the graph alone, never on the CPU or the threads."""

from collections.abc import Callable

from armnn_py.graph.graph import Graph
from armnn_py.graph.passes.fuse_activations import fuse_activations
from armnn_py.graph.passes.fuse_elementwise_chains import fuse_elementwise_chains
from armnn_py.graph.passes.fuse_gated_activations import fuse_gated_activations
from armnn_py.graph.passes.fuse_instance_norms import fuse_instance_norms
from armnn_py.graph.passes.fuse_layer_norms import fuse_layer_norms
from armnn_py.graph.passes.fuse_softmax import fuse_softmax
from armnn_py.graph.passes.propagate_layouts import propagate_layouts

# In order. They run once back ends are assigned.
OPTIMIZATIONS: list[Callable[[Graph], Graph]] = [
    fuse_softmax,
    fuse_instance_norms,
    fuse_layer_norms,
    fuse_gated_activations,
    propagate_layouts,
    fuse_activations,
    fuse_elementwise_chains,
]
