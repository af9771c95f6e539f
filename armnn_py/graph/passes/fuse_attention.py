"""Makes one layer of product, scale, mask, softmax and product, with the transposes of the heads around them."""

import dataclasses

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.passes.pairs import fuse_pairs
from armnn_py.tensor import DataType
from armnn_py.workloads.core import Order
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor, order_of
from armnn_py.workloads.normalization.softmax import SoftmaxDescriptor
from armnn_py.workloads.products.attention import AttentionDescriptor
from armnn_py.workloads.products.batch_mat_mul import BatchMatMulDescriptor

_PRODUCT = BatchMatMulDescriptor()
_ADD, _MUL, _DIV = (ElementwiseBinaryDescriptor(operation=BinaryOperation[name]) for name in ("ADD", "MUL", "DIV"))


def fuse_attention(graph: Graph) -> Graph:
    readers = graph.reader_counts()
    producers = {y: layer for y, layer in graph.producers().items() if layer.is_fusible and readers[y] == 1}
    matcher = _Matcher(producers)
    fused = [(layer.is_fusible and matcher.attention(layer)) or layer for layer in graph.layers]
    return fuse_pairs(graph.with_layers(fused), _fuse_output_order)


def _fuse_output_order(producer: Layer, reader: Layer, index: int) -> Layer | None:
    if not isinstance(producer.params, AttentionDescriptor) or not isinstance(reader.params, TransposeDescriptor):
        return None
    order = tuple(producer.params.output_order[axis] for axis in order_of(reader.params, reader.inputs[0].info.rank))
    if order[-1] != len(order) - 1:
        return None
    params = dataclasses.replace(producer.params, output_order=order)
    return dataclasses.replace(producer, params=params, outputs=reader.outputs)


class _Matcher:
    """Walks up from the second product, through tensors that nothing else reads."""

    def __init__(self, producers: dict[Tensor, Layer]) -> None:
        self._producers = producers

    def attention(self, layer: Layer) -> Layer | None:
        softmax = self._producers.get(layer.inputs[0]) if layer.params == _PRODUCT else None
        if softmax is None or layer.outputs[0].info.data_type is not DataType.FLOAT32:
            return None
        last, value = layer.inputs[0].info.rank - 1, layer.inputs[1]
        if softmax.params not in [SoftmaxDescriptor(axis=axis) for axis in (-1, last, (-1,), (last,))]:
            return None
        [scores] = softmax.inputs
        addition = self._producers.get(scores)
        pairs = [addition.inputs, addition.inputs[::-1]] if addition and addition.params == _ADD else [[scores]]
        for candidate, *mask in pairs:
            unscaled, scale = self._unscaled(candidate)
            product = self._producers.get(unscaled)
            if product is None or product.params != _PRODUCT or min(x.info.rank for x in (*product.inputs, value)) < 2:
                continue
            # A mask must not stretch a single row or column of scores.
            if mask and any(a == 1 and not b == 1 for a, b in zip(unscaled.info.shape[-2:], scores.info.shape[-2:])):  # noqa: SIM201
                continue
            (query, query_scale), (key, key_scale) = map(self._unscaled, product.inputs)
            if not query.info.shape[-1] > 0:
                continue
            inputs, orders = zip(*map(self._untransposed, (query, key, value), (1, 2, 2)))
            params = AttentionDescriptor(
                scale=scale * query_scale * key_scale,
                input_orders=orders,
                output_order=tuple(range(layer.outputs[0].info.rank)),
            )
            return dataclasses.replace(layer, params=params, inputs=[*inputs, *mask])
        return None

    def _unscaled(self, tensor: Tensor) -> tuple[Tensor, float]:
        layer = self._producers.get(tensor)
        if layer and layer.params in (_MUL, _DIV):
            for x, factor in [layer.inputs, layer.inputs[::-1]][: 1 + (layer.params == _MUL)]:
                if factor.value is not None and factor.value.size == 1 and factor.info.rank <= x.info.rank:
                    number = float(factor.value.item())
                    if 1e-10 < abs(number) < 1e10:
                        return x, number if layer.params == _MUL else 1 / number
        return tensor, 1.0

    def _untransposed(self, tensor: Tensor, dense_axes: int) -> tuple[Tensor, Order]:
        """The tensor before a transpose that leaves its dense axis among the last `dense_axes`."""
        layer, rank = self._producers.get(tensor), tensor.info.rank
        if layer and isinstance(layer.params, TransposeDescriptor):
            order = order_of(layer.params, rank)
            if rank - 1 in order[-dense_axes:]:
                return layer.inputs[0], order
        return tensor, tuple(range(rank))
