import json
import re
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py.checking import recording
from armnn_py.checking.recording import digest_of_all
from armnn_py.testing import sample
from tests.support.command import Command
from tests.support.models import DATA, onnx_model

GRAPH = """g (float[1, 2, H, W] x) => (float[1, 3, H, W] y, float[1, 3, H, W] z) {
    features = Conv <pads = [1, 1, 1, 1]> (x, w)
    y = InstanceNormalization(features, gamma, gamma)
    z = Softmax <axis = 1> (y)
}"""
INPUTS = {"x": sample(1, 2, 5, 7)}


def model_bytes(seed=0):
    return onnx_model(GRAPH, w=sample(3, 2, 3, 3, seed=seed), gamma=sample(3))


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """In a folder with model.onnx, and its recording golden.npz."""
    monkeypatch.chdir(tmp_path)
    Path("model.onnx").write_bytes(model_bytes())
    ann.record(ann.load("model.onnx"), INPUTS, "golden.npz")
    return Command(capsys)


def edit(change, path="golden.npz"):
    """Calls `change(arrays, manifest)`, and saves both with NumPy alone."""
    arrays = dict(np.load(path))
    manifest = json.loads(arrays["manifest"].item())
    change(arrays, manifest)
    np.savez(path, **arrays | {"manifest": json.dumps(manifest)})


def test_the_command_records_and_verifies_on_every_instruction_set(command):
    np.save("x.npy", INPUTS["x"])
    assert "Wrote made.npz" in command("record", "model.onnx", "x.npy", "-o", "made.npz", "--threads", 2)
    assert recording.read(Path("made.npz")).layers == recording.read(Path("golden.npz")).layers
    for isa in ann.available_isas():
        assert command("verify", "model.onnx", "made.npz", "--isa", isa).startswith("bit-identical")
    assert "Assuming that 'x' is" in command("record", "model.onnx", "-o", "seeded.npz", "--shape", "H=4")
    assert ann.verify(ann.load(model_bytes()), "seeded.npz").bit_identical


def test_each_changed_digest_names_its_layer(command):
    layers = recording.read(Path("golden.npz")).layers
    assert {"features", "y", "z"} <= {layer.layer for layer in layers}
    for number, layer in enumerate(layers):
        shutil.copy("golden.npz", "changed.npz")
        edit(lambda _, manifest, n=number: manifest["layers"][n].update(digest="0" * 64), "changed.npz")
        status, out, _ = command.call("verify", "model.onnx", "changed.npz")
        assert status == 1
        assert f"first layer that differs is {layer.layer!r} ({layer.workload}), number {number + 1}" in out


def test_a_kernel_that_is_one_bit_off_is_named_and_not_its_readers(command, monkeypatch):
    emit = ann.NeonInstanceNormalizationWorkload.emit

    def flip_a_bit(_, arrays):
        arrays[0].reshape(-1).view(np.uint32)[17] ^= 1

    def faulty(params, inputs, outputs, program):
        emit(params, inputs, outputs, program)
        program.add_python(flip_a_bit, outputs, outputs)

    monkeypatch.setattr(ann.NeonInstanceNormalizationWorkload, "emit", faulty)
    verdict = ann.verify(ann.load("model.onnx"), "golden.npz")
    assert (bool(verdict), verdict.layer) == (False, "y")
    assert "Output 'y' differs by" in verdict.message


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays, _: arrays["output_1"].put(3, 9), r"Output 'z' differs by .* at index \(0, 0, 0, 3\)"),
        (lambda _, manifest: manifest["layers"].pop(), "other workloads"),
        (lambda _, manifest: manifest["layers"].append(manifest["layers"][0]), "other workloads"),
    ],
)
def test_other_differences_fail(command, change, message):
    edit(change)
    verdict = ann.verify(ann.load("model.onnx"), "golden.npz")
    assert not verdict
    assert re.search(message, verdict.message)


def test_another_version_compares_the_outputs_by_tolerance(command):
    def age(arrays, manifest):
        manifest.update(package_version="0.0.1", layers=[], a_later_field=1)
        arrays["output_0"] *= np.float32(1.00001)

    edit(age)
    out = command("verify", "model.onnx", "golden.npz")
    assert f"armnn_py 0.0.1, not {ann.__version__}, so only the outputs are compared, by tolerance" in out
    assert "bit-identical" not in out
    assert command.call("verify", "model.onnx", "golden.npz", "--tolerance", 1e-7)[0] == 1
    edit(lambda arrays, _: arrays["output_1"].put(0, np.nan))
    assert "Output 'z' differs by inf" in ann.verify(ann.load("model.onnx"), "golden.npz", tolerance=1).message


def test_other_back_ends_or_options_compare_by_tolerance_and_the_command_takes_the_recordings(command):
    assert "back ends CpuAcc, not CpuRef" in command("verify", "model.onnx", "golden.npz", "--backends", "CpuRef")
    ann.record(ann.load("model.onnx", backends=["CpuRef"], winograd=False), INPUTS, "other.npz")
    assert command("verify", "model.onnx", "other.npz").startswith("bit-identical")
    verdict = ann.verify(ann.load("model.onnx", backends=["CpuRef"]), "other.npz")
    assert (verdict.passed, verdict.bit_identical) == (True, False)


