"""DetectionPostProcess: the end of an SSD detector, which decodes boxes from their anchors and keeps the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.conversions import as_float32
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import NARROW_FLOATS, check_rank, check_shape, check_type
from armnn_py.workloads.quantization import real_values
from armnn_py.workloads.quantization.checks import BYTES, check_quantized
from armnn_py.workloads.selection.suppress_boxes import survivors

__all__ = [
    "DetectionPostProcessDescriptor",
    "DetectionPostProcessQueueDescriptor",
    "NeonDetectionPostProcessWorkload",
    "RefDetectionPostProcessWorkload",
]

_FLOAT32 = np.finfo(np.float32)
_SCALES = ("scale_y", "scale_x", "scale_h", "scale_w")


@dataclass(frozen=True, kw_only=True)
class DetectionPostProcessDescriptor(core.Descriptor):
    """An anchor is (y, x, height, width). A box's encoding, divided by the four scales, is how far its centre lies from
    the anchor's, in the anchor's sides, and the logarithms of how much longer its sides are.

    Boxes are taken by falling score, down to `nms_score_threshold`. One is dropped if its intersection over union with
    one that was kept exceeds `nms_iou_threshold`. By default a box competes with its best score, and each detection
    lists its `max_classes_per_detection` best classes. With `use_regular_nms` each class is suppressed on its own, and
    keeps at most `detections_per_class` boxes. Of equal scores the lower class comes first, then the earlier anchor.
    A score that is NaN detects nothing.
    """

    max_detections: int
    num_classes: int
    nms_iou_threshold: float
    nms_score_threshold: float = 0.0
    max_classes_per_detection: int = 1
    detections_per_class: int = 1
    use_regular_nms: bool = False
    scale_y: float = 1.0
    scale_x: float = 1.0
    scale_h: float = 1.0
    scale_w: float = 1.0


def _check_fields(params: DetectionPostProcessDescriptor) -> None:
    counts = {"max_detections": 0, "num_classes": 1, "max_classes_per_detection": 1}
    for name, least in (counts | {"detections_per_class": int(params.use_regular_nms)}).items():
        if not least <= getattr(params, name) < 2**31:
            raise InvalidArgumentError(f"{name} is {getattr(params, name)}; expected {least} to 2^31 - 1")
    if params.max_detections * params.max_classes_per_detection >= 2**24:
        raise InvalidArgumentError("max_detections times max_classes_per_detection must be below 2^24")
    if not 0 < params.nms_iou_threshold <= 1:
        raise InvalidArgumentError(f"nms_iou_threshold is {params.nms_iou_threshold}; expected above 0, and at most 1")
    if not abs(params.nms_score_threshold) <= float(_FLOAT32.max):
        raise InvalidArgumentError(f"nms_score_threshold is {params.nms_score_threshold}; expected a finite float32")
    for name in _SCALES:
        if not float(_FLOAT32.tiny) <= abs(getattr(params, name)) <= float(_FLOAT32.max):
            raise InvalidArgumentError(f"{name} is {getattr(params, name)}; expected a finite float32 other than 0")


def infer(params: DetectionPostProcessDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    _check_fields(params)
    for role, tensor, rank in zip(("box_encodings", "scores", "anchors"), inputs, (3, 3, 2)):
        check_rank(role, tensor, rank, rank)
        if tensor.quantization:
            check_quantized(role, tensor, (*BYTES, DataType.INT16))
        else:
            check_type(role, tensor, NARROW_FLOATS)
    encodings, scores, anchors = inputs
    batch, count, columns = check_shape("scores", scores, (*encodings.shape[:2], scores.shape[2]))
    check_shape("anchors", anchors, (count, 4))
    require(encodings.shape[2] >= 4, lambda: f"box_encodings has shape {encodings.shape}; expected 4 or more for a box")
    require(
        all_of(columns >= params.num_classes, columns <= params.num_classes + 1),
        lambda: f"scores has shape {scores.shape}; expected {params.num_classes} classes, after a background or none",
    )
    require(count * columns < 2**31, lambda: f"scores has shape {scores.shape}; expected fewer than 2^31 in a sample")
    entries = batch, params.max_detections * params.max_classes_per_detection
    return [TensorInfo((*entries, 4)), TensorInfo(entries), TensorInfo(entries), TensorInfo([batch])]


def _real(program: core.ProgramBuilder, source: core.Slot) -> core.Slot:
    if not source.info.quantization:
        return as_float32(program, source)
    real = TensorInfo(source.info.shape)
    return program.derive(
        ("real", source.info.quantization), [source], real, lambda p, xs, y: real_values.dequantize(p, xs[0], y)
    )


def configure(
    params: DetectionPostProcessDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    batch, anchors, columns = inputs[1].info.shape
    with np.errstate(all="ignore"):
        just_too_low = np.nextafter(np.float32(params.nms_score_threshold), np.float32(-np.inf))
    kernel = specs.DetectBoxesSpec(
        batch=batch,
        anchors=anchors,
        code_size=inputs[0].info.shape[2],
        columns=columns,
        classes=params.num_classes,
        most=params.max_detections,
        labels=params.max_classes_per_detection,
        most_of_a_class=params.detections_per_class if params.use_regular_nms else 0,
        lowest=float(just_too_low),
        overlap=params.nms_iou_threshold,
        **{name: float(np.float32(getattr(params, name))) for name in _SCALES},
    )
    program.add(kernel, [_real(program, x) for x in inputs], outputs)


def _detections(params: DetectionPostProcessDescriptor, boxes: Array, scores: Array) -> Iterator[tuple[int, Array]]:
    """Of one sample, the best first: each one's anchor, and its classes."""

    def kept(own: Array, most: int) -> list[int]:
        order = np.argsort(-own, kind="stable")
        order = order[own[order] >= np.float32(params.nms_score_threshold)]
        return survivors(boxes[:, :2], boxes[:, 2:], order, most, np.array(params.nms_iou_threshold, np.float32))

    if params.use_regular_nms:
        most = params.detections_per_class
        pairs = [(anchor, kind) for kind, own in enumerate(scores.T) for anchor in kept(own, most)]
        for anchor, kind in sorted(pairs, key=lambda pair: -scores[pair])[: params.max_detections]:
            yield anchor, np.array([kind])
    else:
        for anchor in kept(np.fmax.reduce(scores, axis=1), params.max_detections):
            yield anchor, np.argsort(-scores[anchor], kind="stable")[: params.max_classes_per_detection]


