"""Lets a model drop the plain form of large weights, where every plan would pack them alike."""

import dataclasses
from collections import Counter

from armnn_py import _native
from armnn_py.graph.graph import Layer, Tensor
from armnn_py.planning.plan import Planner
from armnn_py.program import ProgramBuilder

# Smaller weights are not worth the time at load.
_LARGE_BYTES = 2**17


def keep_only_packed_weights(layers: list[Layer], planner: Planner) -> None:
    """Changes the list, a layer at a time: each original is freed before the next is packed, if nothing else has it."""
    readers = Counter(id(x.value) for layer in layers for x in layer.inputs)
    with planner.budget.applied(), _native.StandardFloatMode():
        for index in range(len(layers)):
            if _has_large_weights(layers[index]) and readers[id(layers[index].inputs[1].value)] == 1:
                layers[index] = _with_packed_weights(layers[index], ProgramBuilder(planner.target, planner.derived))


def _has_large_weights(layer: Layer) -> bool:
    weights = layer.inputs[1].value if len(layer.inputs) > 1 else None
    return layer.is_accelerated and weights is not None and weights.nbytes >= _LARGE_BYTES


def _with_packed_weights(layer: Layer, program: ProgramBuilder) -> Layer:
    data, weights, *others = layer.inputs
    assert weights.value is not None
    pack = layer.operator.form_for([data.info]).settled_weights
    packed = pack(layer.params, data.info, program.constant(weights.value, weights.info), program)
    if packed is None:
        return layer
    return dataclasses.replace(layer, inputs=[data, Tensor(packed.info, packed.value), *others])
