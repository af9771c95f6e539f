from collections.abc import Sequence

from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.tensor.dimensions import unknown
from armnn_py.workloads.core.checks import normalized_axes
from armnn_py.workloads.normalization.softmax import SoftmaxDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation


def _import_reduction(op_type: str, operation: ReduceOperation) -> None:
    @imports(op_type)
    def by_attribute(node: Node, x: Tensor, *, axes: Sequence[int] = (), keepdims: bool = True) -> Tensor:
        return node.add(ReduceDescriptor(operation=operation, axes=tuple(axes) or None, keep_dims=keepdims), x)

    @imports(op_type, since=13 if operation is ReduceOperation.SUM else 18)
    def by_input(
        node: Node, x: Tensor, axes: Tensor | None = None, *, keepdims: bool = True, noop_with_empty_axes: bool = False
    ) -> Tensor:
        if axes and not keepdims:
            # An empty list of axes needs no value, so the count is that of the axes which go.
            rank = x.info.rank - node.length(axes)
            node.expect(x.info.with_shape(unknown() for _ in range(rank)))
        chosen = tuple(node.integers("axes", axes)) if axes else ()
        all_or_none = () if noop_with_empty_axes else None
        return node.add(ReduceDescriptor(operation=operation, axes=chosen or all_or_none, keep_dims=keepdims), x)


for _name, _operation in {
    "ReduceSum": ReduceOperation.SUM,
    "ReduceMean": ReduceOperation.MEAN,
    "ReduceMin": ReduceOperation.MIN,
    "ReduceMax": ReduceOperation.MAX,
    "ReduceProd": ReduceOperation.PRODUCT,
    "ReduceL1": ReduceOperation.L1,
    "ReduceL2": ReduceOperation.L2,
    "ReduceSumSquare": ReduceOperation.SUM_SQUARE,
    "ReduceLogSum": ReduceOperation.LOG_SUM,
    "ReduceLogSumExp": ReduceOperation.LOG_SUM_EXP,
}.items():
    _import_reduction(_name, _operation)


def axes_from(axis: int, x: Tensor) -> tuple[int, ...]:
    """The axes that ONNX flattens into one when it takes a tensor as a matrix."""
    [first] = normalized_axes([axis], x.info.rank)
    return tuple(range(first, x.info.rank))


def _import_softmax(op_type: str, logarithm: bool) -> None:
    @imports(op_type)
    def of_matrix(node: Node, x: Tensor, *, axis: int = 1) -> Tensor:
        return node.add(SoftmaxDescriptor(axis=axes_from(axis, x), logarithm=logarithm), x)

    @imports(op_type, since=13)
    def along_axis(node: Node, x: Tensor, *, axis: int = -1) -> Tensor:
        [axis] = normalized_axes([axis], x.info.rank)
        return node.add(SoftmaxDescriptor(axis=axis, logarithm=logarithm), x)


_import_softmax("Softmax", logarithm=False)
_import_softmax("LogSoftmax", logarithm=True)
