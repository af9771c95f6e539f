"""Stretches one axis at a time."""

import dataclasses
import itertools
import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from armnn_py.tensor import Array, DataType, Quantization, TensorHandle, TensorInfo
from armnn_py.testing.buffers import sample
from armnn_py.testing.case import Case
from armnn_py.testing.derived.resizing import Knob, Outline, Sizes, Tie, in_blocks, outline, scaled, sizes_of
from armnn_py.testing.derived.seeds import Seeds, traits
from armnn_py.testing.judging import results_of
from armnn_py.testing.sweep import HAS_WINDOW, SLOW_REFERENCE, Cases

# The seeds take turns with each of these lists, but all get its last length.
# Below, at and above the usual blocks; a whole number of those with a factor of 3; several blocks and an odd tail.
_LENGTHS = (1, 6, 13, 16, 47, 64, 65, 127, 128, 129, 255, 256, 257, 384, 513, 1024, 1025, 2053, 4096, 8209, 1103)
# Beyond 16 bits by more than a vector.
_LONGEST = 65_536 + 523
# For the sides of a window of weights, and for a field that is no size of the result, such as a stride.
_WINDOW_SIDES, _FIELD_VALUES = (4, 5, 7, 9, 67, 261, 17), (4, 5, 7, 17)
# For a field that multiplies the result, such as a transposed convolution's stride.
_FACTORS = (4, 7, 5)
_MOST_LONG_CASES = 4  # for one axis
_MOST_LONG_ROWS = 16

# In elements. The other axes are shortened to stay below the first, and a case beyond the second is left out.
_USUAL_COST, _HIGHEST_COST = 2**16, 2**21
_OPERATIONS_PER_ELEMENT = 32


class Axis(NamedTuple):
    seed: Case
    tie: Tie
    # What is the same for this axis in other seeds.
    role: Hashable
    widens_outputs: bool
    lengths: tuple[int, ...]

    @property
    def is_unbounded(self) -> bool:
        return self.lengths is _LENGTHS


def block_sizes(seeds: Seeds) -> Cases:
    """One axis at a time lies around the usual sizes of blocks and tiles. Each block must add to those before it."""
    for axes in _by_role(seeds):
        for number, length in enumerate(axes[0].lengths[:-1]):
            turn = number % len(axes)
            yield from _first(stretched(seeds, axis, length) for axis in axes[turn:] + axes[:turn][:3])
        yield from _diverse(seeds, axes, axes[0].lengths[-1])
    for seed in seeds.chosen[:2]:
        axes = [axis for axis in axes_of(seeds, seed) if axis.is_unbounded]
        for first, second in zip(axes, axes[1:] + axes[:1] if len(axes) > 2 else axes[1:]):
            if (case := stretched(seeds, first, 261)) and (
                case := stretched(seeds, second._replace(seed=case), 139, first.tie)
            ):
                yield case


def long_rows(seeds: Seeds) -> Cases:
    """The innermost axis has several blocks and a tail, under many combinations of the fields."""
    for seed in seeds.chosen[:_MOST_LONG_ROWS]:
        innermost = Knob(0, seed.info.inputs[0].rank - 1)
        axes = (axis for axis in axes_of(seeds, seed) if innermost in axis.tie and axis.is_unbounded)
        yield from _first(stretched(seeds, axis, _LENGTHS[-1]) for axis in axes)


def long_axes(seeds: Seeds) -> Cases:
    """One axis at a time is longer than 65,535, with its extremes at the end. Sizes and indices need 32 bits."""
    most = 1 if seeds.descriptor in SLOW_REFERENCE else _MOST_LONG_CASES
    for axes in _by_role(seeds):
        if axes[0].is_unbounded:
            yield from itertools.islice(_diverse(seeds, axes, _LONGEST), most)


def long_sums(seeds: Seeds) -> Cases:
    """Many terms lie near 1000. One running sum in float32 drifts: use several, a tree or float64."""
    if seeds.descriptor in SLOW_REFERENCE:
        return
    for axes in _by_role(seeds):
        sums = [axis for axis in axes if axis.is_unbounded and _sums_floats(axis)]
        for case in itertools.islice(_diverse(seeds, sums, _LONGEST), _MOST_LONG_CASES):
            data, *others = case.arrays
            yield case.with_arrays([sample(*data.shape, mean=1001.3), *others])


