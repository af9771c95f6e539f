"""The passes around convolutions and products, each on and off."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.graph import passes
from armnn_py.graph.passes.fold_into_weights import fold_into_weights
from armnn_py.graph.passes.fuse_attention import fuse_attention, fuse_attention_order
from armnn_py.graph.passes.fuse_padding import fuse_padding
from armnn_py.graph.passes.fuse_residuals import fuse_residuals
from armnn_py.testing import assert_close, sample
from tests.support.models import onnx_model, run_model, workloads_run

CONSTANTS = {
    "k": sample(4, 4, 3, 3, spread=0.2),
    "m": sample(6, 6, spread=0.4),
    "per_channel": sample(4, 1, 1),
    "per_column": sample(6),
    "four": sample(4),
    "positive": sample(4, mean=3),
    "two": np.float32(2),
    "around": np.array([0, 0, 1, 2, 0, 0, 2, 1]),
    "cropping": np.array([0, 0, -1, 0, 0, 0, 0, 0]),
    "batches": np.array([1, 0, 0, 0, 0, 0, 0, 0]),
}
INPUTS = {
    "x": sample(2, 4, 5, 6),
    "z": sample(2, 4, 5, 6, seed=1),
    "row": sample(2, 1, 1, 5),
    "one": sample(2, 1, 5, 1),
}
SIGNATURE = "float[n, 4, h, 6] x, float[n, 4, h, 6] z, float[n, 1, 1, h] row, float[n, 1, h, 1] one"
CONV = "t = Conv <pads = [1, 1, 1, 1]> (x, k)"
NORM = "BatchNormalization(t, four, positive, four, positive)"


def layers_saved(monkeypatch, optimization, body, outputs="y"):
    """How many fewer workloads run with the pass than without. Both give CpuRef's result."""
    model = onnx_model(f"g ({SIGNATURE}) => ({outputs}) {{ {body} }}", **CONSTANTS)
    expected, counts = ann.load(model, backends=["CpuRef"]).run(INPUTS), []
    for chosen in ([optimization, fuse_attention_order], []):
        monkeypatch.setattr(passes, "OPTIMIZATIONS", chosen)
        counts.append(len(workloads_run(ann.load(model), INPUTS)))
        for name, got in (run_model(model, INPUTS) if chosen else ann.load(model).run(INPUTS)).items():
            assert_close(got, expected[name])
    return counts[1] - counts[0]


@pytest.mark.parametrize(
    ("body", "outputs", "saved"),
    [
        (f"{CONV} y = {NORM}", "y", 1),
        (f"t = ConvTranspose <strides = [2, 1]> (x, k, four) y = {NORM}", "y", 1),
        (f"{CONV} u = Mul(per_channel, t) v = Add(u, per_channel) y = Mul(v, two)", "y", 3),
        ("t = MatMul(x, m) u = Mul(t, per_column) y = Add(per_column, u)", "y", 2),
        (f"t = MatMul(x, m) y = {NORM}", "y", 0),
        (f"{CONV} y = Add(t, per_column)", "y", 0),
        (f"{CONV} y = {NORM}", "y, t", 0),
        (f"{CONV} u = {NORM} y = Sub(u, t)", "y", 0),
        (f"u = Conv(x, k) t = Relu(u) y = {NORM}", "y", 0),
    ],
)
def test_folding_into_weights(monkeypatch, body, outputs, saved):
    assert layers_saved(monkeypatch, fold_into_weights, body, outputs) == saved


