"""What the formats share in results whose sizes depend on the data."""

from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, compare, converted, number
from armnn_py.importers.node import Node
from armnn_py.importers.shapes import reshaped
from armnn_py.importers.slices import box
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import LONGEST, equal
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.selection.positions import CountTrueDescriptor, FindTrueDescriptor, UnravelDescriptor
from armnn_py.workloads.selection.unique import UniqueDescriptor


def count_in(node: Node, written: Tensor) -> int:
    return node.number("the count", written, low=0, high=LONGEST)


def count_true(node: Node, bools: Tensor) -> int:
    return count_in(node, node.add(CountTrueDescriptor(), bools))


def require_within(node: Node, role: str, values: Tensor, highest: int) -> None:
    """A run is refused unless each of these int64 is from 0 to `highest`."""
    below = compare(ComparisonOperation.LESS, node, values, number(0, values))
    above = compare(ComparisonOperation.GREATER, node, values, node.tensor_of(highest))
    wrong = count_true(node, binary(BinaryOperation.OR, node, below, above))
    require(equal(wrong, 0), lambda: f"{role} has {wrong} element(s) out of range; expected 0 to {highest}")


def non_zero_positions(node: Node, x: Tensor) -> Tensor:
    """In the flattened tensor."""
    bools = converted(node, x, DataType.BOOL)
    return node.add(FindTrueDescriptor(count=count_true(node, bools)), bools)


def non_zero(node: Node, x: Tensor) -> Tensor:
    """A column of coordinates for each element that is not zero."""
    positions = non_zero_positions(node, x)
    if x.info.rank == 1:
        return reshaped(node, positions, 1, (0,))
    return node.add(UnravelDescriptor(shape=x.info.shape), positions)


def distinct(node: Node, x: Tensor, sorts: bool) -> tuple[Tensor, Tensor, Tensor]:
    """Of the slices along the first axis: where each distinct one first occurs, which each is, and their counts."""
    written, firsts, inverse, counts = node.add_with_outputs(UniqueDescriptor(sorts=sorts), x)
    found = {0: (0, count_in(node, written))}
    return box(node, firsts, found), inverse, box(node, counts, found)
