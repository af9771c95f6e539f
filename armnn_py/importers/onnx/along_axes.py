"""What searches, sorts or accumulates along one axis."""

from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import compare, converted
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.reduction import axes_from
from armnn_py.importers.onnx.shapes import flatten
from armnn_py.importers.ranges import positions
from armnn_py.importers.shapes import reshaped, resized
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.dimensions import equal, maybe
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.movement.pad import PadDescriptor
from armnn_py.workloads.reductions.arg_min_max import ArgMinMaxDescriptor, ArgMinMaxFunction
from armnn_py.workloads.reductions.cumulative_sum import CumulativeSumDescriptor
from armnn_py.workloads.reductions.top_k import TopKDescriptor


def _import_search(op_type: str, function: ArgMinMaxFunction) -> None:
    @imports(op_type)
    def search(
        node: Node, x: Tensor, *, axis: int = 0, keepdims: bool = True, select_last_index: bool = False
    ) -> Tensor:
        return node.add(
            ArgMinMaxDescriptor(function=function, axis=axis, keep_dims=keepdims, last=select_last_index), x
        )


_import_search("ArgMin", ArgMinMaxFunction.MIN)
_import_search("ArgMax", ArgMinMaxFunction.MAX)


@imports("Hardmax")
def hardmax_of_matrix(node: Node, x: Tensor, *, axis: int = 1) -> Tensor:
    return reshaped(node, hardmax(node, flatten(node, x, axis=axes_from(axis, x)[0])), *x.info.shape)


@imports("Hardmax", since=13)
def hardmax(node: Node, x: Tensor, *, axis: int = -1) -> Tensor:
    axis, *inner = axes_from(axis, x)
    length = x.info.shape[axis]
    if maybe(is_empty := equal(length, 0)):
        # An empty axis has no peak to find.
        x = node.add(PadDescriptor(padding=tuple((0, is_empty * (each == axis)) for each in range(x.info.rank))), x)
    peak = node.add(ArgMinMaxDescriptor(axis=axis, keep_dims=True), x)
    is_peak = compare(ComparisonOperation.EQUAL, node, peak, positions(node, length, axes_after=len(inner)))
    return converted(node, is_peak, x.info.data_type)


@imports("TopK")
def top_k_by_attribute(node: Node, x: Tensor, *, k: int, axis: int = -1) -> list[Tensor]:
    return node.add_with_outputs(TopKDescriptor(k=k, axis=axis), x)


# Without `sorted`, any order will do.
@imports("TopK", since=10)
def top_k(node: Node, x: Tensor, k: Tensor, *, axis: int = -1, largest: bool = True, sorted: int = 1) -> list[Tensor]:
    values = resized(x, [axis])
    node.expect(values, TensorInfo(values.shape, DataType.INT64))
    return node.add_with_outputs(TopKDescriptor(k=node.number("K", k), axis=axis, largest=largest), x)


def _import_accumulation(op_type: str, multiplies: bool) -> None:
    @imports(op_type)
    def accumulate(node: Node, x: Tensor, axis: Tensor, *, exclusive: bool = False, reverse: bool = False) -> Tensor:
        node.expect(x.info.with_shape(x.info.shape))
        along = node.integer("axis", axis)
        return node.add(
            CumulativeSumDescriptor(axis=along, exclusive=exclusive, reverse=reverse, multiplies=multiplies), x
        )


_import_accumulation("CumSum", multiplies=False)
_import_accumulation("CumProd", multiplies=True)
