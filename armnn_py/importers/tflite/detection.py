"""The ends of detectors, which choose among boxes."""

import numpy as np

from armnn_py.graph.graph import Tensor
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.tensor import TensorInfo
from armnn_py.workloads.selection.decay_boxes import DecayBoxesDescriptor
from armnn_py.workloads.selection.detection_post_process import DetectionPostProcessDescriptor


@imports("TFLite_Detection_PostProcess")
def detection_post_process(
    node: Node,
    box_encodings: Tensor,
    scores: Tensor,
    anchors: Tensor,
    *,
    max_detections: int,
    num_classes: int,
    nms_iou_threshold: float,
    y_scale: float,
    x_scale: float,
    h_scale: float,
    w_scale: float,
    nms_score_threshold: float = 0,
    max_classes_per_detection: int = 1,
    detections_per_class: int = 100,
    use_regular_nms: bool = False,
) -> list[Tensor]:
    params = DetectionPostProcessDescriptor(
        max_detections=max_detections,
        num_classes=num_classes,
        nms_iou_threshold=nms_iou_threshold,
        nms_score_threshold=nms_score_threshold,
        max_classes_per_detection=max_classes_per_detection,
        detections_per_class=detections_per_class,
        use_regular_nms=bool(use_regular_nms),
        scale_y=y_scale,
        scale_x=x_scale,
        scale_h=h_scale,
        scale_w=w_scale,
    )
    # The results are float32, although some converters declare them as bytes.
    node.results = [TensorInfo(()) for _ in node.results]
    return node.add_with_outputs(params, box_encodings, scores, anchors)


@imports("NON_MAX_SUPPRESSION_V5")
def soft_suppression(
    node: Node, boxes: Tensor, scores: Tensor, max_output_size: Tensor, overlap: Tensor, lowest: Tensor, sigma: Tensor
) -> list[Tensor]:
    """As in LiteRT, the results are always padded to `max_output_size`."""
    params = DecayBoxesDescriptor(most=node.number("max_output_size", max_output_size))
    return node.add_with_outputs(params, boxes, scores, overlap, lowest, sigma)


@imports("NON_MAX_SUPPRESSION_V4")
def suppression(
    node: Node, boxes: Tensor, scores: Tensor, max_output_size: Tensor, overlap: Tensor, lowest: Tensor
) -> list[Tensor]:
    sigma = Tensor.constant(np.zeros((), np.float32))
    indices, _, count = soft_suppression(node, boxes, scores, max_output_size, overlap, lowest, sigma)
    return [indices, count]
