"""How far one array is from another."""

from typing import Any, NamedTuple

import numpy as np

from armnn_py.tensor.data_type import Array


class Difference(NamedTuple):
    largest: float  # infinite where only one side is NaN, or if the shapes differ
    relative: float  # to the largest finite magnitude on the expected side
    worst_index: tuple[int, ...] | None  # None if there is no difference, or no common shape


def difference(got: Array, want: Array) -> Difference:
    if got.shape != want.shape:
        return Difference(np.inf, np.inf, None)
    errors = absolute_errors(got, want)
    if not errors.any():
        return Difference(0.0, 0.0, None)
    with np.errstate(all="ignore"):
        magnitudes = np.abs(want.astype(np.float64))
        relative = errors.max() / magnitudes.max(initial=0, where=np.isfinite(magnitudes))
    return Difference(float(errors.max()), float(relative), index_of(errors.argmax(), got.shape))


def absolute_errors(got: Array, want: Array) -> Array:
    """In float64. NaN is at no distance from NaN, and infinitely far from all else. Unequal integers never give 0."""
    with np.errstate(all="ignore"):
        first, second = got.astype(np.float64), want.astype(np.float64)
        errors = np.nan_to_num(np.abs(first - second), nan=np.inf, posinf=np.inf)
    if got.dtype.kind in "iub" and want.dtype.kind in "iub":
        return np.asarray(np.maximum(errors, got != want))
    return np.where((first == second) | (np.isnan(first) & np.isnan(second)), 0.0, errors)


def index_of(position: Any, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The index of the element at this position in row-major order."""
    return tuple(map(int, np.unravel_index(position, shape)))
