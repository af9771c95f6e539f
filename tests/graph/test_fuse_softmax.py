import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.models import onnx_model, run_model, workloads_run

TEXT = """g (float[3, 3] x) => (y) {
    m = ReduceMax(x, one) d = Sub(x, m) e = Exp(d) s = ReduceSum(e, one) y = Div(e, s) }"""


@pytest.mark.parametrize(
    ("old", "new", "fuses"),
    [
        ("", "", True),
        ("=> (y)", "=> (y, e)", True),
        ("(e, one)", "(e, zero)", False),
        ("ReduceSum", "ReduceSum <keepdims = 0> ", False),
        ("Div(e, s)", "Div(d, s)", False),
        ("m = ReduceMax(x", "a = Abs(x) m = ReduceMax(a", False),
    ],
)
def test_a_softmax_that_is_written_out(old, new, fuses):
    source, inputs = onnx_model(TEXT.replace(old, new), zero=[0], one=[1]), {"x": sample(3, 3)}
    assert ("Softmax" in workloads_run(ann.load(source), inputs)) == fuses
    outputs = run_model(source, inputs)
    for name, want in ann.load(source, backends=["CpuRef"]).run(inputs).items():
        assert_close(outputs[name], want)


@pytest.mark.parametrize("axis", [0, 1])
def test_the_logarithm_of_a_near_certain_class_keeps_its_digits(axis):
    gaps = np.arange(0, 60, dtype=np.float32)
    x = np.stack([0 * gaps, -gaps], axis)
    source = onnx_model(f"g (float[a, b] x) => (y) {{ y = LogSoftmax <axis = {axis}> (x) }}")
    got = run_model(source, {"x": x})["y"].take(0, axis)
    np.testing.assert_allclose(got, -np.log1p(np.exp(-gaps.astype(float))), rtol=2e-5)
