import os
import re
import signal

import numpy as np
import pytest
from PIL import Image

import armnn_py as ann
from tests.support.command import python_output, start_python

pytestmark = pytest.mark.host_only


def test_importing_the_package_loads_no_importer_or_command():
    modules = python_output("-c", "import sys, armnn_py; armnn_py.ops; print(*sys.modules)").split()
    assert "armnn_py.ops" in modules
    heavy = r"(armnn_py\.(cli|importers)|onnx|tflite|rich|PIL|huggingface_hub)\b"
    assert [name for name in modules if re.match(heavy, name)] == []


def test_help_version_and_unknown_commands(command):
    assert "demo" in command()
    assert "--profile" in command("run", "--help")
    assert ann.__version__ in command("--version")
    assert "invalid choice: 'paint'" in command.fails("paint")
    assert "MODEL" in command.fails("run")


def test_info(command, monkeypatch):
    monkeypatch.setenv("ARMNN_PY_THREADS", "5")
    out = command("info", "--isa", "scalar")
    assert ", ".join(ann.available_isas()) + " (in use)" in out
    assert re.search(r"Threads +5,", out)


def test_demo(command):
    out = command("demo", "--threads", "1")
    assert all(word in out for word in ("validate", "configure", "execute", "NeonConvolutionWorkload_Execute"))
    digests = re.findall(r"\b[0-9a-f]{16}\b", out)
    assert digests == digests[:1] * len(ann.available_isas())
    before, after = np.hsplit(np.asarray(Image.open("demo.png")), 2)
    assert after.std() > 2 * before.std()


def test_demo_on_a_given_picture(command):
    Image.new("L", (1, 1000)).save("thin.png")
    command("demo", "thin.png", "-o", "out.png")
    assert Image.open("out.png").size == (2, 720)
    np.save("x.npy", 1)
    assert "expected a picture" in command.fails("demo", "x.npy")


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    with start_python("-m", "armnn_py", "info", stdout=writer) as process:
        os.close(writer)
        assert process.communicate()[1] == ""
    assert process.returncode == 141


def test_ctrl_c(tmp_path):
    os.mkfifo(model := tmp_path / "model.onnx")
    # A shell starts background jobs with the signal ignored.
    listening = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    # Opening the pipe returns once the command has begun to read it.
    with start_python("-m", "armnn_py", "run", model, **listening) as process:
        with open(model, "wb"):
            process.send_signal(signal.SIGINT)
        assert process.communicate() == ("", "armnn-py: interrupted\n")
    assert process.returncode == 130


def test_a_terminal_without_unicode():
    assert "scalar" in python_output("-m", "armnn_py", "info", environment={"PYTHONIOENCODING": "ascii"})
