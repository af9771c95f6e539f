from __future__ import annotations

from collections.abc import Sequence

from numpy.typing import ArrayLike

from armnn_py.ops._call import call_all, floats
from armnn_py.tensor import Array
from armnn_py.workloads.selection.detection_post_process import DetectionPostProcessDescriptor

__all__ = ["detection_post_process"]


def detection_post_process(
    box_encodings: ArrayLike,
    scores: ArrayLike,
    anchors: ArrayLike,
    *,
    max_detections: int,
    num_classes: int,
    nms_iou_threshold: float,
    nms_score_threshold: float = 0.0,
    max_classes_per_detection: int = 1,
    detections_per_class: int = 1,
    use_regular_nms: bool = False,
    scale_y: float = 1.0,
    scale_x: float = 1.0,
    scale_h: float = 1.0,
    scale_w: float = 1.0,
    out: Sequence[Array] | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> tuple[Array, ...]:
    """The boxes, classes, scores and number of the detections. See `DetectionPostProcessDescriptor`."""
    params = DetectionPostProcessDescriptor(
        max_detections=max_detections,
        num_classes=num_classes,
        nms_iou_threshold=nms_iou_threshold,
        nms_score_threshold=nms_score_threshold,
        max_classes_per_detection=max_classes_per_detection,
        detections_per_class=detections_per_class,
        use_regular_nms=use_regular_nms,
        scale_y=scale_y,
        scale_x=scale_x,
        scale_h=scale_h,
        scale_w=scale_w,
    )
    inputs = [floats("box_encodings", box_encodings), floats("scores", scores), floats("anchors", anchors)]
    return tuple(call_all(params, inputs, out, threads=threads, isa=isa))
