"""The passes that fuse elementwise layers, on and off, and on graphs where they must not fire."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.graph import passes
from armnn_py.graph.passes.fuse_elementwise_chains import fuse_elementwise_chains
from armnn_py.graph.passes.fuse_gated_activations import fuse_gated_activations
from armnn_py.testing import assert_close, sample
from tests.support.models import onnx_model, optimized_layers, run_model, workloads_run

NUMBERS = {
    **{"zero": 0, "half": 0.5, "one": 1, "two": 2, "three": 3, "six": 6, "sixth": 1 / 6, "quick": 1.702},
    **{"root": 2**0.5, "inverse_root": 0.5**0.5, "slope": 0.7978846, "cubic": 0.044715, "both": 0.035677408},
    **{"halves": [0.5] * 37, "high_half": [[[0.5]]]},
}
INPUTS = {"x": sample(3, 37, spread=3), "z": sample(3, 37, spread=2) + np.float32(1), "row": sample(37)}


def model_of(body, outputs="y"):
    text = f"g (float[n, 37] x, float[n, 37] z, float[37] row) => ({outputs}) {{ {body} }}"
    return onnx_model(text, **{name: np.array(value, np.float32) for name, value in NUMBERS.items()})


def without(optimization, monkeypatch):
    monkeypatch.setattr(
        passes, "OPTIMIZATIONS", [other for other in passes.OPTIMIZATIONS if other.name != optimization.name]
    )


ERF = "d = Div(x, root) e = Erf(d) g = Add(e, one) p = Mul(x, g) y = Mul(p, half)"
TANH = "t = Tanh(u) g = Add(one, t) h = Mul(half, x) y = Mul(h, g)"
SIGMOID = "g = Sigmoid(x) y = Mul(x, g)"
CLIP = "s = Add(x, three) g = Clip(s, zero, six) p = Mul(x, g) y = Div(p, six)"
HARD_SIGMOID = "g = HardSigmoid <alpha = 0.16666667> (x) y = Mul(g, x)"


@pytest.mark.parametrize(
    ("body", "function"),
    [
        (ERF, "GELU"),
        ("d = Mul(inverse_root, x) e = Erf(d) h = Mul(e, half) g = Add(half, h) y = Mul(g, x)", "GELU"),
        (f"c = Pow(x, three) m = Mul(c, cubic) s = Add(x, m) u = Mul(slope, s) {TANH}", "GELU_TANH"),
        (f"q = Mul(x, x) m = Mul(q, both) s = Add(m, slope) u = Mul(x, s) {TANH}", "GELU_TANH"),
        (SIGMOID, "SILU"),
        ("s = Mul(x, quick) g = Sigmoid(s) y = Mul(g, x)", "SILU"),
        (CLIP, "HARD_SWISH"),
        ("s = Add(three, x) c = Clip(s, zero, six) g = Mul(c, sixth) y = Mul(x, g)", "HARD_SWISH"),
        (HARD_SIGMOID, "HARD_SWISH"),
        (ERF.replace("root", "two"), None),
        (ERF.replace("Add", "Sub"), None),
        (ERF.replace("Mul(x", "Mul(z"), None),
        (ERF.replace("half", "halves"), None),
        (ERF.replace("half", "high_half"), None),
        (f"c = Pow(x, two) m = Mul(c, cubic) s = Add(x, m) u = Mul(slope, s) {TANH}", None),
        (SIGMOID.replace("Mul(x", "Mul(z"), None),
        (SIGMOID.replace("Mul", "Div"), None),
        ("s = Add(x, one) g = Sigmoid(s) y = Mul(g, x)", None),
        (CLIP.replace("zero", "one"), None),
        (HARD_SIGMOID.replace("0.16666667", "0.2"), None),
    ],
)
def test_an_activation_that_is_written_out(body, function, monkeypatch):
    source = model_of(body)
    last = optimized_layers(ann.load(source))[-1].params
    assert (last.function.name if isinstance(last, ann.ActivationDescriptor) else None) == function
    fused = run_model(source, INPUTS)["y"]
    without(fuse_gated_activations, monkeypatch)
    assert workloads_run(ann.load(source), INPUTS) != ["Activation"]
    assert_close(fused, ann.load(source).run(INPUTS)["y"])


def test_a_gate_that_is_also_an_output_keeps_its_value():
    outputs = run_model(model_of(SIGMOID, "y, g"), INPUTS)
    assert_close(outputs["g"], 1 / (1 + np.exp(-INPUTS["x"])))
    assert_close(outputs["y"], INPUTS["x"] * outputs["g"])


CHAIN, BINARY = "ElementwiseChain", "ElementwiseBinary"
DIAMOND = "a = Sub(x, row) b = Mul(a, z) c = Max(a, half) y = Add(b, c)"
MANY_INPUTS = " ".join(f"v{i + 1} = Add(v{i}, {name})" for i, name in enumerate(list(NUMBERS)[:13]))


@pytest.mark.parametrize(
    ("body", "outputs", "workloads"),
    [
        (DIAMOND, "y", [CHAIN]),
        ("c = Less(x, z) i = Cast <to = 6> (z) j = Mul(i, i) f = Cast <to = 1> (j) y = Where(c, f, x)", "y", [CHAIN]),
        ("h = Cast <to = 10> (x) s = Mul(h, h) t = Add(s, h) y = Cast <to = 1> (t)", "y", [CHAIN]),
        (DIAMOND, "y, a", [BINARY, CHAIN]),
        ("a = Sub(x, z) s = Softmax(a) y = Add(a, s)", "y", [BINARY, "Softmax", BINARY]),
        ("a = Sub(x, z) y = Mul(a, a) w = Add(a, x)", "y, w", [BINARY] * 3),
        ("a = Mul(row, row) y = Add(x, a)", "y", [BINARY] * 2),
        (f"v0 = Sub(x, z) {MANY_INPUTS} y = Mul(v13, x)", "y", [CHAIN] * 2),
        ("v0 = Sub(x, z) " + " ".join(f"v{i + 1} = Add(v{i}, x)" for i in range(39)), "v39", [CHAIN] * 3),
    ],
)
def test_a_chain_has_the_bits_of_its_layers(body, outputs, workloads, monkeypatch):
    source = model_of(body, outputs)
    assert workloads_run(ann.load(source), INPUTS) == workloads
    fused = run_model(source, INPUTS)
    without(fuse_elementwise_chains, monkeypatch)
    assert CHAIN not in workloads_run(ann.load(source), INPUTS)
    for name, want in ann.load(source).run(INPUTS).items():
        assert fused[name].tobytes() == want.tobytes()


@pytest.mark.parametrize("body", [ERF, DIAMOND])
def test_another_back_end_gets_the_layers_as_they_are(body):
    assert len(workloads_run(ann.load(model_of(body), backends=["CpuRef"]), INPUTS)) == body.count("=")


def test_an_error_names_the_layer_inside_a_chain():
    model = ann.load(onnx_model("g (float[n] x, float[3] z) => (y) { early = Add(x, z) y = Mul(early, z) }"))
    with pytest.raises(ann.InvalidArgumentError, match=r"layer 'early'.*\(2,\) and \(3,\) do not broadcast"):
        model.run({"x": sample(2), "z": sample(3)})
