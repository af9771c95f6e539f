"""Temporary memory: where each block lies in an arena, and who has which arena."""

import bisect

import numpy as np

from armnn_py import _native
from armnn_py.tensor import Array

ALIGNMENT = 64


class ArenaLayout:
    """Gives out offsets as blocks are born and die, each in the smallest gap that fits."""

    def __init__(self) -> None:
        self.nbytes = 0
        self._gaps: list[tuple[int, int]] = []  # start and end, sorted

    def take(self, nbytes: int) -> int:
        nbytes += -nbytes % ALIGNMENT
        if nbytes == 0:
            return 0
        fitting = [(end - start, index) for index, (start, end) in enumerate(self._gaps) if end - start >= nbytes]
        if not fitting:
            start = self._gaps.pop()[0] if self._gaps and self._gaps[-1][1] == self.nbytes else self.nbytes
            self.nbytes = start + nbytes
            return start
        index = min(fitting)[1]
        start, end = self._gaps[index]
        self._gaps[index : index + 1] = [(start + nbytes, end)] if start + nbytes < end else []
        return start

    def release(self, start: int, nbytes: int) -> None:
        if nbytes == 0:
            return
        end = start + nbytes + -nbytes % ALIGNMENT
        first = last = bisect.bisect(self._gaps, (start, end))
        if first > 0 and self._gaps[first - 1][1] == start:
            first -= 1
            start = self._gaps[first][0]
        if last < len(self._gaps) and self._gaps[last][0] == end:
            end = self._gaps[last][1]
            last += 1
        self._gaps[first:last] = [(start, end)]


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
        return _native.aligned_empty([nbytes], np.dtype(np.uint8))