def reference(params: DetectionPostProcessDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    encodings, scores, anchors = map(real_values.dequantized, inputs, info.inputs)
    steps = encodings[..., :4] / np.array([getattr(params, name) for name in _SCALES], np.float32)
    # An overlap that equals its threshold in float32 must do so here too.
    centres = (steps[..., :2] * anchors[:, 2:] + anchors[:, :2]).astype(np.float32)
    halves = (np.exp(steps[..., 2:]) * anchors[:, 2:] / 2).astype(np.float32)
    decoded, scores = np.concatenate([centres - halves, centres + halves], axis=-1), scores[..., -params.num_classes :]
    boxes, classes, chosen, counts = (np.zeros(y.shape) for y in info.outputs)
    stride = 1 if params.use_regular_nms else params.max_classes_per_detection
    for sample in range(len(scores)):
        for number, (anchor, kinds) in enumerate(_detections(params, decoded[sample], scores[sample])):
            entries = sample, slice(number * stride, number * stride + len(kinds))
            boxes[entries], classes[entries] = decoded[sample, anchor], kinds
            chosen[entries], counts[sample] = scores[sample, anchor, kinds], number + 1
    return [boxes, classes, chosen, counts]


OPERATOR = core.Operator(
    name="DetectionPostProcess",
    descriptor=DetectionPostProcessDescriptor,
    manual=core.Manual(
        types="float32, float16, bfloat16, quantised",
        covers="SSD's decoding of boxes, and fast or regular non-maximum suppression; any batch; float32 results",
        ops="detection_post_process",
    ),
    input_counts=[3],
    infer=infer,
    configure=configure,
    reference=reference,
    operations=lambda params, info: info.inputs[1].size,
)


class DetectionPostProcessQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the box encodings (batch, anchors, 4 or more), the scores (batch, anchors, classes), which may have a
    first column for the background, and the anchors (anchors, 4).

    Outputs, all float32: the boxes (batch, entries, 4) as (top, left, bottom, right), their classes and their scores
    (batch, entries), and the number of detections (batch). There are `max_detections * max_classes_per_detection`
    entries, and those that are not used are zeros.
    """


class NeonDetectionPostProcessWorkload(core.NeonWorkload, operator=OPERATOR):
    """DetectionPostProcess on CpuAcc."""


class RefDetectionPostProcessWorkload(core.RefWorkload, operator=OPERATOR):
    """DetectionPostProcess on CpuRef."""
