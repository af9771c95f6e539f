"""Back ends of other packages, inside models."""

import json
import logging
import pickle
from pathlib import Path

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.command import Command, python_output
from tests.support.models import onnx_model, workloads_run

pytestmark = [pytest.mark.usefixtures("installed"), pytest.mark.host_only]

MODEL = onnx_model(
    """g (float[1, 2, H, W] x) => (float[1, 3, H, W] y) {
        conv = Conv(x, w) norm = InstanceNormalization(conv, gamma, gamma) relu = Relu(norm) y = Tanh(relu)
    }""",
    w=sample(3, 2, 1, 1),
    gamma=sample(3),
)
INPUTS = {"x": sample(1, 2, 5, 6)}


def test_it_takes_the_layers_that_it_has_and_the_rest_fall_back(caplog):
    with caplog.at_level(logging.WARNING, "armnn_py"):
        model = ann.load(MODEL, backends=["Plain", "CpuAcc"])
    assert "2 layer(s) fall back from Plain" in caplog.text
    ran = [name for name in workloads_run(model, INPUTS) if name != "Transpose"]
    assert ran == ["Convolution", "PlainInstanceNormalization", "PlainActivation", "Activation"]
    assert_close(model.run(INPUTS)["y"], ann.load(MODEL).run(INPUTS)["y"])
    assert workloads_run(pickle.loads(pickle.dumps(model)), INPUTS) == workloads_run(model, INPUTS)
    with pytest.raises(ann.UnsupportedError, match=r"(?s)cannot run on Plain.*'conv'.*'y'.*only RELU"):
        ann.load(MODEL, backends=["Plain"])


def test_inspect_shows_who_got_which_layer_and_why(capsys):
    Path("m.onnx").write_bytes(MODEL)
    arguments = "inspect", "m.onnx", "--backends", "Plain,CpuAcc"
    report = json.loads(Command(capsys).call(*arguments, "--json")[1])
    owners = {workload["layer"]: workload["backend"] for workload in report["workloads"]}
    assert [owners[layer] for layer in ("conv", "norm", "relu", "y")] == ["CpuAcc", "Plain", "Plain", "CpuAcc"]
    assert {workload["kernel"] for workload in report["workloads"] if workload["backend"] == "Plain"} == {"external"}
    assert {fallback["layer"]: fallback["reason"] for fallback in report["fallbacks"]} == {
        "conv": "Plain has no workload for ConvolutionDescriptor",
        "y": "PlainActivationWorkload: the function is TANH; only RELU is supported",
    }
    assert "only RELU is supported" in Command(capsys).call(*arguments)[1].partition("Fallbacks")[2]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Broken", "'Broken' cannot be loaded from broken_backend:backend: OSError: libvendor.so"),
        ("Misnamed", "that is Plain; expected a WorkloadFactory of the same name"),
        ("Number", "that is 3.14"),
    ],
)
def test_a_bad_entry_point_is_a_clear_error_and_spares_the_others(name, message):
    with pytest.raises(ann.UnsupportedError, match=message):
        ann.load(MODEL, backends=[name, "CpuAcc"])
    assert {name, "Plain"} <= set(ann.available_backends())
    assert ann.load(MODEL, backends=["Plain", "CpuAcc"]).run(INPUTS)["y"].shape == (1, 3, 5, 6)


def test_info_lists_them():
    # It imports them all, and one changes the rounding mode of its process.
    lines = python_output("-m", "armnn_py", "info").splitlines()
    [usable] = [line for line in lines if line.startswith("Back ends")]
    assert "CpuAcc, CpuRef" in usable
    assert "Plain" in usable
    assert "Broken" not in usable
    assert any(line.startswith("Not usable") and "libvendor.so" in line for line in lines)


class ShortRows(ann.ExternalWorkload, descriptor=ann.FullyConnectedDescriptor):
    @classmethod
    def check_support(cls, params, info):
        if info.inputs[0].shape[0] > 4:
            raise ann.UnsupportedError("there are more than 4 rows")

    @classmethod
    def configure(cls, params, info, context):
        assert context.constants[0] is None
        packed = context.constants[1].T.copy()
        return lambda inputs, outputs: np.matmul(inputs[0], packed, out=outputs[0])


def test_a_layer_that_is_refused_at_its_real_sizes_falls_back_then(caplog):
    network, short, weights = ann.Network(), ann.WorkloadFactory("Short", [ShortRows]), sample(2, 3)
    x = network.add_input("x", ("rows", 3))
    network.add_output("y", network.add_layer(ann.FullyConnectedDescriptor(), x, weights, name="dense"))
    model = ann.Model(network, backends=[short, "CpuAcc"])
    for rows, workload in (
        (2, "ShortRows_Execute"),
        (5, "FullyConnected"),
        (6, "FullyConnected"),
        (4, "ShortRows_Execute"),
    ):
        assert workloads_run(model, {"x": sample(rows, 3)}) == [workload]
        assert_close(model.run({"x": sample(rows, 3)})["y"], sample(rows, 3) @ weights.T)
    assert caplog.text.count("runs on CpuAcc: ShortRows: there are more than 4 rows") == 1
    with pytest.raises(ann.UnsupportedError, match="more than 4 rows"):
        ann.Model(network, backends=[short]).run({"x": sample(5, 3)})


@pytest.mark.parametrize("rows", [2, "rows"])
def test_an_exception_names_the_layer_its_tensors_and_its_place(rows):
    class Lost(ann.ExternalWorkload, descriptor=ann.SoftmaxDescriptor):
        @classmethod
        def configure(cls, params, info, context):
            def submit(inputs, outputs):
                raise OSError("the device is gone")

            return submit

    network = ann.Network()
    network.add_output("y", network.add_layer(ann.SoftmaxDescriptor(), network.add_input("x", (rows, 3)), name="head"))
    model = ann.Model(network, backends=[ann.WorkloadFactory("Lost", [Lost])])
    message = r"'head'.*execute of Softmax on float32 \(2, 3\) raised OSError: the device is gone\n.* in submit"
    with pytest.raises(ann.BackendError, match=message):
        model.run({"x": sample(2, 3)})


def test_mistakes_in_a_definition_are_named():
    with pytest.raises(ann.InvalidArgumentError, match="expected a descriptor's class"):
        type("Mine", (ann.ExternalWorkload,), {}, descriptor=int)
    with pytest.raises(ann.InvalidArgumentError, match="not a workload's class with a descriptor"):
        ann.WorkloadFactory("Mine", [ann.ExternalWorkload])
    with pytest.raises(ann.InvalidArgumentError, match="two workloads for FullyConnected"):
        ann.WorkloadFactory("Mine", [ShortRows, ann.NeonFullyConnectedWorkload])
    assert ann.CpuAcc.workloads[ann.FullyConnectedDescriptor] is ann.NeonFullyConnectedWorkload
