"""Chooses the order in which each tensor's axes are held, in one sweep.

A Transpose layer only changes the bookkeeping. Each other layer is told the order that its data arrives in, and its
operator's `relayout` keeps that order, asks for another or declines. Data is moved only where the two differ.
"""

import dataclasses

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.matcher import Findings, Stage
from armnn_py.tensor.dimensions import Unsettled
from armnn_py.workloads.core import Order, Relayout
from armnn_py.workloads.movement.reshape import ReshapeDescriptor, kept
from armnn_py.workloads.movement.transpose import TransposeDescriptor, order_of


def _propagate(graph: Graph, findings: Findings | None) -> Graph:
    sweep = _Sweep(graph)
    for layer in graph.layers:
        sweep.visit(layer)
    outputs = {name: sweep.in_order(tensor, _plain(tensor), name) for name, tensor in graph.outputs.items()}
    return dataclasses.replace(graph, outputs=outputs, layers=sweep.layers)


propagate_layouts = Stage("layouts", _propagate)


def _plain(tensor: Tensor) -> Order:
    return tuple(range(tensor.info.rank))


def _permuted(tensor: Tensor, order: Order) -> Tensor:
    return Tensor(tensor.info.transposed(order), stands_for=(tensor, order))


class _Sweep:
    def __init__(self, graph: Graph) -> None:
        self._outputs = set(graph.outputs.values())
        self.layers: list[Layer] = []
        # A tensor of the old graph is held as one of the new graph, in an order.
        self._held: dict[Tensor, tuple[Tensor, Order]] = {}
        self._transposed: dict[tuple[Tensor, Order], Tensor] = {}

    def held(self, tensor: Tensor) -> tuple[Tensor, Order]:
        return self._held.get(tensor) or (tensor, _plain(tensor))

    def visit(self, layer: Layer) -> None:
        if layer.is_accelerated and isinstance(layer.params, TransposeDescriptor):
            stored, order = self.held(layer.inputs[0])
            permutation = order_of(layer.params, len(order))
            self._held[layer.outputs[0]] = stored, tuple(permutation.index(axis) for axis in order)
            return
        relayout = self._relayout(layer)
        orders = [*(relayout.inputs if relayout else ())]
        orders += [_plain(tensor) for tensor in layer.inputs[len(orders) :]]
        inputs = [self.in_order(tensor, order, layer.name) for tensor, order in zip(layer.inputs, orders)]
        if relayout:
            outputs = [_permuted(tensor, relayout.output) for tensor in layer.outputs]
            self._held.update({old: (new, relayout.output) for old, new in zip(layer.outputs, outputs)})
            layer = dataclasses.replace(layer, params=relayout.params, outputs=outputs)
        self.layers.append(dataclasses.replace(layer, inputs=inputs))

    def _relayout(self, layer: Layer) -> Relayout | None:
        if not layer.is_accelerated or not layer.inputs:
            return None
        ends_plain = not self._outputs.isdisjoint(layer.outputs)
        data = max(layer.inputs, key=lambda x: self._claim(x, ends_plain))
        try:
            return layer.operator.relayout(layer.params, [tensor.info for tensor in layer.inputs], self.held(data)[1])
        except Unsettled:
            return None

    def _claim(self, x: Tensor, ends_plain: bool) -> tuple[int, ...]:
        """The input whose order counts has the highest rank, is computed, broadcasts least, and is held transposed.

        For an output, such as a decoder's cache, one that is held plain saves moving the data there and back.
        """
        return x.info.rank, x.value is None, -x.info.shape.count(1), (self.held(x)[1] == _plain(x)) == ends_plain

    def in_order(self, tensor: Tensor, wanted: Order, reader: str) -> Tensor:
        """The tensor, held in the wanted order. If that has more axes, the tensor broadcasts against them."""
        stored, order = self.held(tensor)
        missing = len(wanted) - len(order)
        if missing and (stored.value is None or wanted == tuple(range(len(wanted)))):
            return self.in_order(tensor, _plain(tensor), reader)
        order = (*range(missing), *(axis + missing for axis in order))
        if order == wanted:
            return stored
        permutation = tuple(order.index(axis) for axis in wanted)
        if (stored, permutation) not in self._transposed:
            self._transposed[stored, permutation] = self._transpose(stored, permutation, reader)
        return self._transposed[stored, permutation]

    def _transpose(self, stored: Tensor, permutation: Order, reader: str) -> Tensor:
        if stored.value is not None:
            value = stored.value.reshape((1,) * (len(permutation) - stored.info.rank) + stored.info.shape)
            return Tensor.constant(value.transpose(permutation), like=stored.info)
        result = _permuted(stored, permutation)
        moved = [axis for axis in permutation if stored.info.shape[axis] != 1]
        is_view = moved == sorted(moved) and not (
            stored.info.quantization and stored.info.quantization.axis is not None
        )
        params = ReshapeDescriptor(shape=kept(permutation)) if is_view else TransposeDescriptor(permutation=permutation)
        self.layers.append(Layer(f"{reader}/layout", params, [stored], [result]))
        return result
