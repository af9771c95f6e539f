"""Rewrites of a graph, one per module. They depend on the graph alone, never on the CPU or the threads."""

import importlib
from collections.abc import Callable

from armnn_py.graph.control import Control
from armnn_py.graph.graph import Graph, Layer
from armnn_py.graph.matcher import Findings, Stage


def _stage(name: str, where: str, is_needed_for: Callable[[Layer], bool]) -> Stage:
    """`where` is "module:stage", or their common name. Only a graph with a layer that needs it imports it."""
    module, _, attribute = where.partition(":")

    def apply(graph: Graph, findings: Findings | None) -> Graph:
        if not findings and not any(map(is_needed_for, graph.layers)):
            return graph
        stage: Stage = getattr(importlib.import_module(f"{__name__}.{module}"), attribute or module)
        return stage.apply(graph, findings)

    return Stage(name, apply)


def _any(layer: Layer) -> bool:
    return True


def _is_fusible(layer: Layer) -> bool:
    return layer.is_fusible


def _is_grouped(layer: Layer) -> bool:
    return layer.is_fusible and _is("Convolution")(layer) and vars(layer.params)["groups"] > 1


def _is(operator: str) -> Callable[[Layer], bool]:
    return lambda layer: not isinstance(layer.params, Control) and layer.operator.name == operator


# In order. They run once back ends are assigned.
OPTIMIZATIONS: list[Stage] = [
    _stage("one-hot", "fuse_one_hot_products", _is_fusible),
    _stage("dynamic", "fuse_dynamic_products", _is_fusible),
    _stage("softmax", "fuse_softmax", _is_fusible),
    _stage("norms", "fuse_norms", _is_fusible),
    _stage("gates", "fuse_gated_activations", _is_fusible),
    _stage("slices", "fuse_slices", _is("Slice")),
    _stage("cropping", "fuse_slices:crop_convolutions", _is("Slice")),
    _stage("padding", "fuse_padding", _is("Pad")),
    _stage("weights", "fold_into_weights", _is_fusible),
    _stage("quantized", "fuse_quantized_pairs", _is("Quantize")),
    _stage("narrow", "keep_weights_narrow", _is_fusible),
    _stage("tied", "tie_embeddings", _is_fusible),
    _stage("rotary", "fuse_rotary_embeddings", _is_fusible),
    _stage("attention", "fuse_attention", _is_fusible),
    _stage("groups", "fuse_grouped_heads", _is("Attention")),
    _stage("attention-order", "fuse_attention:fuse_attention_order", _is("Attention")),
    _stage("layouts", "propagate_layouts", _any),
    _stage("residuals", "fuse_residuals", _is_fusible),
    _stage("prelu", "fuse_prelu", _is("Prelu")),
    _stage("activations", "fuse_activations", _is_fusible),
    _stage("gated", "fuse_residuals:fuse_gates", _is_fusible),
    _stage("bands", "fuse_convolution_chains", _is_grouped),
    _stage("chains", "fuse_elementwise_chains", _is_fusible),
    _stage("repeats", "share_repeats", _any),
]
