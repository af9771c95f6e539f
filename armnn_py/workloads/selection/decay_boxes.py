"""DecayBoxes: soft non-maximum suppression of one list of boxes, by TFLite's rules."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, equal
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type
from armnn_py.workloads.selection.suppress_boxes import overlaps


@dataclass(frozen=True, kw_only=True)
class DecayBoxesDescriptor(core.Descriptor):
    """The inputs are the boxes (boxes, 4) as two opposite corners, their scores, the intersection over union from which
    a box is dropped, the threshold that a score must exceed, and sigma. If that is above 0, each smaller overlap with a
    kept box multiplies the score by exp(-overlap² / (2 sigma)).

    The outputs are the kept boxes' numbers and their scores, each padded with zeros to `most`, and their count.
    """

    most: int


def infer(params: DecayBoxesDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    boxes, scores, *numbers = inputs
    for role, tensor in zip(("boxes", "scores", "the overlap's threshold", "the scores' threshold", "sigma"), inputs):
        check_type(role, tensor, [DataType.FLOAT32])
    check_rank("scores", scores, 1, 1)
    check_shape("boxes", boxes, (scores.size, 4))
    require(all_of(*(equal(x.size, 1) for x in numbers)), lambda: "the thresholds and sigma must be single numbers")
    require(scores.size < 2**31, lambda: f"there are {scores.size} boxes; expected fewer than 2^31")
    require(params.most >= 0, lambda: f"{params.most} boxes are wanted; expected 0 or more")
    return [TensorInfo([params.most], DataType.INT32), TensorInfo([params.most]), TensorInfo((), DataType.INT32)]


def configure(
    params: DecayBoxesDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    program.add(specs.DecayBoxesSpec(boxes=inputs[1].info.size, most=params.most), inputs, outputs)


@dataclass(order=True)
class _Waiting:
    """Equal scores come in the order of a binary heap."""

    negated_score: np.float32
    number: int = field(compare=False)
    seen: int = field(compare=False, default=0)


def reference(params: DecayBoxesDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    boxes, scores = (x.astype(np.float32) for x in inputs[:2])
    overlap, lowest, sigma = (np.float32(x.item()) for x in inputs[2:])
    if not 0 <= overlap <= 1:
        raise InvalidArgumentError("the threshold of the overlap is outside 0 to 1")
    if not sigma >= 0:
        raise InvalidArgumentError("sigma is not 0 or more")
    low, high = np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])
    queue, kept = list[_Waiting](), dict[int, np.float32]()
    for number in np.flatnonzero(scores > lowest).tolist():
        heapq.heappush(queue, _Waiting(-scores[number], number))
    while queue and len(kept) < params.most:
        best = heapq.heappop(queue)
        ratios = np.nan_to_num(overlaps(low, high, best.number, np.array(list(kept)[best.seen :], int)))
        if best.number in kept or np.any(ratios >= overlap):
            continue
        score = -best.negated_score
        for ratio in ratios[ratios > 0][::-1] if sigma else ():
            score *= np.float32(np.exp(np.float64(-0.5 / sigma * ratio * ratio)))
        if score > lowest:
            heapq.heappush(queue, _Waiting(-score, best.number, len(kept)))
        if score == -best.negated_score:
            kept[best.number] = score
    rest = [0] * (params.most - len(kept))
    return [np.array([*kept, *rest], int), np.array([*kept.values(), *rest], float), np.array(len(kept))]


OPERATOR = core.Operator(
    name="DecayBoxes",
    descriptor=DecayBoxesDescriptor,
    input_counts=[5],
    infer=infer,
    configure=configure,
    reference=reference,
)


class NeonDecayBoxesWorkload(core.NeonWorkload, operator=OPERATOR):
    """DecayBoxes on CpuAcc."""


class RefDecayBoxesWorkload(core.RefWorkload, operator=OPERATOR):
    """DecayBoxes on CpuRef."""
