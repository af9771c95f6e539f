"""Gathering and scattering by coordinates, and the nodes that come down to that."""

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.ranges import positions
from armnn_py.importers.scatter import one_for_each, reversed_sequences, scattered
from armnn_py.importers.shapes import broadcast_to, reshaped
from armnn_py.lowering.index_walk import ScatterReduction
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.core.checks import check_rank, normalized_axes
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.cache_update import CacheUpdateDescriptor
from armnn_py.workloads.movement.elements import GatherElementsDescriptor, ScatterElementsDescriptor
from armnn_py.workloads.movement.gather_nd import GatherNdDescriptor

_REDUCTIONS = {"none" if r is ScatterReduction.REPLACE else r.name.lower(): r for r in ScatterReduction}


def _reduction(name: str) -> ScatterReduction:
    if name not in _REDUCTIONS:
        raise UnsupportedError(f"reduction is {name!r}; supported: {', '.join(_REDUCTIONS)}")
    return _REDUCTIONS[name]


@imports("GatherND")
def gather_nd(node: Node, x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    node.is_rank_open = not is_known(*indices.info.shape[-1:])
    return node.add(GatherNdDescriptor(batch_dims=batch_dims), x, indices)


@imports("GatherElements")
def gather_elements(node: Node, x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    check_rank("the index tensor", indices.info, x.info.rank, x.info.rank)
    return node.add(GatherElementsDescriptor(axis=axis), x, indices)


@imports("Scatter", "ScatterElements")
def scatter_elements(
    node: Node, x: Tensor, indices: Tensor, updates: Tensor, *, axis: int = 0, reduction: str = "none"
) -> Tensor:
    check_rank("the index tensor", indices.info, x.info.rank, x.info.rank)
    return node.add(ScatterElementsDescriptor(axis=axis, reduction=_reduction(reduction)), x, indices, updates)


@imports("ScatterND")
def scatter_nd(node: Node, x: Tensor, indices: Tensor, updates: Tensor, *, reduction: str = "none") -> Tensor:
    return scattered(node, x, indices, updates, _reduction(reduction))


@imports("TensorScatter")
def tensor_scatter(
    node: Node, cache: Tensor, update: Tensor, starts: Tensor | None = None, *, axis: int = -2, mode: str = "linear"
) -> Tensor:
    [axis], shape = normalized_axes([axis], cache.info.rank), cache.info.shape
    if axis == 0 or mode not in ("linear", "circular"):
        raise InvalidArgumentError(f"axis is {axis} and mode {mode!r}; expected a later axis, and linear or circular")

    def wrapped(places: Tensor) -> Tensor:
        return binary(BinaryOperation.MODULO, node, places, node.tensor_of(shape[axis]))

    starts = starts and one_for_each(node, "write_indices", starts, shape[0])
    if mode == "linear":
        params = CacheUpdateDescriptor(
            axis=axis, length=shape[axis], start=None if starts else 0, keeps_later_rows=True
        )
        return node.add(params, cache, update, starts)
    check_rank("the update", update.info, len(shape), len(shape))
    places = positions(node, length := update.info.shape[axis])
    if starts:
        places = binary(BinaryOperation.ADD, node, wrapped(reshaped(node, starts, (0,), *[1] * axis)), places)
    indices = broadcast_to(node, wrapped(places), (*shape[:axis], length))
    return node.add(ScatterElementsDescriptor(axis=axis), cache, indices, update)


@imports("ReverseSequence")
def reverse_sequence(node: Node, x: Tensor, lengths: Tensor, *, batch_axis: int = 1, time_axis: int = 0) -> Tensor:
    batch_axis, time_axis = normalized_axes([batch_axis, time_axis], x.info.rank)
    if max(batch_axis, time_axis) > 1:
        raise InvalidArgumentError(f"batch_axis is {batch_axis} and time_axis {time_axis}; expected 0 and 1")
    return reversed_sequences(node, x, "sequence_lens", lengths, batch_axis, time_axis)
