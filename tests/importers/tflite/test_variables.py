import pickle

import numpy as np
import pytest

import armnn_py as ann
from tests.importers.tflite.test_control_flow import assert_agree
from tests.support.tflite_files import Builder, LiteRT
from tests.support.tflite_subgraphs import assign, initialize, read, sample, variables_in_a_loop


def streaming(dtype="float32", quantization=None, grows=False):
    """It keeps its last frames, or all."""
    file = Builder()
    x = file.input("x", (1, 3), dtype, quantization)
    initialize(file, frames=(sample(2, 3) * 20).astype(dtype))
    frames = file.add("CONCATENATION", read(file, "frames", dtype, quantization), x)
    assign(file, "frames", frames if grows else file.add("SLICE", frames, [1, 0], [2, 3]))
    return file.build(file.add("ADD", frames, x)), {"x": (sample(1, 3) * 20).astype(dtype)}


@pytest.mark.host_only
@pytest.mark.parametrize(
    "make", [streaming, variables_in_a_loop, lambda: streaming("int8", (0.5, 4)), lambda: streaming(grows=True)]
)
def test_variables_start_from_the_files_values_and_carry_on(make):
    content, inputs = make()
    model = pickle.loads(pickle.dumps(ann.load(content)))
    for _ in range(2):
        state, oracle = model.new_state(), LiteRT(content)
        for factor in (1, -2, 3):
            frame = {"x": inputs["x"] * factor}
            assert_agree(model.run(frame, state=state), oracle.run(frame))
        for array in model.new_state().values():
            array[...] = 7


def test_a_run_without_a_state_is_refused():
    content, inputs = streaming()
    with pytest.raises(ann.InvalidArgumentError, match=r"\(frames\).*model.new_state\(\)"):
        ann.load(content).run(inputs)


def test_recordings_and_comparisons_start_from_a_new_state(tmp_path):
    content, inputs = variables_in_a_loop()
    model = ann.load(content)
    assert_agree(ann.record(model, inputs, tmp_path / "run.npz"), model.run(inputs, state=model.new_state()))
    assert ann.verify(model, tmp_path / "run.npz").bit_identical
    assert max(row.relative for row in ann.compare(model, inputs)) < 1e-6


def test_a_variable_that_is_assigned_first_needs_no_state():
    file = Builder()
    assign(file, "v", file.input("x", (2,)))
    model = ann.load(file.build(file.add("NEG", read(file, "v"))))
    assert np.array_equal(*model.run({"x": sample(2)}).values(), -sample(2))


@pytest.mark.parametrize(
    ("values", "assigned", "message"),
    [
        ({}, sample(2), "'v' is read before the file gives it a value"),
        ({"v": sample(2)}, sample(1, 2), "its rank changes"),
        ({"v": sample(2)}, np.int32([1, 2]), "starts as float32.*is assigned int32"),
    ],
)
def test_refusals(values, assigned, message):
    file = Builder()
    initialize(file, **values)
    y = read(file, "v")
    assign(file, "v", assigned)
    with pytest.raises(ann.ArmnnError, match=message):
        ann.load(file.build(y))
