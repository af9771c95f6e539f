"""Trained TFLite models against LiteRT's reference kernels, with the same bits on every instruction set."""

import flatbuffers
import numpy as np
import pytest

import armnn_py as ann
from armnn_py.tensor.dimensions import is_known
from armnn_py.testing import sample
from tests.support.bits import TARGETS
from tests.support.models import asset, peer, run_model
from tests.support.tflite_files import LiteRT

pytestmark = pytest.mark.host_only

FLOAT_MODELS = {
    **dict.fromkeys(["ad01_f32", "resnet8_f32", "vww_f32", "mnist_lstm_f32"], 1e-4),
    **dict.fromkeys(["mp_face_detection_short_range", "mp_face_landmark"], 1e-4),
    "kws_hybrid": 2e-2,
}


def targets_for(content):
    """Scalar would take seconds for the larger models."""
    return TARGETS if len(content) < 150_000 else [target for target in TARGETS if target[0] != "scalar"][-3:]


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
        outputs = model.run(inputs) if seed else run_model(content, inputs, targets_for(content))
        expected = LiteRT(content).run(inputs)
        assert list(outputs) == list(expected)
        for got, want in zip(outputs.values(), expected.values()):
            assert got.shape == want.shape
            assert abs(got - want).max() <= tolerance * (np.ptp(want) or abs(want).max())


INT8_MODELS = ["ad01", "kws", "micro_speech", "mnist_lstm", "resnet8", "vww", "mobilenet_v2"]


@pytest.mark.parametrize("name", INT8_MODELS)
def test_every_layer_of_an_int8_model_equals_litert_bit_for_bit(name):
    """The model as it is, with its fusions, and once more with the result of every node as an output."""
    content = asset(f"models/{name}_int8.tflite").read_bytes()
    file = peer("ai_edge_litert.schema_py_generated").ModelT.InitFromPackedBuf(content)
    results = file.subgraphs[0].outputs = [index for node in file.subgraphs[0].operators for index in node.outputs]
    (written := flatbuffers.Builder()).Finish(file.Pack(written), b"TFL3")
    model, opened = ann.load(content), ann.load(written.Output())
    oracle = LiteRT(content, experimental_preserve_all_tensors=True)
    for seed in range(20):
        inputs = seeded(model, seed)
        oracle.reset()
        [want] = oracle.run(inputs).values()
        for index, (layer, got) in zip(results, opened.run(inputs).items(), strict=True):
            assert np.array_equal(got, oracle.interpreter.get_tensor(index)), f"{layer}, with seed {seed}"
        [got] = (model.run(inputs) if seed else run_model(content, inputs, targets_for(content))).values()
        assert np.array_equal(got, want)


def test_a_batch_of_int8_samples_equals_litert():
    content = asset("models/kws_int8.tflite").read_bytes()
    inputs = seeded(model := ann.load(content), 9, batch=5)
    assert np.array_equal(model.run(inputs)["Identity"], LiteRT(content).run(inputs)["Identity"])
