import json
from pathlib import Path

import pytest

from armnn_py.graph.passes import OPTIMIZATIONS
from armnn_py.testing import sample
from tests.support.models import onnx_model

pytestmark = pytest.mark.host_only

STAGES = ["import", "backends", *(stage.name for stage in OPTIMIZATIONS)]


@pytest.fixture
def model(command):
    graph = """g (float[n, 3, 8, 8] x) => (y, d) {
        [first] c = Conv(x, w) [relu] r = Relu(c) [second] d = Conv<strides = [2, 2]>(r, w) [tanh] y = Tanh(d) }"""
    Path("model.onnx").write_bytes(onnx_model(graph, w=sample(3, 3, 3, 3)))
    return "model.onnx"


def test_fusions_shows_what_fired_and_what_nearly_did(command, model):
    reason = "Layer 'second' (Convolution) must have no other reader."
    report = json.loads(command("inspect", model, "--fusions", "--json"))
    assert report["fusions"] == [{"fusion": "activations", "layers": ["relu"]}]
    assert report["near_misses"] == [{"fusion": "activations", "layers": ["second"], "reason": reason}]
    assert f"activations: {reason}" in command("inspect", model, "--fusions")
    assert "Near misses" not in command("inspect", model)


def test_fusions_says_so_if_there_are_none(command, identity):
    assert command("inspect", identity(), "--fusions").split("\n")[-4:-1] == ["No fusion fired", "", "No near misses"]


def test_fusions_looks_into_branches(command):
    graph = """g (bool c, float[4] x) => (float[4] y) { y = If(c) <
        then_branch = a () => (float[4] p) { s = Sigmoid(x) [silu] p = Mul(x, s) },
        else_branch = b () => (float[4] q) { q = Neg(x) }> }"""
    Path("if.onnx").write_bytes(onnx_model(graph))
    report = json.loads(command("inspect", "if.onnx", "--fusions", "--after", "chains", "--json"))
    assert report["fusions"] == [{"fusion": "gates", "layers": ["silu"]}]
    assert [layer["operator"] for layer in report["graph"]["layers"]] == ["ReadSizes", "Branch"]


def test_after_shows_the_graph_of_each_stage(command, model):
    graphs = {stage: json.loads(command("inspect", model, "--after", stage, "--json"))["graph"] for stage in STAGES}
    operators = {stage: [layer["operator"] for layer in graph["layers"]] for stage, graph in graphs.items()}
    assert operators["import"] == operators["attention"] == ["Convolution", "Activation"] * 2
    assert operators["layouts"][:3] == ["Transpose", "Convolution", "Activation"]
    assert operators["activations"][:3] == ["Transpose", "Convolution", "Convolution"]
    assert (graphs["import"]["inputs"], graphs["import"]["outputs"]) == ({"x": "%0"}, {"y": "%4", "d": "%3"})
    second = graphs["import"]["layers"][2]
    assert second["inputs"] == ["%2", "constant float32 [3, 3, 3, 3]"]
    assert (second["outputs"], second["parameters"]["strides"]) == ({"%3": "float32 [n, 3, 2, 2]"}, "[2, 2]")
    assert "activation=Activation(function=relu)" in command("inspect", model, "--after", "activations")


def test_the_stages_are_listed(command, model):
    error, usage = command.fails("inspect", model, "--after", "lunch"), command("inspect", "--help")
    manual = (Path(__file__).parents[2] / "docs" / "fusions.md").read_text()
    assert len(set(STAGES)) == len(STAGES)
    for stage in STAGES:
        assert stage in error
        assert stage in "".join(usage.split())
        assert f"`{stage}`" in manual


def test_each_layer_that_no_back_end_takes_is_a_reason(command):
    graph = "g (double[1, 4, 4] x) => (y, z) { [a] y = Sin(x) [b] z = RNN <hidden_size = 4> (x, x, x) }"
    Path("double.onnx").write_bytes(onnx_model(graph))
    status, out, _ = command.call("inspect", "double.onnx", "--json")
    assert status == 1
    assert [reason.split("'")[1] for reason in json.loads(out)["unsupported"]] == ["a", "b"]


def test_after_spells_out_a_chain(command):
    graph = "g (float[4] x, float[4] z) => (y) { s = Add(x, z) y = Mul(s, x) }"
    Path("chain.onnx").write_bytes(onnx_model(graph))
    report = json.loads(command("inspect", "chain.onnx", "--after", "chains", "--fusions", "--json"))
    links = "[ElementwiseBinary(operation=add) of [0, 1], ElementwiseBinary(operation=mul) of [2, 0]]"
    assert [layer["parameters"] for layer in report["graph"]["layers"]] == [{"links": links}]
    assert [row["fusion"] for row in report["fusions"]] == ["chains"]
