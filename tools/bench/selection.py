"""Results whose sizes depend on the data, and gathers and scatters. Each runtime allocates its own output."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

import armnn_py as ann
from armnn_py.tensor import Array
from bench import peers
from bench.harness import Case, Runner, group, random

Runners = tuple[Runner, dict[str, Runner]]

BOXES = 8400


def _runners(body: str, inputs: Mapping[str, Array], constants: Mapping[str, Array], threads: int) -> Runners:
    import onnxruntime as ort

    content = peers.onnx_model(body, inputs, constants, opset=19)
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    model, session = ann.load(content, threads), ort.InferenceSession(content, options)
    return lambda: model.run(inputs)["y"], {"ONNX Runtime": lambda: session.run(None, inputs)[0]}


def _suppression(classes: int, most: int, lowest: float, threads: int) -> Runners:
    """As from a detector: the boxes crowd around a hundred objects, and most scores are low."""
    numbers = np.random.default_rng(0)
    objects = numbers.uniform([0, 0, 20, 20], [640, 640, 200, 200], (100, 4))
    boxes = objects[numbers.integers(0, 100, (1, BOXES))] + numbers.normal(0, 5, (1, BOXES, 4))
    scores = numbers.random((1, classes, BOXES)) ** (3 * classes)
    inputs = {"boxes": boxes.astype(np.float32), "scores": scores.astype(np.float32)}
    limits = {
        "most": np.array([most]),
        "overlap": np.array([0.45], np.float32),
        "lowest": np.array([lowest], np.float32),
    }
    body = "y = NonMaxSuppression <center_point_box = 1> (boxes, scores, most, overlap, lowest)"
    return _runners(body, inputs, limits, threads)


def _indices(size: int, *shape: int) -> Array:
    return np.random.default_rng(0).integers(0, size, shape)


def _others() -> Iterator[tuple[str, str, dict[str, Array], dict[str, Array]]]:
    """The name, the nodes, the inputs and the constants."""
    for shape, bar in (((BOXES,), 1), ((80, BOXES), 3), ((80, BOXES), 0)):
        name = f"NonZero {'×'.join(map(str, shape))} above {bar}"
        yield name, "c = Greater(x, bar) y = NonZero(c)", {"x": random(*shape)}, {"bar": np.array(bar, np.float32)}
    yield "Unique 100000", "y = Unique(x)", {"x": np.rint(random(100_000, scale=300))}, {}
    rows, picks = {"x": random(256, 1024)}, {"i": _indices(256, 256, 1024)}
    yield "GatherElements 256×1024", "y = GatherElements <axis = 1> (x, i)", rows, picks
    yield "ScatterElements 256×1024", 'y = ScatterElements <reduction = "add"> (x, i, x)', rows, picks
    yield "ScatterND 256×1024", 'y = ScatterND <reduction = "add"> (x, i, x)', rows, {"i": _indices(256, 256, 1)}
    picture = {"x": random(1, 64, 56, 56)}
    yield "MaxPool's indices 1×64×56×56", "p, y = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (x)", picture, {}
    corners = np.sort(_indices(56, 100, 2, 2), 1).reshape(-1, 4).astype(np.float32)
    body = "y = RoiAlign <output_height = 7, output_width = 7> (x, r, i)"
    yield "RoiAlign 100 of 1×64×56×56", body, {**picture, "r": corners}, {"i": _indices(1, 100)}
    body, weights = "y = DeformConv <pads = [1, 1, 1, 1]> (x, w, o)", {"w": random(64, 64, 3, 3)}
    yield "DeformConv 1×64×56×56", body, {**picture, "o": random(1, 18, 56, 56)}, weights
    sizes = {"image": np.array([56, 56]), "block": np.array([3, 3])}
    yield "Col2Im 1×64×56×56", "y = Col2Im(x, image, block)", {"x": random(1, 64 * 9, 54 * 54)}, sizes
    body = 'y = GridSample <mode = "bicubic"> (x, g)'
    yield "cubic GridSample 1×64×56×56", body, {**picture, "g": random(1, 56, 56, 2, scale=0.5)}, {}


@group("selection")
def cases(threads: int) -> Iterator[Case]:
    for classes in (1, 80):
        for most, lowest in ((100, 0.25), (300, 0.001), (2**63 - 1, 0.25), (2**63 - 1, 0.99)):
            name = f"NMS {classes}×{BOXES}, {most if most < BOXES else 'all'} above {lowest}"
            yield Case(name, partial(_suppression, classes, most, lowest, threads), tolerance=0)
    for name, body, inputs, constants in _others():
        yield Case(name, partial(_runners, body, inputs, constants, threads), "others")
