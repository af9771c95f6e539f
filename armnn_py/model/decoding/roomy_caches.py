"""Lets a model's caches have room for more tokens than they hold, so that a decoder can add to them in place.

The size `held` is 0 in a plain run, where nothing changes. A decoder sets it to one more than the tokens that it has.
Each cache then comes and goes at its whole capacity, while the rest of the graph sees only the tokens.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from armnn_py.graph.control import Branch, Case
from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.model.decoding.conventions import TOKEN_AXIS
from armnn_py.model.decoding.rewriting import CannotRewrite, resized, with_replaced
from armnn_py.tensor.dimensions import choose, variable
from armnn_py.workloads.movement.cache_update import CacheUpdateDescriptor
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.products.attention import AttentionDescriptor


class _Cache(NamedTuple):
    past: Tensor
    roomy: Tensor
    output: str


def with_roomy_caches(graph: Graph, names: Mapping[str, str], held: int) -> Graph:
    """`names` has the output for each input."""
    pasts = [graph.inputs[name] for name in names]
    # Under the same name, for messages.
    capacities = [variable(x.info.shape[TOKEN_AXIS].name) for x in pasts]  # type: ignore[attr-defined]
    caches = [_Cache(x, resized(x, TOKEN_AXIS, size), y) for x, size, y in zip(pasts, capacities, names.values())]
    lengths = {x.info.shape[TOKEN_AXIS]: choose(held > 0, held - 1, size) for x, size in zip(pasts, capacities)}
    updates = {output: name for name, output in names.items()}
    return dataclasses.replace(_rewritten(graph, caches, held), definitions=lengths, updates=updates)


def _rewritten(graph: Graph, caches: Sequence[_Cache], held: int) -> Graph:
    producers, counts = graph.producers(), graph.reader_counts()
    tensors: dict[Tensor, Tensor] = {}
    layers: dict[Layer, Layer] = {}
    in_branches = defaultdict(list)
    for past, roomy, output in caches:
        maker = producers.get(present := graph.outputs[output])
        if not maker or past not in maker.inputs or counts[past] > 1 or present.info.rank != past.info.rank:
            raise CannotRewrite
        length = choose(held > 0, roomy.info.shape[TOKEN_AXIS], present.info.shape[TOKEN_AXIS])
        tensors |= {past: roomy, present: resized(present, TOKEN_AXIS, length)}
        if isinstance(maker.params, Branch):
            in_branches[maker].append(_Cache(past, roomy, str(maker.outputs.index(present))))
        else:
            layers[maker] = dataclasses.replace(maker, params=_update(maker, past, length))
    for layer, own in in_branches.items():
        layers[layer] = _in_branch(layer, own, held)
    presents = {graph.outputs[cache.output] for cache in caches}
    for layer in graph.layers:
        if not presents.isdisjoint(layer.inputs):
            layers[layer] = dataclasses.replace(layer, params=_attention(layer, presents))
    if sum(y in presents for y in graph.outputs.values()) > len(presents):
        raise CannotRewrite
    return with_replaced(graph, layers, tensors)


def _update(layer: Layer, past: Tensor, length: int) -> CacheUpdateDescriptor:
    params, axis = layer.params, past.info.rank + TOKEN_AXIS
    if not (layer.is_fusible and layer.inputs[0] is past):
        raise CannotRewrite
    if isinstance(params, CacheUpdateDescriptor) and params.axis == axis:
        return dataclasses.replace(params, length=length)
    if isinstance(params, ConcatDescriptor) and params.axis in (axis, TOKEN_AXIS) and len(layer.inputs) == 2:
        return CacheUpdateDescriptor(axis=axis, length=length, start=past.info.shape[axis])
    raise CannotRewrite


def _attention(layer: Layer, presents: set[Tensor]) -> AttentionDescriptor:
    """Only attention can be told where the tokens end."""
    if not isinstance(params := layer.params, AttentionDescriptor):
        raise CannotRewrite
    query, key, value, *others = layer.inputs
    axes = (params.input_orders[1][-1] - key.info.rank, params.input_orders[2][-2] - value.info.rank)
    if not presents.isdisjoint([query, *others]) or axes != (TOKEN_AXIS, TOKEN_AXIS):
        raise CannotRewrite
    return dataclasses.replace(params, keys=key.info.shape[TOKEN_AXIS]) if params.keys is None else params


def _in_branch(layer: Layer, caches: Sequence[_Cache], held: int) -> Layer:
    """A case that reads no cache is a merged file's first step, which a decoder takes as a plain run."""

    def rewritten(case: Case) -> Case:
        read = case.graph.reader_counts()
        if any(read[cache.past] for cache in caches):
            return case._replace(graph=_rewritten(case.graph, caches, held))
        return case._replace(graph=with_replaced(case.graph, {}, {cache.past: cache.roomy for cache in caches}))

    assert isinstance(layer.params, Branch)
    return dataclasses.replace(
        layer, params=dataclasses.replace(layer.params, cases=tuple(map(rewritten, layer.params.cases)))
    )
