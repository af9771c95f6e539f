"""Loop, Scan, sequences and optionals, against ONNX Runtime. Each model is loaded once and run at several sizes."""

import re
import signal

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.models import onnx_model, peer

CONSTANTS = {
    **{"zero": np.array(0), "one": np.array(1), "minus": np.array(-1), "two": np.array(2), "first": np.array([0])},
    **{"half": np.float32(0.5), "nought": np.float32(0), "yes": np.array(True), "w": sample(3, 3)},
}
ROUND = "(int64 i, bool c, {}) => (bool go, {})"


def loop(inputs, carried, results, body, outputs="y", count="n", condition="yes"):
    return f"{outputs} = Loop({count}, {condition}, {inputs}) <body = b {ROUND.format(carried, results)} {{ {body} }}>"


GO = "go = Identity(c) "
ROW = "r = Gather(x, zero) "
BODIES = {
    "fixed shapes": loop("x", "float[?, 3] a", "b", GO + "p = MatMul(a, w) b = Tanh(p)"),
    "the round's number": loop("x", "float[?, 3] a", "b", GO + "f = Cast <to = 1> (i) b = Add(a, f)"),
    "a swap": "m = Neg(x) "
    + loop("x, m", "float[?, 3] a, float[?, 3] b", "d, e", GO + "d = Identity(b) e = Add(a, b)", "y, z"),
    "views of each other": "m = Neg(x) "
    + loop("x, m", "float[?, ?] a, float[?, ?] b", "d, e", GO + "d = Transpose(b) e = Identity(a)", "y, z"),
    "growth at the end": loop("x", "float[?, 3] a", "b", GO + "h = Mul(a, half) b = Concat <axis = 0> (a, h)"),
    "growth at the start": loop("x", "float[?, 3] a", "b", GO + "h = Neg(x) b = Concat <axis = 0> (h, a)"),
    "growth across": loop("x", "float[?, ?] a", "b", GO + "b = Concat <axis = 1> (a, x)"),
    "a size from the data": "s = Constant <value_ints = [-1]> () f = Reshape(x, s) "
    + loop("f", "float[?] a", "b", GO + "m = ReduceMean(a) k = Greater(a, m) b = Compress(a, k)"),
    "a rank that changes": loop("nought", "float[] a", "b", GO + "b = Add(a, x)"),
    "a stack": loop("x", "float[?, 3] a", "b, float[?, 3] s", GO + "b = Mul(a, half) s = Neg(a)", "z, u")
    + " y = ReduceSum(u, first)",
    "an end from the data": loop(
        "x", "float[?, 3] a", "b", "b = Mul(a, half) m = ReduceL1 <keepdims = 0> (b) go = Greater(m, half)", count='""'
    ),
    "a loop in a loop": loop(
        "x",
        "float[?, 3] a",
        "b",
        GO
        + "b = Loop(i, yes, a) <body = inner (int64 j, bool cc, float[?, 3] p) => (bool on, q)"
        + " { on = Identity(cc) f = Cast <to = 1> (j) e = Mul(x, f) q = Concat <axis = 0> (p, e) }>",
    ),
    "a branch in a loop": loop(
        "x",
        "float[?, 3] a",
        "b",
        GO
        + "m = Mod(i, two) odd = Equal(m, one) b = If(odd) <then_branch = t () => (float[?, 3] p)"
        + " { p = Concat <axis = 0> (a, x) }, else_branch = e () => (float[?, 3] q) { q = Relu(a) }>",
    ),
    "a scan backwards": ROW
    + """z, y = Scan(r, x) <num_scan_inputs = 1, scan_input_directions = [1], scan_output_axes = [-1],
        scan_output_directions = [1], body = b (float[3] s, float[3] e) => (float[3] t, float[3] o)
        { t = Add(s, e) o = Mul(s, e) }>""",
    "a scan across": """y = Scan(x, x) <num_scan_inputs = 2, scan_input_axes = [1, -1], scan_input_directions = [0, 1],
        body = b (float[?] p, float[?] q) => (float[?] o) { o = Sub(p, q) }>""",
    "a list that a loop fills": "e = SequenceConstruct(x) "
    + loop("e", "seq(float) a", "b", GO + "l = SequenceAt(a, minus) h = Mul(l, half) b = SequenceInsert(a, h)", "s")
    + " y = ConcatFromSequence <axis = 1> (s) z = ConcatFromSequence <axis = -1, new_axis = 1> (s)",
    "items of several ranks": ROW
    + """s = SequenceConstruct(x, r, half, w, r, x) t = SequenceErase(s, n) u = SequenceInsert(t, nought, n)
        p = Sub(n, one) y = SequenceAt(u, p) z = SequenceLength(t)""",
    "rows": ROW
    + "s = SplitToSequence <keepdims = 0> (x) t = SequenceInsert(s, r, zero) y = ConcatFromSequence <axis = 0> (t)",
    "chunks": "k = Add(n, one) s = SplitToSequence(x, k) y = SequenceAt(s, minus) z = SequenceLength(s)",
    "a map": """s = SplitToSequence(x, two) y = SequenceMap(s, w) <body = b (float[?, 3] e, float[3, 3] m)
        => (float[?, 3] o) { o = MatMul(e, m) }>""",
    "a sequence from branches": """c = Greater(n, one) y = If(c) <
        then_branch = t () => (seq(float) p) { p = SequenceConstruct(x, w) },
        else_branch = e () => (seq(float) q) { q = SequenceEmpty() }>""",
}