def _sums_floats(axis: Axis) -> bool:
    """Whether the elements along this axis of the first input meet in the results."""
    seed, (owner, position) = axis.seed, axis.tie[0]
    if owner != 0 or seed.info.inputs[0].data_type is not DataType.FLOAT32 or seed.tolerance == 0:
        return False
    if not seed.info.outputs[0].data_type.is_float or not axis.widens_outputs:
        return seed.info.outputs[0].data_type.is_float
    # Where the output grows too, as in a norm: one changed element changes all results along the axis.
    data, *others = seed.arrays
    changed = data.copy()
    changed.reshape(-1)[0] += 1
    before, after = (results_of(seed.with_arrays([x, *others]))[0] for x in (data, changed))
    return before.shape == data.shape and bool((before != after).all(position).any()) and data.shape[position or 0] > 2


def axes_of(seeds: Seeds, seed: Case) -> list[Axis]:
    found, sizes = [], sizes_of(seed)
    for tie in seeds.ties(seed):
        longer = outline(seed, {knob: 3 * sizes[knob] for knob in tie})
        widens = bool(longer and longer.info.outputs[0].size > seed.info.outputs[0].size)
        owner, position = tie[0]
        # Counted from the end, since the last axes of different ranks have most in common.
        place = (position or 0) - seed.info.inputs[owner].rank if isinstance(owner, int) else None
        fields = frozenset(knob.owner for knob in tie if isinstance(knob.owner, str) and isinstance(owner, str))
        lengths = _lengths(seed, tie[0], longer, widens and len(tie) == 1)
        found.append(Axis(seed, tie, (owner, place, widens, lengths, fields), widens, lengths))
    return found


def _lengths(seed: Case, knob: Knob, tripled: Outline | None, multiplies: bool) -> tuple[int, ...]:
    if isinstance(knob.owner, str):
        size = sizes_of(seed)[knob]
        pairs = zip(seed.info.outputs[0].shape, tripled.info.outputs[0].shape if tripled else ())
        return _LENGTHS if (size, 3 * size) in pairs and size > 1 else _FACTORS if multiplies else _FIELD_VALUES
    if knob.owner == 1 and type(seed.params) in HAS_WINDOW:
        _, _, sides = vars(seed.params)["data_layout"].split(range(seed.info.inputs[1].rank))
        return _WINDOW_SIDES if knob.position in sides else _LENGTHS
    return _LENGTHS


