"""Nodes in any order, parts that nothing needs, and how a refusal lists the rest."""

import numpy as np
import onnx
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.models import onnx_model, workloads_run

pytestmark = pytest.mark.host_only

X = sample(3, 3)


def with_functions(text):
    header = '<domain: "my", opset_import: ["": 18]>'
    text = '<ir_version: 10, opset_import: ["": 18, "my": 1]>' + text.replace("def ", header)
    return onnx.parser.parse_model(text).SerializeToString()


def causes(source):
    with pytest.raises(ann.UnsupportedError) as raised:
        ann.load(source)
    return str(raised.value).split("\n  ")[1:]


def test_nodes_out_of_order_in_graphs_branches_and_functions():
    model = ann.load(
        with_functions("""g (float[3, 3] x, bool c) => (y) {
            y = If(c) <then_branch = a () => (t) { t = Neg(u) u = Add(h, h) }, else_branch = b () => (e) { e = Abs(x) }>
            h = my.F(x) }
            def F (a) => (b) { b = Relu(n) n = Neg(a) }""")
    )
    np.testing.assert_array_equal(model.run({"x": X, "c": True})["y"], 2 * X.clip(None, 0))
    np.testing.assert_array_equal(model.run({"x": X, "c": False})["y"], abs(X))


def test_a_long_chain_in_reverse():
    nodes = " ".join(f"t{index + 1} = Identity(t{index})" for index in reversed(range(5000)))
    model = ann.load(onnx_model(f"g (float[3, 3] t0) => (t5000) {{ {nodes} }}"))
    np.testing.assert_array_equal(model.run({"t0": X})["t5000"], X)


@pytest.mark.parametrize(
    ("nodes", "match"),
    [
        ("y = Add(x, y)", "cycle: the tensor 'y'"),
        ("y = Abs(a) a = Add(x, b) b = Neg(a)", "cycle: the tensor 'a'"),
        ("y = If(c) <then_branch = a () => (t) { t = Abs(y) }, else_branch = b () => (e) { e = Abs(x) }>", "cycle"),
        ("y = Abs(x) y = Neg(x)", "'y' is produced by two nodes"),
        ("y = Abs(a)", "'a' is read, but nothing produces it"),
    ],
)
def test_nodes_that_have_no_order(nodes, match):
    with pytest.raises(ann.ParseError, match=match):
        ann.load(onnx_model(f"g (float[3, 3] x, bool c) => (y) {{ {nodes} }}"))


@pytest.mark.parametrize(
    "body",
    [
        "d = Det(x) e = Cast <to = 8> (d) y = Abs(x) }",
        "y, d = my.F(x) } def F (a) => (b, c) { b = Abs(a) c = Det(a) }",
        """r = Det(x) d, y = If(c) <then_branch = a () => (s, t) { s = Abs(r) t = Abs(x) },
            else_branch = b () => (e, f) { e = Det(x) f = Neg(x) unread = Det(x) }> }""",
    ],
)
def test_what_nothing_needs_is_not_refused(body):
    model = ann.load(with_functions("g (float[3, 3] x, bool c) => (y) {" + body))
    np.testing.assert_array_equal(model.run({"x": X, "c": True})["y"], abs(X))


def test_an_optional_output_is_computed_only_if_it_is_read():
    text = "g (float[1, 3, 3] x) => (y) { y, places = MaxPool <kernel_shape = [3]> (x) }"
    for outputs, workloads in (("(y)", ["Pooling"]), ("(y, places)", ["Pooling", "PoolingIndices"])):
        assert workloads_run(ann.load(onnx_model(text.replace("(y)", outputs))), {"x": X[None]}) == workloads


def test_inputs_and_initializers_that_nothing_reads_may_have_any_type():
    text = "g (float[3, 3] x, string[1] note, string[1] labels, float[1] spare) => (y) { y = Abs(x) }"
    model = ann.load(onnx_model(text, labels=np.array(["cat"], object)))
    assert list(model.inputs) == ["x", "spare"]
    for extra in ({}, {"note": np.array(["hello"])}) * 2:
        np.testing.assert_array_equal(model.run({"x": X, "spare": [0], **extra})["y"], abs(X))


def test_a_refusal_has_one_line_for_each_cause():
    layers = " ".join(f"d{i} = StringSplit(t{i}) f{i} = my.F(d{i}) t{i + 1} = Relu(f{i})" for i in range(20))
    text = f"g (float[3, 3] t0) => (t20) {{ {layers} }} def F (a) => (b) {{ b = ImageDecoder(a) }}"
    assert causes(with_functions(text)) == [
        "20 nodes (StringSplit), 'd0', 'd1', 'd2' and 17 more: the operator is not supported",
        "20 nodes (ImageDecoder), 'f0/b', 'f1/b', 'f2/b' and 17 more: the operator is not supported",
    ]


def test_layers_that_no_back_end_takes_are_grouped_too():
    text = "g (double[1, 3, 3] x) => (y) { a = Sin(x) y = Sin(a) }"
    [line] = causes(onnx_model(text))
    assert line.startswith("2 layers (Activation), 'a', 'y': ")
