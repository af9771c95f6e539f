import pickle

import numpy as np
import pytest

import armnn_py as ann
from tests.support.models import DATA
from tests.support.tflite_files import Builder
from tests.support.tflite_subgraphs import assign, initialize, read

X = np.float32([1, -2])


def counter(*names):
    """`step` adds to a variable, and `reset` replaces it."""
    file = Builder()
    other = file.subgraph()
    initialize(file, other, total=np.float32([10, 20]))
    x, z = file.input("step_x:0", (2,)), other.input("reset_x:0", (2,))
    assign(file, "total", y := file.add("ADD", read(file, "total"), x, out=file.tensor(name="Call:0")))
    other.outputs = [read(other, "total")]
    assign(other, "total", z)
    if "step" in names:
        file.signatures["step"] = {"amount": x}, {"total": y, "again": y}
    if "reset" in names:
        other.signatures["reset"] = {"value": z}, {"before": other.outputs[0]}
    return file, file.build(y)


def test_signatures_have_their_own_names_and_share_variables():
    _, content = counter("step", "reset")
    step, reset = (pickle.loads(pickle.dumps(ann.load(content, signature=name))) for name in ("step", "reset"))
    state = step.new_state()
    outputs = step.run({"amount": X}, state=state)
    assert outputs["total"].tolist() == outputs["again"].tolist() == [11, 18]
    assert reset.run({"value": X}, state=state)["before"].tolist() == [11, 18]
    assert step.run({"amount": X}, state=state)["total"].tolist() == [2, -4]


def test_one_signature_leaves_the_tensors_names():
    model = ann.load(counter("step")[1])
    assert [*model.inputs, *model.outputs] == ["step_x:0", "Call:0"]


def test_shapes_go_by_the_signatures_names():
    assert ann.load(counter("step")[1], signature="step", shapes={"amount": (1,)}).inputs["amount"].shape == (1,)


@pytest.mark.parametrize(
    ("names", "signature", "message"),
    [
        (("step", "reset"), None, "several signatures; choose one with signature=: 'step', 'reset'"),
        (("step", "reset"), "stop", "signature is 'stop'; the model has 'step', 'reset'"),
        ((), "step", "the model has none"),
        (("step",), 0, "expected the name"),
    ],
)
def test_the_choice_must_be_clear(names, signature, message):
    with pytest.raises(ann.InvalidArgumentError, match=message):
        ann.load(counter(*names)[1], signature=signature)


def test_onnx_has_none():
    with pytest.raises(ann.InvalidArgumentError, match="only a TFLite model"):
        ann.load(DATA / "cases/empty_batch/model.onnx", signature="serving_default")


@pytest.mark.parametrize("sides", [({}, {"y": 3}), ({"x": 0}, {"y": 99}), ({"x": 0, "again": 0}, {"y": 3})])
def test_a_signature_that_does_not_fit_is_damage(sides):
    file, _ = counter()
    file.signatures["step"] = sides
    with pytest.raises(ann.ParseError, match="'step' does not fit its subgraph"):
        ann.load(file.build(*file.outputs), signature="step")


def test_recordings_know_their_signature(tmp_path):
    _, content = counter("step", "reset")
    ann.record(ann.load(content, signature="reset"), {"value": X}, path := tmp_path / "run.npz")
    assert ann.verify(ann.load(content, signature="reset"), path).bit_identical
    with pytest.raises(ann.InvalidArgumentError, match="is of signature='reset', not 'step'"):
        ann.verify(ann.load(content, signature="step"), path)


def test_a_recording_with_the_tensors_names_fits_the_first_signature(tmp_path):
    _, content = counter("step")
    ann.record(ann.load(content), {"step_x:0": X}, path := tmp_path / "run.npz")
    assert "Output 'again' is equal" in ann.verify(ann.load(content, signature="step"), path).message
