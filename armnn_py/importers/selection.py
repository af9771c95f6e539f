"""What the formats share in results whose sizes depend on the data."""

from collections.abc import Callable, Sequence

import numpy as np

from armnn_py.graph.graph import Tensor
from armnn_py.importers.node import Node
from armnn_py.importers.slices import box
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.dimensions import LONGEST, Shape
from armnn_py.workloads.movement.numpy_function import NumPyDescriptor


def selected(
    node: Node,
    bounds: Callable[..., Sequence[Shape]],
    compute: Callable[..., Sequence[Array]],
    axes: Sequence[int | None],
    *inputs: Tensor | Array,
) -> list[Tensor]:
    """Indices, from NumPy. It writes into tensors of the shapes that `bounds` gives, which suffice for any data.

    Along its one of `axes`, if that is not None, each result is as long as the first.
    """

    def infer(*infos: TensorInfo) -> list[TensorInfo]:
        return [TensorInfo(shape, DataType.INT64) for shape in ((), *bounds(*infos))]

    def counted(*arrays: Array) -> list[Array]:
        results = compute(*arrays)
        return [np.array(np.size(results[0], axes[0])), *results]

    written, *results = node.add_with_outputs(NumPyDescriptor(infer=infer, compute=counted), *inputs)
    count = node.number("the count", written, low=0, high=LONGEST)
    return [y if axis is None else box(node, y, {axis: (0, count)}) for y, axis in zip(results, axes)]


def non_zero(node: Node, x: Tensor) -> Tensor:
    """A column of coordinates for each element that is not zero."""
    return selected(node, lambda x: [(x.rank, x.size)], lambda x: [np.argwhere(x != 0).T], [1], x)[0]
