import json
import os
import pty
import sys
from pathlib import Path

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.tensor.digest import digest
from armnn_py.testing import sample
from armnn_py.workloads.core.operator import operator_of
from tests.support.language_models import FORMS, language_model
from tests.support.models import onnx_model

pytestmark = pytest.mark.host_only


@pytest.fixture
def convolution(command):
    graph = "g (float[batch, 3, side, ?] x) => (float[?, ?, ?, ?] y) { [first] c = Conv(x, w) y = Relu(c) }"
    Path("convolution.onnx").write_bytes(onnx_model(graph, w=sample(8, 3, 3, 3)))
    return "convolution.onnx"


def test_inspect_counts_the_workloads_in_numpy(command):
    Path("sine.onnx").write_bytes(onnx_model("g (double[4] x) => (y) { n = Neg(x) y = Sin(n) }"))
    assert "2 workloads, 1 of them in NumPy" in command("inspect", "sine.onnx", "--backends", "CpuAcc,CpuRef")


def test_inspect_shows_the_fused_plan(command, convolution):
    report = json.loads(command("inspect", convolution, "--shape", "2x3x6x7", "--isa", "scalar", "--json"))
    assert report["inputs"] == [{"name": "x", "type": "float32", "shape": ["batch", 3, "side", None]}]
    assert report["outputs"][0]["shape"][:3] == ["batch", 8, "side-2"]
    assert (report["unsupported"], report["assumed_shapes"]) == ([], {})
    [fused] = (row for row in report["workloads"] if row["workload"] != "NeonTransposeWorkload")
    assert (fused["layer"], fused["activation"]) == ("first", "relu")
    assert fused["kernel"].startswith("scalar:")
    assert fused["operations"] == 2 * (2 * 8 * 4 * 5) * 27
    assert (fused["constant_bytes"], fused["output_bytes"]) == (8 * 27 * 4, 2 * 8 * 4 * 5 * 4)
    assert report["totals"]["constant_bytes"] >= fused["constant_bytes"]
    assert report["totals"]["arena_bytes"] >= fused["output_bytes"]

    out = command("inspect", convolution)
    assert all(part in out for part in ("[batch, 3, side, ?]", "'x' is [1, 3, 64, 64]", "Convolution + relu", "0 of"))
    assert "2 workloads, 2 of them in NumPy" in command("inspect", convolution, "--backends", "CpuRef")


def test_inspect_lists_all_that_is_unsupported(command):
    graph = "g (float[N] x, string[1] s) => (float[N] y) { [one] a = Invented(x) [two] y = Imagined(a, s) }"
    Path("odd.onnx").write_bytes(onnx_model(graph))
    status, out, err = command.call("inspect", "odd.onnx", "--json")
    report = json.loads(out)
    assert (status, err) == (1, "armnn-py: odd.onnx cannot run, for the 3 reason(s) listed\n")
    assert [problem.split("'")[1] for problem in report["unsupported"]] == ["s", "one", "two"]
    assert report["outputs"] == [{"name": "y", "type": "float32", "shape": ["N"]}]
    assert "'two' (Imagined)" in command.call("inspect", "odd.onnx")[1]


def test_a_shape_that_depends_on_data(command):
    graph = "g (float[1] x, int64[1] n) => (float[?] y) { [grow] e = Expand(x, n) [last] y = Relu(e) }"
    Path("model.onnx").write_bytes(onnx_model(graph))
    last = json.loads(command("inspect", "model.onnx", "n=7", "--json"))["workloads"][-1]
    assert (last["layer"], last["output_shapes"]) == ("last", [[7]])
    assert "Run, median" in command("bench", "model.onnx", "n=7", "--runs", "2")


def test_names_stay_text(command):
    model = onnx_model("g (float[1] x) => (float[1] y) { [placeholder] y = Relu(x) }")
    Path("model.onnx").write_bytes(model.replace(b"placeholder", b'[red]"\x1b[2J\n'))
    assert json.loads(command("inspect", "model.onnx", "--json"))["workloads"][0]["layer"] == '[red]"\x1b[2J\n'
    assert r'[red]"\x1b[2J\n' in command("inspect", "model.onnx")


def test_a_wrong_guess_says_what_to_do(command):
    Path("model.onnx").write_bytes(onnx_model("g (float[N] x) => (float[N] y) { y = Add(x, k) }", k=sample(5)))
    assert "cannot be planned" in command("inspect", "model.onnx")
    assert "Assuming that 'x' is [64]; --shape" in command.fails("bench", "model.onnx")
    assert "do not broadcast" in command.fails("inspect", "model.onnx", "--shape", "4")


