import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import armnn_py as ann
from armnn_py.tensor import Array
from bench import peers
from bench.harness import Case, Runner, group, random, workload_runner

Runners = tuple[Runner, dict[str, Runner]]


class Resize(NamedTuple):
    method: Any
    shape: tuple[int, int, int, int]
    sizes: tuple[int, int]

    @property
    def result_shape(self) -> tuple[int, ...]:
        return (*self.shape[:2], *self.sizes)

    def descriptor(self, **fields: Any) -> ann.ResamplingDescriptor:
        return ann.ResamplingDescriptor(method=self.method, sizes=self.sizes, **fields)


RESIZES = [
    Resize("linear", (1, 64, 64, 64), (128, 128)),
    Resize("linear", (1, 3, 1080, 1920), (224, 224)),
    Resize("linear", (1, 19, 64, 128), (512, 1024)),
    Resize("nearest", (1, 256, 20, 20), (40, 40)),
]


def _pytorch(resize: Resize, x: Array, threads: int) -> Runner:
    torch = peers.pytorch(threads)
    mode = "bilinear" if resize.method == "linear" else "nearest"
    return partial(torch.nn.functional.interpolate, torch.from_numpy(x), resize.sizes, mode=mode)


def _channels_first(resize: Resize, threads: int) -> Runners:
    x = random(*resize.shape)
    # Nearest is written as exporters write it, which is the form that the peers have a fast path for.
    attributes = {
        "linear": 'mode="linear"',
        "nearest": 'coordinate_transformation_mode="asymmetric", nearest_mode="floor"',
    }[resize.method]
    model = peers.onnx_model(
        f'y = Resize<{attributes}>(x, "", "", sizes)', {"x": x}, {"sizes": np.array(resize.result_shape)}
    )
    others = peers.onnx_peers(model, {"x": x}, threads) | {"PyTorch": _pytorch(resize, x, threads)}
    return workload_runner(resize.descriptor(), x, threads=threads), others


def _channels_last(resize: Resize, threads: int) -> Runners:
    batch, channels, *spatial = resize.shape
    x = random(batch, *spatial, channels)
    theirs = _pytorch(resize, x.transpose(0, 3, 1, 2), threads)
    ours = workload_runner(resize.descriptor(data_layout="NHWC"), x, threads=threads)
    return ours, {"PyTorch": lambda: theirs().permute(0, 2, 3, 1)}


def _backward(resize: Resize, threads: int) -> Runners:
    torch, gradient = peers.pytorch(threads), random(*resize.result_shape)
    arguments = torch.from_numpy(gradient), resize.sizes, resize.shape
    if resize.method == "linear":
        theirs = partial(torch.ops.aten.upsample_bilinear2d_backward.default, *arguments, False)
    else:
        theirs = partial(torch.ops.aten.upsample_nearest2d_backward.default, *arguments)
    params = resize.descriptor(propagation="backward_data", source_sizes=resize.shape[2:])
    return workload_runner(params, gradient, threads=threads), {"PyTorch": theirs}


@group("resize")
def cases(threads: int) -> Iterator[Case]:
    for resize in RESIZES:
        name = f"{resize.method} {'×'.join(map(str, resize.shape))} → {'×'.join(map(str, resize.sizes))}"
        moved = 4 * (math.prod(resize.shape) + math.prod(resize.result_shape))
        for series, prepare in (("", _channels_first), ("NHWC", _channels_last), ("backward", _backward)):
            yield Case(name, partial(prepare, resize, threads), series=series, moved_bytes=moved)
    for resize in (Resize("nearest", (1, 8, 200, 300), (400, 600)), Resize("nearest", (1, 32, 100, 150), (200, 300))):
        name = f"nearest {'×'.join(map(str, resize.shape))} ×2"
        moved = 20 * math.prod(resize.shape)
        yield Case(name, partial(_channels_last, resize, threads), series="style, NHWC", moved_bytes=moved)
