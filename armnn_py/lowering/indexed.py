"""The copy by indices behind gathering and scattering."""

import math
from typing import NamedTuple

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import Array, DataType
from armnn_py.tensor.dimensions import Shape, dense_strides, is_known

INDEX_TYPES = (DataType.INT32, DataType.INT64)


def checked_indices(indices: Array, sizes: int | Shape) -> Array:
    """Indices that may count from the end, counted from the start. `sizes` broadcasts against their last axis."""
    limits = np.broadcast_to(np.array(sizes, np.int64), indices.shape)
    wrong = (indices < -limits) | (indices >= limits)
    if wrong.any():
        raise InvalidArgumentError(f"an index is out of range: {indices[wrong][0]}, on an axis of {limits[wrong][0]}")
    return np.where(indices < 0, indices + limits, indices)


class Indexing(NamedTuple):
    """A tensor of `shape`, of which each index picks one place along the `depth` axes that start at `axis`."""

    shape: Shape
    axis: int
    depth: int = 1
    # Each place along the axes before `axis` has indices of its own.
    batched: bool = False


def gather(program: ProgramBuilder, source: Slot, indexing: Indexing, indices: Slot, target: Slot) -> None:
    _copy(program, indexing, indices, source, target, scatters=False)


def scatter(program: ProgramBuilder, updates: Slot, indexing: Indexing, indices: Slot, target: Slot) -> None:
    """Overwrites parts of `target`. Of equal indices, the last wins."""
    _copy(program, indexing, indices, updates, target, scatters=True)


def _copy(
    program: ProgramBuilder, indexing: Indexing, indices: Slot, source: Slot, target: Slot, scatters: bool
) -> None:
    shape, axis, depth, batched = indexing
    outer, sizes = math.prod(shape[:axis]), shape[axis : axis + depth]
    block_bytes = math.prod(shape[axis + depth :]) * source.info.data_type.itemsize
    count, run = math.prod(indices.info.shape[axis if batched else 0 :]) // depth, 1
    if indices.value is not None and not batched and is_known(*sizes):
        # Constant indices mostly come in runs of neighbours, each of which is then one copy.
        places = checked_indices(indices.value.reshape(count, depth), sizes) @ np.array(dense_strides(sizes), np.int64)
        run = int(np.gcd.reduce(np.flatnonzero(np.diff(places) != 1) + 1, initial=count))
        if run == count and outer == 1 and not scatters:
            program.forward(source.viewed_as(target.info, int(places[0]) * block_bytes), target)
            return
        indices, sizes, count = program.constant(places[::run].copy()), (math.prod(sizes),), count // run
    kernel = specs.IndexedCopySpec(
        scatters=scatters,
        outer=outer,
        sizes=sizes,
        block_bytes=block_bytes,
        count=count,
        run=run,
        index_bytes=indices.info.data_type.itemsize,
        batched=batched,
    )
    program.add(kernel, [source, indices], [target])
