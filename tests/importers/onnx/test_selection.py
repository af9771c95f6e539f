"""Nodes whose results have sizes that depend on the data."""

import numpy as np
import pytest

import armnn_py as ann
from tests.support.models import onnx_model, run_onnxruntime
from tests.support.nodes import check_nodes, check_refused, run_reference

TYPES = ["float32", "float16", "float64", "int8", "uint16", "int32", "int64", "uint64", "bool"]
NMS = "y = NonMaxSuppression(b, s, most, overlap)"


def small_numbers(shape, dtype):
    return np.random.default_rng(0).integers(-2, 3, shape).astype(dtype)


def detections(batch, classes, count):
    random = np.random.default_rng(count)
    corners = random.integers(0, 40, (batch, count, 2))
    boxes = np.concatenate([corners, corners + random.integers(-9, 20, corners.shape)], -1)
    return {"b": boxes.astype(np.float32), "s": np.float32(random.integers(-50, 50, (batch, classes, count)) / 50)}


@pytest.mark.parametrize("shape", [(0,), (1,), (63,), (64,), (193,), (3, 0, 2), (5, 1, 131), (40, 30, 3, 2)])
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
def test_non_zero(shape, share):
    x = np.random.default_rng(0).random(shape) < share
    np.testing.assert_array_equal(check_nodes("y = NonZero(x)", {"x": x})[0], np.nonzero(x))


@pytest.mark.parametrize("dtype", TYPES)
def test_non_zero_and_compress_on_every_type(dtype):
    x = small_numbers((7, 30), dtype)
    check_nodes("y = NonZero(x)", {"x": x}, run_reference)
    for axis in ("", "<axis = -1>"):
        check_nodes(f"y = Compress {axis} (x, c)", {"x": x, "c": small_numbers(25, bool)}, run_reference)


def test_nan_and_denormals_are_not_zero():
    for x in (np.float32([0, -0.0, np.nan, 1e-45]), np.float64([0, -0.0, np.nan, 5e-324]), np.int64([0, 0, 2**32, -1])):
        assert check_nodes("y = NonZero(x)", {"x": x})[0].tolist() == [[2, 3]]


def test_non_zero_takes_memory_for_what_it_finds():
    x = np.zeros((100, 100, 100), bool)
    x[3, 4, 5] = True
    model = ann.load(onnx_model("g (bool[100, 100, 100] x) => (y) { y = NonZero(x) }"), max_memory=100_000)
    assert model.run({"x": x})["y"].tolist() == [[3], [4], [5]]


def test_a_condition_that_is_true_beyond_the_axis_is_refused():
    check_refused("out of range", "y = Compress(x, c)", {"x": np.float32([1, 2]), "c": np.array([False, False, True])})


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("axis", [None, 0, -2])
def test_sorted_unique_equals_numpy(dtype, axis):
    x = small_numbers((60, 2, 1) if axis == 0 else (2, 60, 1), dtype)
    attribute = "" if axis is None else f"<axis = {axis}>"
    got = check_nodes(f"y, first, inverse, counts = Unique {attribute} (x)", {"x": x})
    want = np.unique(x, True, True, True, axis=axis)
    for ours, theirs in zip(got, (*want[:2], want[2].ravel(), want[3])):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.host_only
@pytest.mark.parametrize("axis", ["", ", axis = 0"])
def test_unique_in_order_of_occurrence(axis):
    body = f"y, first, inverse, counts = Unique <sorted = 0 {axis}> (x)"
    check_nodes(body, {"x": small_numbers((90, 2), "float32")}, run_onnxruntime)


def test_unique_joins_the_zeros_and_the_nans():
    x = np.float32([np.nan, 0, -np.inf, -0.0, -np.nan, np.inf])
    assert check_nodes("y, first, inverse = Unique(x)", {"x": x})[2].tolist() == [3, 1, 0, 1, 3, 2]


@pytest.mark.parametrize(("shape", "left"), [((0, 3), (0, 3)), ((3, 0), (1, 0))])
def test_unique_of_nothing(shape, left):
    assert check_nodes("y = Unique <axis = 0> (x)", {"x": np.zeros(shape, np.float32)})[0].shape == left


@pytest.mark.host_only
@pytest.mark.parametrize("centres", [0, 1])
@pytest.mark.parametrize(("most", "overlap"), [(3, 0.5), (2**63 - 1, 0.5), (40, 0), (999, 1), (0, 0.5), (-1, 0.5)])
@pytest.mark.parametrize("lowest", ["", ", lowest"])
def test_suppression_equals_onnxruntime(centres, most, overlap, lowest):
    inputs = {**detections(2, 3, 301), "most": np.int64([most]), "overlap": np.float32([overlap])}
    body = f"y = NonMaxSuppression <center_point_box = {centres}> (b, s, most, overlap {lowest})"
    check_nodes(body, inputs, run_onnxruntime, lowest=np.float32([0.2]))


@pytest.mark.parametrize("sizes", [(0, 2, 3), (2, 0, 3), (2, 2, 0), (1, 1, 1), (1, 2, 17), (2, 20, 700)])
def test_suppression_at_any_size(sizes):
    body = "y = NonMaxSuppression(b, s, most, overlap, lowest)"
    check_nodes(body, detections(*sizes), most=37, overlap=np.float32(0.3), lowest=np.float32(-0.5))


def test_boxes_and_scores_that_are_not_finite():
    inputs = detections(1, 1, 60)
    inputs["b"].flat[::7], inputs["s"].flat[::5] = np.resize([np.nan, np.inf, -np.inf, 3e38], 35), np.nan
    [y] = check_nodes(NMS, inputs, most=60, overlap=np.float32(0.1))
    is_nan = np.isnan(inputs["s"][tuple(y.T)])
    assert is_nan.any()
    assert list(is_nan) == sorted(is_nan)


@pytest.mark.parametrize("overlap", [-0.1, 1.5, np.nan])
def test_a_threshold_that_is_no_overlap_is_refused(overlap):
    check_refused("outside 0 to 1", NMS, detections(1, 1, 4), most=2, overlap=np.float32(overlap))


def test_boxes_that_do_not_fit_the_scores_are_refused():
    inputs = {**detections(1, 1, 4), "b": detections(1, 1, 3)["b"]}
    check_refused("boxes has shape", NMS, inputs, most=2, overlap=np.float32(0.5))
    check_refused("single number", NMS, detections(1, 1, 4), most=[2, 2], overlap=np.float32(0.5))
