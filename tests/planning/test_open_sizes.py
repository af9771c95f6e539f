"""One load serves all sizes."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.models import asset, onnx_model

ENCODER = """g (float[batch, length, 8] x, int64[batch, length] mask) => (y) {
    shape = Shape(x) length = Gather(shape, one) positions = Range(zero, length, one)
    placed = Gather(table, positions) h = Add(x, placed) q = MatMul(h, w)
    k = Transpose <perm = [0, 2, 1]> (h) scores = MatMul(q, k)
    real = Cast <to = 1> (mask) bias = Unsqueeze(real, ones) masked = Add(scores, bias)
    p = Softmax(masked) mixed = MatMul(p, h) back = Reshape(mixed, shape) y = Add(back, x)
}"""
CONSTANTS = {"zero": np.array(0), "one": np.array(1), "ones": np.array([1]), "table": sample(99, 8), "w": sample(8, 8)}


@pytest.fixture(scope="module")
def encoder():
    return onnx_model(ENCODER, **CONSTANTS)


def request(batch, length):
    return {"x": sample(batch, length, 8), "mask": np.arange(batch * length).reshape(batch, length) % 2}


def python_calls(function):
    calls = []
    sys.setprofile(lambda frame, event, argument: event == "call" and calls.append(frame.f_code.co_name))
    try:
        function()
    finally:
        sys.setprofile(None)
    return calls


def test_a_new_size_runs_no_more_python_than_a_repeated_one(encoder):
    model, inputs = ann.load(encoder), request(2, 7)
    first, again = (python_calls(lambda: model.run(inputs)) for _ in range(2))
    assert first == again
    assert len(first) < 6


def test_threads_run_their_own_sizes(encoder):
    requests = [request(batch, length) for batch in (0, 1, 3) for length in (1, 2, 17, 70)] * 3
    model, reference = ann.load(encoder), ann.load(encoder, backends=["CpuRef"])
    with ThreadPoolExecutor(4) as pool:
        for inputs, got in zip(requests, pool.map(model.run, requests)):
            assert_close(got["y"], reference.run(inputs)["y"])
            assert got["y"].tobytes() == ann.load(encoder).run(inputs)["y"].tobytes()


def test_sizes_of_one_name_must_agree_only_where_a_layer_needs_it(encoder):
    model, inputs = ann.load(encoder), request(3, 5)
    shared = model.run(inputs | {"mask": inputs["mask"][:1]})["y"]
    assert shared.tobytes() == model.run(inputs | {"mask": inputs["mask"][[0, 0, 0]]})["y"].tobytes()
    with pytest.raises(ann.InvalidArgumentError, match=r"layer 'masked'.*\(3, 5, 5\) and \(3, 1, 4\)"):
        model.run(inputs | {"mask": inputs["mask"][:, :4]})
    assert model.run(inputs)["y"].shape == (3, 5, 8)
    assert str(model.outputs["y"].shape) == "(batch, length, 8)"


def test_weights_are_held_once_whatever_the_sizes():
    text = "g (float[n, 32, h, w] x) => (y) { y = Conv <pads = [1, 1, 1, 1]> (x, k) }"
    model = ann.load(onnx_model(text, k=sample(32, 32, 3, 3)))
    held = model.compiled.planner.budget.native.held
    for shape in [(1, 32, 1, 1), (2, 32, 5, 3), (1, 32, 40, 60)]:
        model.run({"x": sample(*shape)})
    assert model.compiled.planner.budget.native.held == held > 0


def test_a_run_that_is_too_large_leaves_the_model_usable(encoder):
    model = ann.load(encoder, max_memory=10**6)
    with pytest.raises(ann.UnsupportedError, match="max_memory is 1,000,000"):
        model.run(request(4000, 90))
    assert model.run(request(1, 4))["y"].shape == (1, 4, 8)


SQUEEZE = "g (float[a, b, 3] x) => (float[b] y) {{ s = Squeeze(x) {} }}"
SIDES = [(1, 1), (1, 4), (2, 1), (2, 4), (0, 1)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y = Identity(s)", lambda s: s),
        ("y = ReduceSum <keepdims = 0> (s, last)", lambda s: s.sum(-1)),
        ("y = Shape(s)", lambda s: np.array(s.shape)),
        ("t = Abs(s) f = Reshape(t, last) y = Neg(f)", lambda s: -abs(s).ravel()),
        ("t = Unsqueeze(s, last) u = Squeeze(t) y = Add(u, s)", lambda s: s + s),
        ("n = NonZero(s) y = Squeeze(n)", lambda s: np.squeeze(np.nonzero(s))),
    ],
)
@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
def test_a_rank_that_varies(body, expected, backend):
    model = ann.load(onnx_model(SQUEEZE.format(body), last=np.array([-1])), backends=[backend])
    for sides in SIDES * 2:
        x = np.round(sample(*sides, 3) * 8)
        np.testing.assert_array_equal(model.run({"x": x})["y"], expected(x.squeeze()), strict=True)


def test_a_rank_that_a_node_cannot_take_is_refused_when_it_comes():
    model = ann.load(onnx_model(SQUEEZE.format("y = Gemm(s, w)"), w=sample(3, 2)))
    assert model.run({"x": sample(1, 4, 3)})["y"].shape == (4, 2)
    with pytest.raises(ann.InvalidArgumentError, match=r"node 'y' \(Gemm\)"):
        model.run({"x": sample(2, 4, 3)})


def test_many_ranks_that_vary_in_turn_do_not_multiply():
    blocks = " ".join(f"s{n} = Squeeze(x{n}) t{n} = Neg(s{n}) x{n + 1} = Reshape(t{n}, shape)" for n in range(21))
    model = ann.load(onnx_model(f"g (float[a, b, 3] x0) => (x21) {{ shape = Shape(x0) {blocks} }}"))
    for sides in SIDES[:4]:
        np.testing.assert_array_equal(model.run({"x0": (x := sample(*sides, 3))})["x21"], -x, strict=True)


def test_branches_whose_sizes_depend_on_the_data():
    text = """g (float[n] x, bool positive) => (y, count) {
        y = If(positive) <
            then_branch = a () => (kept) { wanted = Greater(x, zero) kept = Compress(x, wanted) },
            else_branch = b () => (twice) { twice = Concat <axis = 0> (x, x) }>
        count = Size(y)
    }"""
    model = ann.load(onnx_model(text, zero=np.float32(0)))
    for length, positive in [(9, True), (9, False), (0, True), (40, True), (3, False)]:
        x = sample(length)
        got, want = model.run({"x": x, "positive": positive}), x[x > 0] if positive else np.tile(x, 2)
        np.testing.assert_array_equal(got["y"], want, strict=True)
        assert got["count"] == len(want)


def test_a_constant_index_that_fits_only_some_ranks():
    text = "g (float[a, b] x) => (y) { s = Squeeze(x) shape = Shape(s) y = Gather(shape, one) }"
    model = ann.load(onnx_model(text, one=np.array(1)))
    assert model.run({"x": sample(2, 4)})["y"] == 4
    with pytest.raises(ann.InvalidArgumentError, match=r"layer 'y'.*out of range"):
        model.run({"x": sample(1, 1)})


def test_the_sizes_of_a_branch_matter_only_if_it_is_taken():
    text = """g (float[0, a] x, float[0, b] z, bool c) => (y) {
        y = If(c) <then_branch = t () => (r) { r = Neg(x) }, else_branch = e () => (r) { r = Add(x, z) }>
    }"""
    model, inputs = ann.load(onnx_model(text)), {"x": sample(0, 2), "z": sample(0, 3)}
    assert model.run(inputs | {"c": True})["y"].shape == (0, 2)
    with pytest.raises(ann.InvalidArgumentError, match="do not broadcast"):
        model.run(inputs | {"c": False})


def test_an_input_without_a_declared_shape():
    model = ann.load(onnx_model("g (float[] x) => (y) { y = MatMul(x, w) }", w=(w := sample(3, 2))))
    assert model.inputs["x"].rank == 1
    for shape in [(3,), (4, 3), (2, 1, 4, 3), (0, 3)]:
        assert_close(model.run({"x": (x := sample(*shape))})["y"], x @ w)
    for shape, message in [((), "node 'y'"), ((4, 2), r"layer 'y'.*\(4, 2\)"), ((1,) * 8 + (3,), "at most 8")]:
        with pytest.raises(ann.InvalidArgumentError, match=message):
            model.run({"x": np.zeros(shape, np.float32)})


def test_shapes_replace_those_of_the_file(tmp_path):
    path, x = asset("models/resnet8_f32.tflite"), sample(3, 32, 32, 3)
    fixed = ann.load(path, shapes={"input_1": (1, 32, 32, 3)})
    model = ann.load(path, shapes={"input_1": ("batch", 32, 32, 3)})
    assert str(model.outputs["Identity"].shape) == "(batch, 10)"
    want = np.concatenate([fixed.run({"input_1": row[None]})["Identity"] for row in x])
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert each.run({"input_1": x})["Identity"].tobytes() == want.tobytes()
    ann.record(model, {"input_1": x[:1]}, tmp_path / "golden.npz")
    assert ann.verify(model, tmp_path / "golden.npz").bit_identical
    assert "shapes=" in ann.verify(fixed, tmp_path / "golden.npz").message


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"xs": (1, 2, 8)}, "shapes: there is no input 'xs' .did you mean 'x'"),
        ({"x": (1, -1, 8)}, "shapes: input 'x': .*negative"),
        ({"x": "NHW"}, "shapes: input 'x': the shape is 'NHW'"),
        ({"x": (1.5, 2, 8)}, "shapes: input 'x'"),
        ([(1, 2, 8)], "expected a dict"),
    ],
)
def test_bad_shapes(encoder, shapes, message):
    with pytest.raises(ann.InvalidArgumentError, match=message):
        ann.load(encoder, shapes=shapes)


def test_a_back_end_may_keep_the_arrays_that_it_is_given():
    kept = []

    class Hoarder(ann.ExternalWorkload, descriptor=ann.SoftmaxDescriptor):
        @classmethod
        def check_support(cls, params, info):
            rows = info.inputs[0].shape[0]
            if rows > 50_000 or rows % 2 != 0:
                raise ann.UnsupportedError("too many rows, or an odd number")

        @classmethod
        def configure(cls, params, info, context):
            return lambda inputs, outputs: (kept.append(inputs[0]), outputs[0].fill(7))

    text = "g (float[n, 2] x) => (y) { a = Neg(x) y = Softmax(a) }"
    model = ann.load(onnx_model(text), backends=[ann.WorkloadFactory("Hoarder", [Hoarder]), "CpuAcc"])
    assert [model.run({"x": np.ones((n, 2), np.float32)})["y"][0, 0] for n in (40_000, 3, 90_000)] == [7, 0.5, 0.5]
    del model
    assert [(x.shape, x.sum()) for x in kept] == [((40_000, 2), -80_000)]
