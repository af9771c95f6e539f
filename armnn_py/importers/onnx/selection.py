"""Nodes whose outputs have sizes that depend on the data."""

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import converted
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.selection import count_in, distinct, non_zero, non_zero_positions
from armnn_py.importers.shapes import flattened, reshaped, transposed
from armnn_py.importers.slices import box
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal
from armnn_py.workloads.core.checks import check_rank, normalized_axes
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.selection.positions import UnravelDescriptor
from armnn_py.workloads.selection.suppress_boxes import SuppressBoxesDescriptor

imports("NonZero")(non_zero)


@imports("Compress")
def compress(node: Node, x: Tensor, condition: Tensor, *, axis: int | None = None) -> Tensor:
    check_rank("the condition", condition.info, 1, 1)
    chosen = non_zero_positions(node, condition)
    return node.add(GatherDescriptor(axis=axis or 0), flattened(node, x) if axis is None else x, chosen)


@imports("Unique")
def unique(node: Node, x: Tensor, *, axis: int | None = None, sorted: int = 1) -> list[Tensor]:
    x = flattened(node, x) if axis is None else x
    [along] = normalized_axes([axis or 0], x.info.rank)
    slices = transposed(node, x, along, *(other for other in range(x.info.rank) if other != along))
    firsts, inverse, counts = distinct(node, slices, sorts=bool(sorted))
    return [node.add(GatherDescriptor(axis=along), x, firsts), firsts, inverse, counts]


@imports("NonMaxSuppression")
def non_max_suppression(
    node: Node,
    boxes: Tensor,
    scores: Tensor,
    most: Tensor | None = None,
    overlap: Tensor | None = None,
    lowest: Tensor | None = None,
    *,
    center_point_box: int = 0,
) -> Tensor:
    if center_point_box not in (0, 1):
        raise InvalidArgumentError(f"center_point_box is {center_point_box}; expected 0 or 1")
    if most:
        require(equal(most.info.size, 1), lambda: "max_output_boxes_per_class must be a single number")
    limit = node.number("max_output_boxes_per_class", reshaped(node, most)) if most else 0
    params = SuppressBoxesDescriptor(most=limit, by_centres=bool(center_point_box))
    written, kept = node.add_with_outputs(params, boxes, scores, overlap or np.zeros(1, np.float32), lowest)
    positions = converted(node, box(node, kept, {0: (0, count_in(node, written))}), DataType.INT64)
    return transposed(node, node.add(UnravelDescriptor(shape=scores.info.shape), positions), 1, 0)
