"""The generator of the random operators, for CpuRef: Threefry-2x32 with 20 rounds, by Salmon and others (2011)."""

from collections.abc import Sequence

import numpy as np

from armnn_py.tensor import Array

_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))


def encrypted(key: int, counters: Array) -> Array:
    """From uint64 to uint64. The first of two words is the low one."""
    low, high = key % 2**32, key >> 32
    keys = [low, high, low ^ high ^ 0x1BD11BDA]
    a, b = counters.astype(np.uint32) + np.uint32(low), (counters >> 32).astype(np.uint32) + np.uint32(high)
    for group in range(1, 6):
        for rotation in _ROTATIONS[(group - 1) % 2]:
            a += b
            b[...] = (b << rotation | b >> 32 - rotation) ^ a
        a += np.uint32(keys[group % 3])
        b += np.uint32((keys[(group + 1) % 3] + group) % 2**32)
    return b.astype(np.uint64) << 32 | a


def numbers_of(stream: Sequence[int], count: int) -> Array:
    """The first ones, as uint64."""
    key = 0
    for part in stream:
        key = int(encrypted(key, np.array([part % 2**64], np.uint64))[0])
    return encrypted(key, np.arange(count, dtype=np.uint64))
