"""Nodes that write elements at places which the data names."""

import functools
import math

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers import one_hot
from armnn_py.importers.arithmetic import binary, clamped, compare, converted, number
from armnn_py.importers.ranges import positions
from armnn_py.importers.scatter import reversed_sequences, scattered
from armnn_py.importers.shapes import broadcast_to, expand, reshaped, transposed, unsqueezed
from armnn_py.importers.slices import box
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.lowering.index_walk import ScatterReduction
from armnn_py.lowering.indexed import INDEX_TYPES
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import LONGEST, all_of, maximum, minimum
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type, normalized_axes
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.pad import PadDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation
from armnn_py.workloads.selection.positions import UnravelDescriptor


def _from_the_start(node: Node, indices: Tensor) -> Tensor:
    """The layers count a negative index from the end, and TFLite refuses it. So it becomes one that is too high."""
    check_type("the index tensor", indices.info, INDEX_TYPES)
    is_negative = compare(ComparisonOperation.LESS, node, indices, number(0, indices))
    return node.add(WhereDescriptor(), is_negative, number(indices.info.data_type.limits[1], indices), indices)


@imports("ONE_HOT")
def one_hot_(node: Node, indices: Tensor, depth: Tensor, on: Tensor, off: Tensor, *, axis: int = 0) -> Tensor:
    check_type("the index tensor", indices.info, INDEX_TYPES)
    return one_hot.encoded(node, indices, node.number("depth", depth), node.relabelled(off), node.relabelled(on), axis)


@imports("SCATTER_ND")
def scatter_nd(node: Node, indices: Tensor, updates: Tensor, shape: Tensor) -> Tensor:
    """Updates at one place add up. As in LiteRT, quantised ones do so as integers."""
    node.refuse_negative_scales()
    updates = node.relabelled(updates)
    zeros = expand(node, number(0, updates), shape)
    return scattered(node, zeros, _from_the_start(node, indices), updates, ScatterReduction.ADD)


@imports("SPARSE_TO_DENSE")
def sparse_to_dense(
    node: Node, indices: Tensor, shape: Tensor, values: Tensor, default: Tensor, *, validate_indices: bool = False
) -> Tensor:
    """Indices are always checked against the shape, and as in LiteRT they may have any order."""
    check_rank("the index tensor", indices.info, 0, 2)
    dense = expand(node, reshaped(node, node.relabelled(default)), shape)
    indices = indices if indices.info.rank == 2 else reshaped(node, indices, indices.info.size, 1)
    updates = broadcast_to(node, node.relabelled(values), indices.info.shape[:1])
    return scattered(node, dense, _from_the_start(node, indices), updates)


@imports("DYNAMIC_UPDATE_SLICE")
def dynamic_update_slice(node: Node, x: Tensor, update: Tensor, starts: Tensor) -> Tensor:
    """A start is moved as far as it takes for the update to fit."""
    x, update, rank = node.relabelled(x), node.relabelled(update), x.info.rank
    check_rank("the update", update.info, rank, rank)
    check_type("the update", update.info, [x.info.data_type])
    check_type("the tensor of starts", starts.info, INDEX_TYPES)
    check_shape("the tensor of starts", starts.info, (rank,))
    room = [whole - part for whole, part in zip(x.info.shape, update.info.shape)]
    require(all_of(*(n >= 0 for n in room)), lambda: f"the update {update.info.shape} exceeds the shape {x.info.shape}")
    # The axes that it fills at the end move as whole rows.
    depth = max((axis + 1 for axis, n in enumerate(room) if n != 0), default=0)
    if depth == 0:
        return update
    starts = converted(node, box(node, starts, {0: (0, depth)}), DataType.INT64)
    corner = clamped(node, starts, number(0, starts), node.tensor_of(room[:depth]))
    outer = update.info.shape[:depth]
    grid = transposed(node, node.add(UnravelDescriptor(shape=outer), positions(node, math.prod(outer))), 1, 0)
    rows = reshaped(node, update, math.prod(outer), *x.info.shape[depth:])
    return scattered(node, x, binary(BinaryOperation.ADD, node, grid, corner), rows)


