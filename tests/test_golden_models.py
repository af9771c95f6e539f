"""Pinned digests of trained models' outputs, under the rule of test_golden.py."""

import pytest

import armnn_py as ann
from armnn_py.tensor.digest import digest, sha256
from armnn_py.testing import sample
from tests.importers.onnx.test_models import MODELS, picture, tokens
from tests.importers.tflite.test_models import seeded
from tests.support.models import asset, peer

ONNX_INPUTS = {f"{name}.onnx": inputs for name, inputs, _ in reversed(MODELS)} | {
    # Large enough for every kind of Winograd.
    "style_instancenorm.onnx": {"image": picture(1, 3, 64, 96)},
}
DIGESTS = {
    "ad01_f32.tflite": "e5ee12012a379f0b",
    "ad01_int8.tflite": "4548b1cb4d5b8e59",
    "dtln.onnx": "9c58b78b720f3166",
    "gtcrn.onnx": "afdf45de76872ac9",
    "kws_hybrid.tflite": "fda1dbb28b09fb6a",
    "kws_int8.tflite": "ad1f892c446a6d09",
    "magika.onnx": "62452d3727f5a893",
    "micro_speech_int8.tflite": "0e00a535e6835e1e",
    "mnist_lstm_f32.tflite": "7ea1a48a0ace6ad3",
    "mnist_lstm_int8.tflite": "b6b5f189e3ea4815",
    "mobilenet_v2_int8.tflite": "4642f9a41f851f1f",
    "mp_face_detection_short_range.tflite": "e093f49b92ab602b",
    "mp_face_landmark.tflite": "2a060cd5521717d6",
    "ppocr_cls.onnx": "ccf9e18a52fef439",
    "resnet8_f32.tflite": "45858b82debf7d69",
    "resnet8_int8.tflite": "58f62f5b5232975e",
    "silero_vad.onnx": "2f8d16d903f6b818",
    "silero_vad_sequence.onnx": "870fa63036dc9c71",
    "style_decomposed.onnx": "837dea12d6918b4e",
    "style_instancenorm.onnx": "699fd9166c049722",
    "style_predict_qdq.onnx": "4f29dde750ba5f1a",
    "super_resolution.onnx": "1324528397890844",
    "vww_f32.tflite": "53ba09f3c6f55b7a",
    "vww_int8.tflite": "778a016169923e6f",
}
HUB_DIGESTS = {
    "model.onnx": "fb7bea8e4908298d",
    "model_quantized.onnx": "1987d0aa9e80b6c0",
}
QUICK_UNDER_QEMU = ["dtln.onnx", "gtcrn.onnx", "ad01_int8.tflite", "kws_hybrid.tflite", "resnet8_int8.tflite"]


def digest_of(outputs):
    return sha256(digest(y).encode() for y in outputs.values())[:16]


def inputs_of(name, model):
    if name.endswith(".tflite"):
        return seeded(model, 9)
    return ONNX_INPUTS.get(name) or {next(iter(model.inputs)): sample(1, 256, 256, 3, mean=0.5, spread=0.25)}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name in QUICK_UNDER_QEMU else pytest.mark.host_only) for name in DIGESTS]
)
def test_golden_digest_of_a_model(name):
    model = ann.load(asset(f"models/{name}"))
    assert digest_of(model.run(inputs_of(name, model))) == DIGESTS[name]


@pytest.mark.host_only
@pytest.mark.parametrize("name", HUB_DIGESTS)
def test_golden_digest_of_minilm(name):
    model = ann.load(peer("huggingface_hub").hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{name}"))
    assert digest_of(model.run(tokens(2, 21))) == HUB_DIGESTS[name]
