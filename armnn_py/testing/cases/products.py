import itertools
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py import DataLayout
from armnn_py.testing.buffers import awkward, sample
from armnn_py.testing.cases.common import DENORMAL, HALVES, TAILS, constant, image, make
from armnn_py.testing.sweep import HAS_WINDOW, NAN_SPREADERS, Case, Cases, sweeps

_CONVOLUTIONS = ann.ConvolutionDescriptor, ann.TransposeConvolutionDescriptor
_PRODUCTS = ann.FullyConnectedDescriptor, ann.BatchMatMulDescriptor
# Winograd's transforms cost some digits.
_TOLERANCE = 2e-4
# They also mix a whole tile.
NAN_SPREADERS.append(lambda params: isinstance(params, _CONVOLUTIONS))
HAS_WINDOW.update(_CONVOLUTIONS)


def _convolutions(
    shape: tuple[int, ...], outputs: int, kernel: tuple[int, ...], dtype: Any = "float32", **fields: Any
) -> Cases:
    """In both layouts, by whichever of the two operators has these fields. `shape` is channels first."""
    for descriptor, layout in itertools.product(_CONVOLUTIONS, DataLayout):
        if fields.keys() <= vars(descriptor()).keys():
            x = image(layout, *shape, dtype=dtype)
            weights = image(layout, outputs, shape[1] // fields.get("groups", 1), *kernel, dtype=dtype, spread=0.2)
            params = descriptor(data_layout=layout, **fields)
            tolerance = _TOLERANCE if x.itemsize == 4 else None
            yield Case(params, x, constant(weights), constant(sample(outputs, dtype=dtype)), tolerance=tolerance)


def _products(rows: int, depth: int, columns: int, dtype: Any = "float32") -> Cases:
    x, weights = sample(rows, depth, dtype=dtype), sample(columns, depth, seed=1, dtype=dtype, spread=0.2)
    tolerance = _TOLERANCE if x.itemsize == 4 else None
    yield Case(ann.FullyConnectedDescriptor(), x, constant(weights), sample(columns, dtype=dtype), tolerance=tolerance)
    yield Case(ann.BatchMatMulDescriptor(), x, weights.T.copy(), tolerance=tolerance)


@sweeps(*_CONVOLUTIONS)
def layouts() -> Cases:
    """`data_layout` orders the axes of both the data and the weights, at every rank. In some cases all are one size."""
    yield from _convolutions((3, 3, 3, 3), 3, (3, 3), padding=1)
    yield from _convolutions((2, 3, 6, 7), 5, (2, 3))
    yield from _convolutions((2, 3, 11), 5, (3,))
    yield from _convolutions((1, 2, 4, 3, 5), 3, (2, 1, 3))


@sweeps(*_CONVOLUTIONS, *_PRODUCTS)
def tails() -> Cases:
    """Each size lies around the sizes of vectors and tiles: the last rows, columns and terms need a shorter step."""
    for first, second, third in zip(TAILS, TAILS[5:] + TAILS[:5], TAILS[9:] + TAILS[:9]):
        yield from _convolutions((1, second, 2, first), third, (1, 1))
        yield from _products(first, second, third)


@sweeps(*_CONVOLUTIONS, *_PRODUCTS)
def sizes() -> Cases:
    """An empty batch, and tensors large enough to be shared among threads."""
    yield from _convolutions((0, 3, 5, 5), 4, (3, 3))
    yield from _convolutions((1, 16, 13, 14), 17, (3, 3), padding=1)
    yield from _products(0, 5, 4)
    yield from _products(37, 130, 70)


@sweeps(*_CONVOLUTIONS, *_PRODUCTS)
def halves() -> Cases:
    """The 16-bit floats are summed in float32 and rounded once."""
    for dtype in HALVES:
        yield from _convolutions((1, 9, 5, 6), 5, (3, 3), dtype)
        yield from _products(5, 130, 9, dtype)


@sweeps(*_CONVOLUTIONS, *_PRODUCTS)
def denormals() -> Cases:
    """Denormals are kept. A workload that flushes them must declare `keeps_denormals = False`."""
    for case in (*_convolutions((1, 3, 5, 6), 4, (2, 2)), *_products(5, 7, 9)):
        tiny = sample(*case.info.inputs[0].shape, spread=DENORMAL)
        yield Case(case.params, tiny, case.inputs[1], tolerance=_TOLERANCE, judge="scaled")


@sweeps(*_CONVOLUTIONS)
def windows() -> Cases:
    """Strides, dilations and padding, which may differ by axis and by side."""
    variants: list[dict[str, Any]] = [
        {"strides": (2, 3)},
        {"dilations": (2, 1), "padding": ((0, 2), (1, 0))},
        {"strides": 2, "padding": "same"},
        {"strides": 2, "padding": "same_lower"},
        {"padding": 2, "padding_mode": "reflect"},
        {"padding": 1, "padding_mode": "edge"},
        {"strides": 2, "padding": 1, "output_padding": (1, 0)},
        {"strides": 2, "padding": "same", "output_sizes": (13, 16)},
    ]
    for fields in variants:
        yield from _convolutions((1, 3, 7, 8), 4, (3, 3), **fields)


@sweeps(*_CONVOLUTIONS)
def groups() -> Cases:
    """Each group of outputs reads its own group of inputs. With one input in each, that is depthwise."""
    for channels, outputs, count in ((6, 4, 2), (19, 19, 19), (5, 10, 5)):
        yield from _convolutions((2, channels, 5, 6), outputs, (3, 3), groups=count, padding=1)


@sweeps(*_CONVOLUTIONS, ann.FullyConnectedDescriptor)
def epilogues() -> Cases:
    """The bias may be left out, weights need not be constant, and a residual is added before the activation."""
    yield from _convolutions((1, 3, 5, 6), 4, (2, 2), activation="relu")
    x, weights, dense = sample(2, 3, 5, 6), sample(4, 3, 1, 1), sample(4, 6)
    for descriptor in _CONVOLUTIONS:
        yield Case(descriptor(), x, weights)
    fused = {"residual": True, "activation": "relu"}
    yield Case(make(ann.ConvolutionDescriptor, **fused), x, weights, sample(4), sample(2, 4, 5, 6))
    yield Case(ann.FullyConnectedDescriptor(), x, dense)
    yield Case(make(ann.FullyConnectedDescriptor, **fused), x, dense, sample(4), sample(2, 3, 5, 4))


@sweeps(ann.ConvolutionDescriptor)
def algorithms() -> Cases:
    """Whichever is asked for, the result is the same convolution, up to the edges of the last tiles."""
    for algorithm in ann.ConvolutionAlgorithm:
        yield from _convolutions((1, 5, 7, 9), 6, (3, 3), padding=1, algorithm=algorithm)


@sweeps(*_PRODUCTS)
def transposes() -> Cases:
    """Either operand may be transposed. These are square, so that only the values tell."""
    x, y = sample(2, 5, 5), sample(5, 5)
    for first, second in itertools.product([False, True], repeat=2):
        yield Case(ann.BatchMatMulDescriptor(transpose_x=first, transpose_y=second), x, y)
    for transposed in (False, True):
        yield Case(ann.FullyConnectedDescriptor(transpose_weights=transposed), x, y)


@sweeps(ann.BatchMatMulDescriptor)
def batches() -> Cases:
    """Leading axes broadcast, and a vector is a row or a column, as in numpy.matmul."""
    for first, second in (((2, 1, 3, 5), (4, 5, 6)), ((3, 5), (2, 5, 6)), ((5,), (2, 5, 6)), ((2, 3, 5), (5,))):
        yield Case(ann.BatchMatMulDescriptor(), sample(*first), sample(*second))


@sweeps(ann.BatchMatMulDescriptor, ann.FullyConnectedDescriptor)
def integers() -> Cases:
    """Products of 32- and 64-bit integers are exact, and wrap around."""
    for dtype in ("int32", "uint32", "int64", "uint64"):
        x, y = np.resize(awkward(dtype), (2, 7, 5)), np.resize(awkward(dtype), (43, 5))
        yield Case(ann.BatchMatMulDescriptor(transpose_y=True), x, y)
        yield Case(ann.FullyConnectedDescriptor(), x, constant(y), y[:, 0].copy())
