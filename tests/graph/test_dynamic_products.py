import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.bits import TARGETS
from tests.support.models import onnx_model, optimized_layers, run_model
from tests.support.quantized import random_bytes

PRODUCTS = [
    ("MatMulInteger", (2, 7, 40), (40, 37), (37,)),
    ("MatMulInteger", (5,), (5, 3), (3,)),
    ("ConvInteger<pads = [1, 1, 1, 1]>", (2, 5, 6, 7), (35, 5, 3, 3), (1, 35, 1, 1)),
    ("ConvInteger<pads = [1, 1, 1, 1]>", (1, 3, 4, 8), (2, 3, 3, 3), (2, 1, 1)),
    ("ConvInteger<group = 6, pads = [2, 0], strides = [2]>", (2, 6, 9), (12, 1, 3), (12, 1)),
    ("ConvInteger<group = 2>", (1, 8, 3, 3), (38, 4, 2, 2), (38, 1, 1)),
]
ENDINGS = {
    "sums": "y = Identity(i)",
    "scaled": "f = Cast<to = 1>(i) k = Mul(s, scales) y = Mul(f, k)",
    "whole": "f = Cast<to = 1>(i) k = Mul(s, scales) m = Mul(f, k) a = Add(bias, m) y = Relu(a)",
}


def model(product, x_shape, w_shape, channels, ending, dtype="int8", offset=0, quantised="q"):
    """The product reads `q`, or else `same`, which hides from the importer where the bytes come from."""
    text = f"""g (float[{", ".join("?" * len(x_shape))}] x) => (y) {{
        q, s, z = DynamicQuantizeLinear(x) same = Max(q, q) i = {product}({quantised}, w, z, offset) {ending} }}"""
    constants = {"w": random_bytes(np.random.default_rng(0), w_shape, dtype), "offset": np.array(offset, dtype)}
    return onnx_model(text, 21, **constants, scales=abs(sample(*channels)) / 99, bias=sample(*channels, seed=1))


@pytest.mark.parametrize("case", PRODUCTS)
@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(("dtype", "offset"), [("int8", 0), ("uint8", 119)])
def test_one_layer_has_the_bits_of_the_nodes(case, ending, dtype, offset):
    fused, apart = (model(*case, ENDINGS[ending], dtype, offset, name) for name in ("q", "same"))
    kinds = [layer.operator.name for layer in optimized_layers(ann.load(fused))]
    assert [kind for kind in kinds if kind not in ("Transpose", "Reshape")] == ["DynamicProduct"]
    inputs = {"x": sample(*case[1]) + np.float32(0.4)}
    found = run_model(fused, inputs)["y"]
    np.testing.assert_array_equal(found, ann.load(apart).run(inputs)["y"], strict=True)
    np.testing.assert_allclose(found, ann.load(fused, backends=["CpuRef"]).run(inputs)["y"], rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    "ending",
    [
        "f = Cast<to = 1>(i) other = Add(s, s) k = Mul(other, scales) y = Mul(f, k)",
        "f = Cast<to = 1>(i) t = Transpose(scales) k = Mul(s, t) y = Mul(f, k)",
    ],
)
def test_other_factors_stay_outside(ending):
    fused, apart = (model("MatMulInteger", (4, 6), (6, 4), (1, 4), ending, quantised=name) for name in ("q", "same"))
    inputs = {"x": sample(4, 6)}
    np.testing.assert_array_equal(ann.load(fused).run(inputs)["y"], ann.load(apart).run(inputs)["y"])


@pytest.mark.parametrize(
    ("values", "stored", "scale", "offset"),
    [
        ([], [], 1, 0),
        ([0, -0.0], [0, 0], 1, 0),
        ([-1, 0.5, 1.5, 254], [0, 1, 3, 255], 1, 1),
        ([-510, -3], [0, 253], 2, 255),
        ([1, np.nan, -1], [0, 0, 0], np.nan, 0),
        ([1, -np.nan], [0, 0], np.nan, 0),
        ([1, np.inf, -1], [0, 0, 0], np.inf, 0),
        ([-np.inf, 1], [0, 0], np.inf, 0),
        ([-1e-45, 0, 1e-45], [0, 0, 255], 0, 255),
    ],
)
def test_the_range_at_its_ends(values, stored, scale, offset):
    content = onnx_model("g (float[?] x) => (q, s, z) { q, s, z = DynamicQuantizeLinear(x) }", 21)
    inputs = {"x": np.float32(values)}
    for found in (run_model(content, inputs), ann.load(content, backends=["CpuRef"]).run(inputs)):
        np.testing.assert_equal([found[name].tolist() for name in "qsz"], [stored, scale, offset])


@pytest.mark.host_only
@pytest.mark.parametrize("odd", [-9, np.nan])
def test_threads_share_one_range(odd):
    content = onnx_model("g (float[?] x) => (q, s, z) { q, s, z = DynamicQuantizeLinear(x) }", 21)
    x = sample(100_003)
    x[-1] = odd
    np.testing.assert_equal(run_model(content, {"x": x}, TARGETS), ann.load(content, backends=["CpuRef"]).run({"x": x}))