@pytest.mark.parametrize(
    ("body", "outputs", "saved"),
    [
        ("t = Pad(x, around) y = Conv <pads = [1, 0, 0, 1]> (t, k)", "y", 1),
        ('t = Pad <mode = "reflect"> (x, around) y = Conv <strides = [2, 2]> (t, k)', "y", 1),
        ('t = Pad <mode = "edge"> (x, around) y = Conv <pads = [1, 0, 0, 1]> (t, k)', "y", 0),
        ('t = Pad(x, around) y = Conv <auto_pad = "SAME_UPPER"> (t, k)', "y", 0),
        ("t = Pad(x, around, two) y = Conv(t, k)", "y", 0),
        ("t = Pad(x, cropping) y = Conv(t, k)", "y", 0),
        ("t = Pad(x, batches) y = Conv(t, k)", "y", 0),
        ("t = Pad(x, around) y = Conv(t, k)", "y, t", 0),
        ("t = Pad(x, around) y = Conv(t, k) u = Relu(t)", "y, u", 0),
    ],
)
def test_padding(monkeypatch, body, outputs, saved):
    assert layers_saved(monkeypatch, fuse_padding, body, outputs) == saved


@pytest.mark.parametrize(
    ("body", "outputs", "saved"),
    [
        (f"{CONV} u = Relu(z) y = Add(u, t)", "y", 1),
        (f"{CONV} u = Add(t, x) y = Add(u, z)", "y", 1),
        ("t = MatMul(x, m) y = Add(t, z)", "y", 1),
        (f"{CONV} y = Add(t, one)", "y", 0),
        (f"{CONV} y = Add(t, t)", "y", 0),
        (f"{CONV} y = Sub(t, z)", "y", 0),
        (f"{CONV} y = Add(t, z)", "y, t", 0),
    ],
)
def test_residuals(monkeypatch, body, outputs, saved):
    assert layers_saved(monkeypatch, fuse_residuals, body, outputs) == saved


KEYS = "kt = Transpose <perm = [0, 1, 3, 2]> (z)"
HEADS = """q = Transpose <perm = [0, 2, 1, 3]> (x) kt = Transpose <perm = [0, 2, 3, 1]> (z)
           v = Transpose <perm = [0, 2, 1, 3]> (z)"""


@pytest.mark.parametrize(
    ("body", "outputs", "saved"),
    [
        (f"{KEYS} s = MatMul(x, kt) t = Div(s, two) u = Add(row, t) p = Softmax(u) y = MatMul(p, z)", "y", 5),
        (f"{KEYS} q = Mul(two, x) s = MatMul(q, kt) u = Add(s, one) p = Softmax(u) y = MatMul(p, z)", "y", 5),
        (f"{HEADS} s = MatMul(q, kt) p = Softmax(s) o = MatMul(p, v) y = Transpose <perm = [0, 2, 1, 3]> (o)", "y", 6),
        (f"{KEYS} s = MatMul(x, kt) p = Softmax(s) o = MatMul(p, one) y = Transpose(o)", "y", 3),
        (f"{KEYS} s = MatMul(x, kt) p = Softmax <axis = 2> (s) y = MatMul(p, z)", "y", 0),
        (f"{KEYS} s = MatMul(x, kt) p = Softmax(s) y = MatMul(p, z)", "y, p", 0),
        (f"{KEYS} s = MatMul(x, kt) p = Softmax(s) y = MatMul(p, z) u = Relu(s)", "y, u", 0),
    ],
)
def test_attention(monkeypatch, body, outputs, saved):
    assert layers_saved(monkeypatch, fuse_attention, body, outputs) == saved


@pytest.mark.parametrize(("heads", "queries", "keys"), [(1, 101, 67), (3, 1, 1), (2, 3, 0)])
def test_attention_over_several_blocks_of_rows(heads, queries, keys):
    signature = "float[a, l, 20] q, float[a, 20, s] k, float[a, s, 33] v, float[l, s] mask"
    model = onnx_model(
        f"g ({signature}) => (y) {{ s = MatMul(q, k) t = Add(s, mask) p = Softmax(t) y = MatMul(p, v) }}"
    )
    shapes = {"q": (heads, queries, 20), "k": (heads, 20, keys), "v": (heads, keys, 33), "mask": (queries, keys)}
    inputs = {name: sample(*shape, spread=0.5) for name, shape in shapes.items()}
    inputs["mask"][:, 1::3] = -np.inf
    assert workloads_run(ann.load(model), inputs) == ["Attention"]
    assert_close(run_model(model, inputs)["y"], ann.load(model, backends=["CpuRef"]).run(inputs)["y"])


