"""The adapter for PyArmNN scripts, also against Debian's python3-pyarmnn."""

import json
import subprocess

import numpy as np
import pytest

import armnn_py
import armnn_py.pyarmnn as ann
from armnn_py.testing import sample
from tests.support import pyarmnn_script
from tests.support.models import asset, onnx_model, system_python_with
from tests.support.tflite_files import Builder


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("name", "x", "tolerance"),
    [
        ("resnet8_f32", sample(1, 32, 32, 3, mean=120, spread=20), 1e-4),
        ("ad01_f32", sample(640), 1e-3),
        # Arm NN rounds each layer in its own way.
        ("resnet8_int8", sample(32, 32, 3, spread=10).astype(np.int8), 12),
    ],
)
def test_a_script_gives_what_real_pyarmnn_does(name, x, tolerance, tmp_path):
    path = str(asset(f"models/{name}.tflite"))
    np.save(tmp_path / "x.npy", x)
    command = [*system_python_with("pyarmnn"), pyarmnn_script.__file__, "pyarmnn", tmp_path / "x.npy", path]
    want = json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])
    got = json.loads(json.dumps(pyarmnn_script.run(ann, x, path)))
    np.testing.assert_allclose(got.pop("y"), want.pop("y"), rtol=0, atol=tolerance)
    assert got == want


class Script:
    def __init__(self, parser, path, *subgraph, backends=("CpuAcc",)):
        self.parser, self.runtime = parser, ann.IRuntime(ann.CreationOptions())
        network = parser.CreateNetworkFromBinaryFile(str(path))
        self.inputs, self.outputs = (
            [binding(*subgraph, name) for name in names(*subgraph)]
            for names, binding in (
                (parser.GetSubgraphInputTensorNames, parser.GetNetworkInputBindingInfo),
                (parser.GetSubgraphOutputTensorNames, parser.GetNetworkOutputBindingInfo),
            )
        )
        device = self.runtime.GetDeviceSpec()
        optimized, self.messages = ann.Optimize(network, map(ann.BackendId, backends), device, ann.OptimizerOptions())
        self.id, _ = self.runtime.LoadNetwork(optimized)
        self.results = ann.make_output_tensors(self.outputs)

    def run(self, *arrays):
        self.runtime.EnqueueWorkload(self.id, ann.make_input_tensors(self.inputs, arrays), self.results)
        return ann.workload_tensors_to_ndarray(self.results)


@pytest.fixture
def path(tmp_path):
    file = Builder()
    negated = file.add("NEG", file.input("x", (-1, 2, 3)))
    (tmp_path / "model.tflite").write_bytes(file.build(file.add("SOFTMAX", negated, beta=1), negated))
    return tmp_path / "model.tflite"


def test_an_onnx_model_with_two_inputs(tmp_path):
    text = "g (float[2] a, float[2] b) => (float[2] y, int64[2] n) { y = Sub(a, b) n = Cast<to=7>(y) }"
    (tmp_path / "model.onnx").write_bytes(onnx_model(text))
    script = Script(ann.IOnnxParser(), tmp_path / "model.onnx")
    script.inputs.reverse()
    assert [y.tolist() for y in script.run(np.float32([1, 2]), np.float32([5.5, 9]))] == [[4.5, 7], [4, 7]]
    assert [info.GetDataType() for _, info in script.outputs] == [ann.DataType_Float32, ann.DataType_Signed64]


def test_outputs_keep_their_memory_and_follow_an_open_size(path):
    script = Script(ann.ITfLiteParser(), path, 0)
    assert script.inputs[0][1].GetShape() == (1, 2, 3)
    area, x = script.results[1][1].get_memory_area(), sample(4, 2, 3)
    for form in (x[:1], x[0], x[0].ravel(), np.asfortranarray(x[:1])):
        area.fill(0)
        assert script.run(form)[1].shape == (1, 2, 3)
        assert np.array_equal(area, -x[0].ravel())
        assert form.flags.writeable
    assert np.array_equal(script.run(x)[1], -x)
    assert script.results[1][1].GetShape() == (4, 2, 3)


