import numpy as np
import pytest

import armnn_py as ann
from armnn_py.model.ports import Ports
from tests.support import bits
from tests.support import tflite_subgraphs as forms
from tests.support.models import run_model
from tests.support.tflite_files import Builder, LiteRT
from tests.support.tflite_subgraphs import ONE, ZERO, call, compared, if_, recurrent_loop, sample, while_

FUSED = ["lstm", "relu lstm", "joined lstm", "gru", "reset first gru", "plain"]
OTHERS = ["masked lstm", "swapped lstm", "peeping lstm", "squashed gru"]


def assert_agree(found, expected):
    assert found.keys() == expected.keys()
    for name, y in expected.items():
        np.testing.assert_allclose(found[name], y, rtol=2e-5, atol=2e-6, strict=True)


def assert_as_litert(found, content, inputs):
    """LiteRT does not run under qemu, where the host's bits stand in for it."""
    bits.kept(found.values())
    if not bits.EMULATED:
        assert_agree(found, LiteRT(content).run(inputs))


def check(content, inputs):
    """Returns the names of the workloads."""
    model = ann.load(content)
    assert_as_litert(model.run(inputs), content, inputs)
    described = Ports(model.compiled.signature, model.compiled.runner).describe(inputs)
    assert not any(row.uses_numpy for row in described)
    return [row.section.work.workload for row in described]


@pytest.mark.parametrize("every_step", [True, False])
@pytest.mark.parametrize("cell", FUSED + OTHERS)
def test_a_loop_over_a_usual_cell_is_one_workload(cell, every_step):
    assert ("NeonRnnWorkload" in check(*recurrent_loop(cell, every_step=every_step))) == (cell in FUSED)


@pytest.mark.parametrize("changes", [{"rounds": 3}, {"rounds": 0}, {"rounds": -2}, {"start": 2}])
@pytest.mark.parametrize("every_step", [True, False])
def test_a_loop_over_part_of_a_sequence(changes, every_step):
    check(*recurrent_loop("lstm", every_step=every_step, **changes))


@pytest.mark.parametrize("cell", ["gru", "masked lstm"])
def test_the_steps_may_vary(cell):
    content, _ = recurrent_loop(cell, steps=-1, every_step=False)
    model = ann.load(content)
    for steps in (3, 1, 8):
        assert_as_litert(model.run(inputs := {"x": sample(steps, 2, 3)}), content, inputs)
    listed, hidden, *_, rounds = model.run({"x": sample(0, 2, 3)}).values()
    assert np.array_equal(listed, sample(1, 2, 4, seed=5))
    assert np.array_equal(hidden, sample(2, 4))
    assert rounds == 0


def test_a_filled_list_keeps_the_shape_that_the_file_gives_it():
    model = ann.load(recurrent_loop("masked lstm")[0])
    assert [y.shape for y in model.outputs.values()] == [(5, 2, 4), (2, 4), (2, 4), ()]


def test_a_list_that_a_round_also_reads():
    file = Builder()
    x = file.input("x", (3, 1, 2))

    def body(graph, time, rows):
        return [graph.add("ADD", time, ONE), forms.with_row(graph, rows, time, forms.total(graph, rows))]

    _, y = while_(file, [ZERO, x], lambda g, time, rows: [compared(g, "LESS", time, np.int32(3))], body)
    check(file.build(y), {"x": sample(3, 1, 2)})


@pytest.mark.parametrize("make", [forms.doubling, forms.branches_in_a_loop])
@pytest.mark.parametrize("factor", [1, -1, 100])
def test_what_the_data_decides(make, factor):
    content, inputs = make()
    check(content, {"x": (abs(inputs["x"]) / 8 if factor == 1 else inputs["x"] * factor / 8 + factor / 4)})


def test_a_composite_runs_as_its_decomposition():
    content, inputs = forms.composite()
    x = inputs["x"].astype(np.float64)
    once = x / (1 + np.exp(-x))
    np.testing.assert_allclose(*run_model(content, inputs).values(), once / (1 + np.exp(-once)), rtol=1e-5)


