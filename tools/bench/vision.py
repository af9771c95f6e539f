from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from PIL import Image

from armnn_py.tensor import Array
from bench import peers
from bench.harness import Case, Runner, group
from bench.resnet18 import normalized, resnet18


def photo(name: str, width: int, height: int) -> Array:
    picture = Image.open(peers.ASSETS / "images" / f"{name}.png").convert("RGB").resize((width, height))
    return np.ascontiguousarray(np.asarray(picture, np.float32).transpose(2, 0, 1)[None] / 255)


def models(width: int, height: int, side: int) -> dict[str, tuple[Callable[[], bytes], peers.Inputs]]:
    """Each model's reader and inputs. The two style models take any size."""

    def stored(name: str) -> Callable[[], bytes]:
        return (peers.ASSETS / "models" / f"{name}.onnx").read_bytes

    style = {"image": photo("coffee", side, side), "style_weights": np.eye(26, dtype=np.float32)[0]}
    return {
        "style_instancenorm": (stored("style_instancenorm"), {"image": photo("coffee", width, height)}),
        "style_decomposed": (stored("style_decomposed"), style),
        "super_resolution": (stored("super_resolution"), {"input": photo("astronaut", 224, 224)[:, 1:2]}),
        "resnet18": (resnet18, {"x": normalized(photo("chelsea", 224, 224))}),
    }


def _prepare(read: Callable[[], bytes], inputs: peers.Inputs, threads: int) -> tuple[Runner, dict[str, Runner]]:
    return peers.against_all(read(), inputs, threads)


@group("vision")
def cases(threads: int) -> Iterator[Case]:
    for name, (read, inputs) in models(600, 400, 256).items():
        height, width = next(iter(inputs.values())).shape[2:]
        yield Case(f"{name} {width}×{height}", partial(_prepare, read, inputs, threads))
