"""Records whole models on this machine, and verifies them on NEON through tools/arm."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))

from armnn_py.cli import main
from armnn_py.testing import sample
from tests.support.models import ROOT, asset, onnx_model, photo

# One process for all, since Python starts slowly under qemu. It prints each verdict, then its status.
VERIFY_EACH = """
import sys
from armnn_py.cli import main
for model, recording in zip(sys.argv[1::2], sys.argv[2::2]):
    print(main(["verify", model, recording]))
"""

ENCODER_LAYER = """
    q{n} = MatMul(x{n}, wq{n})   k{n} = MatMul(x{n}, wk{n})   v{n} = MatMul(x{n}, wv{n})
    qs{n} = Reshape(q{n}, heads) ks{n} = Reshape(k{n}, heads) vs{n} = Reshape(v{n}, heads)
    qt{n} = Transpose <perm = [0, 2, 1, 3]> (qs{n})
    kt{n} = Transpose <perm = [0, 2, 3, 1]> (ks{n})
    vt{n} = Transpose <perm = [0, 2, 1, 3]> (vs{n})
    scores{n} = MatMul(qt{n}, kt{n}) scaled{n} = Mul(scores{n}, scale) shares{n} = Softmax(scaled{n})
    mixed{n} = MatMul(shares{n}, vt{n})
    back{n} = Transpose <perm = [0, 2, 1, 3]> (mixed{n})
    joined{n} = Reshape(back{n}, merged) attended{n} = MatMul(joined{n}, wo{n})
    first{n} = Add(x{n}, attended{n}) normed{n} = LayerNormalization(first{n}, gamma{n}, beta{n})
    wide{n} = MatMul(normed{n}, up{n}) active{n} = Gelu(wide{n}) narrow{n} = MatMul(active{n}, down{n})
    second{n} = Add(normed{n}, narrow{n}) x{next} = LayerNormalization(second{n}, gamma{n}, beta{n})
"""


def transformer(width: int = 48) -> bytes:
    """Two encoder layers of four heads, with seeded weights."""
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(["wq", "wk", "wv", "wo"], (width, width))
    shapes |= {"up": (width, 4 * width), "down": (4 * width, width), "gamma": (width,), "beta": (width,)}
    names = [(f"{name}{n}", shape) for n in range(2) for name, shape in shapes.items()]
    weights = {name: sample(*shape, seed=seed, spread=0.2) for seed, (name, shape) in enumerate(names)}
    layers = "".join(ENCODER_LAYER.format(n=n, next=n + 1) for n in range(2))
    graph = f"g (float[1, T, {width}] x0) => (float[1, T, {width}] x2) {{ {layers} }}"
    heads, merged, scale = [0, 0, 4, -1], [0, 0, -1], np.float32(0.3)
    return bytes(onnx_model(graph, opset=20, heads=heads, merged=merged, scale=scale, **weights))


def change_a_digest(source: Path, target: Path) -> str:
    """Returns the name of the layer, which is in the middle of the model."""
    arrays = dict(np.load(source))
    manifest = json.loads(arrays["manifest"].item())
    layer = manifest["layers"][len(manifest["layers"]) // 2]
    layer["digest"] = layer["digest"][::-1]
    arrays["manifest"] = np.array(json.dumps(manifest))
    np.savez(target, **arrays)
    return str(layer["layer"])


def check(folder: Path) -> None:
    (folder / "transformer.onnx").write_bytes(transformer())
    np.save(folder / "crop.npy", photo("astronaut")[..., 100:124, 200:232])
    models = {
        asset("models/style_instancenorm.onnx"): [str(folder / "crop.npy")],
        asset("models/silero_vad_sequence.onnx"): ["--shape", "input=5x576"],
        asset("models/resnet8_int8.tflite"): [],
        folder / "transformer.onnx": ["--shape", "T=21"],
    }
    jobs = []
    for model, inputs in models.items():
        recording = folder / f"{model.stem}.npz"
        if main(["record", str(model), *inputs, "-o", str(recording)]):
            sys.exit(f"cannot record {model}")
        jobs.append((model, recording, "bit-identical", "0"))
    layer = change_a_digest(recording, folder / "changed.npz")
    jobs.append((model, folder / "changed.npz", f"The first layer that differs is {layer!r}", "1"))

    command = [ROOT / "tools/arm", "-c", VERIFY_EACH, *(path for job in jobs for path in job[:2])]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    for (_, recording, start, expected), verdict, status in zip(jobs, lines[::2], lines[1::2], strict=True):
        print(f"{recording.name}: {verdict}")
        if status != expected or not verdict.startswith(start) or not verdict.endswith("with neon."):
            sys.exit(f"expected status {expected} and {start!r}, on NEON")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        check(Path(name))
