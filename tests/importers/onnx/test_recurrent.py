import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.models import onnx_model, run_model, run_onnxruntime, workloads_run

pytestmark = pytest.mark.host_only

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def model_and_inputs(op, attributes, computed=()):
    count, rows = 2 if "bidirectional" in attributes else 1, GATES[op] * 6
    tensors = {
        "x": sample(5, 3, 4),
        "w": sample(count, rows, 4, spread=0.4),
        "r": sample(count, rows, 6, spread=0.4),
        "b": sample(count, 2 * rows, spread=0.3),
        "lengths": np.int32([5, 1, 3]),
        "h": sample(count, 3, 6, spread=0.5),
    }
    if op == "LSTM":
        tensors |= {"c": sample(count, 3, 6, seed=1), "p": sample(count, 18, spread=0.3)}
    outputs = "y, final_h" + ", final_c" * (op == "LSTM")
    node = f"{outputs} = {op}<hidden_size=6, {attributes}>({', '.join(tensors)})"
    inputs = {name: tensors.pop(name) for name in ("x", *computed)}
    declared = ", ".join(f"float{list(value.shape)} {name}" for name, value in inputs.items())
    return onnx_model(f"g ({declared}) => ({outputs}) {{ {node} }}", **tensors), inputs


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        *((op, f'direction="{direction}"') for op in GATES for direction in ("forward", "reverse", "bidirectional")),
        *((op, "clip=0.5") for op in GATES),
        ("GRU", 'linear_before_reset=1, direction="bidirectional"'),
        ("GRU", 'activations=["HardSigmoid", "Softsign"], activation_alpha=[0.3], activation_beta=[0.4]'),
        ("LSTM", "input_forget=1"),
        ("LSTM", 'activations=["Sigmoid", "Elu", "ScaledTanh"], activation_alpha=[0.7, 1.2], activation_beta=[0.6]'),
        ("RNN", 'activations=["Relu", "Softplus"], direction="bidirectional"'),
    ],
)
@pytest.mark.parametrize("computed", [(), ("w", "r", "b", "h")])
def test_attributes_mean_what_they_do_in_onnx_runtime(op, attributes, computed):
    model, inputs = model_and_inputs(op, attributes, computed)
    for got, want in zip(run_model(model, inputs).values(), run_onnxruntime(model, inputs).values(), strict=True):
        assert_close(got, want)


def test_constant_weights_are_arranged_at_load():
    model, inputs = model_and_inputs("LSTM", 'direction="forward"')
    assert set(workloads_run(ann.load(model), inputs)) <= {"Rnn", "Reshape", "Transpose"}


@pytest.mark.parametrize(
    ("attributes", "match"),
    [('direction="up"', "accepted: forward"), ('activations=["Sine", "Tanh"]', "'Sine'"), ("layout=1", "initial_h")],
)
def test_refusals(attributes, match):
    with pytest.raises(ann.ArmnnError, match=match):
        ann.load(model_and_inputs("GRU", attributes)[0])
