"""DetectionPostProcess."""

import itertools
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.tensor import Array
from armnn_py.testing.buffers import sample
from armnn_py.testing.cases.common import HALVES, TAILS, constant, quantized, whole
from armnn_py.testing.sweep import Case, Cases, refuses, sweeps


def _params(classes: int = 3, **fields: Any) -> ann.DetectionPostProcessDescriptor:
    usual: dict[str, Any] = {"max_detections": 6, "nms_iou_threshold": 0.3, "detections_per_class": 3}
    usual |= {"scale_y": 10, "scale_x": 8, "scale_h": 5, "scale_w": 4}
    return ann.DetectionPostProcessDescriptor(num_classes=classes, **usual | fields)


def _in_both_ways(*inputs: Any, **fields: Any) -> Cases:
    for regular in (False, True):
        yield Case(_params(use_regular_nms=regular, **fields), *inputs)


def _head(anchors: int, columns: int, batch: int = 1, code_size: int = 4) -> list[Array]:
    """The boxes are crowded, so that many are dropped."""
    places = sample(anchors, 4, seed=2, mean=0.5, spread=0.15)
    return [sample(batch, anchors, code_size), sample(batch, anchors, columns, seed=1, mean=0.3, spread=0.3), places]


@sweeps(ann.DetectionPostProcessDescriptor)
def sizes() -> Cases:
    """Classes and detections around each vector size, with a background and without; a batch; key points; no box."""
    for count in TAILS:
        yield from _in_both_ways(*_head(20, count + count % 2), classes=count)
        yield from _in_both_ways(*_head(70, 2), classes=1, max_detections=count, nms_iou_threshold=0.7)
    yield from _in_both_ways(*_head(30, 4, batch=3, code_size=10))
    yield from _in_both_ways(*_head(0, 4))


@sweeps(ann.DetectionPostProcessDescriptor)
def limits() -> Cases:
    """Fewer detections than there is room for, or none: the rest is zeros. More classes wanted than there are."""
    for labels, lowest in itertools.product((1, 2, 5), (-1, 0.7, 2)):
        yield from _in_both_ways(*_head(25, 4), max_classes_per_detection=labels, nms_score_threshold=lowest)
    for most, of_a_class in ((0, 1), (40, 1), (40, 100)):
        yield from _in_both_ways(*_head(25, 4), max_detections=most, detections_per_class=of_a_class)


@sweeps(ann.DetectionPostProcessDescriptor)
def ties() -> Cases:
    """Equal scores come by class and then by anchor, one that equals the threshold counts, and NaN does not."""
    encodings, scores, anchors = _head(40, 20)
    scores = np.round(scores * 2) / 2
    for given in (scores, np.where(scores == 0, np.float32(np.nan), scores)):
        fields = {"max_detections": 30, "max_classes_per_detection": 2, "nms_score_threshold": 1}
        yield from _in_both_ways(encodings, given, anchors, classes=19, **fields)


@sweeps(ann.DetectionPostProcessDescriptor)
def types() -> Cases:
    """16-bit floats and quantised inputs, alone and mixed. The results are float32 all the same."""
    encodings, scores, anchors = _head(30, 4)
    for dtype in HALVES:
        yield from _in_both_ways(encodings.astype(dtype), scores.astype(dtype), anchors)
    for name in ("uint8", "int8", "int16"):
        stored = quantized(whole(1, 30, 4, dtype=name), 0.03, 60), quantized(whole(1, 30, 4, dtype=name, seed=1), 0.008)
        yield from _in_both_ways(*stored, constant(quantized(whole(30, 4, dtype=name, seed=2), 0.005, 0)))
        yield from _in_both_ways(encodings, stored[1], anchors)


_SHAPES = (1, 9, 4), (1, 9, 4), (9, 4)
refuses(_params(classes=2), *_SHAPES, match="2 classes")
refuses(_params(nms_iou_threshold=0), *_SHAPES, match="nms_iou_threshold is 0")
refuses(_params(nms_score_threshold=np.nan), *_SHAPES, match="nms_score_threshold is nan")
refuses(_params(scale_h=0), *_SHAPES, match="scale_h is 0")
refuses(_params(max_detections=-1), *_SHAPES, match="max_detections is -1")
refuses(_params(max_detections=2**20, max_classes_per_detection=2**10), *_SHAPES, match="max_detections times")
refuses(_params(use_regular_nms=True, detections_per_class=0), *_SHAPES, match="detections_per_class is 0")
refuses(_params(), (1, 9, 3), (1, 9, 4), (9, 4), match="box_encodings")
refuses(_params(), (1, 9, 4), (1, 8, 4), (9, 4), match="scores")
refuses(_params(), (1, 9, 4), (1, 9, 4), (8, 4), match="anchors")
