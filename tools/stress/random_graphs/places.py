"""Nodes that read or write at places which follow from the data."""

import math

import numpy as np

from stress.random_graphs.draft import NUMBERS, Draft, Misfit, Value, recipe


def _picture(g: Draft) -> Value:
    x = g.pick(("float32",), [4])
    if min(x.shape) < 1 or min(x.shape[2:]) < 2:
        raise Misfit
    return x


@recipe(0.5)
def pooling_indices(g: Draft) -> None:
    x, window = _picture(g), {"kernel_shape": g.numbers(2, 1, 2), "strides": g.numbers(2, 1, 2)}
    options = g.sometimes(storage_order=1)
    y, indices = g.add_with_outputs(2, "MaxPool", x, **window, **options)
    if not options and all((size - k) % n == 0 for size, k, n in zip(x.shape[2:], *window.values())):
        g.add("MaxUnpool", y, indices, **window)


@recipe(0.5)
def roi_align(g: Draft) -> None:
    x, count = _picture(g), g.one_of(1, 2, 5)
    corners = np.sort(g.array([count, 2, 2], "float32", -2, 12), 1).reshape(count, 4)
    options = g.sometimes(mode="max", output_height=2, output_width=3, sampling_ratio=2, spatial_scale=0.5)
    g.add("RoiAlign", x, corners, g.array([count], "int64", 0, x.shape[0]), **options)


@recipe(0.5)
def deform_conv(g: Draft) -> None:
    x, kernel = _picture(g), g.numbers(2, 1, 2)
    batch, channels, *sizes = x.shape
    group, offset_group = (g.one_of(*(n for n in (1, 1, 2, 3) if channels % n == 0)) for _ in range(2))
    taps, outputs = offset_group * math.prod(kernel), [size - k + 1 for size, k in zip(sizes, kernel)]
    weights = g.array([2 * group, channels // group, *kernel], "float32", -0.5, 0.5)
    offsets, mask = (g.array([batch, n * taps, *outputs], "float32") for n in (2, 1))
    g.add("DeformConv", x, weights, offsets, None, mask if g.chance() else None, group=group, offset_group=offset_group)


@recipe(0.5)
def col2im(g: Draft) -> None:
    x, stride = g.pick(("float32",), [3]), g.one_of(1, 2)
    if min(x.shape) < 1:
        raise Misfit
    block, rows = (g.one_of(*(n for n in (1, 2, 3) if size % n == 0)) for size in x.shape[1:])
    image = [rows, (x.shape[2] // rows - 1) * stride + block]
    g.add("Col2Im", x, np.array(image), np.array([1, block]), strides=[1, stride])


@recipe(0.3)
def cubic_sampling(g: Draft) -> None:
    x, options = _picture(g), g.sometimes(align_corners=1, padding_mode=g.one_of("border", "reflection"))
    grid = g.array([x.shape[0], *g.numbers(2, 1, 5), 2], "float32", -1.3, 1.3)
    g.add("GridSample", x, grid, mode="cubic" if g.opset >= 20 else "bicubic", **options)


@recipe(0.5)
def scatter_with_repeats(g: Draft) -> None:
    x = g.pick(NUMBERS, range(1, 5))
    axis = g.axis(x.rank)
    if x.shape[axis] == 0 or x.dtype == "float16":
        raise Misfit
    indices = g.array(x.shape, "int64", -x.shape[axis], x.shape[axis])
    reduction = g.one_of("add", *["max", "min"] * (g.opset >= 18))
    g.add("ScatterElements", x, indices, g.like(x.shape, x.dtype), axis=axis, reduction=reduction)


@recipe(0.5)
def suppression(g: Draft) -> None:
    scores = g.pick(("float32",), [3])
    boxes = g.array([scores.shape[0], scores.shape[2], 4], "float32", 0, 2)
    limits = np.array([g.one_of(1, 4, 2**62)]), g.array([1], "float32", 0, 1), g.array([1], "float32", -1, 1)
    g.add("NonMaxSuppression", boxes, scores, *limits[: g.one_of(2, 3)], **g.sometimes(center_point_box=1))
