import dataclasses
from typing import get_args

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.backends import CpuAcc, CpuRef
from armnn_py.graph.matcher import (
    Findings,
    Unmet,
    Value,
    behind,
    clue,
    constant,
    fusion,
    layer,
    number_in,
    shared,
    unary,
)
from armnn_py.graph.optimizer import Optimizer
from armnn_py.graph.passes import OPTIMIZATIONS
from armnn_py.graph.passes.fuse_quantized_pairs import Rounded
from armnn_py.model.loading import read_model
from armnn_py.testing import sample
from armnn_py.workloads.core.operator import OPERATORS
from armnn_py.workloads.elementwise.activation import WithActivation
from tests.support.models import onnx_model

pytestmark = pytest.mark.host_only

F = ann.ActivationFunction
X, Y, NUMBER = Value(), Value(), constant()
EXP = unary(F.EXP, X)
CONSTANTS = {name: np.float32(value) for name, value in {"two": 2, "three": 3, "eps": 1e-3}.items()}
CONSTANTS |= {"k": sample(4, 4, 3, 3), "around": np.array([0, 0, 1, 1, 0, 0, 1, 1]), "last": np.array([-1])}


def findings_of(graph, optimizer=None):
    (optimizer or Optimizer([CpuAcc], OPTIMIZATIONS))(graph, findings := Findings())
    return findings


def graph_of(body, outputs="y"):
    """Each layer is named after its result."""
    nodes = " ".join(f"[{node.split()[0]}] {node}" for node in body.split(";"))
    text = f"g (float[n, 4, 6, 6] x, float[n, 4, 6, 6] z) => ({outputs}) {{ {nodes} }}"
    return read_model(onnx_model(text, 17, **CONSTANTS))[1].graph


def to_abs(match):
    return [dataclasses.replace(match.last, params=ann.ActivationDescriptor(function=F.ABS), inputs=[match[X]])]


def outcome(pattern, body, outputs="y", rewrite=to_abs, backend=CpuAcc, **options):
    """Where the pattern fires, the reasons for its near misses, and the layers that are left."""
    optimizer, graph = Optimizer([backend], [fusion("test", pattern, **options)(rewrite)]), graph_of(body, outputs)
    findings = findings_of(graph, optimizer)
    reasons = [miss.reason for miss in findings.near_misses()]
    return findings.fired["test"], reasons, [layer.name for layer in optimizer(graph).layers]


@pytest.mark.parametrize(
    ("pattern", "body", "fires"),
    [
        (X * EXP, "e = Exp(x); y = Mul(x, e)", True),
        (X * EXP, "e = Exp(x); y = Mul(e, x)", True),
        (X * EXP, "e = Exp(x); y = Mul(z, e)", False),
        (X * EXP, "e = Log(x); y = Mul(x, e)", False),
        (X - EXP, "e = Exp(x); y = Sub(e, x)", False),
        (X**2, "y = Pow(x, two)", True),
        (X**2, "y = Pow(x, three)", False),
        (2 / X, "y = Div(two, x)", True),
        (X + NUMBER, "y = Add(three, x)", True),
        (X + NUMBER, "y = Add(z, x)", False),
        (X**2 | X * X, "y = Mul(x, x)", True),
        (X**2 | X * X, "y = Mul(x, z)", False),
        (EXP * EXP, "e = Exp(x); y = Mul(e, e)", True),
        (EXP * Y, "e = Exp(x); y = Mul(e, e)", False),  # what is inside is an operand too
        (layer(ann.SoftmaxDescriptor, X, Y), "y = Softmax(x)", False),
    ],
)
def test_a_pattern_matches_its_formula(pattern, body, fires):
    assert outcome(pattern, body)[0] == ["y"] * fires


@pytest.mark.parametrize(("body", "expected"), [("e = Exp(x); y = Mul(three, e)", [3]), ("y = Exp(x)", [None])])
def test_an_optional_part_is_taken_where_it_is_there(body, expected):
    seen = []

    def rewrite(match):
        seen.append(number_in(match[NUMBER]) if NUMBER in match else None)
        return to_abs(match)

    assert outcome(EXP * NUMBER | EXP, body, rewrite=rewrite) == (["y"], [], ["y"])
    assert seen == expected * 2


def test_only_a_shared_part_may_have_other_readers():
    body = "e = Exp(x); y = Mul(x, e); w = Neg(e)"
    assert outcome(X * EXP, body, "y, w")[:2] == ([], ["Layer 'e' (Activation) must have no other reader."])
    assert outcome(X * EXP, body, "y, e")[1] == ["Layer 'e' (Activation) must not give an output of the model."]
    assert outcome(X * shared(EXP), body, "y, w") == (["y"], [], ["e", "y", "w"])
    assert outcome(X * shared(EXP), body) == (["y"], [], ["y"])


@pytest.mark.parametrize(("most", "fired"), [(1, []), (2, ["y"])])
def test_a_part_may_lie_behind_a_few_layers(most, fired):
    hidden = behind(lambda params: isinstance(params, ann.SoftmaxDescriptor), EXP, most)
    assert outcome(X + hidden, "e = Exp(x); a = Softmax(e); b = Softmax(a); y = Add(x, b)")[0] == fired


