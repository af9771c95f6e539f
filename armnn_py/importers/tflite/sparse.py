"""Sparse constants, which are made dense at load.

A file stores the elements that a nest of loops visits. Each level runs over all of an axis, or over the indices that it
lists for each place of the levels around it. An axis in blocks has two levels: one for the block, and one inside it.
"""

import math

import numpy as np

from armnn_py.errors import ParseError
from armnn_py.importers.tflite.file import Level, Sparsity
from armnn_py.tensor import Array
from armnn_py.tensor.dimensions import Shape


def places_of(sparsity: Sparsity, shape: Shape, most: int) -> Array:
    """Where each stored element lies in the flattened tensor. The file has data for at `most` so many."""
    sizes, strides = _axes(sparsity, shape)
    # No level has more places than the file has entries for.
    most = max([most, *(level.segments.size for level in sparsity.levels)])
    places = np.zeros(1, np.int64)
    for axis, level in zip(sparsity.order, sparsity.levels):
        if level.dense_size is None:
            places = _listed(level, places, sizes[axis], strides[axis])
        elif level.dense_size != sizes[axis]:
            raise ParseError(f"a dense level of its sparsity has size {level.dense_size}; expected {sizes[axis]}")
        elif places.size * sizes[axis] > most:
            raise ParseError("its sparsity names more elements than it has")
        elif places.size:
            places = np.add.outer(places, np.arange(sizes[axis]) * strides[axis]).ravel()
    return places


def _axes(sparsity: Sparsity, shape: Shape) -> tuple[list[int], list[int]]:
    """The size and the stride of each axis that a level may run over."""
    rank, blocked = len(shape), sparsity.blocked_axes
    if sorted(sparsity.order) != list(range(rank + len(blocked))) or len(sparsity.levels) != len(sparsity.order):
        raise ParseError(f"its sparsity has {len(sparsity.levels)} levels in the order {sparsity.order}, for {shape}")
    sizes, strides = list(shape), [math.prod(shape[axis + 1 :]) for axis in range(rank)]
    for inner, axis in enumerate(blocked, rank):
        block = sparsity.levels[sparsity.order.index(inner)].dense_size or 0
        if not 0 <= axis < rank or blocked.count(axis) > 1 or block < 1 or sizes[axis] % block:
            raise ParseError(f"its sparsity has blocks of {block} along axis {axis}, which do not fit {shape}")
        sizes.append(block)
        strides.append(strides[axis])
        sizes[axis], strides[axis] = sizes[axis] // block, strides[axis] * block
    return sizes, strides


def _listed(level: Level, outer: Array, size: int, stride: int) -> Array:
    segments, indices = level.segments.astype(np.int64), level.indices.astype(np.int64)
    counts = np.diff(segments)
    if segments.size != outer.size + 1 or segments[0] != 0 or segments[-1] != indices.size or np.any(counts < 0):
        raise ParseError(f"the segments of its sparsity do not divide {indices.size} indices among {outer.size} rows")
    if np.any((indices < 0) | (indices >= size)):
        raise ParseError(f"its sparsity has an index out of range; expected 0 to {size - 1}")
    places: Array = np.repeat(outer, counts) + indices * stride
    if np.any(np.diff(np.sort(places)) == 0):
        raise ParseError("its sparsity names an element twice")
    return places
