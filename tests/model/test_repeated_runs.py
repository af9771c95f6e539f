"""A second run of the same shapes skips the reshaping, and must forgive and refuse as the first does."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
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


def test_a_setting_that_chooses_a_branch_is_looked_at_in_every_run():
    text = """g (float[4, 4] x, float rate) => (y) {
        twice = Add(rate, rate) high = Greater(twice, limit)
        y = If(high) <then_branch = a () => (p) { p = Mul(x, twice) }, else_branch = b () => (q) { q = Neg(x) }> }"""
    model, rate = ann.load(onnx_model(text, limit=np.float32(5))), np.zeros((), np.float32)
    for value in (3, 3, 3, 4, 4, 1, 1, 3, 3):
        rate[...] = value
        np.testing.assert_array_equal(model.run({"x": X, "rate": rate})["y"], X * (2 * value) if value > 2.5 else -X)
