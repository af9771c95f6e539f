"""A second run of the same shapes takes a native shortcut, which must forgive and refuse as the first does."""

import numpy as np
import pytest

import armnn_py as ann
from tests.support.buffers import sample
from tests.support.models import onnx_model, workloads_run

X = sample(4, 4)


@pytest.fixture
def model():
    model = ann.load(onnx_model("g (float[n, 4] x) => (y) { y = Abs(x) }"))
    model.run({"x": X})
    return model


def test_inputs_that_differ_from_the_last(model):
    unaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(4, 4)
    for x in (X.T, X.astype(">f4"), X.astype(np.float64), X.tolist(), unaligned, X[:2], X, -X):
        np.testing.assert_array_equal(model.run({"x": x})["y"], np.abs(x))


def test_outputs_are_new_unless_given(model):
    first, second = model.run({"x": X}), model.run({"x": 2 * X})
    np.testing.assert_array_equal(first["y"], abs(X))
    assert model.run({"x": X}, out=second)["y"] is second["y"]
    np.testing.assert_array_equal(second["y"], abs(X))


def test_errors_keep_their_names(model):
    x = X.copy()
    for inputs, out, match in [
        ({"z": x}, None, "no input 'z'"),
        ({"x": x, "z": x}, None, "no input 'z'"),
        ({"x": x.view(np.int32)}, None, "input 'x'"),
        ({"x": x}, {"y": x}, "output 'y' overlaps input 'x'"),
    ]:
        with pytest.raises(ann.InvalidArgumentError, match=match):
            model.run(inputs, out)


def test_a_profiler_still_sees_the_run(model):
    assert workloads_run(model, {"x": X}) == ["Activation"]
