"""Nodes whose outputs have sizes that depend on the data. They run in NumPy."""

import numpy as np

from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.selection import non_zero, selected
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import Shape, all_of, equal
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_shape, check_type, normalized_axes
from armnn_py.workloads.movement.gather import GatherDescriptor


def _flat(node: Node, x: Tensor) -> Tensor:
    return reshaped(node, x, tuple(range(x.info.rank)))


imports("NonZero")(non_zero)


@imports("Compress")
def compress(node: Node, x: Tensor, condition: Tensor, *, axis: int | None = None) -> Tensor:
    check_rank("the condition", condition.info, 1, 1)
    chosen = _flat(node, non_zero(node, condition))
    return node.add(GatherDescriptor(axis=axis or 0), _flat(node, x) if axis is None else x, chosen)


@imports("Unique")
def unique(node: Node, x: Tensor, *, axis: int | None = None, sorted: int = 1) -> list[Tensor]:
    x = _flat(node, x) if axis is None else x
    [along] = normalized_axes([axis or 0], x.info.rank)

    def compute(data: Array) -> list[Array]:
        # Elements are compared by their ranks, so that neither NaN nor the sign of zero upsets the order.
        values = data.astype(np.float64) if DataType.of(data.dtype).is_float else data
        ranks = np.unique(values, return_inverse=True)[1].reshape(data.shape)
        _, first, inverse, counts = np.unique(ranks, True, True, True, axis=along)
        order = np.arange(len(first)) if sorted else np.argsort(first, kind="stable")
        return [first[order], np.argsort(order, kind="stable")[inverse.ravel()], counts[order]]

    first, inverse, counts = selected(node, lambda x: [(x.shape[along],)] * 3, compute, [0, None, 0], x)
    return [node.add(GatherDescriptor(axis=along), x, first), first, inverse, counts]


def _survivors(corners: Array, scores: Array, most: int, overlap: Array, lowest: Array | None) -> list[int]:
    """`corners` is the low and the high corner of each box."""
    low, high = corners
    areas = (high - low)[:, 0] * (high - low)[:, 1]
    left = np.argsort(-scores, kind="stable")
    left = left if lowest is None else left[scores[left] > lowest]
    chosen: list[int] = []
    while len(left) and len(chosen) < most:
        best, left = left[0], left[1:]
        chosen.append(best)
        sides = (np.minimum(high[left], high[best]) - np.maximum(low[left], low[best])).clip(0)
        shared = sides[:, 0] * sides[:, 1]
        left = left[~(shared / (areas[left] + areas[best] - shared) > overlap)]
    return chosen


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
    def bounds(boxes: TensorInfo, scores: TensorInfo, *limits: TensorInfo) -> list[Shape]:
        check_type("boxes", boxes, FLOATS)
        check_rank("scores", scores, 3, 3)
        check_shape("boxes", boxes, (scores.shape[0], scores.shape[2], 4))
        are_single = all_of(*(equal(limit.size, 1) for limit in limits))
        require(are_single, lambda: "the count and the thresholds must be single numbers")
        return [(scores.size, 3)]

    def compute(boxes: Array, scores: Array, most: Array, overlap: Array, lowest: Array | None = None) -> list[Array]:
        a, b = boxes[..., :2], boxes[..., 2:]
        corners = np.stack([a - b / 2, a + b / 2] if center_point_box else [np.minimum(a, b), np.maximum(a, b)], 1)
        limits = most.item(), overlap.ravel(), None if lowest is None else lowest.ravel()
        rows = [
            (sample, kind, box)
            for sample, kind in np.ndindex(scores.shape[:2])
            for box in _survivors(corners[sample], scores[sample, kind], *limits)
        ]
        return [np.array(rows, np.int64).reshape(-1, 3)]

    limits = [most or np.zeros(1, np.int64), overlap or np.zeros(1, np.float32), *([lowest] if lowest else [])]
    return selected(node, bounds, compute, [0], boxes, scores, *limits)[0]
