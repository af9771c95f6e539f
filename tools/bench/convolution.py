"""Layers with weights. The convolutions are models of four in a row, so that changes of layout count once."""

import math
from collections.abc import Iterator
from functools import partial

from bench import peers
from bench.harness import Case, Runner, group, random

LAYERS = 4


def _chain(channels: int, side: int, kernel: int, groups: int, threads: int) -> tuple[Runner, dict[str, Runner]]:
    shape = channels, channels // groups, kernel, kernel
    weights = random(LAYERS, *shape, scale=math.prod(shape[1:]) ** -0.5)
    constants = {f"w{i}": weights[i] for i in range(LAYERS)} | {f"b{i}": random(channels) for i in range(LAYERS)}
    names = ["x", *(f"t{i}" for i in range(1, LAYERS)), "y"]
    attributes = f"<group = {groups}, kernel_shape = {[kernel] * 2}, pads = {[kernel // 2] * 4}>"
    body = " ".join(f"{names[i + 1]} = Conv {attributes} ({names[i]}, w{i}, b{i})" for i in range(LAYERS))
    inputs = {"x": random(1, channels, side, side)}
    return peers.against_all(peers.onnx_model(body, inputs, constants), inputs, threads)


def _chain_case(name: str, channels: int, side: int, kernel: int, groups: int, threads: int) -> Case:
    prepare = partial(_chain, channels, side, kernel, groups, threads)
    if groups > 1:
        return Case(name, prepare, moved_bytes=LAYERS * 8 * channels * side**2)
    return Case(name, prepare, multiply_adds=LAYERS * (channels * side * kernel) ** 2)


def _product(rows: int, depth: int, columns: int, threads: int) -> tuple[Runner, dict[str, Runner]]:
    inputs, weights = {"x": random(rows, depth)}, random(depth, columns, scale=depth**-0.5)
    model = peers.onnx_model("y = MatMul(x, w)", inputs, {"w": weights})
    torch = peers.pytorch(threads)
    x, w, y = map(torch.from_numpy, (inputs["x"], weights, random(rows, columns)))
    others = peers.onnx_peers(model, inputs, threads) | {"PyTorch": lambda: torch.mm(x, w, out=y)}
    return peers.ours(model, inputs, threads), others


@group("conv3x3")
def three_by_three(threads: int) -> Iterator[Case]:
    """The share of the peak counts a direct convolution's multiply-adds, so Winograd can pass 100%."""
    for channels, side in ((32, 112), (64, 56), (128, 28), (256, 14)):
        yield _chain_case(f"4 of {channels} channels at {side}", channels, side, 3, 1, threads)


@group("products")
def products(threads: int) -> Iterator[Case]:
    for sizes in ((128, 384, 1536), (384, 768, 768)):
        yield Case("×".join(map(str, sizes)), partial(_product, *sizes, threads), multiply_adds=math.prod(sizes))
    yield Case("1×2048×1000", partial(_product, 1, 2048, 1000, threads), moved_bytes=4 * 2048 * 1000)
    yield _chain_case("4 1×1 of 256 at 28", 256, 28, 1, 1, threads)
    yield _chain_case("4 depthwise 3×3 of 144 at 56", 144, 56, 3, 144, threads)
