"""The memory in which a run keeps its temporaries."""

import numpy as np

from armnn_py import _native
from armnn_py.tensor import Array


def new_arena(nbytes: int) -> Array:
    return _native.aligned_empty([nbytes], np.dtype(np.uint8))


class ArenaPool:
    """Lends each concurrent run an arena of its own. Popping and appending are atomic, so there is no lock."""

    def __init__(self) -> None:
        self.idle: list[Array] = []
        self.give_back = self.idle.append

    def borrow(self, nbytes: int) -> Array:
        try:
            arena = self.idle.pop()
            if len(arena) >= nbytes:
                return arena
            del arena
        except IndexError:
            pass
        return new_arena(nbytes)
