"""Nodes with weights or windows, and what usually follows them."""

from typing import Any

import numpy as np

from stress.random_graphs.arithmetic import activated, scalar
from stress.random_graphs.draft import Draft, Misfit, Value, recipe

_PICTURES = (3, 4, 4, 4, 4, 5)
_COORDINATES = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")


def window_for(g: Draft, x: Value, dilates: bool = True) -> dict[str, Any]:
    """One that fits the input, and always covers some of it."""
    sizes = x.shape[2:]
    if 0 in x.shape[1:]:
        raise Misfit
    kernel = [g.one_of(1, 3, 3)] * len(sizes) if g.chance(0.6) else g.numbers(len(sizes), 1, 5 - len(sizes) // 2)
    window: dict[str, Any] = {"kernel_shape": kernel} | g.sometimes(strides=g.numbers(len(sizes), 1, 3))
    if g.chance(0.2) and all(k >= s for k, s in zip(kernel, window.get("strides", ()))):
        return window | {"auto_pad": g.one_of("SAME_UPPER", "SAME_LOWER")}
    if dilates and g.chance(0.2) and min(sizes) > 1:
        window["dilations"] = g.numbers(len(sizes), 1, 2)
    pads = [k // 2 if is_usual else g.random.randrange(k) for is_usual in [g.chance()] for k in kernel * 2]
    for size, k, dilation, *ends in zip(sizes, kernel, window.get("dilations", [1] * 3), pads, pads[len(sizes) :]):
        if size + sum(ends) <= (k - 1) * dilation:
            raise Misfit
    return window | {"pads": pads}


def _weights(g: Draft, x: Value, *shape: int) -> Value:
    return g.given(g.array(shape, x.dtype, -0.5, 0.5))


def _batch_norm(g: Draft, x: Value) -> Value:
    statistics = (g.array(x.shape[1:2], x.dtype, low) for low in (-2, -2, -2, 0.1))
    return g.add("BatchNormalization", x, *statistics, **g.sometimes(epsilon=0.01))


def _epilogue(g: Draft, y: Value, channels: list[int]) -> None:
    if g.chance(0.3):
        y = (
            _batch_norm(g, y)
            if len(channels) > 1 and g.chance()
            else g.add(g.one_of("Add", "Mul"), y, _weights(g, y, *channels))
        )
    if g.chance(0.3):
        y = g.add("Add", y, g.like(y.shape, y.dtype))
    if g.chance(0.4):
        activated(g, y)


def groups_and_filters(g: Draft, channels: int) -> tuple[int, int]:
    groups = g.one_of(1, 1, 1, channels, 2 - channels % 2)
    return groups, groups * (g.size() if groups < 3 else g.one_of(1, 1, 2))


@recipe(8)
def convolution(g: Draft) -> None:
    x = g.pick(ranks=_PICTURES)
    if g.chance(0.2) and min(x.shape[2:]) > 1:
        amounts = [0, 0, *g.numbers(x.rank - 2, 0, 1)] * 2
        x = g.add("Pad", x, pads=amounts, mode=g.one_of("constant", "reflect", "edge") if x.shape[0] else "constant")
    window, (groups, filters) = window_for(g, x), groups_and_filters(g, x.shape[1])
    weights = _weights(g, x, filters, x.shape[1] // groups, *window["kernel_shape"])
    y = g.add("Conv", x, weights, _weights(g, x, filters) if g.chance() else None, group=groups, **window)
    _epilogue(g, y, [filters] + [1] * (x.rank - 2))


@recipe(2)
def transposed_convolution(g: Draft) -> None:
    x = g.pick(ranks=_PICTURES)
    window, (groups, filters) = window_for(g, x), groups_and_filters(g, x.shape[1])
    window |= g.sometimes(output_padding=[g.random.randrange(s) for s in window.get("strides", [1] * (x.rank - 2))])
    pads, reach = window.get("pads"), zip(x.shape[2:], window["kernel_shape"])
    if not pads or any(size + k - 1 <= a + b for (size, k), a, b in zip(reach, pads, pads[x.rank - 2 :])):
        window = {name: window[name] for name in window.keys() - {"pads", "output_padding"}}
    weights = _weights(g, x, x.shape[1], filters // groups, *window["kernel_shape"])
    y = g.add("ConvTranspose", x, weights, _weights(g, x, filters) if g.chance() else None, group=groups, **window)
    _epilogue(g, y, [filters] + [1] * (x.rank - 2))


@recipe(4)
def pooling(g: Draft) -> None:
    x, kind = g.pick(ranks=_PICTURES), g.one_of("AveragePool", "AveragePool", "LpPool", "MaxPool", "MaxPool")
    window = window_for(g, x, dilates=kind == "MaxPool" or g.opset >= 19)
    if g.chance(0.2):
        g.add(f"Global{kind}", x)
        return
    # Before opset 22, ONNX's inference counts a last window that starts in the padding.
    if g.opset >= 22 and "pads" in window and "dilations" not in window:
        window |= g.sometimes(ceil_mode=1)
    g.add(kind, x, **window, **(g.sometimes(count_include_pad=1) if kind == "AveragePool" else {}))


@recipe(5)
def normalization(g: Draft) -> None:
    x = g.pick(ranks=_PICTURES)
    if 0 in x.shape[1:]:
        raise Misfit
    kind, channels = g.one_of("Batch", "Group", "Instance", "Instance", "LRN", "Layer", "Layer", "RMS"), x.shape[1]
    if kind == "Batch":
        y = _batch_norm(g, x)
    elif kind == "LRN":
        y = g.add(kind, x, size=g.one_of(1, 3, 5), **g.sometimes(alpha=0.5, beta=0.5, bias=2.0))
    elif kind in ("Layer", "RMS"):
        axis = g.one_of(-1, g.axis(x.rank))
        affine = [_weights(g, x, *x.shape[axis:]) for _ in range(1 + (kind == "Layer" and g.chance()))]
        y = g.add(f"{kind}Normalization", x, *affine, axis=axis, epsilon=1e-3)
    elif kind == "Instance" or g.opset >= 21:
        groups = {"num_groups": g.one_of(1, channels, 2 - channels % 2)} if kind == "Group" else {}
        y = g.add(f"{kind}Normalization", x, _weights(g, x, channels), _weights(g, x, channels), epsilon=1e-3, **groups)
    else:
        raise Misfit
    _epilogue(g, y, [channels] + [1] * (x.rank - 2))


@recipe(4)
def resize(g: Draft) -> None:
    x = g.pick(("float32",), (3, 4, 4, 4, 5))
    if 0 in x.shape:
        raise Misfit
    first = g.one_of(2, 2, 1)
    axes = range(first, first + x.rank - 2)
    factors = [g.one_of(0.5, 0.75, 1, 1.5, 2, 2, 3) if axis in axes else 1 for axis in range(x.rank)]
    scales = np.array([max(f, 1) if n == 1 or g.opset < 10 else f for f, n in zip(factors, x.shape)], np.float32)
    if g.opset < 11:
        g.add("Resize" if g.opset == 10 else "Upsample", x, scales, mode=g.one_of("nearest", "linear"))
        return
    mode, empty = g.one_of("nearest", "linear", "linear", "cubic"), np.zeros(0, np.float32)
    options = {
        "nearest": g.sometimes(nearest_mode=g.one_of("floor", "ceil", "round_prefer_ceil")),
        "linear": g.sometimes(antialias=1) if g.opset >= 18 else {},
        "cubic": g.sometimes(cubic_coeff_a=-0.5, exclude_outside=1),
    }[mode]
    sizes = np.array([g.random.randint(1, 2 * size) if axis in axes else size for axis, size in enumerate(x.shape)])
    absent = g.given(empty, as_input=0) if g.opset < 13 else None
    target = (scales,) if g.chance() else (absent, sizes)
    g.add("Resize", x, absent, *target, mode=mode, coordinate_transformation_mode=g.one_of(*_COORDINATES), **options)


@recipe(4)
def mat_mul(g: Draft) -> None:
    x, columns = g.pick(ranks=range(1, 6)), g.size()
    shape = g.one_of(
        [x.shape[-1]], *[[x.shape[-1], columns]] * 3, [*g.broadcasting(x.shape[:-2]), x.shape[-1], columns]
    )
    y = g.add("MatMul", x, _weights(g, x, *shape))
    _epilogue(g, y, list(y.shape[-1:]))


@recipe(2)
def gemm(g: Draft) -> None:
    x, columns, flips = g.pick(ranks=[2]), g.size(), g.sometimes(transA=1, transB=1)
    rows, depth = x.shape[:: -1 if "transA" in flips else 1]
    weights = _weights(g, x, *(depth, columns)[:: -1 if "transB" in flips else 1])
    bias = _weights(g, x, *g.broadcasting([rows, columns], may_grow=False)) if g.chance(0.8) else None
    _epilogue(g, g.add("Gemm", x, weights, bias, **flips, **g.sometimes(alpha=0.5, beta=2.0)), [columns])


@recipe()
def einsum(g: Draft) -> None:
    x = g.pick(ranks=range(1, 5))
    sizes = dict(zip("abcd", x.shape)) | {"z": g.size()}
    first, second = "abcd"[: x.rank], g.random.sample(list(sizes), g.random.randint(1, x.rank))
    letters = sorted({*first, *second})
    result = g.random.sample(letters, g.random.randint(0, len(letters)))
    other = _weights(g, x, *(sizes[letter] for letter in second))
    g.add("Einsum", x, other, equation=f"{first},{''.join(second)}->{''.join(result)}")


@recipe(2)
def attention(g: Draft) -> None:
    queries, length = g.pick(ranks=[4]), g.size()
    if 0 in queries.shape:
        raise Misfit
    keys, values = (g.like([*queries.shape[:2], length, queries.shape[3]], queries.dtype) for _ in range(2))
    mask = _weights(g, queries, queries.shape[2], length) if g.chance() else None
    if g.opset >= 23 and g.chance():
        g.add("Attention", queries, keys, values, mask, **g.sometimes(is_causal=1, scale=0.25))
        return
    scores = g.add("MatMul", queries, g.add("Transpose", keys, perm=[0, 1, 3, 2]))
    scores = g.add(g.one_of("Div", "Mul"), scores, scalar(queries, g.one_of(0.25, 2)))
    g.add("MatMul", g.add("Softmax", g.add("Add", scores, mask) if mask else scores, axis=3), values)


@recipe(2)
def recurrent(g: Draft) -> None:
    x, (kind, gates) = g.pick(("float32",), [3]), g.one_of(("GRU", 3), ("LSTM", 4), ("RNN", 1))
    if 0 in x.shape:
        raise Misfit
    direction, hidden = g.one_of("forward", "reverse", "bidirectional"), min(g.size(), 33)
    count, (steps, batch, depth) = 1 + (direction == "bidirectional"), x.shape
    named = g.sometimes(
        B=_weights(g, x, count, 2 * gates * hidden),
        sequence_lens=g.array([batch], "int32", 1, steps + 1),
        initial_h=_weights(g, x, count, batch, hidden),
    )
    if kind == "LSTM":
        named |= g.sometimes(initial_c=_weights(g, x, count, batch, hidden), P=_weights(g, x, count, 3 * hidden))
    elif kind == "GRU":
        named |= g.sometimes(linear_before_reset=1)
    # Small weights keep rounding errors from growing with each step.
    weights = (g.array([count, gates * hidden, size], x.dtype, -1 / size, 1 / size) for size in (depth, hidden))
    g.add_with_outputs(2 + (kind == "LSTM"), kind, x, *weights, hidden_size=hidden, direction=direction, **named)


@recipe(0.5)
def spectrum(g: Draft) -> None:
    signal = g.add("Unsqueeze", g.pick(("float32",), [2]), axes=[2])
    length = g.one_of(*range(2, min(signal.shape[1], 20) + 1))
    window = g.array([length], "float32", 0, 1) if g.chance() else None
    g.add("STFT", signal, np.array(g.one_of(1, 2, 5)), window, np.array(length), onesided=g.one_of(0, 1))


@recipe(0.5)
def embedding(g: Draft) -> None:
    """A lookup, written as a product with one-hot rows."""
    count = g.size()
    indices = g.given(g.array([*g.shape(2), 1], "int32", -1, count + 1), as_input=1)
    rows = g.add("Cast", g.add("Equal", indices, np.arange(count, dtype=np.int32)), to=1)
    g.add("MatMul", rows, _weights(g, rows, count, g.size()))


@recipe(0.5)
def grid_sample(g: Draft) -> None:
    x = g.pick(("float32",), [4])
    if min(x.shape) < 1 or min(x.shape[2:]) < 2:
        raise Misfit
    options = g.sometimes(mode="nearest", align_corners=1, padding_mode=g.one_of("border", "reflection"))
    g.add("GridSample", x, g.array([x.shape[0], *g.numbers(2, 1, 5), 2], x.dtype, -1.3, 1.3), **options)
