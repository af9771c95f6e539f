"""A large file's weights are read once, straight from their places in it, and kept only as the kernels want them."""

import pickle
import tracemalloc

import onnx
import pytest

import armnn_py as ann
from armnn_py.model import loading
from armnn_py.model.compiled import Compiled, Settings
from armnn_py.testing import sample
from tests.support.models import onnx_model

TEXT = """g (float[n, 130, 3, 3] x) => (y) {
    c = Conv(x, filters) f = Flatten(c) a = MatMul(f, first) b = Gemm <transB = 1> (a, second, bias)
    t = MatMul(b, tied) y = MatMul(t, tied) }"""
SHAPES = {"filters": (70, 130, 2, 2), "first": (280, 500), "second": (190, 500), "bias": (190,), "tied": (190, 190)}
INPUTS = {"x": sample(2, 130, 3, 3)}


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_MOST_KEPT_BYTES", 1000)
    model = onnx.load_model_from_string(onnx_model(TEXT, **{name: sample(*shape) for name, shape in SHAPES.items()}))
    model.graph.initializer[0].data_location = onnx.TensorProto.DEFAULT
    onnx.save(model, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def test_the_bits_are_those_of_the_network(path):
    want = ann.Model.of(Compiled.of(*loading.read_model(path.read_bytes()), Settings())).run(INPUTS)["y"]
    model = ann.load(path)
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert copy.run(INPUTS)["y"].tobytes() == want.tobytes()


def test_the_weights_are_held_once(path):
    ann.load(path).run(INPUTS)
    tracemalloc.start()
    try:
        model = ann.load(path)
        model.run(INPUTS)
        held, peak = (nbytes / path.stat().st_size for nbytes in tracemalloc.get_traced_memory())
    finally:
        tracemalloc.stop()
    assert 1 < held < 1.4
    assert peak < 1.8


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: bytes(2000), lambda b: b + b"\xff" * 20])
def test_a_damaged_file_is_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ann.ParseError, match=r"model\.onnx: .*damaged"):
        ann.load(path)
