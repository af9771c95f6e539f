import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.command import Command
from tests.support.exported import CLibrary
from tests.support.models import onnx_model


@pytest.fixture
def path(tmp_path, monkeypatch):
    """For an exported file, in the current folder, which is empty."""
    monkeypatch.chdir(tmp_path)
    return tmp_path / "model.annx"


@pytest.fixture
def dense():
    graph = """g (float[N, 8] x) => (float[N, 8] y) {
        [product] p = MatMul(x, w)  [shares] s = Softmax(p)  [sum] y = CumSum(s, axis)
    }"""
    return ann.load(onnx_model(graph, w=sample(8, 8), axis=1))


@pytest.fixture
def file(dense, path):
    dense.export(path, record={"x": sample(3, 8)})
    return path


@pytest.fixture
def c():
    return CLibrary()


@pytest.fixture
def command(capsys):
    return Command(capsys)
