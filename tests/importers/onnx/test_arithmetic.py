"""Older forms of operators, and where 16-bit floats are rounded."""

import ml_dtypes
import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.models import onnx_model, run_model

HALVES = pytest.mark.parametrize(("kind", "dtype"), [("float16", np.float16), ("bfloat16", ml_dtypes.bfloat16)])
LARGEST = np.finfo(np.float32).max


@pytest.mark.parametrize(("bounds", "want"), [("<min = 0.0>", [LARGEST, 0]), ("<max = 1.0>", [1, -LARGEST])])
def test_before_opset_11_clip_bounds_by_the_largest_float(bounds, want):
    source = onnx_model(f"g (float[2] x) => (y) {{ y = Clip {bounds} (x) }}", opset=9)
    assert run_model(source, {"x": [np.inf, -np.inf]})["y"].tolist() == want


@HALVES
@pytest.mark.parametrize("length", [5, 70_000])
def test_softmax_rounds_once(kind, dtype, length):
    x = (sample(1, length) / 16).astype(dtype)
    y = run_model(onnx_model(f"g ({kind}[1, n] x) => (y) {{ y = Softmax(x) }}"), {"x": x})["y"]
    np.testing.assert_array_equal(y, ann.ops.softmax(x.astype(np.float32)).astype(dtype))
    assert y.astype(float).sum() == pytest.approx(1, abs=0.01)


@HALVES
@pytest.mark.parametrize("first", ["Mul(x, c)", "MatMul(x, c)"])
@pytest.mark.parametrize(
    "step",
    [
        *(f"{name}(s)" for name in ("Round", "Floor", "Ceil", "Sign", "Cast <to = 6> ")),
        *("ThresholdedRelu <alpha = 100.0> (s)", "Shrink <lambd = 100.0> (s)", "Greater(s, x)", "Equal(s, x)"),
    ],
)
def test_a_step_function_reads_the_rounded_value(kind, dtype, first, step):
    every = np.arange(0x7C00, dtype=np.uint16).view(dtype)[:, None]
    text = f"g ({kind}[n, 1] x) => (y) {{ s = {first} y = {step} }}"
    for factor in (0.3, 1 + 2**-7):
        c = np.full((1, 1), factor, dtype)
        fused, apart = (ann.load(onnx_model(text.replace("(y)", y), 22, c=c)) for y in ("(y)", "(y, s)"))
        np.testing.assert_array_equal(*(m.run({"x": every})["y"].astype(float) for m in (fused, apart)))


def normalized(x, axis, centre=True):
    x = x - x.mean(axis, keepdims=True) if centre else x
    return x / np.sqrt((x * x).mean(axis, keepdims=True) + 1e-5)


@pytest.mark.parametrize("channels", ["6", "c"])
def test_group_normalization_18_has_a_scale_for_each_group(channels):
    x, scale, bias = sample(2, 6, 5), sample(3), sample(3) + 1
    text = f"g (float[n, {channels}, 5] x) => (y) {{ y = GroupNormalization <num_groups = 3> (x, scale, bias) }}"
    y = run_model(onnx_model(text, 18, scale=scale, bias=bias), {"x": x})["y"]
    want = normalized(x.reshape(2, 3, 10), 2) * scale[:, None] + bias[:, None]
    np.testing.assert_allclose(y, want.reshape(x.shape), atol=1e-5)


@pytest.mark.parametrize("name", ["LayerNormalization", "SimplifiedLayerNormalization"])
def test_the_norms_that_onnx_runtime_writes_into_any_opset(name):
    x, scale = sample(2, 6), sample(6)
    source = onnx_model(f"g (float[n, 6] x) => (y) {{ y, unread = {name} <axis = -1> (x, scale) }}", 12, scale=scale)
    want = normalized(x, 1, centre=name == "LayerNormalization") * scale
    np.testing.assert_allclose(run_model(source, {"x": x})["y"], want, atol=1e-5)
