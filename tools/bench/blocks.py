"""Blocks of the kinds that MobileNets, OCR nets, U-Nets, detectors and audio models are made of."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from armnn_py.tensor import Array
from bench import peers
from bench.harness import Case, Runner, group, random


class Block:
    """Writes a model in ONNX's text syntax. Its methods take and return the names of tensors."""

    def __init__(self, *shape: int) -> None:
        self.inputs, self._rank = {"x": random(*shape)}, len(shape) - 2
        self._nodes: list[str] = []
        self._constants: dict[str, Array] = {}
        self._channels = {"x": shape[1]}

    def node(self, operator: str, *inputs: str, channels: int = 0) -> str:
        name = f"t{len(self._nodes)}"
        self._nodes.append(f"{name} = {operator} ({', '.join(inputs)})")
        self._channels[name] = channels or self._channels[inputs[0]]
        return name

    def _weights(self, *shape: int, depth: int) -> str:
        name = f"w{len(self._constants)}"
        self._constants[name] = random(*shape, scale=depth**-0.5)
        return name

    def conv(self, x: str, filters: int, kernel: int = 1, stride: int = 1, dilation: int = 1, groups: int = 1) -> str:
        shape, rank = (self._channels[x] // groups, *[kernel] * self._rank), self._rank
        window = f"kernel_shape = {[kernel] * rank}, strides = {[stride] * rank}, dilations = {[dilation] * rank}"
        operator = f"Conv <group = {groups}, {window}, pads = {[kernel // 2 * dilation] * 2 * rank}>"
        weights, bias = self._weights(filters, *shape, depth=math.prod(shape)), self._weights(filters, depth=1)
        return self.node(operator, x, weights, bias, channels=filters)

    def upsample(self, x: str, filters: int, kernel: int, stride: int) -> str:
        rank, channels = self._rank, self._channels[x]
        window = f"kernel_shape = {[kernel] * rank}, strides = {[stride] * rank}"
        operator = f"ConvTranspose <{window}, pads = {[(kernel - stride) // 2] * 2 * rank}>"
        weights = self._weights(channels, filters, *[kernel] * rank, depth=channels)
        return self.node(operator, x, weights, self._weights(filters, depth=1), channels=filters)

    def concat(self, *inputs: str) -> str:
        return self.node("Concat <axis = 1>", *inputs, channels=sum(self._channels[x] for x in inputs))

    def model(self) -> bytes:
        body = " ".join([*self._nodes[:-1], "y =" + self._nodes[-1].partition("=")[2]])
        return peers.onnx_model(body, self.inputs, self._constants)


def _inverted_residuals(channels: int, wide: int, side: int, kernel: int, stride: int, excites: bool = False) -> Block:
    block, x = Block(1, channels, side, side), "x"
    for step in (stride, 1, 1):
        y = block.node("HardSwish", block.conv(x, wide))
        y = block.node("Relu", block.conv(y, wide, kernel, step, groups=wide))
        if excites:
            squeezed = block.node("Relu", block.conv(block.node("GlobalAveragePool", y), wide // 4))
            y = block.node("Mul", y, block.node("HardSigmoid", block.conv(squeezed, wide)))
        x = block.node("Add", x, block.conv(y, channels)) if step == 1 else block.conv(y, channels)
    return block


def _plain(shape: tuple[int, ...], kernel: int, dilations: tuple[int, ...] = (1, 1, 1), groups: int = 1) -> Block:
    block, x = Block(1, *shape), "x"
    for dilation in dilations:
        x = block.node("Relu", block.conv(x, shape[0], kernel, dilation=dilation, groups=groups))
    return block


def _u_net() -> Block:
    block = Block(1, 3, 128, 128)
    skip = block.node("Relu", block.conv(block.node("Relu", block.conv("x", 32, 3)), 32, 3))
    x = block.node("MaxPool <kernel_shape = [2, 2], strides = [2, 2]>", skip)
    x = block.upsample(block.node("Relu", block.conv(x, 64, 3)), 32, 2, 2)
    block.conv(block.node("Relu", block.conv(block.concat(skip, x), 32, 3)), 2)
    return block


def _detector() -> Block:
    block = Block(1, 32, 80, 80)

    def gated(x: str, filters: int, kernel: int, stride: int = 1) -> str:
        y = block.conv(x, filters, kernel, stride)
        return block.node("Mul", y, block.node("Sigmoid", y))

    x = gated("x", 64, 3, 2)
    left, right = gated(x, 32, 1), gated(x, 32, 1)
    gated(block.concat(left, block.node("Add", right, gated(gated(right, 32, 3), 32, 3))), 64, 1)
    return block


def _vocoder() -> Block:
    block = Block(1, 128, 250)
    x = block.upsample("x", 64, 16, 8)
    for kernel, dilation in ((3, 1), (7, 3), (11, 5)):
        y = block.conv(block.node("LeakyRelu <alpha = 0.1>", x), 64, kernel, dilation=dilation)
        x = block.node("Add", x, y)
    return block


BLOCKS: dict[str, Callable[[], Block]] = {
    "depthwise 3×3, stride 2, 96 at 112": partial(_inverted_residuals, 16, 96, 112, 3, 2),
    "depthwise 3×3, stride 2, 64 at 320": partial(_inverted_residuals, 16, 64, 320, 3, 2),
    "depthwise 5×5, excited, 240 at 28": partial(_inverted_residuals, 40, 240, 28, 5, 1, excites=True),
    "depthwise 5×5, excited, 576 at 7": partial(_inverted_residuals, 96, 576, 7, 5, 1, excites=True),
    "depthwise 3×3, 58 to 116 at 28": partial(_inverted_residuals, 58, 116, 28, 3, 1),
    "3×3 of 21 at 64": partial(_plain, (21, 64, 64), 3),
    "3×3 of 256 at 4": partial(_plain, (256, 4, 4), 3),
    "3×3 of 64 at 48, dilated": partial(_plain, (64, 48, 48), 3, (2, 4, 6)),
    "3×3 of 128 at 28, 32 groups": partial(_plain, (128, 28, 28), 3, groups=32),
    "5×5 of 32 at 64": partial(_plain, (32, 64, 64), 5),
    "1-D, 5 taps of 64 at 8000": partial(_plain, (64, 8000), 5),
    "1-D depthwise, 31 taps of 256 at 1000": partial(_plain, (256, 1000), 31, groups=256),
    "U-Net at 128": _u_net,
    "detector stage at 80": _detector,
    "vocoder stage at 2000": _vocoder,
}


def _prepare(build: Callable[[], Block], threads: int) -> tuple[Runner, dict[str, Runner]]:
    block = build()
    return peers.against_all(block.model(), block.inputs, threads)


def _ocr(threads: int) -> tuple[Runner, dict[str, Runner]]:
    model, inputs = (peers.ASSETS / "models" / "ppocr_cls.onnx").read_bytes(), {"x": random(1, 3, 48, 192)}
    return peers.ours(model, inputs, threads), peers.onnx_peers(model, inputs, threads)


@group("blocks")
def cases(threads: int) -> Iterator[Case]:
    for name, build in BLOCKS.items():
        yield Case(name, partial(_prepare, build, threads))
    yield Case("ppocr_cls", partial(_ocr, threads))
