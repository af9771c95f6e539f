import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.models import onnx_model, run_model, workloads_run

TEXT = "g (int32[n, 1] x, int32[n, 5] wide) => (y) { e = Equal(x, classes) h = Cast <to = 1> (e) y = MatMul(h, w) }"
X = np.array([[0], [4], [2], [5], [-1], [-2], [2**31 - 1], [-(2**31)]], np.int32)
WEIGHTS = sample(5, 3)


@pytest.mark.parametrize(
    ("old", "new", "changes", "fuses"),
    [
        ("", "", {}, True),
        ("x, classes", "classes, x", {}, True),
        ("=> (y)", "=> (y, h)", {}, True),
        ("Equal", "Less", {}, False),
        ("Equal(x", "Equal(wide", {}, False),
        ("", "", {"classes": np.array([0, 1, 1, 3, 4], np.int32)}, False),
        ("", "", {"w": np.where(np.eye(5, 3), np.inf, WEIGHTS)}, False),
    ],
)
def test_a_product_with_a_one_hot_encoding(old, new, changes, fuses):
    source = onnx_model(TEXT.replace(old, new), **{"classes": np.arange(5, dtype=np.int32), "w": WEIGHTS, **changes})
    inputs = {"x": X, "wide": np.tile(X, 5)}
    assert ("FullyConnected" not in workloads_run(ann.load(source), inputs)) == fuses
    outputs = run_model(source, inputs)
    for name, want in ann.load(source, backends=["CpuRef"]).run(inputs).items():
        np.testing.assert_allclose(outputs[name], want, atol=1e-6)
