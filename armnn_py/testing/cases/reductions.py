import itertools
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py import DataLayout
from armnn_py.tensor import Array
from armnn_py.testing.buffers import sample
from armnn_py.testing.cases.common import DENORMAL, HALVES, TAILS, image, make, quantized, whole
from armnn_py.testing.sweep import Case, Cases, sweeps

_KEEPING_SHAPE = ann.SoftmaxDescriptor, ann.LpNormalizationDescriptor, ann.CumulativeSumDescriptor
_SEARCHES = ann.ArgMinMaxDescriptor, ann.TopKDescriptor
_ALONG_AN_AXIS = *_KEEPING_SHAPE, *_SEARCHES, ann.ReduceDescriptor


def _along(x: Array, axis: int, **options: Any) -> Cases:
    for descriptor in _KEEPING_SHAPE:
        yield Case(descriptor(axis=axis), x, **options)
    yield Case(ann.ReduceDescriptor(axes=axis), x, **options)
    yield Case(ann.ArgMinMaxDescriptor(axis=axis), x)
    yield Case(ann.TopKDescriptor(k=min(x.shape[axis], 3), axis=axis), x, tolerance=0)


@sweeps(*_ALONG_AN_AXIS)
def tails() -> Cases:
    """Lengths around each vector size, along the axis and across it: the last elements need a shorter step."""
    for length, axis in itertools.product(TAILS, (0, 1)):
        yield from _along(sample(3, length), axis)


@sweeps(*_ALONG_AN_AXIS)
def axes() -> Cases:
    """Any axis, counted from either end, of a tensor whose axes have one size; no rows; and enough for threads."""
    for axis in (0, 1, 2, -1, -3):
        yield from _along(sample(5, 5, 5), axis)
    for rows in (0, 700):
        yield from _along(sample(rows, 67), 1)


@sweeps(*_ALONG_AN_AXIS)
def halves() -> Cases:
    """The 16-bit floats are summed in float32 or better, and rounded once."""
    for dtype, axis in itertools.product(HALVES, (0, 1)):
        yield from _along(sample(33, 130, dtype=dtype, mean=1), axis)


@sweeps(*_KEEPING_SHAPE)
def in_place() -> Cases:
    """The output is the input's buffer: finish reading it before writing."""
    for axis in (0, 1):
        yield from _along(sample(5, 37), axis, in_place=True)


@sweeps(*_KEEPING_SHAPE, ann.ReduceDescriptor)
def parameters() -> Cases:
    """The descriptor's other fields, and several axes at once."""
    x = sample(3, 4, 9, mean=1, spread=0.3)
    for axis in (-1, (0, 2)):
        yield Case(ann.SoftmaxDescriptor(axis=axis, beta=0.7), x)
        yield Case(ann.SoftmaxDescriptor(axis=axis, logarithm=True), x)
        yield Case(ann.LpNormalizationDescriptor(axis=axis, p=1), x - 1)
        yield Case(ann.LpNormalizationDescriptor(axis=axis, eps=100), x)
    for exclusive, reverse in itertools.product([False, True], repeat=2):
        yield Case(ann.CumulativeSumDescriptor(exclusive=exclusive, reverse=reverse), x)
        yield Case(ann.CumulativeSumDescriptor(exclusive=exclusive, reverse=reverse, multiplies=True), x)
    for operation, (reduced, keep) in itertools.product(ann.ReduceOperation, ((1, False), ((0, 2), True))):
        yield Case(make(ann.ReduceDescriptor, operation=operation, axes=reduced, keep_dims=keep), x - 0.5 * keep)
    yield Case(ann.ReduceDescriptor(), x)


@sweeps(ann.SoftmaxDescriptor, ann.ReduceDescriptor)
def large_inputs() -> Cases:
    """The exponentials overflow unless the maximum is subtracted first. −infinity has probability 0."""
    x = sample(3, 19, mean=1000, spread=5)
    x[1, 4] = -np.inf
    for logarithm in (False, True):
        yield Case(ann.SoftmaxDescriptor(logarithm=logarithm), x, tolerance=1e-4)
    yield Case(make(ann.ReduceDescriptor, operation="log_sum_exp", axes=1), x)


