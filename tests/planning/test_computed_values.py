"""Layers whose parameters are tensors: constant, folded from shapes, or known only when the model runs."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.models import onnx_model, workloads_run

PAD_BY_INPUT = onnx_model(
    "g (float[n, 3] x, int64[4] pads, float fill) => (float[a, b] y, float[n, 3] z)"
    "{ z = Relu(x) p = Pad(z, pads, fill) y = Abs(p) }"
)


@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
def test_values_that_come_with_each_run(backend):
    model = ann.load(PAD_BY_INPUT, backends=[backend])
    for rows, pads, fill in [
        (2, [1, 0, 0, 2], -1),
        (2, [0, 0, 0, 0], 2),
        (2, [1, 0, 0, 2], 3),
        (0, [1, 1, 1, 1], 3),
    ] * 2:
        x = sample(rows, 3)
        outputs = model.run({"x": x, "pads": pads, "fill": fill})
        np.testing.assert_array_equal(outputs["z"], x.clip(0))
        want = np.pad(x.clip(0), np.reshape(pads, (2, 2)).T, constant_values=abs(fill))
        np.testing.assert_array_equal(outputs["y"], want)


def test_a_bad_value_names_the_node():
    with pytest.raises(ann.InvalidArgumentError, match=r"'p'.*removes more"):
        ann.load(PAD_BY_INPUT).run({"x": sample(2, 3), "pads": [-3, 0, 0, 0], "fill": 0})


def test_constants_are_folded_at_load():
    text = "g (float[3] x) => (float[3] y) { e = Exp(c) s = Add(e, e) y = Mul(x, s) }"
    model = ann.load(onnx_model(text, c=sample(3)))
    assert workloads_run(model, {"x": sample(3)}) == ["ElementwiseBinary"]
    np.testing.assert_array_equal(
        model.run({"x": sample(3)})["y"], sample(3) * (2 * ann.ops.activation(sample(3), "exp"))
    )


def test_a_computed_size_keeps_the_layout_between_convolutions():
    text = """g (float[1, 4, 5, 5] x, int64[8] pads) => (float[1, 4, h, w] y)
        { a = Conv(x, k) b = Pad(a, pads) y = Conv(b, k) }"""
    x, kernel, pads = sample(1, 4, 5, 5), sample(4, 4, 3, 3), np.array([0, 0, 1, 2, 0, 0, 3, 0])
    model = ann.load(onnx_model(text, k=kernel))
    want = ann.load(onnx_model(text, k=kernel), backends=["CpuRef"]).run({"x": x, "pads": pads})["y"]
    np.testing.assert_allclose(model.run({"x": x, "pads": pads})["y"], want, atol=1e-3)
    assert workloads_run(model, {"x": x, "pads": pads}).count("Transpose") == 2


@pytest.mark.host_only
def test_memory_stays_bounded_over_many_values():
    text = """g (float[1, 64] x, int64[4] pads) => (y)
        { p = Pad(x, pads) q = Slice(p, zero, end, one) y = MatMul(q, w) }"""
    model = ann.load(onnx_model(text, w=sample(64, 256), zero=[0], one=[1], end=[64]))

    def held_after(amounts):
        for amount in amounts:
            model.run({"x": sample(1, 64), "pads": [0, 0, 0, amount]})
        gc.collect()
        return len(gc.get_objects())

    assert held_after(range(300)) + 300 > held_after(range(300, 600))


def test_threads_that_take_different_values():
    model, x = ann.load(PAD_BY_INPUT), sample(2, 3)

    def rows_added(count):
        return len(model.run({"x": x, "pads": [count, 0, 0, 0], "fill": 0})["y"]) - 2

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(rows_added, [0, 1, 2, 3] * 10)) == [0, 1, 2, 3] * 10