def model_of(body):
    outputs = "y, z" if re.search(r"\bz\b", body) else "y"
    used = {name: value for name, value in CONSTANTS.items() if name in body}
    return onnx_model(f"g (float[rows, 3] x, int64 n) => ({outputs}) {{ {body} }}", 17, **used)


@pytest.mark.host_only
@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
@pytest.mark.parametrize("name", BODIES)
def test_against_onnxruntime(name, backend):
    content = model_of(BODIES[name])
    model, session = ann.load(content, backends=[backend]), peer("onnxruntime").InferenceSession(content)
    assert backend == "CpuRef" or not any(
        x.kernel == "python" for x in model.compiled.runner.program.python_steps.values()
    )
    for rows, count in [(2, 3), (5, 1), (1, 4), (2, 2), (7, 5), (2, 3)]:
        inputs = {"x": sample(rows, 3), "n": np.array(count)}
        for got, want in zip(model.run(inputs).values(), session.run(None, inputs), strict=True):
            for ours, theirs in zip(got, want, strict=True) if isinstance(want, list) else [(got, want)]:
                assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
                assert_close(ours, theirs)


@pytest.mark.parametrize("count", [0, -3])
def test_no_round_at_all(count):
    body = loop("x", "float[?, 3] a", "b, s", GO + "b = Concat <axis = 0> (a, a) s = Neg(w)", "y, z")
    got = ann.load(model_of(body)).run({"x": (x := sample(2, 3)), "n": count})
    assert (got["y"].tobytes(), got["z"].shape) == (x.tobytes(), (0, 3, 3))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            loop("x", "a", "b, s", GO + "b = Concat <axis = 0> (a, x) s = Neg(a)", "y, z"),
            r"has shape \(4, 3\) in round 1; expected \(2, 3\)",
        ),
        (loop("x", "a", "b", GO + "s = Add(a, x) b = Concat <axis = 0> (s, s)"), r"layer 's'.*\(4, 3\) and \(2, 3\)"),
        ("s = SequenceConstruct(x, w) y = SequenceAt(s, n)", "the position is 3, in a sequence of 2"),
        ("s = SplitToSequence(x) t = SequenceErase(s) u = SequenceErase(t) y = SequenceErase(u)", "a sequence of 0"),
    ],
)
def test_what_does_not_fit_in_a_run(body, message):
    model = ann.load(model_of(body))
    with pytest.raises(ann.InvalidArgumentError, match=message):
        model.run({"x": sample(2, 3), "n": 3})


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (loop("x", "a", "b", GO + "b = Cast <to = 7> (a)"), "float32.*before a round, and int64.*after it"),
        (loop("x", "a", "b", GO + "b = Unsqueeze(a, first)"), "do not settle"),
        (loop("x", "a, extra", "b", GO + "b = Neg(a)"), r"4 input\(s\).*expected 3"),
        (loop("x", "a", "b", GO + "b = SequenceConstruct(a)"), "a tensor in one branch or round, and a sequence"),
        ("s = SequenceConstruct(x) y = Neg(s)", "a sequence; expected a tensor"),
        ("y = SequenceLength(x)", "expected a sequence"),
    ],
)
def test_what_is_refused_at_load(body, message):
    with pytest.raises(ann.ArmnnError, match=message):
        ann.load(model_of(body))