def stretched(seeds: Seeds, axis: Axis, length: int, spared: Tie = ()) -> Case | None:
    """To this length, or to the next that the operator and the back end take."""
    seed, sizes = axis.seed, sizes_of(axis.seed)
    multiples = 1, sizes[axis.tie[0]], 16, 16 * sizes[axis.tie[0]]
    tries = [scaled(sizes, axis.tie, -(-length // multiple) * multiple) for multiple in multiples]
    tries.append(in_blocks(sizes, axis.tie, length))
    for number, longer in enumerate(tries):
        if longer and longer not in tries[:number] and (found := _affordable(seeds, seed, longer, axis.tie + spared)):
            return _filled(seed, found, axis.tie)
    return None


def _affordable(seeds: Seeds, seed: Case, sizes: Sizes, spared: Tie) -> Outline | None:
    if not (found := outline(seed, sizes)):
        return None
    is_accepted = seeds.accepts(*found)
    others = [tie for tie in seeds.ties(seed) if not set(tie) & set(spared) and isinstance(tie[0].owner, int)]
    for length, limit in ((3, _USUAL_COST), (2, 4 * _USUAL_COST), (1, 8 * _USUAL_COST)):
        for tie in sorted(others, key=lambda tie: -sizes[tie[0]]):
            if _cost(seed, found) > limit and sizes[tie[0]] > length and (fewer := scaled(sizes, tie, length)):
                smaller = outline(seed, fewer)
                if smaller and _cost(seed, smaller) and (seeds.accepts(*smaller) or not is_accepted):
                    sizes, found = fewer, smaller
    return found if _cost(seed, found) <= _HIGHEST_COST and seeds.accepts(*found) else None


def _cost(seed: Case, found: Outline) -> int:
    """0 if there is no result."""
    tensors = (*found.info.inputs, *found.info.outputs)
    cost = max(seed.operator.operations(*found) // _OPERATIONS_PER_ELEMENT, *(x.size for x in tensors))
    return cost if found.info.outputs[0].size else 0


def _filled(seed: Case, found: Outline, tie: Tie) -> Case:
    terms, former = (
        seed.operator.operations(params, info) / max(info.outputs[0].size, 1)
        for params, info in (found, (seed.params, seed.info))
    )
    # Weights shrink as their sums grow, or a gate or a quantised result would only saturate.
    factor = math.sqrt(former / terms) if terms > 2 * former else 1
    shortened = [new for old, new in zip(seed.info.inputs[0].shape, found.info.inputs[0].shape) if new < old]
    inputs, tamed = [], []
    for number, (array, info) in enumerate(zip(seed.arrays, found.info.inputs)):
        if is_resized := array.shape != info.shape:
            axis = next((knob.position for knob in tie if knob.owner == number == 0), None)
            array = _like(array, info.shape, number, axis)
        if shortened and seed.may_hold_indices(number):
            array = np.asarray(np.fmod(array, min(shortened)))
        inputs.append(handle := TensorHandle(array, info))
        tamed.append(_times(array, info, factor) if is_resized and number and info.rank > 1 else handle)
    case = Case(
        found.params,
        *inputs,
        outputs=found.info.outputs,
        tolerance=seed.tolerance,
        in_place=seed.in_place,
        judge="scaled",
    )
    return (factor < 1 and case.changed(inputs=tamed)) or case


def _like(array: Array, shape: tuple[int, ...], seed: int, axis: int | None) -> Array:
    """Values in the same range. The ends of that range come only at the end of `axis`, if it is very long."""
    random, data_type = np.random.default_rng([seed, *shape]), DataType.of(array.dtype)
    if data_type.is_storage or data_type is DataType.BOOL:
        return random.choice(array.reshape(-1), shape)
    low, high = (float(array.min()), float(array.max())) if data_type.is_float else (int(array.min()), int(array.max()))
    is_long = axis is not None and shape[axis] >= _LONGEST
    if data_type.is_float:
        low, high = sorted((low / 2, low)) if low == high else (low, high)
        values = (low + (high - low) * (0.02 + 0.96 * random.random(shape))).astype(array.dtype)
    else:
        margin = is_long and high - low > 2
        values = random.integers(int(low) + margin, int(high) - margin, shape, array.dtype, endpoint=True)
    if is_long:
        np.moveaxis(values, axis or 0, -1)[..., -3:-1] = np.array([low, high], array.dtype)
    return values


def _times(array: Array, info: TensorInfo, factor: float) -> TensorHandle:
    if factor == 1:
        return TensorHandle(array, info)
    if old := info.quantization:
        scales = np.multiply(old.scales, factor).astype(np.float32)
        return TensorHandle(array, dataclasses.replace(info, quantization=Quantization(scales, old.offsets, old.axis)))
    return TensorHandle(
        (array.astype(np.float64) * factor).astype(array.dtype) if info.data_type.is_float else array, info
    )


def _by_role(seeds: Seeds) -> list[list[Axis]]:
    groups: dict[Hashable, list[Axis]] = {}
    for seed in seeds.chosen:
        for axis in axes_of(seeds, seed):
            groups.setdefault(axis.role, []).append(axis)
    return list(groups.values())


def _diverse(seeds: Seeds, axes: list[Axis], length: int) -> Iterator[Case]:
    """Enough of them to show each trait at this length. Where one cannot be stretched, others step in."""
    left = [(axis, {*traits(axis.seed), ("tie", len(axis.tie))}) for axis in axes]
    while left := [pair for pair in left if pair[1]]:
        axis, new = left.pop(max(range(len(left)), key=lambda number: len(left[number][1])))
        if case := stretched(seeds, axis, length):
            left = [(other, own - new) for other, own in left]
            yield case


def _first(cases: Iterator[Case | None]) -> Iterator[Case]:
    return itertools.islice(filter(None, cases), 1)
