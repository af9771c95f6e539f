import numpy as np
import pytest

import armnn_py as ann
from armnn_py.graph.passes import OPTIMIZATIONS
from armnn_py.graph.passes.fuse_norms import fuse_norms
from armnn_py.testing import assert_close, sample
from tests.support.models import onnx_model, run_model, workloads_run

pytestmark = pytest.mark.host_only

CENTRED = "m = ReduceMean<axes={axes}>(x) c = Sub(x, m)"
PADDED = CENTRED + " q = Pow(c, two) v = ReduceMean<axes={axes}>(q) p = Add(v, eps) r = Sqrt(p)"
AFFINE = " s = Mul(n, gamma) y = Add(s, beta)"
PYTORCH = PADDED + " n = Div(c, r)" + AFFINE
FORMS = {
    "pytorch": PYTORCH,
    "inverse": PADDED + " i = Div(one, r) n = Mul(i, c) s = Mul(gamma, n) y = Add(beta, s)",
    "scaled first": PADDED + " n = Mul(gamma, c) s = Div(n, r) y = Add(s, beta)",
    "no shift": PADDED + " n = Div(c, r) y = Mul(n, gamma)",
    "no scale": PADDED + " n = Div(c, r) y = Add(n, beta)",
    "tensorflow": PADDED
    + " i = Reciprocal(r) f = Mul(i, gamma) a = Mul(x, f) b = Mul(m, f) o = Sub(beta, b) y = Add(a, o)",
    "flax": CENTRED
    + " q = Mul(x, x) e = ReduceMean<axes={axes}>(q) k = Mul(m, m) d = Sub(e, k) v = Max(zero, d) p = Add(v, eps)"
    + " r = Sqrt(p) i = Reciprocal(r) f = Mul(i, gamma) s = Mul(c, f) y = Add(s, beta)",
}
NUMBERS = {"zero": 0, "one": 1, "two": 2, "three": 3, "eps": 1e-3, "fifth": 0.2}


@pytest.fixture
def run(monkeypatch):
    """Runs a model with the pass and without, which must agree. Returns the operators that ran with it."""

    def both_ways(body, axes=(-1,), affine=(5,), shape=(2, 3, 4, 5), outputs="y", computed=False):
        parameters = {"gamma": sample(*affine, seed=1), "beta": sample(*affine, seed=2)}
        inputs = {"x": sample(*shape, mean=1), **(parameters if computed else {})}
        declared = ", ".join(f"float{list(value.shape)} {name}" for name, value in inputs.items())
        constants = {name: np.float32(value) for name, value in NUMBERS.items()} | ({} if computed else parameters)
        text = f"g ({declared.replace('[2,', '[N,', 1)}) => ({outputs}) {{ {body.format(axes=list(axes))} }}"
        model = onnx_model(text, 17, last=np.array([-1]), **constants)
        fused, names = run_model(model, inputs), workloads_run(ann.load(model), inputs)
        with monkeypatch.context() as patch:
            others = [step for step in OPTIMIZATIONS if step.name != fuse_norms.name]
            patch.setattr("armnn_py.graph.passes.OPTIMIZATIONS", others)
            plain = ann.load(model)
            assert "Reduce" in workloads_run(plain, inputs)
            for name, want in plain.run(inputs).items():
                assert_close(fused[name], want)
        return [name for name in names if name != "Reshape"]

    return both_ways


def test_eps_may_be_zero(run):
    body = PYTORCH.replace("eps", "zero")
    assert run(body) == ["LayerNormalization"]
    assert run(body, (2, 3), (1, 3, 1, 1)) == ["InstanceNormalization"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("computed", [False, True])
def test_each_form_becomes_one_layer(run, form, computed):
    assert run(FORMS[form], computed=computed) == ["LayerNormalization"]
    assert run(FORMS[form], (2, 3), (1, 3, 1, 1), computed=computed) == ["InstanceNormalization"]


@pytest.mark.parametrize(
    ("shape", "axes", "affine", "expected"),
    [
        ((2, 3, 4, 5), (2, 3), (4, 5), ["LayerNormalization"]),
        ((2, 3, 4, 5), (1, 2), (5,), ["InstanceNormalization"]),
        ((2, 3, 4, 5), (1,), (3, 1, 1), ["Transpose", "LayerNormalization", "Transpose"]),
        ((2, 5, 5), (2,), (1, 1, 5), ["LayerNormalization"]),
        ((2, 5, 5), (2,), (5, 1), ["InstanceNormalization"]),
    ],
)
def test_the_axes_and_the_scale_tell_the_kind(run, shape, axes, affine, expected):
    assert run(PYTORCH, axes, affine, shape) == expected


def test_rms(run):
    body = "q = Pow(x, two) v = ReduceMean<axes={axes}>(q) p = Add(v, eps) r = Sqrt(p) n = Div(x, r) y = Mul(gamma, n)"
    assert run(body) == ["LayerNormalization"]


@pytest.mark.parametrize(("factor", "fires"), [("fifth", True), ("two", False)])
def test_a_mean_as_a_sum_and_a_factor(run, factor, fires):
    mean = f"t = ReduceSum<keepdims=0>(x, last) u = Mul(t, {factor}) m = Unsqueeze(u, last)"
    names = run(PYTORCH.replace("m = ReduceMean<axes={axes}>(x)", mean))
    assert ("Reduce" not in names) == fires


def test_an_activation_joins_the_instance_norm(run):
    body = PYTORCH.replace("y =", "z =") + " y = Relu(z)"
    assert run(body, (2, 3), (3, 1, 1)) == ["InstanceNormalization"]


@pytest.mark.parametrize("kind", [{}, {"axes": (2, 3), "affine": (3, 1, 1)}])
@pytest.mark.parametrize("inner", ["q", "v", "p", "r"])
def test_an_inner_tensor_that_is_needed_prevents_it(run, kind, inner):
    for names in (
        run(PYTORCH, outputs=f"y, {inner}", **kind),
        run(f"{PYTORCH} z = Neg({inner})", outputs="y, z", **kind),
    ):
        assert not [name for name in names if "Normalization" in name]


def test_the_centring_stays_outside_if_it_is_needed_or_has_other_axes(run):
    other_axes = PYTORCH.replace("ReduceMean<axes={axes}>(x)", "ReduceMean<axes=[1]>(x)")
    for names in (run(PYTORCH, outputs="y, m"), run(PYTORCH, outputs="y, c"), run(other_axes)):
        assert names == ["Reduce", "ElementwiseBinary", "LayerNormalization"]


def test_a_scale_that_cannot_join_stays_outside(run):
    for names in (run(PYTORCH, outputs="y, n"), run(PYTORCH, affine=(3, 4, 5))):
        assert names[0] == "LayerNormalization"
        assert len(names) > 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Pow(c, two)", "Abs(c)"),
        ("Pow(c, two)", "Pow(x, two)"),
        ("ReduceMean<axes={axes}>(q)", "ReduceMax<axes={axes}>(q)"),
        ("ReduceMean<axes={axes}>(q)", "ReduceMean<axes={axes}, keepdims=0>(q)"),
        ("Div(c, r)", "Div(x, r)"),
        ("Sqrt(p)", "Pow(p, three)"),
        ("Add(v, eps)", "Add(v, q)"),
    ],
)
def test_lookalikes_are_left_alone(run, old, new):
    assert "LayerNormalization" not in run(PYTORCH.replace(old, new), shape=(5, 5))