def test_a_fusion_that_grows_takes_its_own_result_in():
    pattern, body = unary(F.NEG, unary(F.ABS, X)), "a = Abs(x); b = Neg(a); y = Neg(b)"
    assert outcome(pattern, body)[2] == ["b", "y"]
    assert outcome(pattern, body, grows=True)[2] == ["y"]


def test_another_back_end_keeps_its_layers():
    found = outcome(X * clue(EXP), "e = Exp(x); y = Mul(x, e)", backend=CpuRef)
    assert found == ([], ["Layer 'e' (Activation) must run on CpuAcc."], ["e", "y"])


def test_a_miss_is_near_once_the_clue_or_the_whole_is_found():
    body, blamed = "e = Exp(x); y = Pow(e, three)", "Layer 'y' (ElementwiseBinary) must "
    assert outcome(EXP**2, body)[1] == []
    assert outcome(clue(unary(F.LOG, X)) ** 2, body)[1] == []
    assert outcome(clue(EXP) ** 2, body)[1] == [blamed + "read the constant 2."]
    assert outcome(EXP**3, body, rewrite=lambda match: Unmet(match.last, "be odd"))[1] == [blamed + "be odd."]


def test_the_work_is_linear_in_the_graph():
    def conditions_tried(length):
        tried = []
        never = behind(lambda params: True, X.where("fail", tried.append), 4)
        doubled = [f"t{index + 1} = Add(t{index}, t{index})" for index in range(length)]
        outcome(shared(never + Y), ";".join(["t0 = Abs(x)", *doubled]), f"t{length}")
        return len(tried)

    short, longer, longest = map(conditions_tried, (20, 40, 60))
    assert longest - longer == longer - short > 0


NORM = (
    "m = ReduceMean<axes=[3]>(x); c = Sub(x, m); q = Pow(c, two); v = ReduceMean<axes=[3]>(q); p = Add(v, eps);"
    "r = Sqrt(p); y = Div(c, r)"
)
SOFTMAX = "m = ReduceMax<axes=[-1]>(x); d = Sub(x, m); e = Exp(d); s = ReduceSum(e, last); y = Div(e, s)"
ATTENTION = "s = MatMul(x, z); p = Softmax(s); y = MatMul(p, z)"


@pytest.mark.parametrize(
    ("name", "body", "old", "new", "reason"),
    [
        ("norms", NORM, "two", "three", "'q' (ElementwiseBinary) must read the constant 2"),
        ("norms", NORM, "v, eps", "v, z", "'p' (ElementwiseBinary) must add one finite number that is not negative"),
        ("softmax", SOFTMAX, "[-1]", "[2]", "'s' (Reduce) must sum over the axes of the maximum"),
        ("softmax", SOFTMAX, "Max", "Min", "'d' (ElementwiseBinary) must read the result of Reduce MAX"),
        ("attention", ATTENTION, "max(", "max<axis=2>(", "'p' (Softmax) must be a plain softmax over the last axis"),
        (
            "attention",
            ATTENTION,
            "p = Softmax(s)",
            "t = Tanh(s); p = Softmax(t)",
            "'p' (Softmax) must read the result of ADD, MUL, DIV or BatchMatMul",
        ),
        (
            "gates",
            "s = Sigmoid(x); y = Mul(x, s)",
            "Sigmoid",
            "Tanh",
            "'y' (ElementwiseBinary) must complete the formula of GELU, SiLU or hard swish, with its constants",
        ),
        (
            "padding",
            "p = Pad(x, around); y = Conv(p, k)",
            "around",
            "around, two",
            "'p' (Pad) must not fill with a number other than 0",
        ),
    ],
)
def test_a_fusion_says_why_it_did_not_fire(name, body, old, new, reason):
    hit, miss = (findings_of(graph_of(text)) for text in (body, body.replace(old, new)))
    assert (hit.fired[name], hit.near_misses()) == (["y"], [])
    assert name not in miss.fired
    assert [found.reason for found in miss.near_misses() if found.fusion == name] == [f"Layer {reason}."]


def test_one_cause_is_reported_once():
    blocks = ";".join(f"c{index} = Conv(x, k); r{index} = Relu(c{index})" for index in range(3))
    graph = graph_of(blocks + "; y = Concat<axis=0>(c0, c1, c2)", "y, r0, r1, r2")
    [miss] = findings_of(graph).near_misses()
    assert miss == ("activations", ["c0", "c1", "c2"], "Layer 'c0' (Convolution) and 2 more must have no other reader.")


def test_an_operand_is_not_blamed_where_the_other_one_fused():
    body = "a = Conv<pads=[1, 1, 1, 1]>(x, k); b = Conv<pads=[1, 1, 1, 1]>(a, k); y = Add(a, b)"
    findings = findings_of(graph_of(body))
    assert (findings.fired, findings.near_misses()) == ({"residuals": ["y"]}, [])


@pytest.mark.parametrize(("field", "kinds"), [("rounding", get_args(Rounded)), ("activation", WithActivation)])
def test_the_passes_know_every_descriptor_with_a_field(field, kinds):
    having = {kind for kind in OPERATORS if field in {each.name for each in dataclasses.fields(kind)}}
    assert having == {kind for kind in OPERATORS if issubclass(kind, kinds)}
