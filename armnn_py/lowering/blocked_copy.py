"""Moves elements between two strided or blocked formats, as a few strided copies.

Cut at the edges of both sides' blocks, each axis falls into runs of whole blocks and a few remainders. One run from
each axis makes a box, which is an ordinary strided view on both sides.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import BlockedFormat, TensorInfo


class _Loop(NamedTuple):
    target_stride: int
    source_stride: int
    rounds: int


class _Run(NamedTuple):
    source_offset: int
    target_offset: int
    loops: Sequence[_Loop]


class _Side(NamedTuple):
    """An axis of one tensor, and the position in its padded range where the copy starts."""

    blocking: BlockedFormat
    axis: int
    start: int

    @property
    def block_weights(self) -> list[int]:
        return [digit.weight for digit in self.blocking.digits[self.axis][1:]]

    def offset(self, index: int) -> int:
        return int(self.blocking.offset_along(self.axis, self.start + index))


def _runs(count: int, source: _Side | None, target: _Side) -> Iterator[_Run]:
    """Covers `count` indices. Without a source, its offsets and strides are all 0."""
    blocked = [side for side in (source, target) if side and side.block_weights]
    weights = sorted({1, *(weight for side in blocked for weight in side.block_weights)})
    shift = blocked[0].start if blocked else 0

    def offsets(index: int) -> tuple[int, int]:
        return source.offset(index) if source else 0, target.offset(index)

    index = 0
    while index < count:
        position, left = index + shift, count - index
        level = max(level for level, weight in enumerate(weights) if position % weight == 0 and weight <= left)
        length = left - left % weights[level]
        if level + 1 < len(weights):
            length = min(length, weights[level + 1] - position % weights[level + 1])
        first, loops = offsets(index), []
        for weight, span in itertools.pairwise([*weights[: level + 1], length]):
            if span > weight:
                second = offsets(index + weight)
                loops.append(_Loop(second[1] - first[1], second[0] - first[0], span // weight))
        yield _Run(*first, loops)
        index += length


def _copy_boxes(program: ProgramBuilder, source: Slot, target: Slot, axes: Sequence[Iterator[_Run]]) -> None:
    itemsize = target.info.data_type.itemsize
    source_start, target_start = source.info.blocking.offset, target.info.blocking.offset
    for box in itertools.product(*axes):
        loops = sorted((loop for run in box for loop in run.loops), reverse=True)
        copy = specs.StridedCopySpec(
            element_bytes=itemsize,
            shape=[loop.rounds for loop in loops],
            input_strides=[loop.source_stride for loop in loops],
            output_strides=[loop.target_stride for loop in loops],
        )
        reads = source.viewed_as(source.info, (source_start + sum(run.source_offset for run in box)) * itemsize)
        writes = target.viewed_as(target.info, (target_start + sum(run.target_offset for run in box)) * itemsize)
        program.add(copy, [reads], [writes])


def _zero_padding(program: ProgramBuilder, target: Slot) -> None:
    """May also clear real elements beside the padding, where that makes the stretches longer."""
    blocking = target.info.blocking
    padded = blocking.padded_shape
    zero = program.constant(np.zeros((), target.info.data_type.dtype))
    for axis, (start, size) in enumerate(zip(blocking.padded_offsets, target.info.shape)):
        end = start + size
        if end < padded[axis] and blocking.digits[axis][0].stride == 1:
            end -= end % [*_Side(blocking, axis, 0).block_weights, padded[axis]][0]
        for first, count in ((0, start), (end, padded[axis] - end)):
            if count:
                runs = [_runs(whole, None, _Side(blocking, other, 0)) for other, whole in enumerate(padded)]
                runs[axis] = _runs(count, None, _Side(blocking, axis, first))
                _copy_boxes(program, zero, target, runs)


def _edges_meet(source: _Side, target: _Side) -> bool:
    if not (source.block_weights and target.block_weights):
        return True
    weights = sorted(source.block_weights + target.block_weights)
    return source.start == target.start and all(outer % inner == 0 for inner, outer in itertools.pairwise(weights))


def copy_blocked(program: ProgramBuilder, source: Slot, target: Slot) -> None:
    """Both have one shape and type, and are not empty. Writes the padding too, and nothing in a gap."""
    sources, targets = (
        [_Side(blocking, axis, start) for axis, start in enumerate(blocking.padded_offsets)]
        for blocking in (source.info.blocking, target.info.blocking)
    )
    if not all(map(_edges_meet, sources, targets)):
        plain = program.temporary(TensorInfo(source.info.shape, source.info.data_type))
        copy_blocked(program, source, plain)
        copy_blocked(program, plain, target)
        return
    _zero_padding(program, target)
    _copy_boxes(program, source, target, list(map(_runs, source.info.shape, sources, targets)))
