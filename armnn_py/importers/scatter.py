"""What the formats share in moving elements by their coordinates."""

from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, compare, converted, number
from armnn_py.importers.node import Node
from armnn_py.importers.ranges import positions
from armnn_py.importers.selection import require_within
from armnn_py.importers.shapes import reshaped, sized, transposed
from armnn_py.lowering.index_walk import ScatterReduction
from armnn_py.lowering.indexed import INDEX_TYPES
from armnn_py.tensor import DataType
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.core.checks import check_shape, check_type
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.elements import GatherElementsDescriptor
from armnn_py.workloads.movement.gather_nd import ScatterNdDescriptor


def one_for_each(node: Node, role: str, numbers: Tensor, batch: int) -> Tensor:
    """A vector of integers with one for each sample, in int64."""
    check_type(role, numbers.info, INDEX_TYPES)
    check_shape(role, numbers.info, (batch,))
    return sized(node, converted(node, numbers, DataType.INT64), [batch])


def scattered(
    node: Node, x: Tensor, indices: Tensor, updates: Tensor, reduction: ScatterReduction = ScatterReduction.REPLACE
) -> Tensor:
    """The last axis of the indices holds coordinates."""
    if not is_known(*indices.info.shape[-1:]):
        # The ranks tell how many coordinates an index has.
        depth = x.info.rank - updates.info.rank + indices.info.rank - 1
        check_shape("the index tensor", indices.info, (*indices.info.shape[:-1], depth))
        indices = reshaped(node, indices, *indices.info.shape[:-1], depth)
    return node.add(ScatterNdDescriptor(reduction=reduction), x, indices, updates)


def reversed_sequences(node: Node, x: Tensor, role: str, lengths: Tensor, batch_axis: int, time_axis: int) -> Tensor:
    """In each sample, the first steps are reversed, as many as its length says."""
    lengths = one_for_each(node, role, lengths, x.info.shape[batch_axis])
    require_within(node, role, lengths, x.info.shape[time_axis])
    times = positions(node, x.info.shape[time_axis], axes_after=1)
    mirrored = binary(BinaryOperation.SUB, node, lengths, number(1, lengths), times)
    indices = node.add(WhereDescriptor(), compare(ComparisonOperation.LESS, node, times, lengths), mirrored, times)
    # The two axes come to the front, in the order that they have.
    order = sorted(range(x.info.rank), key=lambda axis: axis not in (batch_axis, time_axis))
    time = order.index(time_axis)
    y = node.add(
        GatherElementsDescriptor(axis=time), transposed(node, x, *order), transposed(node, indices, time, 1 - time)
    )
    return transposed(node, y, *map(order.index, range(x.info.rank)))
