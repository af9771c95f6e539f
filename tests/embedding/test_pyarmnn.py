"""The adapter for PyArmNN scripts, also against Debian's python3-pyarmnn."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import armnn_py
import armnn_py.pyarmnn as ann
from armnn_py.testing import sample
from tests.importers.tflite.test_signatures import counter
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
    def __init__(
        self, parser, path, *subgraph, backends=("CpuAcc",), options=None, properties=None, creation=None, **choice
    ):
        self.parser, self.runtime = parser, ann.IRuntime(creation or ann.CreationOptions())
        network = parser.CreateNetworkFromBinaryFile(str(path), **choice)
        self.inputs, self.outputs = (
            [binding(*subgraph, name) for name in names(*subgraph)]
            for names, binding in (
                (parser.GetSubgraphInputTensorNames, parser.GetNetworkInputBindingInfo),
                (parser.GetSubgraphOutputTensorNames, parser.GetNetworkOutputBindingInfo),
            )
        )
        device = self.runtime.GetDeviceSpec()
        self.optimized, self.messages = ann.Optimize(network, map(ann.BackendId, backends), device, options)
        self.id, self.message = self.runtime.LoadNetwork(self.optimized, properties)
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


def backend_options(backend="CpuAcc", **values):
    group = ann.BackendOptions(ann.BackendId(backend))
    for name, value in values.items():
        group.AddOption(ann.BackendOption(name, value))
    return group


def optimize(script, *groups, **fields):
    options = ann.OptimizerOptions(m_ModelOptions=groups, **fields)
    return ann.Optimize(script.optimized.parsed, ["CpuAcc"], script.runtime.GetDeviceSpec(), options)


def test_a_script_for_the_last_releases(path):
    wishes = ann.TfLiteParserOptions()
    wishes.m_InferAndValidate = wishes.m_StandInLayerForUnsupported = True
    groups = [backend_options(NumberOfThreads=3, SveEnabled=False), backend_options("GpuAcc", TuningLevel=2)]
    options = ann.OptimizerOptions(False, False, False, ann.ShapeInferenceMethod_InferAndValidate, True, groups, True)
    assert (options.m_shapeInferenceMethod, options.m_ImportEnabled, options.m_ExportEnabled) == (1, True, True)
    properties = ann.INetworkProperties(True, ann.MemorySource_Malloc, ann.MemorySource_Undefined, True)
    assert (properties.m_AsyncEnabled, properties.m_InputSource, properties.m_OutputSource) == (True, 1, 0)
    script = Script(ann.ITfLiteParser(wishes), path, 0, options=options, properties=properties)
    assert (script.messages, script.message, script.optimized.model.threads) == ((), "", 3)

    [(key, info)], x = script.inputs, sample(1, 2, 3)
    info.SetConstant()
    assert "QuantizationOffset: 0, IsConstant: 1, NumDimensions: 3" in str(info)
    assert not script.parser.GetNetworkInputBindingInfo(0, "x")[1].IsConstant()
    script.runtime.EnqueueWorkload(script.id, [(key, ann.ConstTensor(info, x))], script.results)
    assert np.array_equal(ann.workload_tensors_to_ndarray(script.results)[1], -x)
    assert len(ann.get_profiling_data(script.runtime.GetProfiler(script.id)).inference_data["execution_time"]) == 1


def test_the_last_number_of_threads_for_cpuacc_holds_and_0_is_the_default(path, monkeypatch):
    monkeypatch.setenv("ARMNN_PY_THREADS", "5")
    script = Script(ann.ITfLiteParser(), path, 0)
    two, default = backend_options(NumberOfThreads=2), backend_options(NumberOfThreads=0)
    copied = ann.BackendOptions(two)
    copied.AddOption(ann.BackendOption("NumberOfThreads", np.int64(4)))
    assert (len(two), copied.GetOptionCount(), copied[1].GetName()) == (1, 2, "NumberOfThreads")
    choices = [[], [two], [copied], [two, default], [backend_options("CpuRef", NumberOfThreads=2)]]
    assert [optimize(script, *groups)[0].model.threads for groups in choices] == [5, 2, 4, 5, 5]


def test_fast_math_says_whether_a_convolution_may_use_winograd(tmp_path):
    file, x = Builder(), sample(1, 16, 16, 32)
    y = file.add("CONV_2D", file.input("x", x.shape), sample(32, 3, 3, 32), sample(32), stride_h=1, stride_w=1)
    (path := tmp_path / "model.tflite").write_bytes(file.build(y))
    results = []
    for is_fast in (False, True):
        options = ann.OptimizerOptions(m_ModelOptions=[backend_options(FastMathEnabled=is_fast)])
        results += Script(ann.ITfLiteParser(), path, 0, options=options).run(x)
        assert np.array_equal(results[-1], *armnn_py.load(path, winograd=is_fast).run({"x": x}).values())
    assert not np.array_equal(*results)


def test_an_option_that_only_asks_for_a_report_gets_a_warning(path):
    options, creation = ann.OptimizerOptions(False, True), ann.CreationOptions()
    options.m_Misspelt = creation.m_ProfilingOptions.m_EnableProfiling = True
    properties = ann.INetworkProperties(False, 0, 0, True, ann.ProfilingDetailsMethod_DetailsOnly)
    script = Script(ann.ITfLiteParser(), path, 0, options=options, properties=properties, creation=creation)
    names = ["m_Debug", "m_Misspelt", "m_ProfilingOptions", "m_OutputNetworkDetailsMethod"]
    assert [*script.messages, *script.message.splitlines()] == [f"WARNING: the option {x} has no effect" for x in names]


def test_tensors_with_infos_of_the_scripts_own(tmp_path):
    file = Builder()
    (path := tmp_path / "model.tflite").write_bytes(file.build(file.add("NEG", file.input("x", (1, 2, 3)))))
    script, x = Script(ann.ITfLiteParser(), path, 0), np.zeros(6, np.float32)
    flat = ann.TensorInfo(ann.TensorShape((6,)), ann.DataType_Float32, 0.0, 0, True)
    source, result = ann.ConstTensor(flat, x), ann.Tensor(flat)
    area = result.get_memory_area()
    x[:] = range(6)
    script.runtime.EnqueueWorkload(script.id, [(0, source)], [(1, result)])
    assert area.tolist() == [0, -1, -2, -3, -4, -5]
    assert result.GetShape() == (6,)
    assert not source.get_memory_area().flags.writeable


def test_an_info_with_a_changed_shape_sets_an_open_size(path):
    script, x = Script(ann.ITfLiteParser(), path, 0), sample(4, 2, 3)
    script.inputs[0][1].GetShape()[0] = 4
    assert np.array_equal(script.run(x.ravel())[1], -x)


def test_a_scale_for_each_channel_is_not_passed_off_as_one():
    quantization = armnn_py.Quantization((1, 2), axis=0)
    info = ann.TensorInfo.of(armnn_py.TensorInfo((2,), "int8", quantization=quantization))
    with pytest.raises(RuntimeError, match="for each channel"):
        info.GetQuantizationScale()


def test_one_of_several_signatures_must_be_chosen(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(counter("step", "reset")[1])
    with pytest.raises(RuntimeError, match="choose one with signature=: 'step', 'reset'"):
        ann.ITfLiteParser().CreateNetworkFromBinaryFile(path)
    script = Script(ann.ITfLiteParser(), path, 0, signature="reset")
    assert (script.parser.GetSubgraphCount(), script.parser.GetSubgraphInputTensorNames(0)) == (1, ("value",))
    assert [script.run(np.float32([1, 2]))[0].tolist() for _ in range(2)] == [[10, 20], [1, 2]]


def test_each_loaded_network_carries_its_own_variables_and_loses_no_run(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(counter("step")[1])
    script, x = Script(ann.ITfLiteParser(), path, 0), np.float32([1, -2])
    inputs = ann.make_input_tensors(script.inputs, [x])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: script.runtime.EnqueueWorkload(script.id, inputs, []), range(199)))
    assert script.run(x)[0].tolist() == [210, -380]
    script.id, _ = script.runtime.LoadNetwork(script.optimized)
    assert script.run(x)[0].tolist() == [11, 18]


def test_the_optimised_graph_as_dot(path, tmp_path):
    Script(ann.ITfLiteParser(), path, 0).optimized.SerializeToDot(str(tmp_path / "graph.dot"))
    text = (tmp_path / "graph.dot").read_text()
    kinds = dict(re.findall(r'^ +(\d+) \[label="(\w+)', text, re.MULTILINE))
    arrows = [f"{kinds[start]} {kinds[end]}" for start, end in re.findall(r"(\d+) -> (\d+)", text)]
    assert arrows == ["Input Activation", "Activation Softmax", "Softmax Output", "Activation Output"]
    assert text.startswith("digraph Optimized {")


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
        (lambda s: optimize(s, m_ReduceFp32ToFp16=True), RuntimeError, "m_ReduceFp32ToFp16 is set"),
        (lambda s: optimize(s, m_ReduceFp32ToBf16=True), RuntimeError, "m_ReduceFp32ToBf16 is set"),
        (lambda s: optimize(s, backend_options(Sloppy=True)), RuntimeError, "CpuAcc has no option 'Sloppy'"),
        (lambda s: optimize(s, backend_options(NumberOfThreads=-1)), RuntimeError, "NumberOfThreads: .* -1"),
        (lambda s: optimize(s, backend_options(NumberOfThreads=1.5)), RuntimeError, "NumberOfThreads: .* 1.5"),
        (lambda s: optimize(s, backend_options(FastMathEnabled="no")), TypeError, "FastMathEnabled is 'no'"),
        (lambda s: ann.OptimizerOptions(False, False, False, 7), TypeError, "m_shapeInferenceMethod is 7"),
        (lambda s: ann.OptimizerOptions(False, False, False, 0, []), TypeError, r"m_ImportEnabled is \[\]"),
        (lambda s: ann.OptimizerOptions(m_ModelOptions=backend_options()), TypeError, "is a BackendOptions"),
        (lambda s: setattr(ann.OptimizerOptions(), "m_ModelOptions", ["x"]), TypeError, "item of m_ModelOptions"),
        (lambda s: ann.BackendOption("NumberOfThreads", None), TypeError, "NumberOfThreads is a NoneType"),
        (lambda s: backend_options().GetOption(0), RuntimeError, "no option 0"),
        (lambda s: ann.ITfLiteParser(ann.OptimizerOptions()), TypeError, "expected TfLiteParserOptions"),
        (lambda s: ann.IDeserializer(), RuntimeError, r"\.armnn files"),
        (lambda s: s.runtime.LoadNetwork(s.optimized.parsed), TypeError, "expected IOptimizedNetwork"),
        (
            lambda s: s.runtime.LoadNetwork(s.optimized, ann.INetworkProperties(False, 0, ann.MemorySource_DmaBuf)),
            RuntimeError,
            "m_OutputSource is MemorySource_DmaBuf",
        ),
        (lambda s: s.optimized.SerializeToDot("absent/graph.dot"), RuntimeError, "cannot write absent/graph.dot"),
        (lambda s: ann.TensorShape((2, -1)), TypeError, "a size is -1"),
        (lambda s: ann.TensorInfo((2,), 6), ValueError, "the data type is 6"),
        (lambda s: ann.ConstTensor("x", "y"), ValueError, "first argument is a str"),
        (lambda s: ann.Tensor("x"), ValueError, "argument is a str"),
        (lambda s: ann.make_output_tensors(s.outputs[0]), TypeError, "a binding in the list is a int"),
        (lambda s: s.runtime.EnqueueWorkload(0, [], [(1, ann.ConstTensor())]), TypeError, "is a ConstTensor"),
        (lambda s: s.runtime.EnqueueWorkload(0, [(0, ann.ConstTensor())], []), RuntimeError, "input 'x': .* shape"),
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
