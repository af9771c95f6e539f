"""Arrays for tests: seeded alike on every CPU, and placed so that a stray access is caught."""

import ctypes
import mmap
import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from armnn_py.tensor import Array

_libc = ctypes.CDLL(None, use_errno=True)
# Beside a guarded array. It makes a NaN of every float type, and is not what `poisoned` holds.
_MARK = np.resize(np.array([0xFD, 0xFF], np.uint8), 2 * mmap.PAGESIZE)


def sample(*shape: int, seed: int = 0, dtype: DTypeLike = np.float32, mean: float = 0.0, spread: float = 1.0) -> Array:
    """Uniform values with this mean and standard deviation. NumPy's other distributions differ between CPUs."""
    values = (np.random.default_rng([seed, *shape]).random(shape) - 0.5) * np.sqrt(12.0)
    return np.asarray(values * spread + mean).astype(dtype)


def awkward(dtype: DTypeLike) -> Array:
    """The values of a type at which operations go wrong: the limits of every type, zeros, ties, NaN."""
    limits = [2**bits + step for bits in (7, 8, 15, 16, 31, 32, 63) for step in (-1, 0)]
    whole = np.array([0, 1, 2, 3, 7, 8, 31, 32, 63, 64, *limits], np.uint64)
    if "float" not in np.dtype(dtype).name:
        return np.unique(np.concatenate([whole, -whole]).astype(dtype))
    values = np.concatenate([whole, [1e-45, 1e-7, 0.5, 0.999, 2.5, 2.0**31 - 128, 2.0**64, 3.4e38, np.inf, np.nan]])
    with np.errstate(over="ignore"):
        return np.concatenate([values, -values]).astype(np.float32).astype(dtype)


def poisoned(shape: int | Sequence[int], dtype: DTypeLike) -> Array:
    """All bits set, which is a NaN in every float type."""
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8).fill(0xFF)
    return array


def guarded(array: Array, at_end: bool = True) -> Array:
    """A copy whose last byte, or else first, lies against a page that cannot be touched."""
    return Fence(array, at_end).array


class Fence:
    """Holds a copy of an array, with a guard page on one side and marked bytes on the other.

    `shift` leaves so many elements between the array and that page, which are marked too.
    """

    def __init__(self, array: Array, at_end: bool, shift: int = 0) -> None:
        page, gap = mmap.PAGESIZE, shift * array.itemsize
        size = (array.nbytes // page + 2) * page
        memory = np.frombuffer(mmap.mmap(-1, size + 2 * page, mmap.MAP_PRIVATE), np.uint8)
        _protect(memory[:page], 0)
        _protect(memory[-page:], 0)
        self._inside, start = memory[page:-page], size - array.nbytes - gap if at_end else gap
        self._before, self._after = self._inside[:start], self._inside[start + array.nbytes :]
        for margin in (self._before, self._after):
            margin[:] = _MARK[: len(margin)]
        self.array: Array = self._inside[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
        self.array[...] = array

    def forbid_writes(self) -> None:
        _protect(self._inside, mmap.PROT_READ)

    def trespass(self) -> str:
        """How far outside the array something was written, in words. Empty if nothing was."""
        before, after = (np.nonzero(margin != _MARK[: len(margin)])[0] for margin in (self._before, self._after))
        if len(before):
            return f"{len(self._before) - before[0]} byte(s) before the start"
        return f"{after[-1] + 1} byte(s) past the end" if len(after) else ""


def _protect(pages: Array, access: int) -> None:
    if _libc.mprotect(ctypes.c_void_p(pages.ctypes.data), ctypes.c_size_t(len(pages)), access):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
