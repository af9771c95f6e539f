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
    """Holds a copy of an array, with a guard page on one side and marked bytes on the other."""

    def __init__(self, array: Array, at_end: bool) -> None:
        page = mmap.PAGESIZE
        size = (array.nbytes // page + 2) * page
        memory = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
        for guard in (0, page + size):
            if _libc.mprotect(ctypes.c_void_p(memory.ctypes.data + guard), ctypes.c_size_t(page), 0):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        inside, self._at_end = memory[page:-page], at_end
        if at_end:
            self._margin, content = np.split(inside, [size - array.nbytes])
        else:
            content, self._margin = np.split(inside, [array.nbytes])
        self._margin[:] = _MARK[: len(self._margin)]
        self.array: Array = content.view(array.dtype).reshape(array.shape)
        self.array[...] = array

    def trespass(self) -> str:
        """How far outside the array something was written, in words. Empty if nothing was."""
        [changed] = np.nonzero(self._margin != _MARK[: len(self._margin)])
        if not len(changed):
            return ""
        if self._at_end:
            return f"{len(self._margin) - changed[0]} byte(s) before the start"
        return f"{changed[-1] + 1} byte(s) past the end"
