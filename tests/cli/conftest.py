from pathlib import Path

import pytest

from tests.support.command import Command
from tests.support.models import onnx_model


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Command(capsys)


@pytest.fixture
def identity(command):
    """Writes a model whose output y is its input x, of a type such as "float[1, 3, H, W]". Returns its path."""

    def write(tensor="float[1, 3, H, W]"):
        Path("identity.onnx").write_bytes(onnx_model(f"g ({tensor} x) => ({tensor} y) {{ y = Identity(x) }}"))
        return "identity.onnx"

    return write


@pytest.fixture
def pair(command):
    """The path of a model with two inputs and two outputs."""
    graph = "g (float[N] a, float[M] b) => (float[N] sum, float[N] product) { sum = Add(a, b) product = Mul(a, b) }"
    Path("pair.onnx").write_bytes(onnx_model(graph))
    return "pair.onnx"
