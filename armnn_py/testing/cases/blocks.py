import itertools
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.tensor import TensorInfo
from armnn_py.testing.buffers import sample
from armnn_py.testing.cases.common import HALVES, TAILS, constant, make
from armnn_py.testing.sweep import Case, Cases, refuses, sweeps


def _product(
    rows: int, depth: int, columns: int, *addends: Any, dtype: Any = "float32", zeros: str = "", **fields: Any
) -> Case:
    params = make(ann.MatMulNBitsDescriptor, depth=depth, use_zero_points=bool(zeros), **fields)
    random, shape = np.random.default_rng([rows, depth, columns]), (columns, -(-depth // params.block_size))
    codes = random.integers(0, 256, (*shape, params.block_size * params.bits // 8), np.uint8)
    weights = [codes, sample(*shape, dtype=dtype, spread=0.5 / 2**params.bits)]
    weights += [random.uniform(0, 2**params.bits, shape).astype(zeros)] if zeros else []
    x = sample(rows, depth, dtype=dtype)
    return Case(params, x, *map(constant, weights), *addends, tolerance=2e-4 if x.itemsize == 4 else None)


@sweeps(ann.MatMulNBitsDescriptor)
def codings() -> Cases:
    """A byte holds its earlier code in the low bits. The last block is whole, and its tail holds anything."""
    for bits, block_size, zeros in itertools.product((2, 4, 8), (16, 32, 48, 128), ("", "uint8")):
        for quantizes, rows in ((False, 1), (True, 7)):
            yield _product(rows, 150, 37, bits=bits, block_size=block_size, zeros=zeros, quantize_input=quantizes)
    yield _product(5, 150, 37, zeros="float32")


@sweeps(ann.MatMulNBitsDescriptor)
def tails() -> Cases:
    """Each size lies around the sizes of vectors and tiles."""
    for sizes in zip(TAILS, TAILS[5:] + TAILS[:5], TAILS[9:] + TAILS[:9]):
        for quantizes in (False, True):
            yield _product(*sizes, quantize_input=quantizes)


@sweeps(ann.MatMulNBitsDescriptor)
def sizes() -> Cases:
    """An empty batch, no inputs, tensors large enough to be shared among threads, and the 16-bit floats."""
    for quantizes in (False, True):
        for each in ((0, 32, 4), (2, 0, 4), (1, 256, 700), (3, 96, 150), (37, 130, 270)):
            yield _product(*each, quantize_input=quantizes)
        for dtype in HALVES:
            yield _product(5, 130, 9, dtype=dtype, quantize_input=quantizes)


@sweeps(ann.MatMulNBitsDescriptor)
def epilogues() -> Cases:
    """The bias comes first. Then a residual is added, or multiplies if it is a gate, and the activation comes last."""
    for rows, quantizes, gated in itertools.product((2, 9), (False, True), (False, True)):
        fields: dict[str, Any] = {"residual": True, "gated": gated, "activation": "silu", "quantize_input": quantizes}
        yield _product(rows, 64, 43, sample(43), sample(rows, 43), **fields)


@sweeps(ann.MatMulNBitsDescriptor)
def variables() -> Cases:
    """Weights need not be constant. Without `depth`, all blocks are full."""
    codes = np.random.default_rng(0).integers(0, 256, (21, 2, 16), np.uint8)
    yield Case(ann.MatMulNBitsDescriptor(), sample(2, 3, 64), codes, sample(21, 2, spread=0.1), tolerance=2e-4)


_CODES = TensorInfo((5, 2, 16), "uint8")
refuses(ann.MatMulNBitsDescriptor(bits=3), (1, 64), _CODES, (5, 2), match="bits is 3")
refuses(ann.MatMulNBitsDescriptor(block_size=24), (1, 64), _CODES, (5, 2), match="block_size is 24")
refuses(ann.MatMulNBitsDescriptor(), (1, 63), _CODES, (5, 2), match="63 features")
refuses(ann.MatMulNBitsDescriptor(depth=65), (1, 65), _CODES, (5, 2), match="codes")
refuses(ann.MatMulNBitsDescriptor(), (1, 64), _CODES, (5, 3), match="scales")
refuses(ann.MatMulNBitsDescriptor(gated=True), (1, 64), _CODES, (5, 2), match="gated")
refuses(
    ann.MatMulNBitsDescriptor(use_zero_points=True, quantize_input=True),
    (1, 64),
    _CODES,
    (5, 2),
    (5, 2),
    match="zero points",
)
