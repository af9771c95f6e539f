"""Arrays for tests: seeded alike on every CPU, and placed so that a stray access crashes."""

import ctypes
import mmap

import numpy as np

_libc = ctypes.CDLL(None, use_errno=True)


def sample(*shape, seed=0, dtype=np.float32, mean=0.0, spread=1.0):
    """Uniform values with this mean and standard deviation. NumPy's other distributions differ between CPUs."""
    values = (np.random.default_rng([seed, *shape]).random(shape) - 0.5) * np.sqrt(12.0)
    return np.asarray(values * spread + mean).astype(dtype)


def guarded(array, at_end=True):
    """A copy whose last byte, or else first, lies against a page that cannot be touched."""
    page = mmap.PAGESIZE
    size = -(-array.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
    for guard in (0, page + size):
        assert _libc.mprotect(ctypes.c_void_p(memory.ctypes.data + guard), ctypes.c_size_t(page), 0) == 0
    start = page + (size - array.nbytes if at_end else 0)
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def poisoned(shape, dtype):
    """All bits set, which is a NaN in every float type."""
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8).fill(0xFF)
    return array


INTEGER_TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
ALL_TYPES = ["float32", "float16", "bfloat16", *INTEGER_TYPES, "bool"]


def awkward(dtype):
    """The values of a type at which operations go wrong: the limits of every type, zeros, ties, NaN."""
    limits = [2**bits + step for bits in (7, 8, 15, 16, 31, 32, 63) for step in (-1, 0)]
    whole = np.array([0, 1, 2, 3, 7, 8, 31, 32, 63, 64, *limits], np.uint64)
    if "float" not in np.dtype(dtype).name:
        return np.unique(np.concatenate([whole, -whole]).astype(dtype))
    values = np.concatenate([whole, [1e-45, 1e-7, 0.5, 0.999, 2.5, 2.0**31 - 128, 2.0**64, 3.4e38, np.inf, np.nan]])
    with np.errstate(over="ignore"):
        return np.concatenate([values, -values]).astype(np.float32).astype(dtype)
