"""The other runtimes, each set up for its best float32 speed: static shapes, and no copies in or out where it can."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx

import armnn_py as ann
from armnn_py.tensor import Array
from bench.harness import Runner

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

ASSETS = Path(os.environ.get("ARMNN_PY_ASSETS", Path(__file__).parents[3] / "shared"))
Inputs = Mapping[str, Array]


def onnx_model(body: str, inputs: Inputs, constants: Inputs, opset: int = 17) -> bytes:
    """A model whose nodes are `body`, in ONNX's text syntax, and whose output is `y`."""
    declared = ", ".join(f"float[{','.join(map(str, x.shape))}] {name}" for name, x in inputs.items())
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]> g ({declared}) => (y) {{ {body} }}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(value, name) for name, value in constants.items())
    return onnx.shape_inference.infer_shapes(model).SerializeToString()


def with_static_shapes(content: bytes, inputs: Inputs) -> bytes:
    model = onnx.load_model_from_string(content)
    for value in model.graph.input:
        if value.name in inputs:
            for dimension, size in zip(value.type.tensor_type.shape.dim, inputs[value.name].shape):
                dimension.dim_value = size
    return model.SerializeToString()


def ours(model: bytes, inputs: Inputs, threads: int) -> Runner:
    loaded = ann.load(model, threads)
    outputs = loaded.run(inputs)
    return lambda: loaded.run(inputs, outputs)


def onnxruntime(model: bytes, inputs: Inputs, threads: int) -> Runner:
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = ort.InferenceSession(with_static_shapes(model, inputs), options)
    results = session.run(None, inputs)
    binding = session.io_binding()
    for name, array in inputs.items():
        binding.bind_cpu_input(name, array)
    for output, array in zip(session.get_outputs(), results):
        binding.bind_ortvalue_output(output.name, ort.OrtValue.ortvalue_from_numpy(array))

    def run() -> Any:
        session.run_with_iobinding(binding)
        return results

    return run


def openvino(model: bytes, inputs: Inputs, threads: int) -> Runner:
    import openvino as ov

    core = ov.Core()
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    request = core.compile_model(
        core.read_model(with_static_shapes(model, inputs)), "CPU", settings
    ).create_infer_request()
    for name, array in inputs.items():
        request.set_tensor(name, ov.Tensor(array, shared_memory=True))
    return lambda: request.infer(share_outputs=True)


def ncnn(model: bytes, inputs: Inputs, threads: int) -> Runner:
    """For a batch of one."""
    import ncnn

    shapes = ",".join(str(list(x.shape)) for x in inputs.values())
    net = ncnn.Net()
    for option in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage", "vulkan_compute"):
        setattr(net.opt, f"use_{option}", False)
    net.opt.num_threads = threads
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(with_static_shapes(model, inputs))
        pnnx = shutil.which("pnnx", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
        command = [pnnx or "pnnx", "model.onnx", f"inputshape={shapes}".replace(" ", ""), "fp16=0"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        if net.load_param(f"{folder}/model.ncnn.param") or net.load_model(f"{folder}/model.ncnn.bin"):
            raise SystemExit("ncnn cannot load the converted model")
    samples = [x[0] if x.ndim > 1 else x for x in inputs.values()]
    results = sorted(net.output_names())

    def run() -> list[Array]:
        with net.create_extractor() as extractor:
            for index, sample in enumerate(samples):
                extractor.input(f"in{index}", ncnn.Mat(sample))
            return [np.array(extractor.extract(name)[1]) for name in results]

    return run


def pytorch(threads: int) -> Any:
    """The module, set to the number of threads."""
    import torch

    torch.set_num_threads(threads)
    return torch


def onnx_peers(model: bytes, inputs: Inputs, threads: int) -> dict[str, Runner]:
    return {"ORT": onnxruntime(model, inputs, threads), "OpenVINO": openvino(model, inputs, threads)}


def against_all(model: bytes, inputs: Inputs, threads: int) -> tuple[Runner, dict[str, Runner]]:
    """Ours, and ONNX Runtime, OpenVINO and ncnn."""
    return ours(model, inputs, threads), onnx_peers(model, inputs, threads) | {"ncnn": ncnn(model, inputs, threads)}
