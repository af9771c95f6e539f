"""Puts special values into ordinary cases."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from armnn_py.tensor import Array, DataType
from armnn_py.testing.buffers import awkward
from armnn_py.testing.case import Case
from armnn_py.testing.derived.seeds import Seeds
from armnn_py.testing.judging import smallest_normal
from armnn_py.testing.sweep import FINITE_ONLY, NAN_SPREADERS, Cases


def non_finite_values(seeds: Seeds) -> Cases:
    """NaN and the infinities. A comparison with NaN is false, so `x > 0 ? x : 0` and `fmax` both drop it."""
    if seeds.descriptor in FINITE_ONLY:
        return
    for turn, seed in enumerate(seeds.chosen):
        floats = [number for number, x in enumerate(seed.info.inputs) if _computes_floats(x.data_type)]
        for number in floats[:1]:
            yield from _with_each(seed, number, _non_finite)
        if (others := floats[1:]) and not any(spreads(seed.params) for spreads in NAN_SPREADERS):
            yield from _with_each(seed, others[turn % len(others)], lambda x, data_type: [_planted(x, np.nan)])


def extreme_values(seeds: Seeds) -> Cases:
    """Very negative, very large and tiny numbers, both zeros, denormals, and the limits of the integers."""
    for seed in seeds.chosen:
        first, *others = seed.info.inputs
        if _computes_floats(first.data_type):
            yield from _with_each(seed, 0, _extreme)
        elif not first.data_type.is_float and not first.data_type.is_storage:
            yield from _at_limits(seed, [x.data_type is first.data_type for x in seed.info.inputs])
        if others and _computes_floats(others[0].data_type):
            yield from _with_each(seed, 1, lambda x, data_type: [np.where(x > 0, x, np.copysign(0, x + 1))])


def _non_finite(x: Array, data_type: DataType) -> Iterator[Array]:
    yield from (_planted(x, value) for value in (np.nan, np.inf, -np.inf))
    yield _planted(x, np.nan, [x.size // 3])
    yield np.full_like(x, -np.inf)


def _extreme(x: Array, data_type: DataType) -> Iterator[Array]:
    huge = 1e3 if data_type is DataType.FLOAT16 else 1e30
    unit = x / (abs(x).max() or 1)
    yield from (x - 1000, x + 1000, x * 60, x * 1e-4)
    yield from ((unit - 2) * huge, unit * huge)
    yield np.copysign(0, x)
    yield unit * smallest_normal(data_type)


def _planted(x: Array, value: float, positions: list[int] | None = None) -> Array:
    """A kernel may treat its first element, its vectors and its tail differently."""
    planted = x.copy()
    planted.reshape(-1)[positions or [0, x.size // 2 + 1 if x.size > 2 else 0, -1]] = value
    return planted


def _with_each(seed: Case, number: int, variants: Callable[[Array, DataType], Iterable[Array]]) -> Cases:
    arrays, data_type = seed.arrays, seed.info.inputs[number].data_type
    for values in variants(arrays[number].astype(np.float64), data_type):
        arrays[number] = np.asarray(values).astype(data_type.dtype)
        yield seed.with_arrays(arrays, judge="lenient")


def _at_limits(seed: Case, are_data: list[bool]) -> Cases:
    data, random = seed.arrays[0], np.random.default_rng(0)
    low, high = seed.info.inputs[0].data_type.limits
    for value in (low, high):
        yield seed.with_arrays([np.full_like(data, value), *seed.arrays[1:]], judge="lenient")
    for pool in (np.array([low, high], data.dtype), awkward(data.dtype)):
        arrays = [
            np.asarray(random.choice(pool, x.shape)) if is_data else x for x, is_data in zip(seed.arrays, are_data)
        ]
        yield seed.with_arrays(arrays, judge="lenient")


def _computes_floats(data_type: DataType) -> bool:
    return data_type.is_float and not data_type.is_storage
