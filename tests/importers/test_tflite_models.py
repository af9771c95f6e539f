"""Trained TFLite models against LiteRT's reference kernels, with the same bits on every instruction set."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.tensor.dimensions import is_known
from tests.support.bits import TARGETS
from tests.support.buffers import sample
from tests.support.models import asset, run_model
from tests.support.tflite_files import LiteRT

pytestmark = pytest.mark.host_only

FLOAT_MODELS = {
    **dict.fromkeys(["ad01_f32", "resnet8_f32", "vww_f32", "mnist_lstm_f32"], 1e-4),
    **dict.fromkeys(["mp_face_detection_short_range", "mp_face_landmark"], 1e-4),
    "kws_hybrid": 2e-2,
}


def seeded(model, seed, batch=1):
    [(name, info)] = model.inputs.items()
    shape = [size if is_known(size) else batch for size in info.shape]
    if not info.quantization:
        return {name: sample(*shape, seed=seed)}
    # Noise of many levels and spreads, so that the layers see more than one narrow range.
    return {name: sample(*shape, seed=seed, mean=seed * 6 - 57, spread=4 + seed % 5 * 18).clip(-128, 127).astype("i1")}


@pytest.mark.parametrize(("name", "tolerance"), FLOAT_MODELS.items())
def test_float_model(name, tolerance):
    content = asset(f"models/{name}.tflite").read_bytes()
    model = ann.load(content)
    for seed in range(3):
        inputs = seeded(model, seed, batch=1 + seed)
        outputs = model.run(inputs) if seed else run_model(content, inputs, TARGETS)
        expected = LiteRT(content).run(inputs)
        assert list(outputs) == list(expected)
        for got, want in zip(outputs.values(), expected.values()):
            assert got.shape == want.shape
            assert abs(got - want).max() <= tolerance * (np.ptp(want) or abs(want).max())
