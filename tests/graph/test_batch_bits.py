"""A sample has the same bits alone and in a batch, also after a rank or a branch that varies."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.models import onnx_model, workloads_run

CONSTANTS = {
    **{"w": sample(64, 64), "row": sample(1, 64), "bias": sample(64), "kernel": sample(64, 64, 1, 1)},
    **{"rows": [-1, 64], "planes": [-1, 64, 5, 5], "flat": [-1, 25], "column": [-1, 1], "zero": [0], "one": [1]},
    **{"last": [-1], "spatial": [2, 3], "half": np.float32(0.5), "eps": np.float32(1e-5), "three": np.float32([[3]])},
}
# The first nodes. After those that squeeze, the rank varies.
SQUEEZED = "p = GlobalAveragePool(x) q = Squeeze(p) f = Reshape(q, rows) s = Shape(f)"
MAPS = "q = Squeeze(x) f = Reshape(q, planes) c = Conv(f, kernel)"
ALONE = "n = Shape <end = 1> (x) alone = Equal(n, one) p = ReduceMean <keepdims = 0> (x, spatial)"
SQUEEZE_IF_ALONE = """If(alone) <then_branch = a () => (t) { t = Squeeze(m, zero) },
    else_branch = b () => (e) { e = Identity(m) }>"""
BODIES = {
    "an expanded bias": f"{SQUEEZED} m = MatMul(f, w) e = Expand(row, s) y = Add(m, e)",
    "an expanded factor": f"{SQUEEZED} m = MatMul(f, w) e = Expand(bias, s) y = Mul(m, e)",
    "a bias that brings the batch back": f"{SQUEEZED} m = MatMul(q, w) a = Mul(m, bias) y = Add(a, row)",
    "a squeeze that does nothing": f"{ALONE} m = MatMul(p, w) q = Squeeze(m) a = Add(q, bias) y = Reshape(a, rows)",
    "an idle branch": f"{ALONE} m = MatMul(p, w) q = {SQUEEZE_IF_ALONE} a = Add(q, bias) y = Reshape(a, rows)",
    "inside a branch": f"""{ALONE} any = Greater(n, zero) y = If(any) <else_branch = b () => (o) {{ o = Abs(p) }},
        then_branch = a () => (t) {{ q = Squeeze(p) f = Reshape(q, rows) s = Shape(f)
            m = MatMul(f, w) e = Expand(row, s) t = Add(m, e) }}>""",
    "a norm with a scale for each sample": f"""{MAPS} g = GlobalMaxPool(f) m = ReduceMean(c, spatial) d = Sub(c, m)
        dd = Mul(d, d) v = ReduceMean(dd, spatial) a = Add(v, eps) r = Sqrt(a) u = Div(d, r) z = Mul(u, g)
        y = Flatten(z)""",
    "a layout that one sample could keep": f"{MAPS} r = Reshape(c, flat) t = ReduceSum(r, last) y = Reshape(t, rows)",
    "an expanded exponent": f"{ALONE} s = Concat <axis = 0> (n, one) e = Expand(three, s) a = Abs(p) y = Pow(a, e)",
    "einsum": """c = Conv(x, kernel) y = Einsum <equation = "bchw,cd->bd"> (c, w)""",
}


def model_of(body):
    return ann.load(onnx_model(f"g (float[b, 64, 5, 5] x) => (float[b, k] y) {{ {body} }}", **CONSTANTS))


@pytest.mark.parametrize("name", BODIES)
def test_a_sample_alone_and_in_a_batch(name):
    model, x = model_of(BODIES[name]), sample(20, 64, 5, 5)
    alone = np.concatenate([model.run({"x": one[None]})["y"] for one in x])
    for count in (2, 20):
        np.testing.assert_array_equal(model.run({"x": x[:count]})["y"], alone[:count])


@pytest.mark.parametrize("batch", [1, 3])
def test_layers_after_a_rank_that_varies_are_still_fused(batch):
    model = model_of(f"{SQUEEZED} m = MatMul(f, w) a = Add(m, bias) y = Relu(a)")
    assert workloads_run(model, {"x": sample(batch, 64, 5, 5)})[-1] == "FullyConnected"
