"""Nodes that move data, or make it from shapes."""

import math

import numpy as np
from onnx import numpy_helper

from stress.random_graphs.draft import ALL_TYPES, NUMBERS, Draft, Misfit, Value, recipe

_AXES = range(1, 6)


@recipe(6)
def transpose(g: Draft) -> None:
    x = g.pick(ALL_TYPES, _AXES)
    order = g.random.sample(range(x.rank), x.rank)
    layouts = [[0, x.rank - 1, *range(1, x.rank - 1)], [0, *range(2, x.rank), 1]] if x.rank > 2 else []
    g.add("Transpose", x, **({"perm": g.one_of(order, *layouts)} if g.chance(0.9) else {}))


@recipe(3)
def reshape(g: Draft) -> None:
    x = g.pick(ALL_TYPES, _AXES)
    kept = g.random.randrange(x.rank)
    rest = math.prod(x.shape[kept:])
    factor = g.one_of(*(size for size in range(1, 9) if rest % size == 0))
    if 0 in x.shape:
        g.add("Reshape", x, shape=[*x.shape[:kept], rest, factor], allowzero=1)
    elif g.chance():
        g.add(
            "Reshape", x, shape=[*(g.one_of(0, size) for size in x.shape[:kept]), factor, g.one_of(-1, rest // factor)]
        )
    else:
        # As exporters write it. The result's shape comes from a twin, since inference cannot follow the arithmetic.
        leading = g.add("Gather", g.add("Shape", x), np.arange(kept))
        sizes = g.add("Concat", leading, np.array([factor, -1]), axis=0)
        g.add("Reshape", x, shape=[*x.shape[:kept], factor, -1])
        g.nodes[-1].input[1] = sizes.name


@recipe(3)
def change_rank(g: Draft) -> None:
    x = g.pick(ALL_TYPES)
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    op_type, attributes = g.one_of(
        ("Flatten", {"axis": g.random.randint(0, x.rank)}),
        ("Squeeze", g.sometimes(axes=ones[:1]) if ones else {}),
        ("Unsqueeze", {"axes": [g.axis(x.rank + 1)]}),
        *((name, g.sometimes()) for name in ("Dropout", "Identity")),
    )
    g.add(op_type, x, **attributes)


@recipe(3)
def concat(g: Draft) -> None:
    x = g.pick(ALL_TYPES, _AXES)
    axis = g.axis(x.rank)
    parts = [x]
    for _ in range(g.one_of(0, 1, 1, 2, 3)):
        shape = list(x.shape)
        shape[axis] = g.one_of(0, 1, 3, *[shape[axis]] * 3)
        parts.insert(g.random.randint(0, len(parts)), g.like(shape, x.dtype))
    g.add("Concat", *parts, axis=axis)


@recipe(2)
def split(g: Draft) -> None:
    x = g.pick(ALL_TYPES, _AXES)
    axis = g.axis(x.rank)
    sizes = np.diff([0, *sorted(g.numbers(g.one_of(1, 2), 0, x.shape[axis])), x.shape[axis]])
    g.add_with_outputs(len(sizes), "Split", x, split=sizes, axis=axis)


@recipe(3)
def slice_(g: Draft) -> None:
    x = g.pick(ALL_TYPES, _AXES)
    axes = g.axes(x.rank)[:2]
    steps = [g.one_of(1, 1, 2, 3, -1, -2) if g.opset >= 10 else 1 for _ in axes]
    spans = [
        (g.one_of(0, 0, 1, -3, -99), g.one_of(2, 5, -1, 2**62, x.shape[axis]))[:: 1 if step > 0 else -1]
        for axis, step in zip(axes, steps)
    ]
    starts, ends = map(list, zip(*spans))
    g.add("Slice", x, starts=starts, ends=ends, axes=axes, **({"steps": steps} if set(steps) != {1} else {}))


@recipe(2)
def pad(g: Draft) -> None:
    x = g.pick(NUMBERS, _AXES)
    mode = g.one_of("constant", "constant", "edge", "reflect", *["wrap"] * (g.opset >= 19))
    if mode != "constant" and 0 in x.shape:
        raise Misfit
    lowest = [-1 if mode == "constant" and size > 2 else 0 for size in x.shape * 2]
    highest = [min(size - 1, 3) if mode == "reflect" else 3 for size in x.shape * 2]
    amounts = [g.random.randint(low, high) * g.chance() for low, high in zip(lowest, highest)]
    g.add("Pad", x, pads=amounts, mode=mode, **g.sometimes(constant_value=np.array(3, x.dtype)))


@recipe(2)
def repeat(g: Draft) -> None:
    x = g.pick(ALL_TYPES, _AXES)
    if g.chance():
        g.add("Tile", x, repeats=[g.one_of(*[1] * 9, 2, 2, 2, 3, 0) for _ in x.shape])
    else:
        g.add("Expand", x, shape=np.array([*g.one_of([], [2]), *(g.one_of(1, 3 if n == 1 else n) for n in x.shape)]))


@recipe()
def blocks(g: Draft) -> None:
    x, size = g.pick(ranks=[4]), g.one_of(1, 2, 2, 3)
    if x.shape[1] % size**2 == 0:
        g.add("DepthToSpace", x, blocksize=size, **g.sometimes(mode="CRD"))
    elif x.shape[2] % size == x.shape[3] % size == 0:
        g.add("SpaceToDepth", x, blocksize=size)


def _indices(g: Draft, shape: list[int], size: int) -> np.ndarray:
    if size == 0:
        raise Misfit
    return g.array(shape, g.one_of("int64", "int32"), -size * (g.opset >= 11), size)


def _distinct(g: Draft, size: int) -> np.ndarray:
    return np.array(g.random.sample(range(size), g.one_of(*range(1, size + 1))))


@recipe(3)
def gather(g: Draft) -> None:
    x, form = g.pick(ALL_TYPES, _AXES), g.one_of("Gather", "Gather", "GatherElements", "GatherND")
    axis = g.axis(x.rank)
    if form == "GatherND":
        batch = g.one_of(0, int(x.rank > 1 and g.opset >= 12))
        sizes = x.shape[batch : g.random.randint(batch + 1, x.rank)]
        indices = np.stack([_indices(g, [*x.shape[:batch], 3], size) for size in sizes], -1).astype(np.int64)
        g.add(form, x, indices, **({"batch_dims": 1} if batch else {}))
        return
    shape = g.numbers(g.one_of(0, 1, 2), 1, 4) if form == "Gather" else [min(n, g.size()) for n in x.shape]
    g.add(form, x, _indices(g, shape, x.shape[axis]), axis=axis)


@recipe(1.5)
def scatter(g: Draft) -> None:
    x = g.pick(NUMBERS, _AXES)
    combine = g.sometimes(reduction=g.one_of("add", "mul", *["max", "min"] * (g.opset >= 18)))
    if g.chance():
        rows = _distinct(g, x.shape[0])
        g.add("ScatterND", x, rows[:, None], g.like([len(rows), *x.shape[1:]], x.dtype), **combine)
        return
    axis = g.random.randrange(x.rank)
    places = _distinct(g, x.shape[axis])
    shape = [*x.shape[:axis], len(places), *x.shape[axis + 1 :]]
    indices = np.broadcast_to(places.reshape([-1] + [1] * (x.rank - axis - 1)), shape).copy()
    g.add("ScatterElements" if g.opset >= 11 else "Scatter", x, indices, g.like(shape, x.dtype), axis=axis, **combine)


@recipe(0.5)
def sequences(g: Draft) -> None:
    x = g.pick(ALL_TYPES, range(3, 5))
    if g.opset < 24:
        g.add("ReverseSequence", x, g.array(x.shape[1:2], "int64", min(1, x.shape[0]), x.shape[0] + 1))
        return
    update = g.like([*x.shape[:-2], 1, x.shape[-1]], x.dtype)
    g.add("TensorScatter", x, update, np.abs(_indices(g, [x.shape[0]], x.shape[-2]) + 1).astype(np.int64) // 2)


@recipe()
def pattern(g: Draft) -> None:
    x, form = g.pick(NUMBERS, [2]), g.one_of("EyeLike", "OneHot", "Trilu")
    if form == "OneHot":
        g.add(form, _indices(g, list(x.shape), 5), np.array(5), g.array([2], x.dtype, 0, 9), axis=g.axis(3))
    else:
        g.add(form, x, **g.sometimes(k=g.one_of(-1, 0, 2)), **(g.sometimes(upper=0) if form == "Trilu" else {}))


@recipe()
def from_numbers(g: Draft) -> None:
    dtype = g.one_of("float32", "int32", "int64")
    fill = numpy_helper.from_array(g.array([1], dtype))
    form = g.one_of("Constant", "ConstantOfShape", "Range", "Size")
    if form == "Range":
        g.add(form, *(np.array(g.one_of(*choices), dtype) for choices in ((0, 2, -3), (9, 0, -7), (1, 2, -2))))
    elif form == "Size":
        g.add(form, g.pick(ALL_TYPES))
    else:
        g.add(form, *([] if form == "Constant" else [np.array(g.shape(2))]), value=fill)


@recipe()
def selection(g: Draft) -> Value:
    """The results have sizes that depend on the data."""
    x, form = g.pick(("float32", "int64"), _AXES), g.one_of("Compress", "NonMaxSuppression", "NonZero", "Unique")
    axis = g.axis(x.rank)
    if form == "Compress":
        return g.add("Neg", g.add(form, x, g.like([x.shape[axis]], "bool"), axis=axis))
    if form == "NonMaxSuppression":
        boxes, scores = (g.array(shape, "float32") for shape in ([2, 7, 4], [2, 3, 7]))
        return g.add(form, boxes, scores, np.array([3]), np.array([0.25], "float32"))
    return g.add(form, x)
