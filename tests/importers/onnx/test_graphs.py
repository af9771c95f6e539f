"""Branches, functions, ranks that vary, and the ways in which a file stores weights."""

import numpy as np
import onnx
import pytest

import armnn_py as ann
from armnn_py import onnx_backend
from armnn_py.testing import sample
from tests.support.models import onnx_model

pytestmark = pytest.mark.host_only

X = sample(2, 3)


def branches(then, otherwise):
    return f"<then_branch = a () => (t) {{ {then} }}, else_branch = b () => (e) {{ {otherwise} }}>"


def test_if_on_an_input_and_nested():
    inner = f"t = If(d) {branches('t = Relu(h)', 'e = Mul(h, w)')}".replace("(t) { t =", "(u) { u =")
    text = f"g (float[n, 3] x, bool c, bool d) => (y) {{ h = Abs(x) y = If(c) {branches(inner, 'e = Identity(x)')} }}"
    model = ann.load(onnx_model(text, w=sample(3)))
    for c, d, want in [(True, True, abs(X)), (True, False, abs(X) * sample(3)), (False, True, X)] * 2:
        np.testing.assert_array_equal(model.run({"x": X, "c": c, "d": d})["y"], want)


def test_a_branch_that_does_not_fit_fails_only_when_taken():
    text = f"g (float[2, 3] x, bool c) => (y) {{ y = If(c) {branches('t = Relu(x)', 'e = Add(x, w)')} }}"
    model = ann.load(onnx_model(text, w=sample(5)))
    np.testing.assert_array_equal(model.run({"x": X, "c": True})["y"], X.clip(0))
    with pytest.raises(ann.InvalidArgumentError, match=r"'e'.*broadcast"):
        model.run({"x": X, "c": False})


def test_every_unsupported_node_is_listed_wherever_it_is():
    text = f"""g (float[3, 3] x, bool c) => (y) {{
        a = If(c) {branches("t = StringNormalizer(x)", "e = StringSplit(x)")}
        y = If(c) {branches("t = ImageDecoder(a)", "e = Relu(a)")} }}"""
    with pytest.raises(ann.UnsupportedError) as raised:
        ann.load(onnx_model(text))
    assert [line.rsplit("(")[-1].split(")")[0] for line in str(raised.value).splitlines()[1:]] == [
        "StringNormalizer",
        "StringSplit",
        "ImageDecoder",
    ]


FUNCTIONS = """<ir_version: 10, opset_import: ["": 18, "my": 1]>
    g (float[n, 3] x) => (y, z) { y = my.Outer <slope = 0.5> (x) z = my.Outer(x) }
    <domain: "my", opset_import: ["": 18, "my": 1]>
    Outer <slope: float = 0.25> (a, low) => (b) { c = my.Inner <alpha: float = @slope> (a) b = Clip(c, low) }
    <domain: "my", opset_import: ["": 18, "my": 1]>
    Inner <alpha> (a) => (b) { b = LeakyRelu <alpha: float = @alpha> (a) }"""


def test_local_functions():
    y, z = onnx_backend.run_model(onnx.parser.parse_model(FUNCTIONS), X)
    np.testing.assert_array_equal(y, np.where(X < 0, X / 2, X))
    np.testing.assert_array_equal(z, np.where(X < 0, X / 4, X))


def test_a_function_that_calls_itself():
    with pytest.raises(ann.ParseError, match="more than 32 deep"):
        onnx_backend.prepare(onnx.parser.parse_model(FUNCTIONS.replace("b = LeakyRelu", "b = my.Inner")))


def test_an_initializer_that_is_listed_as_an_input():
    model = ann.load(onnx_model("g (float[2, 3] x, float[3] w) => (y) { y = Add(x, w) }", w=sample(3)))
    assert list(model.inputs) == ["x"]
    np.testing.assert_array_equal(model.run({"x": X})["y"], X + sample(3))


def test_weights_in_another_file(tmp_path):
    model = onnx.load_from_string(onnx_model("g (float[2, 3] x) => (y) { s = Add(x, w) y = Mul(s, c) }", w=sample(3)))
    model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["c"], value=onnx.numpy_helper.from_array(X)))
    path = tmp_path / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location="w.bin", size_threshold=0, convert_attribute=True)
    np.testing.assert_array_equal(ann.load(path).run({"x": X})["y"], (X + sample(3)) * X)
    with pytest.raises(ann.UnsupportedError, match="by its path"):
        ann.load(path.read_bytes())
    (tmp_path / "w.bin").unlink()
    with pytest.raises(ann.ParseError, match="initializer 'w'"):
        ann.load(path)


def test_the_backend_interface():
    model = onnx.load_from_string(onnx_model("g (float[2, 3] x) => (y) { y = Abs(x) }"))
    np.testing.assert_array_equal(onnx_backend.prepare(model, threads=1).run({"x": X})["y"], abs(X))
    with pytest.raises(ann.InvalidArgumentError, match="2 inputs"):
        onnx_backend.run_model(model, [X, X])
    with pytest.raises(ann.UnsupportedError, match="CUDA"):
        onnx_backend.prepare(model, "CUDA:0")


def test_an_output_has_the_files_name_for_a_size_that_cannot_be_inferred():
    text = """g (float[n, 3] x, bool[n] keep) => (float[kept, 7] y, float[other, 3] z) {
        y = Compress <axis = 0> (x, keep) z = Relu(x) }"""
    assert [str(info.shape) for info in ann.load(onnx_model(text)).outputs.values()] == ["(kept, 3)", "(n, 3)"]
