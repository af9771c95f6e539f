"""Looks rows up in a table, where a model multiplies the table by a one-hot encoding. JAX exports embeddings so."""

from typing import cast

import numpy as np

from armnn_py.graph.graph import Layer, Tensor
from armnn_py.graph.matcher import Match, Rewritten, Value, clue, constant, fusion, layer, shared
from armnn_py.lowering.indexed import INDEX_TYPES
from armnn_py.tensor import Array
from armnn_py.workloads.core import Descriptor
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.elementwise.cast import CastDescriptor
from armnn_py.workloads.elementwise.comparison import ComparisonDescriptor, ComparisonOperation
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.reshape import ReshapeDescriptor, kept
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor


def _counts_up(classes: Tensor) -> bool:
    count = classes.info.size
    return (
        count > 0
        and classes.info.shape[-1:] == (count,)
        and np.array_equal(np.ravel(cast(Array, classes.value)), np.arange(count))
    )


_indices = Value().giving(
    "compare indices whose last axis has size 1",
    lambda x: x.info.data_type in INDEX_TYPES and x.info.shape[-1:] == (1,),
)
_classes = constant().giving("compare with 0, 1, 2 and so on along the last axis", _counts_up)
_one_hot = (
    clue(layer(ComparisonDescriptor, _indices, _classes, commutes=True))
    .having("test for equality", lambda params: params == ComparisonDescriptor(operation=ComparisonOperation.EQUAL))
    .where("keep the rank of the indices", lambda match: match[_indices].info.rank >= match[_classes].info.rank)
)
_table = constant()
_product = (
    layer(FullyConnectedDescriptor, shared(layer(CastDescriptor, _one_hot)), _table)
    .having("be a plain product", lambda params: params == FullyConnectedDescriptor(transpose_weights=False))
    .where("have no bias", lambda match: len(match.last.inputs) == 2)
    # Zero times an infinity would spread NaN to every row.
    .where("have finite weights", lambda match: np.isfinite(match.value(_table)).all())
)


@fusion("one-hot", _product)
def fuse_one_hot_products(match: Match) -> Rewritten:
    product, indices, weights = match.last, match[_indices], match.value(_table)
    layers: list[Layer] = []

    def add(params: Descriptor, *inputs: Tensor) -> Tensor:
        [info] = operator_of(params).outputs_for(params, [x.info for x in inputs])
        layers.append(Layer(product.name, params, inputs, [Tensor(info)]))
        return layers[-1].outputs[0]

    # An index that is no class is held to -1 or to the number of classes. Both name the added row of zeros.
    for operation, bound in ((BinaryOperation.MAXIMUM, -1), (BinaryOperation.MINIMUM, len(weights))):
        limit = Tensor.constant(np.array(bound, indices.info.data_type.dtype))
        indices = add(ElementwiseBinaryDescriptor(operation=operation), indices, limit)
    indices = add(ReshapeDescriptor(shape=kept(range(indices.info.rank - 1))), indices)
    table = Tensor.constant(np.pad(weights, [(0, 1), (0, 0)]))
    return [*layers, Layer(product.name, GatherDescriptor(), [table, indices], product.outputs)]
