import itertools
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py import DataLayout
from armnn_py.tensor import Array
from armnn_py.testing.buffers import sample
from armnn_py.testing.cases.common import HALVES, TAILS, constant, image, make
from armnn_py.testing.sweep import Case, Cases, refuses, sweeps

_FROM_THE_DATA = ann.InstanceNormalizationDescriptor, ann.GroupNormalizationDescriptor
_BY_CHANNEL = *_FROM_THE_DATA, ann.BatchNormalizationDescriptor
_WITH_LAYOUT = *_BY_CHANNEL, ann.LocalResponseNormalizationDescriptor
_LAYER = ann.LayerNormalizationDescriptor


def _all_norms(layout: DataLayout, x: Array, **options: Any) -> Cases:
    channels = layout.split(x.shape)[1]
    gamma, beta, mean = (sample(channels, seed=seed) for seed in (1, 2, 3))
    groups = next((count for count in (3, 2) if channels % count == 0), 1)
    yield Case(ann.InstanceNormalizationDescriptor(eps=1e-3, data_layout=layout), x, gamma, beta, **options)
    yield Case(ann.GroupNormalizationDescriptor(groups=groups, eps=1e-3, data_layout=layout), x, gamma, beta, **options)
    yield Case(ann.BatchNormalizationDescriptor(data_layout=layout), x, gamma, beta, mean, mean * mean + 0.5, **options)
    yield Case(ann.LocalResponseNormalizationDescriptor(size=3, alpha=0.5, data_layout=layout), x, **options)
    scale, shift = (sample(x.shape[-1], seed=seed) for seed in (1, 2))
    yield Case(_LAYER(eps=1e-3, use_scale=True, use_shift=True), x, scale, shift, **options)


@sweeps(*_WITH_LAYOUT)
def layouts() -> Cases:
    """`data_layout` says which axis holds the channels, at every rank. In some cases all axes have one size."""
    for shape, layout in itertools.product([(4, 4, 4, 4), (2, 6, 5, 7), (2, 6, 11), (1, 3, 2, 4, 5)], DataLayout):
        yield from _all_norms(layout, image(layout, *shape))


@sweeps(*_WITH_LAYOUT, _LAYER)
def tails() -> Cases:
    """The innermost size lies around each vector size: the last elements need a shorter step."""
    for length in TAILS:
        yield from _all_norms(DataLayout.NCHW, sample(2, 3, 3, length), tolerance=1e-4)
        yield from _all_norms(DataLayout.NHWC, sample(2, 3, 2, length), tolerance=1e-4)


@sweeps(*_WITH_LAYOUT, _LAYER)
def sizes() -> Cases:
    """An empty batch, and tensors large enough to be shared among threads."""
    for shape, layout in itertools.product([(0, 3, 4, 4), (2, 6, 61, 67)], DataLayout):
        yield from _all_norms(layout, image(layout, *shape), tolerance=1e-4)


@sweeps(*_WITH_LAYOUT, _LAYER)
def halves() -> Cases:
    """The 16-bit floats are computed in float32, where their squares do not overflow, and rounded once."""
    for dtype, spread, layout in itertools.product(HALVES, (1, 9000), DataLayout):
        yield from _all_norms(layout, image(layout, 2, 6, 5, 7, dtype=dtype, spread=spread))


@sweeps(*_BY_CHANNEL, _LAYER)
def in_place() -> Cases:
    """The output is the first input's buffer: finish reading it before writing."""
    for layout in DataLayout:
        yield from _all_norms(layout, image(layout, 2, 6, 5, 7), in_place=True)


@sweeps(*_FROM_THE_DATA, _LAYER)
def large_means() -> Cases:
    """The mean is 1000 times the spread, so a one-pass variance, E[x²] − mean², loses its digits in float32.

    Subtract the mean before squaring.
    """
    for layout in DataLayout:
        yield from _all_norms(layout, image(layout, 1, 12, 12, 16, mean=1000), tolerance=5e-3)


