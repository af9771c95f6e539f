"""What attention adds to its scores, which are (batch, heads, queries, keys)."""

import numpy as np

from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, compare, converted, number
from armnn_py.importers.onnx.contrib.operands import widened
from armnn_py.importers.onnx.elementwise import where
from armnn_py.importers.onnx.node import Node
from armnn_py.importers.ranges import positions
from armnn_py.importers.shapes import reshaped, unsqueezed
from armnn_py.importers.slices import box
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import Shape, all_of, any_of, equal, maximum, shapes_equal
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.movement.pad import PadDescriptor

_LOWEST = float(np.finfo(np.float32).min)


def score_offsets(
    node: Node, scores: Shape, mask: Tensor | None, filter_value: float, is_causal: bool, bias: Tensor | None
) -> Tensor | None:
    """A masked key gets `filter_value`, so a query with no other keys attends to these. It never sees later ones."""
    zero = Tensor.constant(np.zeros((), np.float32))
    offsets = mask and where(node, _is_kept(node, mask, scores), zero, number(filter_value, zero))
    if is_causal:
        queries, keys = scores[2:]
        own = positions(node, queries, keys - queries, axes_after=1)
        is_seen = compare(ComparisonOperation.LESS_OR_EQUAL, node, positions(node, keys), own)
        offsets = where(node, is_seen, offsets or zero, number(_LOWEST, zero))
    if bias is None:
        return offsets
    check_rank("attention_bias", bias.info, 4, 4)
    shape = bias.info.shape
    spreads = (any_of(equal(own, 1), equal(own, size)) for own, size in zip(shape[:2], scores))
    require(
        all_of(*spreads, shapes_equal(shape[2:], scores[2:])),
        lambda: f"attention_bias has shape {shape}; expected {scores}, or 1 for the batch or the heads",
    )
    return binary(BinaryOperation.ADD, node, widened(node, "attention_bias", bias), *filter(None, [offsets]))


def _is_kept(node: Node, mask: Tensor, scores: Shape) -> Tensor:
    check_type("the mask", mask.info, [DataType.INT32])
    check_rank("the mask", mask.info, 1, 3)
    batch, _, queries, keys = scores
    if mask.info.rank == 1:
        return _is_within(node, mask, batch, keys)
    is_shared = mask.info.rank == 2
    check_shape("the mask", mask.info, (batch, keys) if is_shared else (batch, queries, keys))
    spread = unsqueezed(node, mask, axes=[1, 2] if is_shared else [1])
    return compare(ComparisonOperation.GREATER, node, spread, number(0, mask))


def _is_within(node: Node, bounds: Tensor, batch: int, keys: int) -> Tensor:
    """`bounds` has the end of each sample's keys, and then perhaps the start of each."""
    [count] = bounds.info.shape
    require(
        any_of(equal(count, batch), equal(count, 2 * batch)),
        lambda: f"the mask has shape ({count},); expected an end, or an end and a start, for each of {batch} samples",
    )
    places = positions(node, keys)

    def holds(operation: ComparisonOperation, limits: Tensor) -> Tensor:
        return compare(operation, node, places, reshaped(node, converted(node, limits, DataType.INT64), batch, 1, 1, 1))

    if count == batch:
        return holds(ComparisonOperation.LESS, bounds)
    both = node.add(PadDescriptor(padding=((0, maximum(2 * batch - count, 0)),)), bounds)
    ends, starts = (box(node, both, {0: (first, first + batch)}) for first in (0, batch))
    are_inside = holds(ComparisonOperation.LESS, ends), holds(ComparisonOperation.GREATER_OR_EQUAL, starts)
    return binary(BinaryOperation.AND, node, *are_inside)
