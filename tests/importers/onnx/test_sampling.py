import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.models import onnx_model, run_model, run_onnxruntime
from tests.support.nodes import check_nodes, check_refused


def model_of(rank, attributes):
    sizes = ", ".join("?" * rank)
    return onnx_model(f"g (float[{sizes}] x, float[{sizes}] g) => (y) {{ y = GridSample <{attributes}> (x, g) }}", 20)


@pytest.mark.host_only
@pytest.mark.parametrize("mode", ["linear", "nearest", "cubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(("align", "sizes"), [(0, (5, 4)), (1, (5, 4)), (0, (3, 1, 4))])
def test_grid_sample_equals_onnxruntime(mode, padding, align, sizes):
    attributes = f'mode = "{mode}", padding_mode = "{padding}", align_corners = {align}'
    source = model_of(2 + len(sizes), attributes)
    inputs = {"x": sample(2, 3, *sizes), "g": sample(2, *[6] * len(sizes), len(sizes), spread=2)}
    got = ann.load(source).run(inputs)["y"]
    if mode == "cubic" and len(sizes) == 3:
        # ONNX Runtime has no such mode. Along the axis of size 1, the middle is the picture itself.
        inputs["g"][..., 1] = 0
        got, source = ann.load(source).run(inputs)["y"].reshape(2, 3, 36, 6), model_of(4, attributes)
        inputs = {"x": inputs["x"][:, :, :, 0], "g": inputs["g"][..., ::2].reshape(2, 36, 6, 2)}
    np.testing.assert_allclose(got, run_onnxruntime(source, inputs)["y"], atol=1e-5)


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_coordinates_that_are_not_finite_read_nothing_outside(padding):
    grid = np.array([np.nan, np.inf, -np.inf, 1e30, 0], np.float32).reshape(1, 5, 1)
    source = model_of(3, f'mode = "nearest", padding_mode = "{padding}"')
    y = run_model(source, {"x": np.array([[[1, 2, 3]]], np.float32), "g": grid})["y"].ravel()
    assert set(y) <= {0, 1, 2, 3}
    assert y[-1] == 2


def regions(channels, count=9):
    corners = sample(count, 4, spread=7) + np.float32([4, 4, 12, 12])
    return {"x": sample(2, channels, 9, 11), "r": corners, "i": np.arange(count) % 2}


@pytest.mark.host_only
@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize("ratio", [0, 1, 3])
@pytest.mark.parametrize(
    ("opset", "shift"), [(10, ""), (16, ""), (16, ', coordinate_transformation_mode = "output_half_pixel"')]
)
def test_roi_align_equals_onnxruntime(mode, ratio, opset, shift):
    inputs = regions(3)
    inputs["r"] = np.sort(inputs["r"].reshape(-1, 2, 2), 1).reshape(-1, 4)
    attributes = f'mode = "{mode}", sampling_ratio = {ratio}, output_height = 2, output_width = 3, spatial_scale = 0.7'
    check_nodes(f"y = RoiAlign <{attributes} {shift}> (x, r, i)", inputs, run_onnxruntime, opset=opset, tolerance=1e-5)


@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize(("channels", "count"), [(0, 2), (1, 0), (1, 9), (17, 9), (64, 9), (83, 30)])
def test_roi_align_at_any_size(mode, channels, count):
    body = f'y = RoiAlign <mode = "{mode}", output_height = 3, output_width = 2> (x, r, i)'
    check_nodes(body, regions(channels, count), tolerance=1e-5)


def test_a_region_far_larger_than_the_picture_takes_little_time():
    inputs = {"x": np.ones((1, 1, 4, 4), np.float32), "r": np.float32([[-3e4, -3e4, 3e4, 3e4]]), "i": np.int64([0])}
    assert 0 < check_nodes("y = RoiAlign(x, r, i)", inputs, tolerance=1e-5)[0].item() < 1e-7


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30, -1e30])
def test_a_region_without_bounds_is_refused(value):
    inputs = regions(1)
    inputs["r"][3, 2] = value
    check_refused("a region is not finite", "y = RoiAlign(x, r, i)", inputs)


@pytest.mark.parametrize("index", [-1, 2])
def test_a_region_of_no_picture_is_refused(index):
    check_refused("batch index", "y = RoiAlign(x, r, i)", {**regions(1, 1), "i": np.int64([index])})


@pytest.mark.parametrize(
    "attribute", ["sampling_ratio = -1", "sampling_ratio = 9999", "output_width = 0", 'mode = "sum"']
)
def test_bad_attributes_of_roi_align(attribute):
    check_refused("expected|supported", f"y = RoiAlign <{attribute}> (x, r, i)", regions(1))