@sweeps(*_FROM_THE_DATA, _LAYER)
def constant_data() -> Cases:
    """The variance is 0, so only `eps`, inside the root, keeps the result finite."""
    for layout in DataLayout:
        yield from _all_norms(layout, np.full((2, 4, 4, 4), 3, np.float32))


@sweeps(*_BY_CHANNEL, ann.LocalResponseNormalizationDescriptor)
def parameters() -> Cases:
    """The descriptor's other fields, a fused activation, and inputs that are left out or constant."""
    for layout in DataLayout:
        x, v = image(layout, 2, 6, 5, 7), sample(6, mean=2, spread=0.5)
        fused = {"data_layout": layout, "eps": 0.5, "activation": "relu"}
        yield Case(ann.InstanceNormalizationDescriptor(data_layout=layout), x)
        yield Case(ann.InstanceNormalizationDescriptor(gamma=1.5, beta=-0.25, eps=0.5, data_layout=layout), x)
        yield Case(make(ann.InstanceNormalizationDescriptor, **fused), x, constant(v), constant(-v))
        for groups in (1, 2, 6):
            yield Case(ann.GroupNormalizationDescriptor(groups=groups, data_layout=layout), x)
        yield Case(make(ann.GroupNormalizationDescriptor, groups=2, **fused), x, constant(v), constant(-v))
        yield Case(make(ann.BatchNormalizationDescriptor, **fused), x, *map(constant, (v, -v, v / 2, v * 2)))
        for size in (1, 4, 9):
            yield Case(
                ann.LocalResponseNormalizationDescriptor(size=size, alpha=2, beta=0.4, bias=3, data_layout=layout), x
            )


@sweeps(ann.LocalResponseNormalizationDescriptor)
def within_channel() -> Cases:
    """The window spans the spatial axes, and may be larger than they are."""
    for layout, size, spatial in itertools.product(DataLayout, (1, 3, 4, 15), ((9,), (5, 7), (2, 3, 4))):
        params = ann.LocalResponseNormalizationDescriptor(size=size, alpha=2, data_layout=layout, within_channel=True)
        yield Case(params, image(layout, 2, 3, *spatial))
    huge = sample(1, 2, 4, 5, spread=1.9e38)
    yield Case(ann.LocalResponseNormalizationDescriptor(size=3, alpha=1, beta=0.5, within_channel=True), huge)
    for dtype in ("float16", "float64"):
        yield Case(
            ann.LocalResponseNormalizationDescriptor(size=3, alpha=2, within_channel=True),
            sample(1, 2, 4, 5, dtype=dtype),
        )


def _layer_norm(shape: tuple[int, ...], **fields: Any) -> Case:
    params = _LAYER(**fields)
    rows, row = shape[: params.axis], shape[params.axis :]
    shapes = {"src": shape, "diff_dst": shape, "mean": rows, "variance": rows, "scale_shift": (2, *row)}
    inputs = {name: sample(*shapes.get(name, row), seed=seed) for seed, name in enumerate(params.input_names)}
    return Case(
        params, *(np.asarray(x * x + 0.5) if name == "variance" else x for name, x in inputs.items()), tolerance=1e-4
    )


@sweeps(_LAYER)
def propagation_kinds() -> Cases:
    """Each kind, with each form of scale and shift and of the statistics. They set which tensors there are."""
    forms = "", "use_scale", "use_shift", "use_scale_shift", "use_scale rms", "use_global_stats"
    for propagation, flags in itertools.product(ann.PropagationKind, forms):
        yield _layer_norm((3, 5, 19), propagation=propagation, **dict.fromkeys(flags.split(), True))
    yield _layer_norm((700, 67), propagation="backward", use_scale=True, use_shift=True)


@sweeps(_LAYER)
def axes() -> Cases:
    """The norm is over all axes from `axis` to the last."""
    return (_layer_norm((3, 3, 3, 3), axis=axis, use_scale=True) for axis in (0, 1, 2, -1))


refuses(ann.LocalResponseNormalizationDescriptor(size=256, within_channel=True), (1, 2, 3), match="at most 255")
