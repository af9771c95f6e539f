"""The models that are simulated, each with its inputs."""

import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import onnx

import armnn_py as ann
from armnn_py.tensor import Array
from armnn_py.tensor.dimensions import is_known
from bench import peers
from bench.harness import random
from tests.support.language_models import genai

Case = tuple[bytes, Mapping[str, Array]]


def from_file(path: Path, *shape: int) -> Case:
    """With seeded inputs. An open size is 1, unless the shape is given."""
    inputs = {}
    for name, info in ann.load(path).inputs.items():
        x = random(*(shape or (n if is_known(n) else 1 for n in info.shape)), scale=40 if info.quantization else 1)
        inputs[name] = x.clip(-128, 127).astype(info.data_type.dtype)
    return path.read_bytes(), inputs


def _node(text: str, shape: tuple[int, ...], **constants: Array) -> Case:
    return peers.onnx_model(text, inputs := {"x": random(*shape)}, constants), inputs


def _encoder_layer(tokens: int = 48, width: int = 384, heads: int = 12) -> Case:
    """Of MiniLM's shape, as PyTorch writes it."""
    constants = {"heads": np.array([0, 0, heads, -1]), "joined": np.array([0, 0, width])}
    numbers = {"root": 32**0.5, "two": 2**0.5, "one": 1, "half": 0.5}
    constants |= {name: np.array(x, np.float32) for name, x in numbers.items()}

    def dense(y: str, x: str, depth: int, columns: int) -> str:
        weights = random(depth, columns, len(constants))[..., 0] / np.float32(depth**0.5)
        constants.update({f"{y}_w": weights, f"{y}_b": random(columns, scale=0.1)})
        return f"{y}_p = MatMul({x}, {y}_w) {y} = Add({y}_p, {y}_b)"

    def normalized(y: str, x: str, skip: str) -> str:
        constants.update({f"{y}_g": 1 + random(width, scale=0.1), f"{y}_h": random(width, scale=0.1)})
        return f"{y}_s = Add({x}, {skip}) {y} = LayerNormalization({y}_s, {y}_g, {y}_h)"

    lines = [
        f"{dense(y, 'x', width, width)} {y}_r = Reshape({y}, heads) {y}_t = Transpose<perm = {order}>({y}_r)"
        for y, order in (("q", [0, 2, 1, 3]), ("k", [0, 2, 3, 1]), ("v", [0, 2, 1, 3]))
    ]
    lines += ["s = MatMul(q_t, k_t) d = Div(s, root) p = Softmax(d) c = MatMul(p, v_t)"]
    lines += ["t = Transpose<perm = [0, 2, 1, 3]>(c) j = Reshape(t, joined)", dense("o", "j", width, width)]
    lines += [normalized("a", "o", "x"), dense("u", "a", width, 4 * width)]
    lines += ["e = Div(u, two) f = Erf(e) g = Add(f, one) h = Mul(u, g) i = Mul(h, half)"]
    lines += [dense("n", "i", 4 * width, width), normalized("y", "n", "a")]
    return _node("\n".join(lines), (1, tokens, width), **constants)


def _in_dynamic_int8(make: Callable[[], Case]) -> Case:
    from onnxruntime.quantization import quantize_dynamic

    content, inputs = make()
    with tempfile.TemporaryDirectory() as folder:
        quantize_dynamic(onnx.load_model_from_string(content), path := Path(folder, "model.onnx"))
        return path.read_bytes(), inputs


def _decoder(tokens: int, past: int) -> Case:
    content = genai(size=64, inner=704)
    inputs = {"input_ids": np.arange(tokens)[None], "attention_mask": np.ones((1, past + tokens), np.int64)}
    return content, {name: inputs.get(name, random(1, 2, past, 64)) for name in ann.load(content).inputs}


_MODELS = peers.ASSETS / "models"
_TFLITE = "resnet8_f32 vww_f32 mp_face_landmark resnet8_int8 vww_int8 kws_int8 mobilenet_v2_int8"
GROUPS: dict[str, dict[str, Callable[[], Case]]] = {
    "LiteRT": {name: partial(from_file, _MODELS / f"{name}.tflite") for name in _TFLITE.split()},
    "ONNX Runtime": {
        "encoder_f32": _encoder_layer,
        "encoder_int8": partial(_in_dynamic_int8, _encoder_layer),
        "ppocr_cls": partial(from_file, _MODELS / "ppocr_cls.onnx", 1, 3, 48, 192),
        "instance_norm": partial(
            _node, "y = InstanceNormalization(x, g, b)", (1, 128, 56, 56), g=random(128), b=random(128)
        ),
        "layer_norm": partial(_node, "y = LayerNormalization(x, g, b)", (128, 384), g=random(384), b=random(384)),
        "resize": partial(
            _node, 'y = Resize<mode = "linear">(x, "", "", s)', (1, 64, 64, 64), s=np.array([1, 64, 128, 128])
        ),
        "lstm": partial(
            _node,
            "y = LSTM<hidden_size = 64>(x, w, r, b)",
            (100, 1, 64),
            w=random(1, 256, 64, scale=0.1),
            r=random(1, 256, 64, scale=0.12),
            b=random(1, 512),
        ),
        "decoder_token": partial(_decoder, 1, 32),
        "decoder_prompt": partial(_decoder, 32, 0),
    },
}
CASES = {name: make for group in GROUPS.values() for name, make in group.items()}


def written(name: str, folder: Path) -> Path:
    """A case or a model's file. Its inputs lie beside it."""
    content, inputs = CASES[name]() if name in CASES else from_file(Path(name))
    path = folder / f"{Path(name).stem}.{'tflite' if content[4:8] == b'TFL3' else 'onnx'}"
    path.write_bytes(content)
    np.savez(f"{path}.npz", allow_pickle=False, **inputs)
    return path