@pytest.mark.parametrize(
    ("params", "shapes", "operations"),
    [
        (ann.ConvolutionDescriptor(groups=2), [(1, 4, 9), (6, 2, 3)], 2 * 6 * 7 * 2 * 3),
        (ann.FullyConnectedDescriptor(), [(5, 3), (7, 3)], 2 * 5 * 3 * 7),
        (ann.BatchMatMulDescriptor(transpose_x=True), [(2, 3, 5), (3, 7)], 2 * 2 * 3 * 5 * 7),
        (ann.RnnDescriptor(cell="lstm"), [(6, 2, 3), (1, 1, 3, 4, 5), (1, 1, 5, 4, 5)], 2 * 6 * 2 * (3 + 5) * 4 * 5),
        (ann.PoolingDescriptor(kernel=3), [(1, 2, 4, 4)], 2 * 4 * 9),
        (ann.ReduceDescriptor(), [(3, 5)], 15),
    ],
)
def test_operation_counts(params, shapes, operations):
    operator, inputs = operator_of(params), [ann.TensorInfo(shape) for shape in shapes]
    assert operator.operations(params, ann.WorkloadInfo(inputs, operator.outputs_for(params, inputs))) == operations


def test_bench(command, convolution):
    first, second = (json.loads(command("bench", convolution, "--runs", "7", "--json")) for _ in range(2))
    assert (first["runs"], first["shapes"]) == (7, {"x": [1, 3, 64, 64]})
    assert first["digests"] == second["digests"]
    assert list(first["run_seconds"]) == ["min", "median", "p90", "p99", "max"]
    assert list(first["run_seconds"].values()) == sorted(first["run_seconds"].values())
    assert min(first["load_seconds"], first["run_seconds"]["min"]) > 0
    assert command("bench", convolution, "--seconds", "1e-9").startswith("5 runs")


@pytest.fixture
def tokens(command):
    graph = (
        "g (int64[batch, length] ids, bool[batch, length] mask, uint8 flag) => (int64[?, ?] y) { y = Identity(ids) }"
    )
    Path("tokens.onnx").write_bytes(onnx_model(graph))
    np.save("ids.npy", np.arange(6).reshape(2, 3))
    return "tokens.onnx"


@pytest.mark.parametrize(
    ("arguments", "shape"),
    [([], [1, 64]), (["--shape", "length=9"], [1, 9]), (["--shape", "mask=4,5"], [4, 5]), (["ids=ids.npy"], [2, 3])],
)
def test_one_size_serves_every_input_that_names_it(command, tokens, arguments, shape):
    report = json.loads(command("bench", tokens, "--runs", "1", "--json", *arguments))
    assert report["shapes"] == {"ids": shape, "mask": shape, "flag": []}
    assert (report["digests"]["y"] == digest(np.load("ids.npy"))) == ("ids=ids.npy" in arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--shape", "1x2"], "expected NAME=SIZES, with one of 'ids', 'mask', 'flag', 'batch', 'length'"),
        (["--shape", "idz=1x2"], "expected NAME=SIZES"),
        (["--shape", "ids=1x-2"], "expected sizes such as"),
        (["--shape", "ids=7"], "input 'ids' has shape (7,)"),
        (["--shape", "length=1x2"], "takes one size"),
        (["--shape", "length=" + "9" * 30], "beyond 2^63"),
        (["--shape", "ids=1x2", "ids=ids.npy"], "but --shape says"),
        (["--runs", "0"], "above 0"),
        (["--seconds", "nan"], "above 0"),
    ],
)
def test_bad_options(command, tokens, arguments, message):
    assert message in command.fails("bench", tokens, *arguments)


def test_progress_goes_to_a_terminal_and_leaves_the_json_whole(command, pair, monkeypatch):
    screen, device = pty.openpty()
    with open(device, "w") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", terminal)
        patch.setenv("TERM", "xterm")
        assert json.loads(command("bench", pair, "--runs", "2", "--json"))["runs"] == 2
        assert b"Loading pair.onnx" in os.read(screen, 2**16)
    os.close(screen)


def test_inspect_fits_80_columns_and_breaks_no_word(command, monkeypatch):
    name = "a_rather_long_name_for_the_only_result_of_this_small_model"
    Path("m.onnx").write_bytes(
        onnx_model(f"g (float[batch, 3, height, width] x) => ({name}) {{ {name} = Softmax(x) }}")
    )
    wide = command("inspect", "m.onnx")
    monkeypatch.setenv("COLUMNS", "80")
    narrow = command("inspect", "m.onnx")
    assert max(map(len, narrow.splitlines())) <= 80 < max(map(len, wide.splitlines()))
    assert sorted(narrow.replace("─", "").split()) == sorted(wide.replace("─", "").split())


@pytest.mark.parametrize("form", FORMS)
def test_bench_picks_sizes_that_a_decoder_accepts(command, form):
    Path("m.onnx").write_bytes(language_model(form))
    shapes = json.loads(command("bench", "m.onnx", "--runs", 1, "--json"))["shapes"]
    assert (shapes["input_ids"], shapes.get("attention_mask", [1, 17])) == ([1, 1], [1, 17])


def test_bench_times_varying_sizes(command, identity):
    arguments = "bench", identity("float[N]"), "--shape", "N=4..12:4", "--runs", 3
    assert {each["x"][0] for each in json.loads(command(*arguments, "--json"))["varying_shapes"]} == {4, 8, 12}
    assert "vary from x [4] to x [12]" in command(*arguments)
