"""The one-hot encoding that the formats share."""

from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, compare, converted, number
from armnn_py.importers.node import Node
from armnn_py.importers.shapes import broadcast_to, reshaped, unsqueezed
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.workloads.core.checks import normalized_axes
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.elements import ScatterElementsDescriptor


def encoded(node: Node, indices: Tensor, count: int, off: Tensor, on: Tensor, axis: int, wraps: bool = False) -> Tensor:
    """Scatters one value into each line. That of an index which names no class is the one that is there already.

    If it `wraps`, an index may count from the end.
    """
    [axis], off, on = normalized_axes([axis], indices.info.rank + 1), reshaped(node, off), reshaped(node, on)
    require(count >= 0, lambda: f"depth is {count}; expected 0 or more")
    indices = unsqueezed(node, indices, axes=[axis])
    places = converted(node, indices, DataType.INT64)
    is_class = binary(
        BinaryOperation.AND,
        node,
        compare(ComparisonOperation.EQUAL, node, indices, indices),  # not NaN
        compare(ComparisonOperation.GREATER_OR_EQUAL, node, places, node.tensor_of(-count if wraps else 0)),
        compare(ComparisonOperation.LESS, node, places, node.tensor_of(count)),
    )
    return node.add(
        ScatterElementsDescriptor(axis=axis),
        broadcast_to(node, off, [count if other == axis else size for other, size in enumerate(indices.info.shape)]),
        node.add(WhereDescriptor(), is_class, places, number(0, places)),
        node.add(WhereDescriptor(), is_class, on, off),
    )
