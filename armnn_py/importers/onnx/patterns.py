"""Nodes that write a pattern of positions: a triangle, a diagonal, or one element of each row."""

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import compare, converted, number
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.stored import data_type_of
from armnn_py.importers.ranges import positions
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import LONGEST, equal, minimum
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads.core.checks import check_rank, check_shape, normalized_axes
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.numpy_function import NumPyDescriptor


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
    [axis], wraps = normalized_axes([axis], indices.info.rank + 1), node.opset >= 11

    def infer(indices: TensorInfo, classes: TensorInfo, values: TensorInfo) -> list[TensorInfo]:
        check_shape("values", values, (2,))
        return [values.with_shape([*indices.shape[:axis], classes.size, *indices.shape[axis:]])]

    def compute(indices: Array, classes: Array, values: Array) -> list[Array]:
        places = np.trunc(indices.astype(np.float64))[..., None]
        hot = (places == classes) | (wraps & (places == classes - len(classes)))
        return [np.moveaxis(np.where(hot, values[1], values[0]), -1, axis)]

    count = _single(node, "depth", depth)
    require(count >= 0, lambda: f"depth is {count}; expected 0 or more")
    return node.add(NumPyDescriptor(infer=infer, compute=compute), indices, positions(node, count), values)
