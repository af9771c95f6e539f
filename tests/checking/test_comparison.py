import json
import sys
from pathlib import Path

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import run_case, sample
from tests.support.command import Command
from tests.support.models import asset, onnx_model, peer
from tests.support.tflite_files import Builder

# Every axis has the same size, so that a tensor compared in the wrong order would still have the right shape.
MODEL = onnx_model(
    """g (float[4, 4, 4, 4] x) => (float[4, 4, 4, 4] y) {
        a = Conv <pads = [1, 1, 1, 1]> (x, w)
        b = Relu(a)
        turned = Transpose <perm = [0, 2, 3, 1]> (b)
        c = Conv <pads = [1, 1, 1, 1]> (turned, w)
        norm = InstanceNormalization(c, gamma, gamma)
        d = Softmax <axis = 1> (norm)
        y = Transpose <perm = [3, 0, 1, 2]> (d)
    }""",
    w=sample(4, 4, 3, 3),
    gamma=sample(4),
)
INPUTS = {"x": sample(4, 4, 4, 4)}

pytestmark = pytest.mark.host_only


class OffAtOneElement(ann.ExternalWorkload, descriptor=ann.InstanceNormalizationDescriptor):
    @classmethod
    def configure(cls, params, info, context):
        def execute(inputs, outputs):
            x, gamma, beta = inputs
            ann.ops.instance_norm(x, gamma=gamma, beta=beta, eps=params.eps, out=outputs[0])
            outputs[0][0, 1, 2, 3] += 0.5

        return execute


@pytest.mark.parametrize("against", ["CpuRef", "onnxruntime"])
def test_layers_are_matched_through_fusions_and_layouts(against):
    if against == "onnxruntime":
        peer(against)
    rows = ann.compare(ann.load(MODEL), INPUTS, against)
    assert [row.layer for row in rows if row.operator != "Transpose"] == ["a", "c", "norm", "d"]
    assert [row.output for row in rows if row.output] == ["y"]
    assert 0 < max(row.relative for row in rows) < 1e-5


def test_instruction_sets_are_equal():
    rows = ann.compare(ann.load(MODEL), INPUTS, "scalar")
    assert {(row.largest, row.worst_index) for row in rows} == {(0, None)}


def test_a_faulty_layer_shows_with_its_index_in_the_models_order():
    rows = ann.compare(ann.load(MODEL), INPUTS, [ann.WorkloadFactory("Off", [OffAtOneElement]), "CpuAcc"])
    first = next(row for row in rows if row.relative > 1e-4)
    assert (first.layer, first.worst_index, first.largest) == ("norm", (0, 1, 2, 3), pytest.approx(0.5, abs=1e-4))


def off_by_half(descriptor):
    class Off(ann.ExternalWorkload, descriptor=descriptor):
        @classmethod
        def configure(cls, params, info, context):
            def execute(inputs, outputs):
                outputs[0][...] = run_case("CpuRef", params, *inputs)[0] + 0.5

            return execute

    return ann.WorkloadFactory("Off", [Off])


@pytest.mark.parametrize("is_ours", [True, False])
@pytest.mark.parametrize(
    ("descriptor", "layer"),
    [
        (ann.ConvolutionDescriptor, "conv"),
        (ann.BatchNormalizationDescriptor, "norm"),
        (ann.ElementwiseBinaryDescriptor, "sum"),
        (ann.ActivationDescriptor, "relu"),
    ],
)
def test_the_faulty_layer_is_blamed_where_cpuacc_would_fuse_it(descriptor, layer, is_ours):
    content = onnx_model(
        """g (float[4, 4, 4, 4] x) => (y) {
            conv = Conv(x, w) norm = BatchNormalization(conv, v, v, v, v) sum = Add(norm, x) relu = Relu(sum)
            y = Softmax(relu)
        }""",
        w=sample(4, 4, 1, 1),
        v=sample(4, mean=3),
    )
    assert [row.layer for row in ann.compare(ann.load(content), INPUTS, "CpuAcc")] == ["conv", "y"]
    ours, theirs = ([off_by_half(descriptor), "CpuAcc"], ["CpuAcc"])[:: 1 if is_ours else -1]
    rows = ann.compare(ann.load(content, backends=ours), INPUTS, theirs)
    first = next(row for row in rows if row.relative > 1e-4)
    assert (first.layer, first.largest) == (layer, pytest.approx(0.5, abs=1e-4))


def test_the_command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = Command(capsys)
    Path("m.onnx").write_bytes(MODEL)
    assert "The first to differ is 'a'" in command("compare", "m.onnx", "--tolerance", 1e-4)
    assert "tensors are equal" in command("compare", "m.onnx", "--against", "scalar")
    status, out, _ = command.call("compare", "m.onnx", "--tolerance", 0, "--json")
    assert (status, json.loads(out)["beyond"]) == (1, ["y"])
    assert "available: CpuAcc, CpuRef" in command.fails("compare", "m.onnx", "--against", "Gpu")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "onnxruntime is not installed" in command.fails("compare", "m.onnx", "--against", "onnxruntime")


def test_a_network_has_no_file_for_onnxruntime():
    network = ann.Network()
    network.add_output("y", network.add_layer(ann.SoftmaxDescriptor(), network.add_input("x", [3])))
    assert ann.compare(ann.Model(network), {"x": [1, 2, 3]})[0].relative < 1e-6
    with pytest.raises(ann.InvalidArgumentError, match="only ONNX files"):
        ann.compare(ann.Model(network), {"x": [1, 2, 3]}, "onnxruntime")


def test_every_layer_of_a_quantised_model_has_literts_integers():
    peer("ai_edge_litert.interpreter")
    model = ann.load(asset("models/micro_speech_int8.tflite"))
    rows = ann.compare(
        model, {name: (sample(*x.shape) * 30).astype(np.int8) for name, x in model.inputs.items()}, "litert"
    )
    assert {row.operator for row in rows} >= {"Convolution", "FullyConnected", "Softmax"}
    assert {row.largest for row in rows} == {0}
    with pytest.raises(ann.InvalidArgumentError, match="only TFLite files"):
        ann.compare(ann.load(MODEL), INPUTS, "litert")


def test_litert_runs_the_chosen_signature():
    peer("ai_edge_litert.interpreter")
    other = (file := Builder()).subgraph()
    x, z = file.input("x", (2,)), other.input("z", (2,))
    other.outputs = [other.add("ABS", z, out=other.tensor(name="size"))]
    file.signatures["first"] = {"a": x}, {"b": (y := file.add("NEG", x, out=file.tensor(name="y")))}
    other.signatures["second"] = {"c": z}, {"d": other.outputs[0]}
    [row] = ann.compare(ann.load(file.build(y), signature="second"), {"c": [3.0, -4.0]}, "litert")
    assert (row.output, row.largest) == ("d", 0)


def test_onnxruntime_sums_bytes_exactly():
    peer("onnxruntime")
    graph = "g (uint8[1, 64] x) => (int32[1, 16] y) { y = MatMulInteger(x, w) }"
    model = ann.load(onnx_model(graph, w=np.full((64, 16), 127, np.int8)))
    assert ann.compare(model, {"x": np.full((1, 64), 255, np.uint8)}, "onnxruntime")[-1].largest == 0