def _by_segment(reduction: ScatterReduction, node: Node, x: Tensor, segments: Tensor, count: int) -> Tensor:
    """A segment without elements has the neutral value, which is finite."""
    check_type("the input", x.info, [DataType.FLOAT32, DataType.INT32])
    check_shape("the tensor of segments", segments.info, x.info.shape[: segments.info.rank])
    lowest, highest = x.info.data_type.limits
    neutral = {ScatterReduction.MUL: 1, ScatterReduction.MAX: lowest, ScatterReduction.MIN: highest}
    start = broadcast_to(node, number(neutral.get(reduction, 0), x), [count, *x.info.shape[segments.info.rank :]])
    return scattered(node, start, unsqueezed(node, segments, axes=[-1]), x, reduction)


@imports("SEGMENT_SUM")
def segment_sum(node: Node, x: Tensor, segments: Tensor) -> Tensor:
    check_type("the tensor of segments", segments.info, [DataType.INT32])
    last = node.number("the last segment", node.add(ReduceDescriptor(operation=ReduceOperation.MAX), segments))
    return _by_segment(ScatterReduction.ADD, node, x, _from_the_start(node, segments), maximum(last + 1, 0))


def unsorted_segments(reduction: ScatterReduction, node: Node, x: Tensor, segments: Tensor, count: Tensor) -> Tensor:
    """Negative segments are left out. They go to one more at the front, which is cut off."""
    check_type("the tensor of segments", segments.info, [DataType.INT32])
    wanted = node.number("num_segments", count)
    require(all_of(wanted >= 0, wanted < LONGEST), lambda: f"num_segments is {wanted}; expected 0 or more")
    wide = converted(node, segments, DataType.INT64)
    later = clamped(node, binary(BinaryOperation.ADD, node, wide, number(1, wide)), number(0, wide), None)
    return box(node, _by_segment(reduction, node, x, later, wanted + 1), {0: (1, wanted + 1)})


for _name, _reduction in {"SUM": "ADD", "PROD": "MUL", "MAX": "MAX", "MIN": "MIN"}.items():
    imports(f"UNSORTED_SEGMENT_{_name}")(functools.partial(unsorted_segments, ScatterReduction[_reduction]))


@imports("REVERSE_SEQUENCE")
def reverse_sequence(node: Node, x: Tensor, lengths: Tensor, *, seq_dim: int = 0, batch_dim: int = 0) -> Tensor:
    if seq_dim == batch_dim:
        raise InvalidArgumentError(f"seq_dim and batch_dim are both {seq_dim}; expected two axes")
    batch_axis, time_axis = normalized_axes([batch_dim, seq_dim], x.info.rank)
    return reversed_sequences(node, node.relabelled(x), "seq_lengths", lengths, batch_axis, time_axis)


@imports("MATRIX_SET_DIAG")
def matrix_set_diag(node: Node, x: Tensor, diagonal: Tensor) -> Tensor:
    check_rank("the input", x.info, 2, MAX_RANK)
    *outer, rows, columns = x.info.shape
    check_shape("the diagonal", diagonal.info, (*outer, length := minimum(rows, columns)))
    padding = (*[(0, 0)] * len(outer), (0, rows - length))
    of_each_row = node.add(PadDescriptor(padding=padding), node.relabelled(diagonal))
    return _with_diagonal(node, node.relabelled(x), of_each_row, columns)


@imports("MATRIX_DIAG")
def matrix_diag(node: Node, diagonal: Tensor) -> Tensor:
    check_rank("the diagonal", diagonal.info, 1, MAX_RANK)
    node.refuse_negative_scales()
    diagonal = node.relabelled(diagonal)
    return _with_diagonal(node, number(0, diagonal), diagonal, diagonal.info.shape[-1])


def _with_diagonal(node: Node, others: Tensor, of_each_row: Tensor, columns: int) -> Tensor:
    rows = positions(node, of_each_row.info.shape[-1], axes_after=1)
    is_on_it = compare(ComparisonOperation.EQUAL, node, rows, positions(node, columns))
    return node.add(WhereDescriptor(), is_on_it, unsqueezed(node, of_each_row, axes=[-1]), others)