@pytest.mark.parametrize(("backend", "prefix"), [("CpuAcc", "Neon"), ("CpuRef", "Ref")])
def test_the_profiler_records_its_own_network_while_it_is_enabled(path, backend, prefix):
    script, other = (Script(ann.ITfLiteParser(), path, 0, backends=["GpuAcc", backend]) for _ in range(2))
    assert script.messages == ("WARNING: the back end GpuAcc is not available",)
    profiler, x = script.runtime.GetProfiler(script.id), sample(1, 2, 3)
    with pytest.raises(RuntimeError, match="recorded nothing"):
        ann.get_profiling_data(profiler)
    for enabled in (False, True, True, False):
        profiler.EnableProfiling(enabled)
        assert profiler.IsProfilingEnabled() is enabled
        script.run(x), other.run(x)
    inference, workloads = ann.get_profiling_data(profiler)
    assert list(workloads) == [f"{prefix}ActivationWorkload_Execute_#3", f"{prefix}SoftmaxWorkload_Execute_#4"]
    for times in (inference, *workloads.values()):
        assert (len(times["execution_time"]), times["time_unit"], times.get("backend", backend)) == (2, "us", backend)
    assert "Execute_#2" in json.loads(profiler.as_json())["ArmNN"]["inference_measurements_#1"]
    assert f"{prefix}SoftmaxWorkload_Execute" in profiler.event_log()


@pytest.mark.parametrize(
    ("mistake", "kind", "message"),
    [
        (lambda s: s.run(sample(1, 3, 2)), ValueError, r"shape \(1, 3, 2\); expected \(.*, 2, 3\)"),
        (lambda s: s.run(sample(7)), ValueError, r"shape \(7,\)"),
        (lambda s: s.run(np.zeros((1, 2, 3))), TypeError, "an array of float64; expected an array of float32"),
        (lambda s: s.run([0.0] * 6), TypeError, "is a list"),
        (lambda s: s.run(), ValueError, r"1 binding\(s\) and 0 array"),
        (lambda s: s.runtime.EnqueueWorkload(7, [], []), RuntimeError, "no network id 7; there are: 0"),
        (lambda s: s.runtime.EnqueueWorkload(0, [], s.results), RuntimeError, "input 'x' is missing"),
        (lambda s: s.runtime.EnqueueWorkload(0, s.results, []), RuntimeError, "no input binding id 1"),
        (lambda s: (s.runtime.UnloadNetwork(0), s.runtime.GetProfiler(0)), RuntimeError, "no network id 0"),
        (lambda s: s.runtime.GetOutputTensorInfo(0, 0), RuntimeError, "no output binding id 0"),
        (lambda s: s.parser.GetNetworkInputBindingInfo(0, "y"), RuntimeError, "no input 'y'; there are: 'x'"),
        (lambda s: s.parser.GetSubgraphInputTensorNames(1), RuntimeError, "subgraph is 1"),
        (lambda s: s.parser.CreateNetworkFromBinaryFile("absent.tflite"), RuntimeError, "cannot read absent.tflite"),
        (lambda s: ann.ITfLiteParser().GetSubgraphInputTensorNames(0), RuntimeError, "has read no model"),
        (lambda s: ann.Optimize(None, ["GpuAcc"], s.runtime.GetDeviceSpec()), RuntimeError, "none of the back ends"),
        (lambda s: ann.quantize(1, 0, 0, "int8"), ValueError, "scale is 0.0"),
        (lambda s: ann.quantize(np.nan, 1, 0, "int8"), ValueError, "not a number"),
        (lambda s: ann.quantize(1, 1, 0, "float32"), ValueError, "accepted: uint8"),
        (lambda s: ann.dequantize(256, 1, 0, "uint8"), ValueError, "uint8 cannot hold"),
    ],
)
def test_a_mistake_raises_our_error_and_the_one_that_scripts_catch(path, mistake, kind, message):
    with pytest.raises(kind, match=message) as raised:
        mistake(Script(ann.ITfLiteParser(), path, 0))
    assert isinstance(raised.value, armnn_py.ArmnnError)
