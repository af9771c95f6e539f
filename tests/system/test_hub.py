import sys
import types

import numpy as np
import onnx
import pytest

import armnn_py as ann
from tests.support.command import Command
from tests.support.models import onnx_model

pytestmark = pytest.mark.host_only


@pytest.fixture(params=["with its parser", "without"])
def requests(request, tmp_path, monkeypatch):
    """What a stand-in for huggingface_hub's download was asked for. It has the files of the folder "onnx"."""
    (folder := tmp_path / "onnx").mkdir()
    (folder / "model.onnx").write_bytes(onnx_model("g (float[1] x) => (float[1] y) { y = Relu(x) }"))
    asked = []

    def hf_hub_download(repo_id, filename, revision):
        asked.append((repo_id, filename, revision))
        if not (tmp_path / filename).is_file():
            raise RuntimeError("404 Client Error.\n\nEntry Not Found")
        return str(tmp_path / filename)

    utils = pytest.importorskip("huggingface_hub.utils") if request.param == "with its parser" else None
    monkeypatch.setitem(sys.modules, "huggingface_hub.utils", utils)
    monkeypatch.setitem(sys.modules, "huggingface_hub", types.SimpleNamespace(hf_hub_download=hf_hub_download))
    return asked


@pytest.mark.parametrize(("written", "revision"), [("refs/pr/3", "refs/pr/3"), ("a%2Fb", "a/b")])
def test_revisions_with_a_slash(requests, written, revision):
    ann.load(f"hf://owner/repo@{written}/onnx/model.onnx")
    assert requests == [("owner/repo", "onnx/model.onnx", revision)]


def test_weights_in_another_file_are_fetched(requests, tmp_path):
    content = onnx_model("g (float[1] x) => (y) { s = Add(x, a) y = Add(s, b) }", a=np.float32([1]), b=np.float32([2]))
    model, path = onnx.load_model_from_string(content), tmp_path / "onnx/two.onnx"
    onnx.save(model, path, save_as_external_data=True, location="two.onnx_data", size_threshold=0)
    assert ann.load("hf://owner/repo@v1/onnx/two.onnx").run({"x": [2]})["y"].tolist() == [5]
    assert requests == [("owner/repo", "onnx/two.onnx", "v1"), ("owner/repo", "onnx/two.onnx_data", "v1")]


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
