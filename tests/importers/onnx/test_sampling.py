import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.models import onnx_model, run_model, run_onnxruntime


def model_of(rank, attributes):
    sizes = ", ".join("?" * rank)
    return onnx_model(f"g (float[{sizes}] x, float[{sizes}] g) => (y) {{ y = GridSample <{attributes}> (x, g) }}", 20)


@pytest.mark.host_only
@pytest.mark.parametrize("mode", ["linear", "nearest"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(("align", "sizes"), [(0, (5, 4)), (1, (5, 4)), (0, (3, 1, 4))])
def test_grid_sample_equals_onnxruntime(mode, padding, align, sizes):
    source = model_of(2 + len(sizes), f'mode = "{mode}", padding_mode = "{padding}", align_corners = {align}')
    inputs = {"x": sample(2, 3, *sizes), "g": sample(2, *[6] * len(sizes), len(sizes), spread=2)}
    got = ann.load(source).run(inputs)["y"]
    np.testing.assert_allclose(got, run_onnxruntime(source, inputs)["y"], atol=1e-5)


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_coordinates_that_are_not_finite_read_nothing_outside(padding):
    grid = np.array([np.nan, np.inf, -np.inf, 1e30, 0], np.float32).reshape(1, 5, 1)
    source = model_of(3, f'mode = "nearest", padding_mode = "{padding}"')
    y = run_model(source, {"x": np.array([[[1, 2, 3]]], np.float32), "g": grid})["y"].ravel()
    assert set(y) <= {0, 1, 2, 3}
    assert y[-1] == 2


def test_cubic_sampling_is_refused_at_load():
    with pytest.raises(ann.UnsupportedError, match="mode is 'cubic'"):
        ann.load(model_of(4, 'mode = "cubic"'))
