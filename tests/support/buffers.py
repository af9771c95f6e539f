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
