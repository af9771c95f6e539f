"""SuppressBoxes: non-maximum suppression, for each sample and class on its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.conversions import in_float32
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal, maximum, minimum
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type


@dataclass(frozen=True, kw_only=True)
class SuppressBoxesDescriptor(core.Descriptor):
    """The inputs are the boxes (batch, boxes, 4), the scores (batch, classes, boxes), the highest intersection over
    union that is let pass, and optionally the threshold that a score must exceed. The outputs are the number of boxes
    that are kept, and a vector that has the positions of their scores and then zeros.

    A box is two opposite corners, or `by_centres` its centre and its sides. Of equal scores the earlier comes first,
    and NaN comes last. Each class keeps at `most` so many.
    """

    most: int
    by_centres: bool = False


def _most(params: SuppressBoxesDescriptor, scores: TensorInfo) -> int:
    return minimum(maximum(params.most, 0), scores.shape[2])


def infer(params: SuppressBoxesDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    boxes, scores, *thresholds = inputs
    for role, tensor in zip(("boxes", "scores", "the overlap's threshold", "the scores' threshold"), inputs):
        check_type(role, tensor, [DataType.FLOAT32, DataType.FLOAT16, DataType.BFLOAT16])
    check_rank("scores", scores, 3, 3)
    batch, classes, count = scores.shape
    check_shape("boxes", boxes, (batch, count, 4))
    for threshold in thresholds:
        require(equal(threshold.size, 1), lambda: "the thresholds must be single numbers")
    require(scores.size < 2**31, lambda: f"scores has shape {scores.shape}; expected fewer than 2^31 elements")
    return [TensorInfo((), DataType.INT64), TensorInfo([batch * classes * _most(params, scores)], DataType.INT32)]


@in_float32
def configure(
    params: SuppressBoxesDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    batch, classes, boxes = inputs[1].info.shape
    kernel = specs.SuppressBoxesSpec(
        batch=batch,
        classes=classes,
        boxes=boxes,
        most=_most(params, inputs[1].info),
        by_centres=params.by_centres,
        has_lowest=len(inputs) == 4,
    )
    program.add(kernel, inputs, outputs)


def overlaps(low: Array, high: Array, one: int, others: Array) -> Array:
    """The intersection over union of one box with each of the others, among those that have these corners."""
    sides = (np.minimum(high[others], high[one]) - np.maximum(low[others], low[one])).clip(0)
    shared, areas, own = (x[..., 0] * x[..., 1] for x in (sides, high[others] - low[others], high[one] - low[one]))
    return np.asarray(shared / (areas + own - shared))


def survivors(low: Array, high: Array, left: Array, most: int, overlap: Array) -> list[int]:
    """Of the boxes that are `left`, which have these corners."""
    chosen: list[int] = []
    while len(left) and len(chosen) < most:
        best, left = left[0], left[1:]
        chosen.append(best)
        left = left[~(overlaps(low, high, best, left) > overlap)]
    return chosen


def reference(params: SuppressBoxesDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    # An overlap that equals its threshold in float32 must do so here too.
    boxes, scores, overlap, *lowest = (x.astype(np.float32) for x in inputs)
    if not 0 <= overlap.item() <= 1:
        raise InvalidArgumentError("the threshold of the overlap is outside 0 to 1")
    a, b = boxes[..., :2], boxes[..., 2:]
    low, high = (a - b / 2, a + b / 2) if params.by_centres else (np.minimum(a, b), np.maximum(a, b))
    positions = []
    for number, (sample, kind) in enumerate(np.ndindex(scores.shape[:2]) if scores.size else ()):
        order = np.argsort(-scores[sample, kind], kind="stable")
        order = order[scores[sample, kind, order] > lowest[0].item()] if lowest else order
        kept = survivors(low[sample], high[sample], order, params.most, overlap.ravel())
        positions += [number * scores.shape[2] + box for box in kept]
    return [np.array(len(positions)), np.pad(np.array(positions, int), (0, info.outputs[1].size - len(positions)))]


OPERATOR = core.Operator(
    name="SuppressBoxes",
    descriptor=SuppressBoxesDescriptor,
    input_counts=[3, 4],
    infer=infer,
    configure=configure,
    reference=reference,
)


class NeonSuppressBoxesWorkload(core.NeonWorkload, operator=OPERATOR):
    """SuppressBoxes on CpuAcc."""


class RefSuppressBoxesWorkload(core.RefWorkload, operator=OPERATOR):
    """SuppressBoxes on CpuRef."""
