"""Looks rows up in a table, where a model multiplies the table by a one-hot encoding. JAX exports embeddings so."""

from collections.abc import Mapping

import numpy as np

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.lowering.indexed import INDEX_TYPES
from armnn_py.workloads.core import Descriptor
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.elementwise.cast import CastDescriptor
from armnn_py.workloads.elementwise.comparison import ComparisonDescriptor, ComparisonOperation
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.reshape import ReshapeDescriptor, kept
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor

_PRODUCT = FullyConnectedDescriptor(transpose_weights=False)
_EQUAL = ComparisonDescriptor(operation=ComparisonOperation.EQUAL)


def fuse_one_hot_products(graph: Graph) -> Graph:
    producers = {y: layer for y, layer in graph.producers().items() if layer.is_fusible}
    return graph.with_layers([new for layer in graph.layers for new in _look_up(layer, producers) or [layer]])


def _encoded(one_hot: Tensor, producers: Mapping[Tensor, Layer]) -> Tensor | None:
    """The indices that are compared with 0, 1, 2... along the last axis, where they have size 1."""
    cast = producers.get(one_hot)
    comparison = producers.get(cast.inputs[0]) if cast and isinstance(cast.params, CastDescriptor) else None
    if comparison is None or comparison.params != _EQUAL:
        return None
    indices, classes = sorted(comparison.inputs, key=lambda tensor: tensor.value is not None)
    if classes.value is None or indices.info.data_type not in INDEX_TYPES or indices.info.rank < classes.info.rank:
        return None
    counts_up = classes.value.size > 0 and np.array_equal(classes.value.ravel(), np.arange(classes.value.size))
    fits = classes.info.shape[-1:] == (classes.value.size,) and indices.info.shape[-1:] == (1,)
    return indices if counts_up and fits else None


def _look_up(product: Layer, producers: Mapping[Tensor, Layer]) -> list[Layer]:
    if not product.is_fusible or product.params != _PRODUCT or len(product.inputs) != 2:
        return []
    indices, weights = _encoded(product.inputs[0], producers), product.inputs[1].value
    # Zero times an infinity would spread NaN to every row.
    if indices is None or weights is None or not np.isfinite(weights).all():
        return []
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
