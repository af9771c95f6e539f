from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image

from armnn_py.tensor import Array
from benchmarks import peers
from benchmarks.harness import Case, Runner, group


def _photo(name: str, width: int, height: int) -> Array:
    picture = Image.open(peers.ASSETS / "images" / f"{name}.png").convert("RGB").resize((width, height))
    return np.ascontiguousarray(np.asarray(picture, np.float32).transpose(2, 0, 1)[None] / 255)


def _model(name: str, inputs: peers.Inputs, threads: int) -> tuple[Runner, dict[str, Runner]]:
    model = (peers.ASSETS / "models" / f"{name}.onnx").read_bytes()
    others = peers.onnx_peers(model, inputs, threads) | {"ncnn": peers.ncnn(model, inputs, threads)}
    return peers.ours(model, inputs, threads), others


@group("vision")
def cases(threads: int) -> Iterator[Case]:
    inputs = {"image": _photo("coffee", 600, 400)}
    yield Case("style_instancenorm 600×400", partial(_model, "style_instancenorm", inputs, threads))
