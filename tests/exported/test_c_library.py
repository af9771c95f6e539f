import ctypes
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.importers.tflite.test_variables import streaming
from tests.support.exported import CError, Port, Tensor, assert_same
from tests.support.models import onnx_model

pytestmark = pytest.mark.host_only
INPUT, OUTPUT, STATE = range(3)


def test_ports(c, path):
    ann.load(streaming("int8", (0.5, 4), grows=True)[0]).export(path)
    model = c.model(path)
    assert c.raw.annx_version().decode() == ann.__version__
    assert [c.raw.annx_count_ports(model, role) for role in (INPUT, OUTPUT, STATE, 3)] == [1, 1, 1, 0]
    c.get_port(model, INPUT, 0, port := Port())
    assert (port.name, port.type, port.element_bytes, port.scale, port.zero_point) == (b"x", b"int8", 1, 0.5, 4)
    assert port.shape[: port.rank] == [1, 3]
    c.get_port(model, STATE, 0, port)
    assert (port.name, port.shape[: port.rank]) == (b"frames", [-1, -1])
    with pytest.raises(CError, match="INVALID: the model has no such port"):
        c.get_port(model, OUTPUT, 1, port)


def test_one_model_serves_many_contexts_which_outlive_it(c, dense, file):
    model = c.model(file, threads=2)
    contexts = [c.context(model) for _ in range(4)]
    c.raw.annx_close(model)

    def work(number):
        for rows in range(number, 400, 37):
            assert_same([c.result(contexts[number], x := sample(rows, 8))], dense.run({"x": x}).values())
        c.raw.annx_free_context(contexts[number])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


@pytest.mark.parametrize("offset", [0, 1])
def test_from_memory_at_any_address(c, dense, file, offset):
    content = np.frombuffer(bytes(offset) + file.read_bytes(), np.uint8).copy()[offset:]
    c.open_memory(ctypes.c_void_p(content.ctypes.data), content.size, None, ctypes.byref(model := ctypes.c_void_p()))
    assert_same([c.result(c.context(model), x := sample(2, 8))], dense.run({"x": x}).values())


def test_the_weights_are_mapped_and_not_copied(c, path):
    def private_bytes():
        return 1024 * int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    ann.load(onnx_model("g (float[N, 1024] x) => (y) { y = MatMul(x, w) }", w=(w := sample(1024, 2048)))).export(path)
    before = private_bytes()
    c.result(context := c.context(model := c.model(path)), sample(1, 1024))
    assert private_bytes() - before < w.nbytes / 8
    assert str(path) in Path("/proc/self/maps").read_text()
    c.raw.annx_free_context(context), c.raw.annx_close(model)
    assert str(path) not in Path("/proc/self/maps").read_text()


def test_an_output_may_be_the_next_input(c, dense, file):
    context = c.context(c.model(file))
    expected = c.result(context, sample(5, 8))
    for _ in range(3):
        c.set_input(context, 0, c.tensor("output", context))
        assert_same([c.result(context)], [expected := dense.run({"x": expected})["y"]])


def test_state_is_carried_read_set_and_reset(c, path):
    content, inputs = streaming(grows=True)
    (original := ann.load(content)).export(path)
    model, state = c.model(path), original.new_state()
    first, second = c.context(model), c.context(model)
    expected = [original.run(inputs, state=state).popitem()[1] for _ in range(3)]
    assert_same([c.result(first, inputs["x"]) for _ in range(2)], expected[:2])
    c.set_state(second, 0, c.tensor("state", first))
    c.reset_state(first)
    assert_same([c.result(first), c.result(second, inputs["x"])], expected[::2])
    assert_same([c.tensor("state", second).copy()], state.values())
    with pytest.raises(CError, match=r"INVALID: .*frames.* has shape \(6,\)"):
        c.set_state(second, 0, Tensor.of(sample(6)))


def test_a_failed_run_names_the_layer_and_leaves_the_outputs(c, path):
    graph = "g (int64[N] at) => (y) { [pick] y = Gather(table, at) }"
    ann.load(onnx_model(graph, table=sample(4))).export(path)
    before = c.result(context := c.context(c.model(path)), np.array([3, 0]))
    with pytest.raises(CError, match=r"INVALID: layer 'pick' .*out of range"):
        c.result(context, np.array([0, 1, 4]))
    assert_same([c.tensor("output", context).copy(), c.result(context, np.array([3, 0]))], [before, before])


def test_an_input_of_any_rank(c, path):
    ann.load(onnx_model("g (float[] x) => (y) { y = Neg(x) }")).export(path)
    context = c.context(c.model(path))
    assert_same([c.result(context, x) for x in (sample(3), sample(2, 1, 4))], [-sample(3), -sample(2, 1, 4)])
    with pytest.raises(CError, match="may be at most 8"):
        c.result(context, sample(*[1] * 9))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"type": b"int32"}, "input 'x' is int32; expected float32"),
        ({"type": b"real"}, "there is no data type 'real'"),
        ({"type": None}, "type or data is null"),
        ({"data": None}, "type or data is null"),
        ({"data": 2}, "not aligned"),
        ({"bytes": 60}, "has 60 bytes, but its shape needs 64"),
        ({"rank": 13}, "rank is above 12"),
        ({"shape": (4, 4)}, r"has shape \(4, 4\); expected \(N, 8\)"),
        ({"shape": (-2, -8)}, "negative size"),
        ({"shape": (2**62, 8)}, "beyond 2"),
    ],
)
def test_a_wrong_input_is_refused(c, file, change, message):
    tensor = Tensor.of(sample(2, 8))
    for field, value in change.items():
        setattr(tensor, field, value)
    with pytest.raises(CError, match=f"INVALID: .*{message}"):
        c.set_input(c.context(c.model(file)), 0, tensor)


def test_calls_out_of_order_and_wrong_arguments(c, file):
    context = c.context(c.model(file))
    for call, message in {
        lambda: c.run(context): "INVALID: input 'x' is missing",
        lambda: c.tensor("output", context): "INVALID: there are no outputs until",
        lambda: c.tensor("state", context): "INVALID: there is no state 0; the model has 0",
        lambda: c.run(None): "INVALID: an argument is null",
        lambda: c.model(Path("nothing")): "UNREADABLE: cannot read nothing: No such file",
        lambda: c.model(Path()): "UNREADABLE: .*Is a directory",
        lambda: c.model(file, isa=b"mmx"): "INVALID: .*this CPU runs .*scalar",
        lambda: c.model(file, threads=-1): "INVALID: the thread count",
        lambda: c.model(file, max_memory=100): "TOO_LARGE: .*max_memory is 100",
        lambda: c.result(c.context(c.model(file, max_memory=10**4)), sample(1000, 8)): "TOO_LARGE",
    }.items():
        with pytest.raises(CError, match=message):
            call()


def test_a_loop_without_end_meets_the_time_limit(c, path):
    graph = """g (bool on, float[2] x) => (y) {
        y = Loop("", on, x) <body = b (int64 i, bool c, float[2] a) => (bool d, float[2] n) {
            d = Identity(c)  n = Neg(a)
        }>
    }"""
    ann.load(onnx_model(graph)).export(path)
    context = c.context(c.model(path, time_limit_ms=200))
    with pytest.raises(CError, match="TIMED_OUT: the run took more than 200 ms"):
        c.result(context, np.array(True), sample(2))


def test_sequences_are_refused(c, path):
    ann.load(onnx_model("g (seq(float[N]) xs) => (y) { y = SequenceLength(xs) }")).export(path)
    with pytest.raises(CError, match="UNSUPPORTED: 'xs' is a sequence"):
        c.model(path)