GUARDED = "s = MatMul(q, k) t = Add(s, mask) p = Softmax(t) n = IsNaN(p) w = Where({}) y = MatMul(w, v)"


def guarded_attention(choice="n, zero, p", zero=0.0):
    signature = "float[a, l, 20] q, float[a, 20, s] k, float[a, s, 33] v, float[l, s] mask"
    return onnx_model(f"g ({signature}) => (y) {{ {GUARDED.format(choice)} }}", zero=np.float32(zero))


def attention_inputs(queries, keys):
    shapes = {"q": (2, queries, 20), "k": (2, 20, keys), "v": (2, keys, 33), "mask": (queries, keys)}
    return {name: sample(*shape, spread=0.5) for name, shape in shapes.items()}


@pytest.mark.parametrize("keys", [0, 1, 5, 131])
def test_attention_that_puts_zero_for_nan(keys):
    model, inputs = guarded_attention(), attention_inputs(60, keys)
    mask = inputs["mask"]
    mask[:, 1::3] = mask[[0, 55]] = -np.inf
    mask[1, -1:], mask[2, -1:], mask[3, :1], inputs["q"][:, 4, 7] = np.nan, np.inf, np.nan, np.nan
    assert workloads_run(ann.load(model), inputs) == ["Attention"]
    y, expected = run_model(model, inputs)["y"], ann.load(model, backends=["CpuRef"]).run(inputs)["y"]
    np.testing.assert_allclose(y, expected, atol=1e-5)
    assert not y[0, [0, 1, 2, 3, 4, 55]].any()


def test_a_guarded_query_has_the_same_bits_alone_in_a_prompt_and_before_padding():
    model, inputs = ann.load(guarded_attention()), attention_inputs(70, 70)
    inputs["mask"] = np.triu(np.full((70, 70), -np.inf, np.float32), 1)
    prompt = model.run(inputs)["y"]
    for token in (0, 17, 64, 69):
        own, seen = slice(token, token + 1), slice(token + 1)
        q, k, v, mask = inputs.values()
        alone = model.run({"q": q[:, own], "k": k[..., seen], "v": v[:, seen], "mask": mask[own, seen]})["y"]
        assert alone.tobytes() == prompt[:, own].tobytes()


@pytest.mark.parametrize("options", [{"zero": 1.0}, {"choice": "n, p, zero"}, {"zero": np.zeros((1, 1, 1, 1))}])
def test_other_guards_are_not_attention(options):
    assert "Attention" not in workloads_run(ann.load(guarded_attention(**options)), attention_inputs(3, 5))


def test_a_residual_block_is_two_workloads_with_or_without_winograd():
    block = """t = Conv <pads = [1, 1, 1, 1]> (x, k) u = BatchNormalization(t, c, c, c, c) v = Relu(u)
               w = Conv <pads = [1, 1, 1, 1]> (v, k) s = Add(w, x) y = Relu(s)"""
    constants = {"k": sample(32, 32, 3, 3, spread=0.05), "c": sample(32, mean=1, spread=0.1)}
    model, inputs = (
        onnx_model(f"g (float[1, 32, 8, 8] x) => (y) {{ {block} }}", **constants),
        {"x": sample(1, 32, 8, 8)},
    )
    for winograd, kernel in ((True, "winograd_4x4"), (False, "gemm")):
        loaded = ann.load(model, winograd=winograd)
        with ann.Profiler() as profiler:
            result = loaded.run(inputs)["y"]
        assert [event.kernel.split(":")[1] for event in profiler.events] == ["transpose", kernel, kernel, "transpose"]
        assert_close(result, ann.load(model, backends=["CpuRef"]).run(inputs)["y"])
