"""The head of a MobileNet SSD for COCO, with random weights: 1,917 anchors and 90 classes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.tensor import Array
from bench.harness import Case, Runner, group, random
from tests.support.tflite_files import SAME, Builder, LiteRT, window

# The side, the channels and the anchors of a place, for each map of features.
_MAPS = [(19, 512, 3), (10, 1024, 6), (5, 512, 6), (3, 256, 6), (2, 256, 6), (1, 128, 6)]
_CLASSES = 90
_FEATURE_SCALE, _WEIGHT_SCALE = 1 / 40, 1 / 1000
_OPTIONS = {
    **{"num_classes": _CLASSES, "max_detections": 10, "max_classes_per_detection": 1, "nms_iou_threshold": 0.6},
    **{"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0},
}


def _anchors() -> Array:
    rows = [
        [(y + 0.5) / side, (x + 0.5) / side, size * ratio, size / ratio]
        for size, (side, _, count) in zip(np.linspace(0.2, 0.95, len(_MAPS)), _MAPS)
        for y, x in np.ndindex(side, side)
        for ratio in np.geomspace(0.6, 1.7, count)
    ]
    return np.array(rows, np.float32)


def _post_process(file: Builder, codes: int, scores: int, **options: Any) -> Any:
    results = [file.tensor() for _ in range(4)]
    file.add("TFLite_Detection_PostProcess", codes, scores, _anchors(), out=results, **_OPTIONS, **options)
    return file.build(*results)


def _steps(values: Array, scale: float) -> Array:
    return np.rint(values / scale).clip(-127, 127).astype(np.int8)


def _predictions(file: Builder, columns: int, bias: float) -> Any:
    """A 1×1 convolution of each map, as one row for each anchor."""
    in_bytes = file.tensors[0]["quantization"] is not None
    parts = []
    for features, (_, channels, count) in zip(file.inputs, _MAPS):
        weights: Any = random(count * columns, 1, 1, channels, scale=channels**-0.5)
        biases: Any = np.full(count * columns, bias, np.float32)
        if in_bytes:
            unit = _FEATURE_SCALE * _WEIGHT_SCALE
            weights = file.constant(_steps(weights, _WEIGHT_SCALE), (_WEIGHT_SCALE, 0))
            biases = file.constant((biases / unit).astype(np.int32), (unit, 0))
        result = file.tensor("int8", (1 / 16, 0)) if in_bytes else file.tensor()
        file.add("CONV_2D", features, weights, biases, out=result, **window(SAME, 1, 1))
        parts.append(file.add("RESHAPE", result, [1, -1, columns]))
    return file.add("CONCATENATION", *parts, axis=1)


def _head(in_bytes: bool, threads: int) -> tuple[Runner, dict[str, Runner]]:
    file, inputs = Builder(), {}
    for side, channels, _ in _MAPS:
        x = random(1, side, side, channels)
        inputs[name := f"map{side}"] = x = _steps(x, _FEATURE_SCALE) if in_bytes else x
        file.input(name, x.shape, x.dtype, (_FEATURE_SCALE, 0) if in_bytes else None)
    codes, logits = _predictions(file, 4, 0), _predictions(file, _CLASSES + 1, -4)
    scores = file.add("LOGISTIC", logits, out=file.tensor("int8", (1 / 256, -128)) if in_bytes else None)
    if in_bytes:
        codes, scores = (file.add("DEQUANTIZE", x, out=file.tensor()) for x in (codes, scores))
    return _runners(_post_process(file, codes, scores, nms_score_threshold=1e-8), inputs, threads)


def _alone(regular: bool, lowest: float, threads: int) -> tuple[Runner, dict[str, Runner]]:
    count, file = len(_anchors()), Builder()
    inputs = {"codes": random(1, count, 4), "scores": 1 / (1 + np.exp(4 - random(1, count, _CLASSES + 1, scale=1.2)))}
    codes, scores = (file.input(name, x.shape) for name, x in inputs.items())
    content = _post_process(file, codes, scores, use_regular_nms=regular, nms_score_threshold=lowest)
    return _runners(content, inputs, threads)


def _runners(content: bytes, inputs: dict[str, Array], threads: int) -> tuple[Runner, dict[str, Runner]]:
    """The results are checked against LiteRT's reference kernels. Its default ones are timed, without their copies."""
    model, peer = ann.load(content, threads), LiteRT(content, "AUTO", num_threads=threads)
    results = LiteRT(content).run(inputs)
    peer.run(inputs)

    def theirs() -> Any:
        peer.interpreter.invoke()
        return results

    return lambda: model.run(inputs), {"LiteRT": theirs}


@group("ssd-head")
def cases(threads: int) -> Iterator[Case]:
    for name, in_bytes in (("float32", False), ("int8", True)):
        yield Case(f"{name} head", partial(_head, in_bytes, threads))
    for name, regular in (("fast", False), ("regular", True)):
        for lowest in (1e-8, 0.3):
            yield Case(f"{name} NMS, scores from {lowest}", partial(_alone, regular, lowest, threads), "(alone)")
