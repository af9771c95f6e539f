"""Trained models against ONNX Runtime, with the same bits on every instruction set."""

import numpy as np
import pytest

from tests.support.bits import TARGETS
from tests.support.buffers import sample
from tests.support.models import asset, run_model, run_onnxruntime

pytestmark = pytest.mark.host_only


def quiet(*shape):
    return sample(*shape, spread=0.1)


def picture(*shape):
    return sample(*shape, mean=0.5, spread=0.25)


# Scalar is left out for the models whose fixed sizes would take it many seconds.
VECTOR_TARGETS = [target for target in TARGETS if target[0] != "scalar"] or TARGETS[:1]
MODELS = [
    ("dtln", {"input_2": abs(quiet(1, 1, 257)), "input_3": quiet(1, 2, 128, 2)}, TARGETS),
    ("style_instancenorm", {"image": picture(1, 3, 20, 24)}, TARGETS),
    ("super_resolution", {"input": picture(1, 1, 224, 224)}, VECTOR_TARGETS),
]


def compare(path, inputs, targets):
    outputs = run_model(path, inputs, targets)
    for name, want in run_onnxruntime(path, inputs).items():
        assert outputs[name].shape == want.shape
        assert abs(outputs[name] - want).max() <= 1e-3 * (np.ptp(want) or abs(want).max())


@pytest.mark.parametrize(("name", "inputs", "targets"), MODELS, ids=[name for name, _, _ in MODELS])
def test_model(name, inputs, targets):
    compare(asset(f"models/{name}.onnx"), inputs, targets)
