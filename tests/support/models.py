"""Small ONNX models made in code, ONNX Runtime as their oracle, and the optional folder of trained ones."""

import importlib
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

import armnn_py as ann
from armnn_py.model.model import first_run
from tests.support.bits import TARGETS, same_bits

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def asset(name):
    """A path in the folder of trained models and photos. Without it the test skips, or fails in CI."""
    path = Path(os.environ.get("ARMNN_PY_ASSETS", ROOT.parent / "shared")) / name
    if not path.exists():
        missing(f"{path} is missing; set ARMNN_PY_ASSETS")
    return path


def peer(name):
    """Imports another runtime. Without it the test skips, or fails in CI."""
    try:
        return importlib.import_module(name)
    except ImportError:
        missing(f"{name} is not installed; run tools/install-peers")


def system_python_with(module):
    """The command for the system's Python, which has Debian's packages. Without the module, as for `peer`."""
    command = ["/usr/bin/python3", "-I"]
    if not Path(command[0]).exists() or subprocess.run([*command, "-c", f"import {module}"]).returncode:
        missing(f"{command[0]} cannot import {module}; install Debian's python3-{module}")
    return command


def photo(name):
    """RGB / 255, as NCHW."""
    from PIL import Image

    pixels = np.asarray(Image.open(asset(f"images/{name}.png")).convert("RGB"), np.float32) / np.float32(255)
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None])


def onnx_model(text, opset=19, **constants):
    """The bytes of a model whose graph is written in ONNX's text syntax, with arrays as its initializers."""
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}]> {text}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items())
    return model.SerializeToString()


def run_onnxruntime(model, inputs):
    session = peer("onnxruntime").InferenceSession(model if isinstance(model, bytes) else str(model))
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs)))


def run_model(source, inputs, targets=TARGETS, **options):
    """The outputs of a network, a file or its bytes, which must have the same bits on every target."""
    make, names = ann.Model if isinstance(source, ann.Network) else ann.load, []

    def run(isa, threads):
        outputs = first_run(make(source, threads, isa, **options), inputs)
        names[:] = outputs
        return outputs.values()

    results = same_bits(run, targets)
    return dict(zip(names, results))


def optimized_layers(model):
    """A loaded model keeps no graph, so this makes it again."""
    compiled = model.compiled
    return compiled.planner.optimizer(compiled.origin.definition().graph).layers


def workloads_run(model, inputs):
    """The operators that a run executes, in order."""
    with ann.Profiler() as profiler:
        model.run(inputs)
    return [event.name.removeprefix("Neon").removesuffix("Workload_Execute") for event in profiler.events]


def chooses_layers_late(model):
    """Whether Python imports some node again for each set of sizes."""
    return any(step.kernel == "python" for step in model.compiled.runner.program.python_steps.values())
