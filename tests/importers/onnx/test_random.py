import pickle

import numpy as np
import onnx
import pytest

import armnn_py as ann
from armnn_py.checking import recording
from armnn_py.tensor.digest import digest
from armnn_py.workloads.signals.random import RandomDescriptor
from armnn_py.workloads.signals.threefry import encrypted
from tests.support.command import Command
from tests.support.models import onnx_model, run_model

NOISY = onnx_model("g (float[n] x) => (y) { noise = RandomNormalLike(x) y = Add(x, noise) }")
ZEROS = {"x": np.zeros(50, np.float32)}
COUNT = 200_000


def drawn(node, x, opset=22, **options):
    kind = onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(x.dtype)).lower()
    sizes = f"[{','.join('?' * x.ndim)}]" if x.ndim else ""
    source = onnx_model(f"g ({kind}{sizes} x) => (y) {{ y = {node} }}", opset)
    assert not ann.load(source).compiled.runner.program.python_steps
    return run_model(source, {"x": x}, **options)["y"]


def are_unrelated(*rows):
    return abs(np.corrcoef(rows) - np.eye(len(rows))).max() < 5 / np.sqrt(len(rows[0]))


@pytest.mark.parametrize(
    ("key", "counter", "expected"),
    [
        (0, 0, 0x99BA4EFE_6B200159),
        (2**64 - 1, 2**64 - 1, 0xBB002BE7_1CB996FC),
        (0x03707344_13198A2E, 0x85A308D3_243F6A88, 0x483DF7A0_C4923A9C),
    ],
)
def test_the_generator_gives_the_known_answers_of_random123(key, counter, expected):
    assert encrypted(key, np.array([counter], np.uint64)).tolist() == [expected]


@pytest.mark.parametrize("shape", [(), (0, 3), (1,), (3, 17), (5, 4099)])
@pytest.mark.parametrize("node", ["RandomNormalLike<mean=1.0, scale=3.0>", "RandomUniformLike<low=-2.0>", "Bernoulli"])
def test_cpu_ref_draws_the_same(node, shape):
    x = np.full(shape, 0.5, np.float32)
    y = drawn(f"{node}(x)", x)
    assert (y.shape, y.dtype) == (shape, x.dtype)
    np.testing.assert_allclose(y, drawn(f"{node}(x)", x, backends=["CpuRef"]), atol=4e-6)


def test_normal_numbers():
    z = (drawn("RandomNormalLike<mean=5.0, scale=2.0>(x)", np.zeros(COUNT, np.float32)).astype(float) - 5) / 2
    moments, spreads = np.array([(z**power).mean() for power in (1, 2, 3, 4)]), np.sqrt([1, 2, 15, 96])
    assert (abs(moments - [0, 1, 0, 3]) < 4 * spreads / np.sqrt(COUNT)).all()
    quantiles = np.quantile(z, [0.00135, 0.15866, 0.5, 0.84134, 0.99865])
    np.testing.assert_allclose(quantiles, [-3, -1, 0, 1, 3], rtol=0.02, atol=0.01)
    assert are_unrelated(z[:-2], z[1:-1], z[2:])


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "float64"])
def test_uniform_numbers_stay_below_high(dtype):
    y = drawn("RandomUniformLike<low=-1.0, high=3.0>(x)", np.zeros(COUNT, dtype))
    assert y.dtype == dtype
    assert -1 <= y.min() < y.max() < 3
    np.testing.assert_allclose(np.histogram(y.astype(float), 4, (-1, 3))[0], COUNT / 4, rtol=0.03)
    assert drawn("RandomUniformLike<low=16777216.0, high=16777218.0, dtype=1>(x)", np.zeros(99, dtype)).max() == 2**24


def test_bernoulli_gives_one_with_the_probability():
    y = drawn("Bernoulli<dtype=9>(x)", np.tile(np.float32([0, 0.1, 0.7, 1]), (COUNT, 1)))
    assert y.dtype == bool
    np.testing.assert_allclose(y.mean(0), [0, 0.1, 0.7, 1], rtol=0.03)
    assert y[:, 3].all()


def test_multinomial():
    weights = np.array([[0, 1, 2, 5, 0], [4, 0, 0, 0, 4], [0, 0, 0, 0, 8]]) / 8
    with np.errstate(divide="ignore"):
        logits = (np.log(weights) + 500).astype(np.float32)
    y = drawn(node := "Multinomial<sample_size=50001>(x)", logits)
    assert (y.shape, y.dtype) == ((3, 50001), np.int32)
    np.testing.assert_allclose([np.bincount(row, minlength=5) / len(row) for row in y], weights, rtol=0.04)
    assert (y != drawn(node, logits, backends=["CpuRef"])).mean() < 1e-4
    assert drawn("Multinomial<dtype=7>(x)", logits[:0]).shape == (0, 1)


@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
@pytest.mark.parametrize("row", [[0, np.nan], [0, np.inf], [-np.inf, -np.inf], []])
def test_multinomial_refuses_rows_without_probabilities(row, backend):
    with pytest.raises(ann.InvalidArgumentError, match=r"no valid probabilities|at least one class|empty"):
        drawn("Multinomial(x)", np.float32([row]), backends=[backend])