def test_a_recording_of_another_model_is_refused(command):
    Path("other.onnx").write_bytes(model_bytes(seed=1))
    assert "the recording is of another model" in command.fails("verify", "other.onnx", "golden.npz")
    edit(lambda _, manifest: manifest.update(package_version="0.0.1"))
    assert "the recording is of another model" in command.fails("verify", "other.onnx", "golden.npz")


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays, _: arrays.update(armnn_py_recording=2), "format version 2, and this release reads up to 1"),
        (lambda arrays, _: arrays.update(armnn_py_recording=0), "damaged"),
        (lambda arrays, _: arrays.update(armnn_py_recording=[1, 1]), "damaged"),
        (lambda arrays, _: arrays.pop("armnn_py_recording"), "not a recording"),
        (lambda arrays, _: arrays.pop("input_0"), "damaged: 'input_0' is missing"),
        (lambda arrays, _: arrays.update(output_0=np.array(["a"])), "damaged: output_0 is <U1"),
        (lambda arrays, _: arrays.update(input_0=np.array([None])), "pickled objects, which are never loaded"),
        (lambda _, manifest: manifest.pop("model_hash"), "damaged: 'model_hash' is missing"),
        (lambda _, manifest: manifest.update(layers=[3]), "damaged: 'layer' is missing"),
        (lambda _, manifest: manifest["inputs"][0].update(type="text"), "damaged: the data type is text"),
        (lambda _, manifest: manifest["outputs"].pop(), "the recording has the outputs ['y']"),
    ],
)
def test_a_bad_recording_is_refused(command, change, message):
    edit(change)
    assert message in command.fails("verify", "model.onnx", "golden.npz")


@pytest.mark.host_only
def test_no_cut_or_flipped_byte_gives_another_error_or_a_false_alarm(command):
    model, content = ann.load("model.onnx"), Path("golden.npz").read_bytes()
    for position in range(0, len(content), 23):
        flipped = content[:position] + bytes([content[position] ^ 0x55]) + content[position + 1 :]
        for damaged in (content[:position], flipped):
            Path("damaged.npz").write_bytes(damaged)
            try:
                assert ann.verify(model, "damaged.npz")  # such as a date in the archive
            except ann.ParseError:
                continue


def test_a_failed_record_leaves_the_file(command):
    before = Path("golden.npz").read_bytes()
    np.save("wrong.npy", sample(2))
    assert "has shape (2,)" in command.fails("record", "model.onnx", "wrong.npy", "-o", "golden.npz")
    assert "no folder" in command.fails("record", "model.onnx", "-o", "missing/golden.npz")
    assert "ends in .npz" in command.fails("record", "model.onnx", "-o", "model.onnx")
    assert "cannot read" in command.fails("verify", "model.onnx", "missing.npz")
    assert "the tolerance is nan" in command.fails("verify", "model.onnx", "golden.npz", "--tolerance", "nan")
    assert Path("golden.npz").read_bytes() == before
    assert {path.name for path in Path().iterdir()} == {"model.onnx", "golden.npz", "wrong.npy"}


def scaling(factor, name="x", data_type="float32"):
    network, multiply = ann.Network(), ann.ElementwiseBinaryDescriptor(operation="mul")
    x = network.add_input(name, [None], data_type)
    network.add_output(name, network.add_layer(multiply, x, network.add_constant([factor], data_type), name="scale"))
    return ann.Model(network)


def test_a_network_with_odd_names_and_bfloat16(tmp_path):
    path, name = tmp_path / "golden.npz", "../é\0"
    outputs = ann.record(scaling(2, name, "bfloat16"), {name: [1.5, np.nan]}, path)
    assert recording.read(path).outputs[name].dtype == outputs[name].dtype == bfloat16
    assert ann.verify(scaling(2, name, "bfloat16"), path).bit_identical
    with pytest.raises(ann.InvalidArgumentError, match="another model"):
        ann.verify(scaling(3, name, "bfloat16"), path)


def test_digests_cover_every_stage_and_no_leftover_memory(tmp_path):
    graph = """g (float[N] x) => (float[M] y) {
        kept = Relu(x) at = NonZero(kept) picked = Gather(kept, at) y = Reshape(picked, flat)
    }"""
    model, path = ann.load(onnx_model(graph, flat=np.array([-1]))), tmp_path / "golden.npz"
    ann.record(model, {"x": sample(40)}, path)
    assert {"kept", "at", "picked"} <= {layer.layer for layer in recording.read(path).layers}
    model.run({"x": np.ones(400, np.float32)})  # leaves other bytes in the working memory
    assert ann.verify(model, path).bit_identical


def test_other_threads_are_not_recorded(tmp_path):
    class Busy(ann.ExternalWorkload, descriptor=ann.ActivationDescriptor):
        @classmethod
        def configure(cls, params, info, context):
            def execute(inputs, outputs):
                other = threading.Thread(target=ann.ops.softmax, args=([1.0],))
                other.start()
                other.join()
                ann.ops.activation(inputs[0], params.function, out=outputs[0])

            return execute

    model = onnx_model("g (float[4] x) => (float[4] y) { y = Relu(x) }")
    ann.record(ann.load(model, backends=[ann.WorkloadFactory("Busy", [Busy])]), {"x": sample(4)}, tmp_path / "r.npz")
    assert [layer[:2] for layer in recording.read(tmp_path / "r.npz").layers] == [("y", "Busy")]


def test_the_stored_recording_of_format_1_still_verifies(monkeypatch):
    """Never make these files again: they stand for those that users keep."""
    model, path = ann.load(DATA / "recordings/format_1.onnx"), DATA / "recordings/format_1.npz"
    stored = recording.read(path)
    assert (stored.package_version, stored.backends) == ("0.1.0", ["CpuAcc"])
    assert stored.inputs["half"].tolist() == [0.5, -3]
    assert stored.outputs["y"].tolist()[:2] == [2, -0.5]
    assert [layer.digest for layer in stored.layers] == [digest_of_all([y]) for y in stored.outputs.values()]
    monkeypatch.setattr(ann, "__version__", "9.0")
    assert ann.verify(model, path)