@pytest.mark.parametrize("growth", ["Concat <axis = 0> (a, a)", "Concat <axis = 1> (a, a)"])
def test_max_memory_bounds_a_loop_that_grows(growth):
    model = ann.load(model_of(loop("x", "a", "b", f"{GO} b = {growth}")), max_memory=10**7)
    with pytest.raises(ann.UnsupportedError, match="max_memory is 10,000,000"):
        model.run({"x": sample(2, 3), "n": 2**62})
    assert model.run({"x": sample(2, 3), "n": 2})["y"].size == 24


@pytest.mark.parametrize("step", ["Neg(a)", "Identity(a)"])
def test_a_signal_ends_an_endless_loop(step):
    model = ann.load(model_of(loop("x", "a", "b", f"{GO} b = {step}", count='""')), threads=1)
    previous = signal.signal(signal.SIGPROF, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_PROF, 0.05)
        with pytest.raises(KeyboardInterrupt):
            model.run({"x": sample(0, 3), "n": 0})
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def test_a_profile_and_a_recording_have_every_round(tmp_path):
    model, inputs = ann.load(model_of(BODIES["growth at the end"])), {"x": sample(2, 3), "n": 3}
    with ann.Profiler() as profiler:
        model.run(inputs)
    assert [event.layer for event in profiler.events] == ["h"] * 3
    ann.record(model, inputs, tmp_path / "golden.npz")
    assert ann.verify(model, tmp_path / "golden.npz").bit_identical


def test_sequences_and_optionals_come_and_go_as_lists_and_none(tmp_path):
    text = """g (seq(float[?]) s, optional(float[2]) o) => (t, p, has) {
        has = OptionalHasElement(o) p = Identity(o)
        t = If(has) <then_branch = a () => (u) { x = OptionalGetElement(o) u = SequenceInsert(s, x) },
            else_branch = b () => (v) { v = Identity(s) }>
    }"""
    model = ann.load(onnx_model(text, 17))
    assert (list(model.inputs), list(model.outputs)) == (["s", "o"], ["t", "p", "has"])
    got = model.run({"s": [[1.0], []], "o": [2.0, 3.0]})
    assert ([x.tolist() for x in got["t"]], got["p"].tolist(), list(got)) == (
        [[1], [], [2, 3]],
        [2, 3],
        ["t", "p", "has"],
    )
    assert model.run({"s": (), "o": None}) == {"t": [], "p": None, "has": False}
    for wrong, message in [(sample(2), "expected a list of arrays"), ([sample(2, 2)], "expected rank 1")]:
        with pytest.raises(ann.InvalidArgumentError, match=f"input 's' .*{message}"):
            model.run({"s": wrong, "o": None})
    with pytest.raises(ann.UnsupportedError, match="a sequence or an optional"):
        ann.record(model, {"s": [], "o": None}, tmp_path / "golden.npz")
