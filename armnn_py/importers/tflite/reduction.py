"""Reductions and softmax."""

import functools

from armnn_py.graph.graph import Tensor
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.workloads.core.checks import normalized_axes
from armnn_py.workloads.normalization.softmax import SoftmaxDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation

_REDUCTIONS = {
    "MEAN": ReduceOperation.MEAN,
    "SUM": ReduceOperation.SUM,
    "REDUCE_PROD": ReduceOperation.PRODUCT,
    "REDUCE_MIN": ReduceOperation.MIN,
    "REDUCE_MAX": ReduceOperation.MAX,
    "REDUCE_ALL": ReduceOperation.MIN,
    "REDUCE_ANY": ReduceOperation.MAX,
}


def reduce(operation: ReduceOperation, node: Node, x: Tensor, axes: Tensor, *, keep_dims: bool = False) -> Tensor:
    """An axis may be named twice."""
    if not keep_dims:
        node.expect_rank(x, x.info.rank - node.length(axes))
    distinct = {normalized_axes([axis], x.info.rank)[0] for axis in node.integers("axes", axes)}
    return node.add_result(ReduceDescriptor(operation=operation, axes=tuple(sorted(distinct)), keep_dims=keep_dims), x)


for _name, _operation in _REDUCTIONS.items():
    imports(_name)(functools.partial(reduce, _operation))


@imports("SOFTMAX")
def softmax(node: Node, x: Tensor, *, beta: float) -> Tensor:
    return node.add_result(SoftmaxDescriptor(beta=beta), x)


@imports("LOG_SOFTMAX")
def log_softmax(node: Node, x: Tensor) -> Tensor:
    return node.add_result(SoftmaxDescriptor(logarithm=True), x)
