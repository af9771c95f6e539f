"""Nodes that write a pattern of positions: a triangle, a diagonal, or one element of each row."""

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import compare, converted, number
from armnn_py.importers.one_hot import encoded
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.stored import data_type_of
from armnn_py.importers.ranges import positions
from armnn_py.importers.shapes import reshaped
from armnn_py.importers.slices import box
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import LONGEST, equal, minimum
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads.core.checks import check_rank, check_shape
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor


def _single(node: Node, role: str, tensor: Tensor) -> int:
    """Of any type, without its fraction."""
    if (value := tensor.value) is None:
        require(equal(tensor.info.size, 1), lambda: f"{role} has shape {tensor.info.shape}; expected one finite number")
        return node.number(role, converted(node, reshaped(node, tensor), DataType.INT64))
    if value.size != 1 or not abs(value.item()) < 2**63:
        raise InvalidArgumentError(f"{role} is {value}; expected one finite number")
    return int(value.item())


def _against_diagonal(node: Node, operation: ComparisonOperation, x: Tensor, k: int) -> Tensor:
    """Compares the column of each element of a matrix with the one in which diagonal `k` crosses its row."""
    *_, rows, columns = x.info.shape
    crossings = positions(node, rows, minimum(k, LONGEST), axes_after=1)
    return compare(operation, node, positions(node, columns), crossings)


@imports("Trilu")
def trilu(node: Node, x: Tensor, k: Tensor | None = None, *, upper: int = 1) -> Tensor:
    check_rank("the input", x.info, 2, MAX_RANK)
    side = ComparisonOperation.GREATER_OR_EQUAL if upper else ComparisonOperation.LESS_OR_EQUAL
    is_kept = _against_diagonal(node, side, x, _single(node, "k", k) if k else 0)
    return node.add(WhereDescriptor(), is_kept, x, number(0, x))


@imports("EyeLike")
def eye_like(node: Node, x: Tensor, *, dtype: int | None = None, k: int = 0) -> Tensor:
    check_rank("the input", x.info, 2, 2)
    data_type = x.info.data_type if dtype is None else data_type_of(dtype)
    return converted(node, _against_diagonal(node, ComparisonOperation.EQUAL, x, k), data_type)


@imports("OneHot")
def one_hot(node: Node, indices: Tensor, depth: Tensor, values: Tensor, *, axis: int = -1) -> Tensor:
    count = _single(node, "depth", depth)
    check_shape("values", values.info, (2,))
    off, on = (box(node, values, {0: (place, place + 1)}) for place in range(2))
    wraps = node.opset >= 11 and indices.info.data_type.dtype.kind != "u"
    return encoded(node, indices, count, off, on, axis, wraps)