@sweeps(*_SEARCHES, ann.ReduceDescriptor, ann.CumulativeSumDescriptor)
def ties_and_integers() -> Cases:
    """Of equal values the first is found, unless the descriptor says `last`. Integers are exact."""
    for dtype in ("float32", "int32", "uint8"):
        x = whole(3, 37, dtype=dtype) % 5
        for function, last in itertools.product(ann.ArgMinMaxFunction, (False, True)):
            yield Case(ann.ArgMinMaxDescriptor(function=function, last=last, keep_dims=last), x)
        for largest in (True, False):
            yield Case(ann.TopKDescriptor(k=11, largest=largest), x)
        for operation in ("sum", "max", "min"):
            yield Case(make(ann.ReduceDescriptor, operation=operation, axes=1), x)
        yield Case(ann.CumulativeSumDescriptor(), x)


def _poolings(shape: tuple[int, ...], dtype: Any = "float32", **fields: Any) -> Cases:
    """On data below 0, so that padding with zeros shows in a maximum."""
    for algorithm, layout in itertools.product(("max", "average"), DataLayout):
        params = make(ann.PoolingDescriptor, **{"algorithm": algorithm, "data_layout": layout} | fields)
        yield Case(params, image(layout, *shape, dtype=dtype, mean=-2))


@sweeps(ann.PoolingDescriptor)
def layouts() -> Cases:
    """`data_layout` says which axis holds the channels, at every rank. In some cases all axes have one size."""
    for shape in ((4, 4, 4, 4), (2, 3, 9), (1, 2, 4, 5, 6), (0, 3, 4, 4), (2, 8, 61, 67)):
        yield from _poolings(shape, kernel=3, padding=1)


@sweeps(ann.PoolingDescriptor)
def channel_and_row_tails() -> Cases:
    """Channels and rows around each vector size: the last elements need a shorter step."""
    for length in TAILS:
        yield from _poolings((1, length, 2, length + 1), kernel=2)


@sweeps(ann.PoolingDescriptor)
def windows() -> Cases:
    """Padding never wins a maximum, and counts in an average only with `count_include_pad`."""
    variants: list[dict[str, Any]] = [
        {},
        {"kernel": (2, 3), "strides": (2, 1), "dilations": (1, 2)},
        {"kernel": 3, "strides": 2, "padding": "same"},
        {"kernel": 3, "strides": 2, "ceil_mode": True},
        {"kernel": 3, "padding": ((0, 1), (2, 1)), "count_include_pad": True},
        {"kernel": 2, "algorithm": "l2"},
        {"kernel": 2, "algorithm": "sum"},
    ]
    for fields in variants:
        yield from _poolings((1, 3, 7, 8), **fields)


@sweeps(ann.PoolingDescriptor, ann.ReduceDescriptor, ann.CumulativeSumDescriptor)
def denormals() -> Cases:
    """Denormals are kept. A workload that flushes them must declare `keeps_denormals = False`."""
    x = sample(2, 3, 4, 5, spread=DENORMAL)
    for algorithm, layout in itertools.product(("max", "average"), DataLayout):
        yield Case(make(ann.PoolingDescriptor, algorithm=algorithm, kernel=2, data_layout=layout), x, judge="scaled")
    for operation in ("sum", "mean", "max", "min"):
        yield Case(make(ann.ReduceDescriptor, operation=operation, axes=-1), x, judge="scaled")
    yield Case(ann.CumulativeSumDescriptor(), x, judge="scaled")


@sweeps(ann.PoolingDescriptor)
def types() -> Cases:
    """The 16-bit floats are summed in float32. A maximum of 8-bit data keeps its quantisation."""
    for dtype in HALVES:
        yield from _poolings((1, 3, 9, 19), dtype)
    yield Case(ann.PoolingDescriptor(kernel=2, padding=1), quantized(whole(1, 3, 5, 19, dtype="int8") - 120, 0.5, 3))
