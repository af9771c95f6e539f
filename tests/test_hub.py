import sys
import types

import pytest

import armnn_py as ann
from tests.support.command import Command
from tests.support.models import onnx_model

pytestmark = pytest.mark.host_only


@pytest.fixture
def requests(tmp_path, monkeypatch):
    """What a stand-in for huggingface_hub was asked for. It has one file."""
    (path := tmp_path / "cached").write_bytes(onnx_model("g (float[1] x) => (float[1] y) { y = Relu(x) }"))
    asked = []

    def hf_hub_download(repo_id, filename, revision):
        asked.append((repo_id, filename, revision))
        if filename != "onnx/model.onnx":
            raise RuntimeError("404 Client Error.\n\nEntry Not Found")
        return str(path)

    monkeypatch.setitem(sys.modules, "huggingface_hub", types.SimpleNamespace(hf_hub_download=hf_hub_download))
    return asked


def test_load(requests):
    for name in ("hf://owner/repo/onnx/model.onnx", "hf://owner/repo@v1.0/onnx/model.onnx"):
        assert ann.load(name).run({"x": [2]})["y"].tolist() == [2]
    assert requests == [("owner/repo", "onnx/model.onnx", None), ("owner/repo", "onnx/model.onnx", "v1.0")]


def test_the_command(requests, capsys):
    command = Command(capsys)
    for name, *options in (["run"], ["inspect"], ["bench", "--runs=1"]):
        command(name, "hf://owner/repo/onnx/model.onnx", "x=1", *options)
    assert len(requests) == 3
    assert "cannot download hf://a/b/c: 404 Client Error. Entry Not Found" in command.fails("run", "hf://a/b/c")


@pytest.mark.parametrize("name", ["hf://", "hf://owner/repo", "hf://owner/repo/", "hf://owner/repo/../file"])
def test_malformed_names(requests, name):
    with pytest.raises(ann.InvalidArgumentError, match="expected hf://OWNER/REPO/FILE"):
        ann.load(name)
    assert requests == []


def test_without_the_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(ann.UnsupportedError, match="needs huggingface_hub"):
        ann.load("hf://owner/repo/model.onnx")
