"""Rewrites of a graph, one per module. They depend on the graph alone, never on the CPU or the threads."""

from armnn_py.graph.matcher import Stage
from armnn_py.graph.passes.fold_into_weights import fold_into_weights
from armnn_py.graph.passes.fuse_activations import fuse_activations
from armnn_py.graph.passes.fuse_attention import fuse_attention, fuse_attention_order
from armnn_py.graph.passes.fuse_dynamic_products import fuse_dynamic_products
from armnn_py.graph.passes.fuse_elementwise_chains import fuse_elementwise_chains
from armnn_py.graph.passes.fuse_gated_activations import fuse_gated_activations
from armnn_py.graph.passes.fuse_grouped_heads import fuse_grouped_heads
from armnn_py.graph.passes.fuse_norms import fuse_norms
from armnn_py.graph.passes.fuse_one_hot_products import fuse_one_hot_products
from armnn_py.graph.passes.fuse_padding import fuse_padding
from armnn_py.graph.passes.fuse_prelu import fuse_prelu
from armnn_py.graph.passes.fuse_quantized_pairs import fuse_quantized_pairs
from armnn_py.graph.passes.fuse_residuals import fuse_gates, fuse_residuals
from armnn_py.graph.passes.fuse_rotary_embeddings import fuse_rotary_embeddings
from armnn_py.graph.passes.fuse_slices import crop_convolutions, fuse_slices
from armnn_py.graph.passes.fuse_softmax import fuse_softmax
from armnn_py.graph.passes.keep_weights_narrow import keep_weights_narrow
from armnn_py.graph.passes.propagate_layouts import propagate_layouts
from armnn_py.graph.passes.share_repeats import share_repeats
from armnn_py.graph.passes.tie_embeddings import tie_embeddings

# In order. They run once back ends are assigned.
OPTIMIZATIONS: list[Stage] = [
    fuse_one_hot_products,
    fuse_dynamic_products,
    fuse_softmax,
    fuse_norms,
    fuse_gated_activations,
    fuse_slices,
    crop_convolutions,
    fuse_padding,
    fold_into_weights,
    fuse_quantized_pairs,
    keep_weights_narrow,
    tie_embeddings,
    fuse_rotary_embeddings,
    fuse_attention,
    fuse_grouped_heads,
    fuse_attention_order,
    propagate_layouts,
    fuse_residuals,
    fuse_prelu,
    fuse_activations,
    fuse_gates,
    fuse_elementwise_chains,
    share_repeats,
]
