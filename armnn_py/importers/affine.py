"""Reads dense layers, sums, and cuts and joins of their columns as one sum of products with constant weights."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from armnn_py.graph.graph import Layer, Tensor
from armnn_py.tensor import Array
from armnn_py.tensor.dimensions import Shape, is_known
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.reshape import ReshapeDescriptor
from armnn_py.workloads.movement.slice import SliceDescriptor, slices_of
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor

_MOST_DEPTH = 8


class Affine(NamedTuple):
    """The bias, plus each source times its weights, which are (outputs, inputs). Without a shape, it is no such sum."""

    shape: Shape
    weights: dict[Tensor, Array]
    bias: Array

    def matrix(self, source: Tensor) -> Array:
        return self.weights.get(source, np.zeros((len(self.bias), source.info.shape[1]), np.float32))


_NONE = Affine((), {}, np.zeros(0, np.float32))


def unreshaped(producers: Mapping[Tensor, Layer], tensor: Tensor) -> Tensor:
    while (maker := producers.get(tensor)) and isinstance(maker.params, ReshapeDescriptor):
        tensor = maker.inputs[0]
    return tensor


def affine_of(producers: Mapping[Tensor, Layer], tensor: Tensor, depth: int = _MOST_DEPTH) -> Affine:
    shape, maker = tensor.info.shape, producers.get(tensor)
    if not (depth and maker and len(shape) == 2 and is_known(shape[1])):
        return _NONE
    params, inputs = maker.params, maker.inputs
    if params == FullyConnectedDescriptor() and all(x.is_constant for x in inputs[1:]):
        weights, *bias = (np.asarray(x.value) for x in inputs[1:])
        parts = _columns(producers, inputs[0], weights)
        return Affine(shape, parts, np.zeros(shape[1], np.float32) + sum(bias)) if parts else _NONE
    if params == ElementwiseBinaryDescriptor(operation=BinaryOperation.ADD):
        left, right = (_term(producers, x, shape, depth - 1) for x in inputs)
        if left.shape == right.shape == shape and left.weights.keys().isdisjoint(right.weights):
            return Affine(shape, left.weights | right.weights, left.bias + right.bias)
    elif isinstance(params, SliceDescriptor) and params.axes == (1,) and inputs[0].info.rank == 2:
        whole, [_, cut] = affine_of(producers, inputs[0], depth - 1), slices_of(params, 2)
        if whole.shape and is_known(cut.start or 0, cut.stop or 0):
            return Affine(shape, {x: w[cut] for x, w in whole.weights.items()}, whole.bias[cut])
    return _NONE


def _term(producers: Mapping[Tensor, Layer], tensor: Tensor, shape: Shape, depth: int) -> Affine:
    if tensor.value is not None and tensor.info.shape in ((), (1,), shape[1:], (1, shape[1])):
        return Affine(shape, {}, np.broadcast_to(tensor.value.ravel(), shape[1:]))
    return affine_of(producers, tensor, depth)


def _columns(producers: Mapping[Tensor, Layer], x: Tensor, weights: Array) -> dict[Tensor, Array]:
    """The weights of each tensor that `x` is joined from."""
    maker = producers.get(x)
    is_joined = maker and isinstance(maker.params, ConcatDescriptor) and maker.params.axis in (1, -1)
    parts = maker.inputs if maker and is_joined else [x]
    if len(set(parts)) < len(parts) or not all(part.info.rank == 2 and is_known(part.info.shape[1]) for part in parts):
        return {}
    return dict(zip(parts, np.split(weights, np.cumsum([part.info.shape[1] for part in parts])[:-1], axis=1)))
