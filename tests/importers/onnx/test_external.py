"""Weights in other files: all that exporters write is read, and nothing else is."""

import pickle
import uuid

import numpy as np
import onnx
import pytest

import armnn_py as ann
from armnn_py.model import loading
from tests.support.models import onnx_model

pytestmark = pytest.mark.host_only

X = {"x": np.float32([1, 1])}
W = np.float32([1, 2])
ADD = "g (float[2] x) => (float[2] y) { y = Add(x, w) }"


def move_out(tensor, location, **fields):
    tensor.ClearField("raw_data")
    tensor.ClearField("float_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": location, **fields}.items():
        tensor.external_data.add(key=key, value=str(value))


def external(folder, location, tensor="w", **fields):
    model = onnx.load_model_from_string(onnx_model(ADD, w=W))
    model.graph.initializer[0].name = model.graph.node[0].input[1] = tensor
    move_out(model.graph.initializer[0], location, **fields)
    onnx.save(model, path := folder / "model.onnx")
    return path


def put(path, values=W):
    path.parent.mkdir(parents=True, exist_ok=True)
    values.tofile(path)
    return path


def assert_loads(path):
    model = ann.load(path)
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert copy.run(X)["y"].tolist() == [2, 3]


@pytest.fixture
def folder(tmp_path):
    """It is hidden itself, as a cache is."""
    folder = tmp_path / ".cache"
    for name in ("../outside.bin", "three.bin", "below/three.bin"):
        put(folder / name, np.float32([0, 1, 2]))
    for name in (".keys/w.bin", ".w.bin", "below/.w.bin", "notes.txt", "below/w", "key"):
        put(folder / name)
    links = {"out.bin": "../outside.bin", "up": "..", "loop": "loop", "open": ".keys", "shown.bin": ".w.bin"}
    for name, target in (links | {"notes.bin": "notes.txt", "w": "key"}).items():
        (folder / name).symlink_to(target)
    (folder / "pointer").write_text("version https://git-lfs.github.com/spec/v1\n")
    return folder


@pytest.mark.parametrize(
    "location",
    [
        "m.onnx.data",
        "m.onnx_data",
        "m.onnx_data_12",
        "./a/w.BIN",
        "m.weights",
        "weights.pb",
        str(uuid.UUID(int=7, version=1)),
    ],
)
def test_the_names_that_exporters_use(folder, location):
    put(folder / location, np.float32([0, 1, 2, 3]))
    assert_loads(external(folder, location, offset=4))


@pytest.mark.parametrize("one_file", [False, True])
@pytest.mark.parametrize("tensor", ["fc.0.bias", "onnx::MatMul_7"])
def test_what_onnx_saves_by_default(tmp_path, tensor, one_file):
    model = onnx.load_model_from_string(onnx_model(ADD, w=W))
    model.graph.initializer[0].name = model.graph.node[0].input[1] = tensor
    path = tmp_path / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, all_tensors_to_one_file=one_file, size_threshold=0)
    assert_loads(path)


def test_a_file_of_one_tensor_has_its_name_and_size(tmp_path):
    path = external(tmp_path, "_a_Constant_attr__value", tensor="/a/Constant_attr::value")
    put(tmp_path / "_a_Constant_attr__value")
    assert_loads(path)
    put(tmp_path / "_a_Constant_attr__value", np.float32([1, 2, 3]))
    with pytest.raises(ann.ParseError, match="not a file of weights"):
        ann.load(path)


@pytest.mark.parametrize(
    ("locations", "message"),
    [
        (["../outside.bin", "below/../../outside.bin", "out.bin", "up/outside.bin", "{}/three.bin"], "outside the"),
        ([".keys/w.bin", ".w.bin", "below/.w.bin", "open/w.bin", "shown.bin"], "is hidden"),
        (["notes.txt", "below/w", "key", "notes.bin", "w"], "not a file of weights"),
    ],
)
def test_other_files_are_never_read(folder, locations, message):
    for location in locations:
        with pytest.raises(ann.ParseError, match=message):
            ann.load(external(folder, location.format(folder)))


@pytest.mark.parametrize("name", [".w.bin", "below/w"])
def test_a_tensor_cannot_take_the_name_of_a_file_elsewhere(folder, name):
    with pytest.raises(ann.ParseError, match=r"is hidden|not a file of weights"):
        ann.load(external(folder, name, tensor=name))


