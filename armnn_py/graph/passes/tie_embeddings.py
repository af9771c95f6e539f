"""Looks embeddings up in the weights of a dense layer that has the same matrix. Exporters often write it twice."""

import dataclasses
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.matcher import Findings, Stage
from armnn_py.graph.widened import is_worth_keeping
from armnn_py.tensor import Array
from armnn_py.workloads.core.checks import NARROW_FLOATS
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.products.epilogue import Dense
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.products.gather_weights import GatherWeightsDescriptor
from armnn_py.workloads.products.mat_mul_n_bits import MatMulNBitsDescriptor

# So many rows stay in the cache, also of a matrix that is read across.
_COMPARED_ROWS = 128


class _Weights(NamedTuple):
    params: Dense
    tensors: Sequence[Tensor]

    def by_output(self) -> list[Array]:
        is_across = isinstance(self.params, FullyConnectedDescriptor) and not self.params.transpose_weights
        return [np.asarray(x.value).T if is_across else np.asarray(x.value) for x in self.tensors]

    def kind(self) -> Hashable:
        """Those of one kind are the same if their arrays are."""
        params, size = self.params, self.params.columns_and_depth([x.info for x in self.tensors])
        coding = (params.bits, params.block_size) if isinstance(params, MatMulNBitsDescriptor) else ()
        return size, coding, *(x.info.data_type for x in self.tensors)

    def equal(self, other: "_Weights") -> bool:
        return all(map(_have_same_bits, self.by_output(), other.by_output()))


def _have_same_bits(first: Array, second: Array) -> bool:
    a, b = (x.view(f"u{x.itemsize}") for x in (first, second))
    parts = (slice(start, start + _COMPARED_ROWS) for start in range(0, len(a), _COMPARED_ROWS))
    return all(np.array_equal(a[part], b[part]) for part in parts)


def _table_of(layer: Layer) -> tuple[_Weights, Tensor] | None:
    """With the indices."""
    if isinstance(params := layer.params, GatherWeightsDescriptor):
        return _Weights(params.product, layer.inputs[1:]), layer.inputs[0]
    if isinstance(params, GatherDescriptor) and params.axis in (0, -2):
        table, indices = layer.inputs
        if is_worth_keeping(table.info) and table.info.data_type in NARROW_FLOATS:
            return _Weights(FullyConnectedDescriptor(), [table]), indices
    return None


def _tie(graph: Graph, findings: Findings | None) -> Graph:
    layers = [x for x in graph.layers if x.is_fusible]
    products = defaultdict(list)
    for weights in (_Weights(x.params, x.params.weights_in(x.inputs)) for x in layers if isinstance(x.params, Dense)):
        if all(x.is_constant for x in weights.tensors):
            products[weights.kind()].append(weights)
    tied = {}
    for layer in layers:
        if not (found := _table_of(layer)) or not all(x.is_constant for x in found[0].tensors):
            continue
        # The layer that gives the logits comes last.
        if same := next(filter(found[0].equal, reversed(products[found[0].kind()])), None):
            params = GatherWeightsDescriptor(product=same.params, data_type=layer.outputs[0].info.data_type)
            tied[layer] = dataclasses.replace(layer, params=params, inputs=[found[1], *same.tensors])
    if findings and tied:
        findings.fired[tie_embeddings.name] += [layer.name for layer in tied]
    return graph.with_layers([tied.get(layer, layer) for layer in graph.layers]) if tied else graph


tie_embeddings = Stage("tied", _tie)
