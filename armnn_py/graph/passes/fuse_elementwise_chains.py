"""Makes one layer of elementwise layers that feed each other, so that their intermediate results stay in the cache."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence

from armnn_py import _native
from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.matcher import Findings, Stage
from armnn_py.workloads.elementwise.chain import ElementwiseChainDescriptor, Link
from armnn_py.workloads.elementwise.expressed import EXPRESSIONS

# With its conversions a link is at most 9 of the native operator's 128 steps.
_MOST_LINKS = 14


def _join(graph: Graph, findings: Findings | None) -> Graph:
    """Walks backwards. A layer joins the chain that holds all its readers, so a chain has no form to match."""
    chains: dict[Layer, list[Layer]] = {}  # by their last layer
    # The last layers of the chains that read a tensor. None stands for any other reader.
    readers: dict[Tensor, set[Layer | None]] = defaultdict(set, {y: {None} for y in graph.outputs.values()})
    kept = []
    for layer in reversed(graph.layers):
        last = None
        if _is_elementwise(layer):
            last, *others = readers[layer.outputs[0]] or {None}
            if last is None or others or not _can_join(layer, chains[last]):
                last, chains[layer] = layer, []
            chains[last].insert(0, layer)
        if last in (None, layer):
            kept.append(layer)
        for tensor in layer.inputs:
            readers[tensor].add(last)
    if findings and (names := [last.name for last in reversed(chains) if len(chains[last]) > 1]):
        findings.fired[fuse_elementwise_chains.name] += names
    return graph.with_layers([_fused(chains.get(layer, [layer])) for layer in reversed(kept)])


fuse_elementwise_chains = Stage("chains", _join)


def _is_elementwise(layer: Layer) -> bool:
    is_chain = isinstance(layer.params, ElementwiseChainDescriptor)
    return layer.is_fusible and type(layer.params) in EXPRESSIONS and not is_chain


def _can_join(layer: Layer, chain: Sequence[Layer]) -> bool:
    # A result that is broadcast would be computed again for each of its copies. Two open sizes are mostly equal.
    own, whole = layer.outputs[0].info.shape, chain[-1].outputs[0].info.shape
    if len(own) != len(whole) or any(size == 1 and other != 1 for size, other in zip(own, whole)):
        return False
    return len(chain) < _MOST_LINKS and len(_inputs([layer, *chain])) <= _native.MAX_ELEMENTWISE_INPUTS


def _inputs(chain: Sequence[Layer]) -> list[Tensor]:
    results = {layer.outputs[0] for layer in chain}
    return list(dict.fromkeys(x for layer in chain for x in layer.inputs if x not in results))


def _fused(chain: Sequence[Layer]) -> Layer:
    if len(chain) == 1:
        return chain[0]
    inputs = _inputs(chain)
    values = [*inputs, *(layer.outputs[0] for layer in chain)]
    links = tuple(Link(layer.params, tuple(map(values.index, layer.inputs)), layer.name) for layer in chain)
    return dataclasses.replace(chain[-1], params=ElementwiseChainDescriptor(links=links), inputs=inputs)
