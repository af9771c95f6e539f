"""The ends of detectors: against LiteRT's reference kernels, and on every CPU against CpuRef."""

import itertools

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.models import chooses_layers_late, run_model
from tests.support.tflite_files import Constant, Input, LiteRT, one_node

DETECTION = "TFLite_Detection_PostProcess"
OPTIONS = {
    **{"max_detections": 12, "max_classes_per_detection": 1, "num_classes": 5, "detections_per_class": 4},
    **{"nms_score_threshold": 0.25, "nms_iou_threshold": 0.4, "_output_quantized": True},
    **{"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0},
}


def head(columns=6, in_bytes=False, out="float32", resizable=False, **options):
    arrays = sample(1, 90, 6), sample(1, 90, columns, seed=1, mean=0.2, spread=0.1), sample(90, 4, mean=0.5, spread=0.1)
    grids = [(0.02, 120), (1 / 64, 0), (1 / 256, 3)] if in_bytes else [None] * 3
    arrays = [x if q is None else (x / q[0] + q[1]).clip(0, 255).astype(np.uint8) for x, q in zip(arrays, grids)]
    inputs = [kind(x, q) for kind, x, q in zip((Input, Input, Constant), arrays, grids)]
    options = {name: value for name, value in (OPTIONS | options).items() if value is not None}
    return one_node(DETECTION, inputs, out=[out] * 4, resizable=resizable, **options)


def check_detections(content, inputs, entries_of_each=1):
    """LiteRT leaves the entries that it does not use as it found them."""
    *got, count = ann.load(content).run(inputs).values()
    *want, wanted_count = LiteRT(content).run(inputs).values()
    assert count.tolist() == wanted_count.tolist()
    used = int(count[0]) * entries_of_each
    for ours, theirs in zip(got, want):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        assert_close(ours[:, :used], theirs[:, :used], 1e-6)
        assert not ours[:, used:].any()
    return count[0]


@pytest.mark.host_only
@pytest.mark.parametrize("regular", [False, True])
@pytest.mark.parametrize("in_bytes", [False, True])
def test_detections(regular, in_bytes):
    counts = set()
    for columns, lowest, overlap in itertools.product((5, 6), (0.0, 0.25, 0.4375, 1.0), (0.05, 0.5, 1.0)):
        options = {"use_regular_nms": regular, "nms_score_threshold": lowest, "nms_iou_threshold": overlap}
        counts.add(check_detections(*head(columns, in_bytes, **options)))
    assert {0, 12} < counts


@pytest.mark.host_only
def test_options_and_declarations_that_converters_vary():
    check_detections(*head(max_classes_per_detection=3), entries_of_each=3)
    check_detections(*head(max_classes_per_detection=3, use_regular_nms=1))
    check_detections(*head(use_regular_nms=True, detections_per_class=None, y_scale=10))
    check_detections(*head(in_bytes=True, out=("uint8", (0.1, 0))))


def test_each_sample_of_a_batch_has_its_own_detections():
    content, inputs = head(resizable=True, use_regular_nms=True)
    others = {name: x[:, ::-1] for name, x in inputs.items()}
    assert not chooses_layers_late(ann.load(content))
    both = run_model(content, {name: np.concatenate([inputs[name], others[name]]) for name in inputs})
    alone = ann.load(content).run(inputs), ann.load(content).run(others)
    np.testing.assert_equal(both, {name: np.concatenate([each[name] for each in alone]) for name in both})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_classes": None}, "num_classes"),
        ({"num_classes": 9}, "expected 9 classes"),
        ({"max_detections": 2**30}, "max_detections"),
        ({"h_scale": 0.0}, "scale_h is 0"),
        ({"stored": b"\x01\x02\xff"}, f"options of {DETECTION} cannot be read"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ann.ParseError, match=message):
        ann.load(head(**options)[0])


def suppression(most, overlap, lowest, sigma=None, count=70, steps=2**20):
    """Corners lie on a coarse grid, so that overlaps reach their threshold exactly. Some boxes are upside down."""
    corners = sample(count, 2, spread=3).round()
    boxes = np.hstack([corners, corners + (sample(count, 2, seed=1, spread=3).astype(int) | 1)]).astype(np.float32)
    scores = (sample(count, seed=2, mean=0.4, spread=0.3) * steps).round() / np.float32(steps)
    numbers = [np.float32(x) for x in (overlap, lowest, sigma) if x is not None]
    operator, out = ("V4", ["int32"] * 2) if sigma is None else ("V5", ["int32", "float32", "int32"])
    most = most if isinstance(most, Input) else np.int32(most)
    return one_node(f"NON_MAX_SUPPRESSION_{operator}", [Input(boxes), Input(scores), most, *numbers], out=out)


@pytest.mark.host_only
@pytest.mark.parametrize("sigma", [None, 0, 0.05, 0.5])
@pytest.mark.parametrize("steps", [2**20, 4], ids=["distinct", "tied"])
def test_suppression(sigma, steps):
    for limits in itertools.product((0, 7, 100), (0, 0.2, 1 / 3, 1), (-np.inf, 0.25, 5)):
        content, inputs = suppression(*limits, sigma, steps=steps)
        for got, want in zip(ann.load(content).run(inputs).values(), LiteRT(content).run(inputs).values()):
            assert (got.shape, got.dtype) == (want.shape, want.dtype)
            np.testing.assert_allclose(got, want, rtol=1e-6, err_msg=str(limits))


@pytest.mark.host_only
@pytest.mark.parametrize("sigma", [None, 0.5])
def test_suppression_whose_size_comes_with_each_run(sigma):
    content, inputs = suppression(Input(np.array(60, np.int32)), 0.2, 0.25, sigma)
    model = ann.load(content)
    assert not chooses_layers_late(model)
    for got, want in zip(model.run(inputs).values(), LiteRT(content).run(inputs).values()):
        assert got.shape == want.shape
        assert_close(got, want)


@pytest.mark.parametrize(("count", "sigma", "steps"), [(0, 0.5, 4), (1, 0, 4), (70, 0, 4), (45, 0.3, 4), (45, 2, 999)])
def test_suppression_on_every_cpu(count, sigma, steps):
    content, inputs = suppression(40, 0.5, 0, sigma, count, steps)
    np.testing.assert_equal(run_model(content, inputs), ann.load(content, backends=["CpuRef"]).run(inputs))


def test_an_empty_box_is_kept_once():
    """LiteRT keeps it again and again, since it does not overlap itself."""
    content, _ = suppression(4, 0.5, 0, count=2)
    indices, count = ann.load(content).run({"x0": [[0, 0, 2, 2], [1, 1, 1, 1]], "x1": [0.5, 0.9]}).values()
    assert (indices.tolist(), count) == ([1, 0, 0, 0], 2)


@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
@pytest.mark.parametrize(
    ("numbers", "message"),
    [((5, 1.5, 0, 0), "outside 0 to 1"), ((5, 0.5, 0, -1), "sigma"), ((Input(np.array(-1, "i4")), 1, 0), "-1 boxes")],
)
def test_bad_thresholds(numbers, message, backend):
    content, inputs = suppression(*numbers)
    with pytest.raises(ann.InvalidArgumentError, match=message):
        ann.load(content, backends=[backend]).run(inputs)
