"""The plain recurrent layers, and those that run both ways, over two runs with their state."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.models import chooses_layers_late, run_model
from tests.support.tflite_files import RELU, TANH, Builder, LiteRT

BATCH, STEPS, FEATURES, UNITS = 2, 4, 5, 6


def recurrent(operator, is_hybrid=False, auxiliary=None, couples=False, steps=STEPS, **options):
    """`auxiliary` is "features", for a second input with weights of its own, or "data"."""
    file = Builder()

    def bias():
        return sample(UNITS, seed=len(file.tensors), spread=0.3)

    def matrix(columns):
        values = sample(UNITS, columns, seed=len(file.tensors), spread=40)
        return (
            file.constant(values.astype(np.int8), (0.008, 0)) if is_hybrid else file.constant(values / np.float32(125))
        )

    def gates(make, *sizes):
        return [None if couples else make(*sizes), *(make(*sizes) for _ in range(3))]

    def states(count):
        return [file.tensor(shape=(BATCH, UNITS), variable=True) for _ in range(count)]

    def plain():
        return [matrix(FEATURES), matrix(UNITS), bias(), *states(1)]

    def lstm():
        return [*gates(matrix, FEATURES), *gates(matrix, UNITS), *[None] * 3, *gates(bias), None, None]

    outer = (BATCH,) if operator == "RNN" else (steps, BATCH) if options["time_major"] else (BATCH, steps)
    x, has_weights = file.input("x", (*outer, FEATURES)), auxiliary == "features"
    second = auxiliary and file.input("second", (*outer, FEATURES))
    if operator == "BIDIRECTIONAL_SEQUENCE_LSTM":
        extra = [*gates(matrix, FEATURES), *gates(matrix, FEATURES)] if has_weights else [None] * 8
        inputs = [*lstm(), *lstm(), *states(4), second, *extra]
    elif operator == "BIDIRECTIONAL_SEQUENCE_RNN":
        inputs = [*plain(), *plain(), second, *(matrix(FEATURES) if has_weights else None for _ in range(2))]
    else:
        inputs = plain()
    outputs = [file.tensor() for _ in range(1 + (operator.startswith("BI") and not options.get("merge_outputs")))]
    return file.build(*file.add(operator, x, *inputs, out=outputs, **{"fused_activation_function": TANH} | options))


def example(operator):
    return recurrent(operator, time_major=True), {"x": sample(STEPS, BATCH, FEATURES)}


BOTH_WAYS = ["BIDIRECTIONAL_SEQUENCE_RNN", "BIDIRECTIONAL_SEQUENCE_LSTM"]
SEQUENCES = ["UNIDIRECTIONAL_SEQUENCE_RNN", *BOTH_WAYS]
HYBRID = [{"is_hybrid": True}, {"is_hybrid": True, "asymmetric_quantize_inputs": True}]
CASES = [
    *(("RNN", options) for options in ({}, {"fused_activation_function": RELU}, *HYBRID)),
    *((name, {"time_major": major}) for name in SEQUENCES for major in (False, True)),
    *((name, {"time_major": False, **options}) for name in SEQUENCES for options in HYBRID),
    *((SEQUENCES[0], {"time_major": True, "fused_activation_function": code}) for code in (0, RELU)),
    *((name, {"time_major": True, "merge_outputs": True}) for name in BOTH_WAYS),
    *((name, {"time_major": True, "auxiliary": kind}) for name in BOTH_WAYS for kind in ("features", "data")),
    (BOTH_WAYS[1], {"time_major": True, "auxiliary": "features", "couples": True, "cell_clip": 0.4}),
]


@pytest.mark.host_only
@pytest.mark.parametrize(("operator", "options"), CASES)
def test_two_runs_with_a_state_equal_litert(operator, options):
    content = recurrent(operator, **options)
    model, oracle = ann.load(content), LiteRT(content)
    state = model.new_state()
    for seed in range(2):
        inputs = {name: sample(*x.shape, seed=seed + len(name)) for name, x in model.inputs.items()}
        for got, want in zip(model.run(inputs, state=state).values(), oracle.run(inputs).values(), strict=True):
            assert_close(got, want, 1e-4)


@pytest.mark.host_only
@pytest.mark.parametrize("operator", BOTH_WAYS)
def test_merged_outputs_of_a_batch_major_layer_are_the_two_side_by_side(operator):
    """LiteRT's LSTM reads beyond its state for these."""
    inputs = {"x": sample(BATCH, STEPS, FEATURES)}
    [got] = ann.load(recurrent(operator, time_major=False, merge_outputs=True)).run(inputs).values()
    assert_close(got, np.dstack([*LiteRT(recurrent(operator, time_major=False)).run(inputs).values()]))


@pytest.mark.parametrize("operator", SEQUENCES)
def test_on_every_cpu(operator):
    content, inputs = example(operator)
    want = ann.load(content, backends=["CpuRef"]).run(inputs)
    for name, got in run_model(content, inputs).items():
        assert_close(got, want[name])


@pytest.mark.parametrize("operator", SEQUENCES)
@pytest.mark.parametrize("is_hybrid", [False, True])
def test_an_open_length(operator, is_hybrid):
    model = ann.load(recurrent(operator, is_hybrid, steps=-1, time_major=True))
    assert chooses_layers_late(model) == (is_hybrid and operator.endswith("RNN"))
    for steps in (3, 1):
        fixed = ann.load(recurrent(operator, is_hybrid, steps=steps, time_major=True))
        inputs = {"x": sample(steps, BATCH, FEATURES)}
        for got, want in zip(model.run(inputs).values(), fixed.run(inputs).values(), strict=True):
            assert_close(got, want)


@pytest.mark.parametrize("operator", BOTH_WAYS)
def test_hybrid_weights_for_an_auxiliary_input_are_refused(operator):
    with pytest.raises(ann.UnsupportedError, match="auxiliary weights has data type quantised int8"):
        ann.load(recurrent(operator, is_hybrid=True, auxiliary="features", time_major=True))