@pytest.mark.parametrize("taken", [True, False])
def test_each_subgraph_reads_integers_with_its_own_scales(taken):
    file = Builder()
    x, flag = file.input("x", (6,), "int8", (0.5, 3)), file.input("flag", (1,), "bool")

    def scaled(graph, x):
        return [graph.add("ADD", x, x, out=graph.tensor("int8", (0.7, -9)))]

    def condition(graph, count, x):
        return [compared(graph, "LESS", count, np.int32(2))]

    def looped(graph, x):
        return while_(graph, [ZERO, x], condition, lambda g, count, x: [g.add("ADD", count, ONE), *scaled(g, x)])[1:]

    [y] = if_(file, flag, [x], scaled, looped)
    check(file.build(y), {"x": np.arange(-30, 30, 10, dtype=np.int8), "flag": np.array([taken])})


@pytest.mark.parametrize("make", forms.EXAMPLES)
def test_cpuacc_equals_cpuref(make):
    content, inputs = make()
    reference = ann.load(content, backends=["CpuRef"])
    assert_agree(run_model(content, inputs), reference.run(inputs, state=reference.new_state()))


def chain(depth, calls, last=None):
    """Each subgraph calls the next so many times. The last may call one by its index."""
    file = Builder()
    graphs = [file, *(file.subgraph() for _ in range(depth))]
    for graph in graphs:
        y = graph.input("x", (2,))
        target = graph.index + 1 if graph.index < depth else last
        for _ in range(0 if target is None else calls):
            y = graph.add("STABLEHLO_COMPOSITE", y, decomposition_subgraph_index=target)
        graph.outputs = [y]
    return file.build(*file.outputs)


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ((0, 1, 0), ann.ParseError, "subgraph 0 calls itself"),
        ((3, 2, 1), ann.ParseError, "subgraph 1 calls itself"),
        ((1, 1, 7), ann.ParseError, "refers to subgraph 7, and has 2"),
        ((1, 1, -1), ann.ParseError, "refers to subgraph -1"),
        ((2000, 1), ann.UnsupportedError, "more than 32 subgraphs are inside each other"),
        ((30, 3), ann.UnsupportedError, "call each other too often"),
    ],
)
def test_calls_without_end_are_refused(arguments, kind, message):
    with pytest.raises(kind, match=message):
        ann.load(chain(*arguments))


def test_the_deepest_nesting_runs():
    assert np.array_equal(*ann.load(chain(32, 1)).run({"x": sample(2)}).values(), sample(2))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda g, x: [x, x], "subgraph 1 has 2 output.*expected 1"),
        (lambda g, x: [g.add("CAST", x, out=g.tensor("int32"))], "declared as FLOAT32, and is given INT32"),
        (lambda g, x: [g.input("more", (2,))], "has 2 input.*given 1"),
        (lambda g, x: [g.tensor(shape=(2,))], "no data"),
        (lambda g, x: [g.add("ABS", forms.handle(g, "v"), out=g.tensor())], "handle; expected a tensor"),
    ],
)
def test_a_subgraph_that_does_not_fit_is_named(body, message):
    file = Builder()
    x = file.input("x", (2,))
    y = file.add("STABLEHLO_COMPOSITE", x, decomposition_subgraph_index=call(file, [x], body))
    with pytest.raises(ann.ParseError, match=message):
        ann.load(file.build(y))


def test_an_unsupported_node_is_named_with_the_loop_around_it():
    file = Builder()
    x = file.input("x", (2,))
    results = while_(file, [x], lambda g, x: [g.constant(True)], lambda g, x: [g.add("MyOwn", x)])
    with pytest.raises(ann.UnsupportedError, match=r"\(WHILE\): node 't1' \(MyOwn\)"):
        ann.load(file.build(*results))