def test_no_two_nodes_share_a_stream():
    draw = f"RandomNormal<shape=[{COUNT}], seed=1.0>()"
    branch = f"<then_branch = t () => (r) {{ r = {draw} }}, else_branch = e () => (r) {{ r = {draw} }}>"
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["": 19, "own": 1]>
        g (bool x) => (a, b, c, d, e, f) {{
            a = {draw} b = {draw} c = own.Noise() d = own.Noise() e = If{branch}(x) f = If{branch}(x)
        }}
        <domain: "own", opset_import: ["": 19]> Noise () => (a) {{ a = {draw} }}
    """)
    for node in model.graph.node:
        node.name = "twin"
    assert are_unrelated(*ann.load(model).run({"x": True}).values())


@pytest.mark.parametrize("trips", ["count", "three"])
def test_each_round_of_a_loop_has_its_own_numbers(trips):
    inner = "b (int64 j, bool d) => (d, r) { r = RandomNormal<shape=[9999]>() }"
    outer = f'a (int64 i, bool c) => (c, s) {{ s = Loop<body = {inner}>({trips}, "") }}'
    source = onnx_model(f'g (int64 count) => (y) {{ y = Loop<body = {outer}>({trips}, "") }}', three=3)
    assert are_unrelated(*run_model(source, {"count": 3})["y"].reshape(9, -1))


def test_both_seeds_count():
    x, nodes = np.zeros(COUNT, np.float32), [f"RandomUniformLike{own}(x)" for own in ("", "<seed=0.0>", "<seed=0.5>")]
    assert are_unrelated(*(drawn(node, x, seed=seed) for node in nodes for seed in (0, 1, 2**64 - 1)))


def test_numbers_that_load_computes_are_those_of_a_run():
    fixed = ann.load(NOISY, shapes={"x": (50,)}).run(ZEROS)["y"]
    model = ann.load(NOISY)
    assert digest(fixed) == digest(model.run(ZEROS)["y"]) == digest(model.run(ZEROS)["y"])


def test_a_stream_may_be_named_by_open_sizes():
    network = ann.Network()
    [size] = network.add_input("x", [None]).info.shape
    network.add_output(
        "y", network.add_layer(RandomDescriptor(distribution="normal", shape=[999], stream=[7, size]), 0.0, 1.0)
    )
    model, reference = ann.Model(network), ann.Model(network, backends=["CpuRef"])
    rows = [model.run({"x": np.zeros(count)})["y"] for count in range(4)]
    assert are_unrelated(*rows)
    np.testing.assert_allclose(rows[3], reference.run({"x": np.zeros(3)})["y"], atol=2e-6)


def test_pickles_comparisons_and_recordings_carry_the_seed(tmp_path):
    model = ann.load(NOISY, seed=np.int64(7))
    y = ann.record(model, ZEROS, path := tmp_path / "run.npz")["y"]
    twin = pickle.loads(pickle.dumps(model))
    assert digest(twin.run(ZEROS)["y"]) == digest(y)
    assert digest(ann.load(NOISY).run(ZEROS)["y"]) != digest(y)
    assert max(row.largest for row in ann.compare(model, ZEROS)) < 2e-6
    assert recording.read(path).seed == 7
    assert ann.verify(twin, path).bit_identical
    verdict = ann.verify(ann.load(NOISY), path)
    assert not verdict
    assert "seed=7, not 0" in verdict.message


def test_the_command_carries_the_seed(tmp_path, capsys):
    (model := tmp_path / "noisy.onnx").write_bytes(NOISY)
    command, path = Command(capsys), tmp_path / "run.npz"
    command("record", model, "--seed=3", "--shape=50", "-o", path)
    recorded = recording.read(path)
    assert digest(recorded.outputs["y"]) == digest(ann.load(NOISY, seed=3).run(recorded.inputs)["y"])
    assert "bit-identical" in command("verify", model, path)


@pytest.mark.parametrize("seed", [-1, 2**64, 1.0, "1", None, True])
def test_bad_seeds(seed):
    with pytest.raises(ann.InvalidArgumentError, match="seed is"):
        ann.load(NOISY, seed=seed)


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("RandomNormal<shape=[-1]>()", "sizes of 0 or more"),
        ("RandomNormal<shape=[1], dtype=6>()", "data type int32"),
        ("RandomUniformLike<low=2.0>(x)", "in that order"),
        ("RandomUniformLike<low=-3e38, high=3e38>(x)", "cannot hold"),
        ("RandomUniformLike<high=1e5, dtype=10>(x)", "cannot hold"),
        ("Multinomial<sample_size=-1>(x)", "number of samples"),
        ("Multinomial<dtype=1>(x)", "data type float32"),
    ],
)
def test_bad_attributes(node, message):
    with pytest.raises(ann.ArmnnError, match=message):
        drawn(node, np.zeros((1, 1), np.float32))


def test_dropout_runs_unless_it_would_drop():
    model = ann.load(onnx_model("g (float[n] x, float r, bool t) => (y, mask) { y, mask = Dropout(x, r, t) }"))
    assert not model.compiled.runner.program.python_steps
    for ratio, training in ((0.5, False), (0, True), (-0.0, True)):
        y, mask = model.run({"x": [1, 2], "r": ratio, "t": training}).values()
        assert (y.tolist(), mask.tolist()) == ([1, 2], [True, True])
    with pytest.raises(ann.InvalidArgumentError, match="training is not supported"):
        model.run({"x": [1, 2], "r": 0.5, "t": True})
    with pytest.raises(ann.UnsupportedError, match="training is not supported"):
        ann.load(onnx_model('g (float[n] x) => (y) { y = Dropout(x, "", t) }', t=True))
