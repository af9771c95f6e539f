"""Nodes that write a pattern of positions: a triangle, a diagonal, or one element of each row."""

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.stored import data_type_of
from armnn_py.importers.shapes import generated
from armnn_py.system.limits import check_room
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.dimensions import unknown
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads.core.checks import check_rank, check_shape, normalized_axes
from armnn_py.workloads.movement.numpy_function import NumPyDescriptor


def _single(role: str, value: Array) -> int:
    if value.size != 1 or not abs(value.item()) < 2**63:
        raise InvalidArgumentError(f"{role} is {value}; expected one finite number")
    return int(value.item())


@imports("Trilu")
def trilu(node: Node, x: Tensor, k: Tensor | None = None, *, upper: int = 1) -> Tensor:
    check_rank("the input", x.info, 2, MAX_RANK)

    def compute(x: Array, k: Array | None = None) -> list[Array]:
        diagonal = 0 if k is None else min(max(_single("k", k), -x.shape[-2]), x.shape[-1])
        return [np.triu(x, diagonal) if upper else np.tril(x, diagonal)]

    return node.add(NumPyDescriptor(infer=lambda x, *k: [x.with_shape(x.shape)], compute=compute), x, k)


@imports("EyeLike")
def eye_like(node: Node, x: Tensor, *, dtype: int | None = None, k: int = 0) -> Tensor:
    check_rank("the input", x.info, 2, 2)
    data_type = x.info.data_type if dtype is None else data_type_of(dtype)
    node.expect(TensorInfo(x.info.shape, data_type))
    rows, columns = node.shape("the input", x)
    return generated(node, TensorInfo((rows, columns), data_type), lambda: np.eye(rows, columns, k, data_type.dtype))


@imports("OneHot")
def one_hot(node: Node, indices: Tensor, depth: Tensor, values: Tensor, *, axis: int = -1) -> Tensor:
    [axis], wraps = normalized_axes([axis], indices.info.rank + 1), node.opset >= 11

    def result(indices: TensorInfo, values: TensorInfo, count: int) -> TensorInfo:
        check_shape("values", values, (2,))
        return values.with_shape([*indices.shape[:axis], count, *indices.shape[axis:]])

    node.expect(result(indices.info, values.info, unknown()), keeps_axes=False)
    count = _single("depth", node.constant("depth", depth))
    check_room("the classes", 8 * count)

    def compute(indices: Array, values: Array) -> list[Array]:
        places, classes = np.trunc(indices.astype(np.float64))[..., None], np.arange(count)
        hot = (places == classes) | (wraps & (places == classes - count))
        return [np.moveaxis(np.where(hot, values[1], values[0]), -1, axis)]

    return node.add(NumPyDescriptor(infer=lambda x, v: [result(x, v, count)], compute=compute), indices, values)