def test_attributes_branches_and_functions_obey_too(folder):
    constant = onnx.helper.make_node("Constant", [], ["y"], value=onnx.numpy_helper.from_array(W))
    move_out(constant.attribute[0].t, "key")
    model = onnx.load_model_from_string(onnx_model(ADD, w=W, c=np.array(True)))
    model.opset_import.add(domain="local", version=1)
    model.functions.append(onnx.helper.make_function("local", "F", [], ["y"], [constant], model.opset_import))
    onnx.save(model, path := folder / "model.onnx")
    # Loading skips a function that is never called, but a pickle and a recording take all of the file.
    loaded = ann.load(path)
    for use in (pickle.dumps, lambda model: ann.record(model, X, folder / "golden.npz")):
        with pytest.raises(ann.ParseError, match="not a file of weights"):
            use(loaded)
    branch = onnx.helper.make_graph([constant], "branch", [], model.graph.output)
    choice = onnx.helper.make_node("If", ["c"], ["y"], then_branch=branch, else_branch=branch)
    for node in (constant, choice, onnx.helper.make_node("F", [], ["y"], domain="local")):
        model.graph.node[0].CopyFrom(node)
        onnx.save(model, path)
        with pytest.raises(ann.ParseError, match="not a file of weights"):
            ann.load(path)


def test_a_large_file_obeys_too_and_may_have_any_name(folder, monkeypatch):
    monkeypatch.setattr(loading, "_MOST_KEPT_BYTES", 10)
    with pytest.raises(ann.ParseError, match="not a file of weights"):
        ann.load(external(folder, "key"))
    w = np.arange(2**15, dtype=np.float32)
    (folder / ".model").write_bytes(onnx_model("g (float[1] x) => (y) { y = Add(x, w) }", w=w))
    np.testing.assert_array_equal(ann.load(folder / ".model").run({"x": [0]})["y"], w)


@pytest.mark.parametrize(
    ("location", "fields", "message"),
    [
        ("below", {}, "no such file"),
        ("loop", {}, "loop"),
        ("a\0b", {}, "null"),
        ("pointer", {}, "Git LFS pointer"),
        ("three.bin", {"offset": 8}, "has only 12"),
        ("three.bin", {"offset": -4}, "offset -4"),
        ("three.bin", {"offset": "four"}, "four"),
        ("three.bin", {"length": 2**40}, "need 8"),
    ],
)
def test_data_that_does_not_fit(folder, location, fields, message):
    with pytest.raises(ann.ParseError, match=f"'w'.*{message}"):
        ann.load(external(folder, location, **fields))


def test_beside_a_linked_model(folder):
    (links := folder.parent / "links").mkdir()
    (links / "model.onnx").symlink_to(external(folder, "w.data", offset=4))
    (links / "w.data").symlink_to(folder / "three.bin")
    assert_loads(links / "model.onnx")
    (links / "w.data").unlink()
    (links / "w.data").symlink_to(folder / "key")
    with pytest.raises(ann.ParseError, match="not a file of weights"):
        ann.load(links / "model.onnx")


@pytest.mark.parametrize("model_store", ["models--a--b/blobs", "blobs/aa"])
@pytest.mark.parametrize("weights_store", ["models--a--b/blobs", "blobs/bb"])
def test_the_cache_of_hugging_face(folder, model_store, weights_store):
    (snapshot := folder / "models--a--b/snapshots" / ("0" * 40) / "onnx").mkdir(parents=True)
    (folder / model_store).mkdir(parents=True)
    (snapshot / "model.onnx").symlink_to(external(folder, "m.onnx_data").rename(folder / model_store / ("a" * 64)))
    (snapshot / "m.onnx_data").symlink_to(put(folder / weights_store / ("b" * 64)))
    assert_loads(snapshot / "model.onnx")
    (snapshot / "m.onnx_data").unlink()
    (snapshot / "m.onnx_data").symlink_to(put(folder.parent / "other" / weights_store / ("b" * 64)))
    with pytest.raises(ann.ParseError, match="outside the model's folder"):
        ann.load(snapshot / "model.onnx")
