"""Trained models against ONNX Runtime, with the same bits on every instruction set."""

import tracemalloc

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.bits import TARGETS
from tests.support.models import asset, peer, run_model, run_onnxruntime, workloads_run

pytestmark = pytest.mark.host_only


def quiet(*shape):
    return sample(*shape, spread=0.1)


def picture(*shape):
    return sample(*shape, mean=0.5, spread=0.25)


# Scalar is left out for the models whose fixed sizes would take it many seconds.
VECTOR_TARGETS = [target for target in TARGETS if target[0] != "scalar"] or TARGETS[:1]
MODELS = [
    ("dtln", {"input_2": abs(quiet(1, 1, 257)), "input_3": quiet(1, 2, 128, 2)}, TARGETS),
    (
        "gtcrn",
        {
            "mix": sample(1, 257, 1, 2),
            "conv_cache": quiet(2, 1, 16, 16, 33),
            "tra_cache": quiet(2, 3, 1, 1, 16),
            "inter_cache": quiet(2, 1, 33, 16),
        },
        TARGETS,
    ),
    (
        "magika",
        {"bytes": np.resize(np.frombuffer(b"def f(x):\n    return x\n", "u1"), (1, 2048)).astype("i4")},
        TARGETS,
    ),
    ("ppocr_cls", {"x": sample(2, 3, 48, 64, spread=0.5)}, TARGETS),
    ("silero_vad", {"input": quiet(2, 576), "state": quiet(2, 2, 128), "sr": np.array(16000)}, TARGETS),
    ("silero_vad", {"input": quiet(2, 288), "state": quiet(2, 2, 128), "sr": np.array(8000)}, TARGETS),
    ("silero_vad_sequence", {"input": quiet(7, 576), "h": quiet(1, 1, 128), "c": quiet(1, 1, 128)}, TARGETS),
    ("style_decomposed", {"image": picture(1, 3, 20, 24), "style_weights": np.eye(26, dtype="f4")[3]}, TARGETS),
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


@pytest.mark.parametrize(
    ("name", "operator", "count"),
    [
        ("magika", "LayerNormalization", 2),
        ("gtcrn", "LayerNormalization", 4),
        ("style_decomposed", "InstanceNormalization", 18),
    ],
)
def test_every_written_out_norm_is_fused(name, operator, count):
    [inputs] = (inputs for model, inputs, _ in MODELS if model == name)
    assert workloads_run(ann.load(asset(f"models/{name}.onnx")), inputs).count(operator) == count


@pytest.fixture(scope="module")
def minilm_path():
    return peer("huggingface_hub").hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


@pytest.fixture(scope="module")
def minilm(minilm_path):
    return ann.load(minilm_path)


def tokens(batch, length):
    ids = np.random.default_rng(length).integers(1000, 30000, (batch, length))
    mask = np.arange(length) < length - np.arange(batch)[:, None]
    return {"input_ids": ids, "attention_mask": mask.astype(np.int64), "token_type_ids": ids % 2}


def test_minilm(minilm_path):
    compare(minilm_path, tokens(2, 5), TARGETS)


def test_minilm_has_the_same_bits_alone_and_in_a_batch(minilm):
    for length in (1, 19):
        batch = tokens(3, length)
        [together] = minilm.run(batch).values()
        for row, want in enumerate(together):
            [alone] = minilm.run({name: x[row : row + 1] for name, x in batch.items()}).values()
            assert alone.tobytes() == want.tobytes()


def test_minilm_is_fused_into_a_few_kinds_of_layer(minilm):
    workloads = [name for name in workloads_run(minilm, tokens(1, 8)) if name != "Reshape"]
    assert [workloads.count(name) for name in ("FullyConnected", "Attention", "LayerNormalization")] == [36, 6, 13]
    assert len(workloads) < 70


def test_minilm_shares_its_weights_between_lengths(minilm):
    minilm.run(tokens(1, 20))
    tracemalloc.start()
    try:
        for length in (2, 3, 4):
            minilm.run(tokens(1, length))
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()


def test_resnet18_calls_the_cat_a_cat(tmp_path):
    peer("safetensors"), peer("huggingface_hub"), asset("images/chelsea.png")
    from bench.resnet18 import normalized, resnet18
    from bench.vision import photo

    path, inputs = tmp_path / "resnet18.onnx", {"x": normalized(photo("chelsea", 224, 224))}
    path.write_bytes(resnet18())
    compare(path, inputs, VECTOR_TARGETS)
    assert ann.load(path).run(inputs)["y"].argmax() == 285
