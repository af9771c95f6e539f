import numpy as np
import onnx
import pytest

import armnn_py as ann
from tests.support.bits import BEST, EMULATED
from tests.support.models import asset, onnx_model, photo, run_model, run_onnxruntime
from tests.support.tflite_files import Builder

SCALE = onnx_model("g (float[N] x) => (float[N] y) { y = Mul(x, k) }", k=np.float32([3]))


def test_paths_and_bytes(tmp_path):
    (path := tmp_path / "mon modèle.bin").write_bytes(SCALE)
    for source in (path, str(path), SCALE, bytearray(SCALE), memoryview(SCALE), onnx.ModelProto.FromString(SCALE)):
        assert ann.load(source).run({"x": [1, 2]})["y"].tolist() == [3, 6]


def test_weights_in_another_file(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(onnx.load_model_from_string(SCALE), path, save_as_external_data=True, location="w.pb", size_threshold=0)
    assert ann.load(path).run({"x": [2]})["y"].tolist() == [6]
    with pytest.raises(ann.ArmnnError, match="by its path"):
        ann.load(path.read_bytes())
    (tmp_path / "w.pb").unlink()
    with pytest.raises(ann.ParseError, match="'k'"):
        ann.load(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not an ONNX"),
        (b"some text\n", "not an ONNX"),
        (b"\x89PNG\r\n\x1a\n" + bytes(50), "not an ONNX"),
        (SCALE[:-20], "cut short"),
        (SCALE.replace(b"Mul", b"M\xe8l"), "op_type .* is not UTF-8"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
    ],
    ids=["empty", "text", "picture", "cut", "name", "lfs"],
)
def test_files_that_are_no_model(tmp_path, content, message):
    (path := tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(ann.ParseError, match=f"model.onnx: .*{message}"):
        ann.load(path)


@pytest.mark.parametrize(
    ("source", "message"),
    [("nowhere.onnx", "No such file"), (".", "Is a directory"), ("a\0b", "cannot read"), (3, "expected a path")],
)
def test_sources_that_cannot_be_read(source, message):
    with pytest.raises(ann.InvalidArgumentError, match=message):
        ann.load(source)


@pytest.mark.parametrize("opset", [1, 19])
@pytest.mark.parametrize(
    ("kind", "node", "name"),
    [
        ("string", "Identity(x)", "STRING"),
        ("float", "ai.onnx.ml.Binarizer(x)", "'ai.onnx.ml'"),
        ("float", "ai.onnx.preview.training.Adam(x)", "'ai.onnx.preview.training'"),
    ],
)
def test_strings_training_and_classical_models_are_refused_by_name(kind, node, name, opset):
    model = onnx.ModelProto.FromString(onnx_model(f"g ({kind}[2] x) => (y) {{ y = {node} }}", opset))
    if domain := model.graph.node[0].domain:
        model.opset_import.add(domain=domain, version=1)
    with pytest.raises(ann.UnsupportedError, match=f"{name} .*not supported"):
        ann.load(model)


def test_a_refusal_lists_every_node_at_fault_and_no_other():
    graph = """g (float[2] x) => (float[2] y) {
        [first] a = Invented(x)
        [innocent] b = Relu(a)
        [second] c = com.example.Relu(b)
        [third] y = Relu<slope = 2.0>(c)
    }"""
    with pytest.raises(ann.UnsupportedError) as raised:
        ann.load(onnx_model(graph))
    _, first, second, third = str(raised.value).splitlines()
    assert "'first' (Invented)" in first
    assert all(part in second for part in ("'second'", "com.example"))
    assert all(part in third for part in ("'third' (Relu)", "slope"))


@pytest.mark.parametrize(
    ("graph", "opset", "message"),
    [
        ("g (float[2] x) => (float[2] y) { y = Relu(x) }", 999, "opset 999"),
        ("g (float[2] x) => (float[2] y) { y = Relu(z) }", 19, "'z'"),
        ("g (float[2] x) => (float[2] y) { z = Relu(x) }", 19, "'y'"),
        ("g (float[2] x) => (float[2] y) { [n] y = Relu(x, x) }", 19, "'n'"),
        ("g (float[2] x, float[3] z) => (float[2] y) { [n] y = Add(x, z) }", 19, "'n'.*broadcast"),
        ("g (string[2] x) => (string[2] y) { y = Identity(x) }", 19, "input 'x'.*STRING"),
    ],
)
def test_models_that_are_wrong(graph, opset, message):
    with pytest.raises(ann.ArmnnError, match=message):
        ann.load(onnx_model(graph, opset))


@pytest.mark.host_only
def test_the_style_model_equals_onnxruntime():
    path, inputs = asset("models/style_instancenorm.onnx"), {"image": photo("coffee")}
    got, want = (outputs["stylized"] for outputs in (ann.load(path).run(inputs), run_onnxruntime(path, inputs)))
    assert got.shape == (1, 3, 400, 600)
    assert np.abs(got - want).max() < 1e-3


def test_the_style_model_has_the_same_bits_everywhere():
    targets = [(BEST, threads) for threads in (1, 2, 3, 4)]
    targets += [] if EMULATED else [(isa, 2) for isa in ann.available_isas()[1:]]
    crop = photo("coffee")[..., 190:210, 290:314]
    assert run_model(asset("models/style_instancenorm.onnx"), {"image": crop}, targets)["stylized"].std() > 0.01


def test_a_refusal_of_either_format_carries_its_faults(tmp_path):
    file = Builder()
    in_tflite = file.build(file.add("SKIP_GRAM", file.input("x", (2,)), out=file.tensor(name="y")))
    in_onnx = onnx_model("g (float[2] x) => (float[2] y) { y = vendor.SKIP_GRAM(x) }")
    for content in (in_tflite, in_onnx):
        (path := tmp_path / "model").write_bytes(content)
        with pytest.raises(ann.UnsupportedError) as raised:
            ann.load(path)
        assert [(fault.role, fault.name, fault.operator) for fault in raised.value.faults] == [
            ("node", "y", "SKIP_GRAM")
        ]


def test_an_output_keeps_an_inputs_size_whatever_its_name():
    model = onnx.load_model_from_string(onnx_model("g (float[N] x) => (float[M] y) { y = Relu(x) }"))
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "rows[0]"
    loaded = ann.load(model.SerializeToString())
    assert loaded.outputs["y"].shape == loaded.inputs["x"].shape
