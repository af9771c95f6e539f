"""What the formats share in reading and changing shapes, whose sizes may be open."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.branching import one_of
from armnn_py.graph.graph import Shaped, Tensor
from armnn_py.importers.node import Node
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import broadcast, require
from armnn_py.tensor.dimensions import (
    all_of,
    any_of,
    choose,
    equal,
    floor_divide,
    is_known,
    is_size,
    unknown,
    vanishes_with,
)
from armnn_py.workloads.core.checks import check_rank, normalized_axes
from armnn_py.workloads.movement.reshape import ReshapeDescriptor, Size, kept
from armnn_py.workloads.movement.tile import TileDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor

_MOST_SQUEEZED_OPEN_AXES = 8


def sizes_in(node: Node, role: str, tensor: Tensor) -> list[int]:
    """The elements of a tensor that holds a shape."""
    check_rank(role, tensor.info, 0, 1)
    if tensor.info.data_type.is_float or node.length(tensor) > 64:
        raise InvalidArgumentError(f"{role} is {tensor.info}; expected a short vector of integers")
    return node.numbers(role, tensor)


def reshaped(node: Node, x: Tensor, *sizes: Size) -> Tensor:
    return x if sizes == kept(range(x.info.rank)) else node.add(ReshapeDescriptor(shape=sizes), x)


def flattened(node: Node, x: Tensor) -> Tensor:
    return reshaped(node, x, tuple(range(x.info.rank)))


def transposed(node: Node, x: Tensor, *order: int) -> Tensor:
    return x if order == tuple(range(x.info.rank)) else node.add(TransposeDescriptor(permutation=order), x)


def sized(node: Node, x: Tensor, sizes: Sequence[int]) -> Tensor:
    """`x`, whose sizes are known to come to these simpler expressions."""
    return x if x.info.shape == tuple(sizes) else reshaped(node, x, *sizes)


def shape(node: Node, x: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    return node.tensor_of(x.info.shape[start:end])


def reshape(node: Node, x: Tensor, shape: Tensor, *, allowzero: int = 0) -> Tensor:
    """A size of 0 keeps the input's, unless `allowzero`. One that the model computes may turn out as 0 or -1 too."""
    if is_known(count := shape.info.size) and count <= 64:
        node.expect_rank(x, count)
    sizes, before = sizes_in(node, "shape", shape), x.info.shape
    if any(not is_known(size) and not is_size(size) for size in sizes):
        return reshaped(node, x, *_resolved(before, sizes, allowzero))
    items: list[Any] = list(sizes)
    for axis, size in enumerate(sizes):
        own = before[axis] if axis < len(before) else None
        if (size == own and not is_known(size)) or (size == 0 and not allowzero):
            items[axis] = (axis,)
        elif not (allowzero or is_known(size) or (own is not None and vanishes_with(own, size))):
            # Without a -1, the input's size in place of a factor of the whole leaves the wrong number of elements,
            # unless a second size is 0. Refusing that too keeps the expression simple, which fusions need.
            if own is None or (-1 not in sizes and is_size(size) and x.info.size % size == 0):
                is_kept = all_of(equal(size, 0), own is None or 1 - equal(own, 0))
                require(
                    equal(is_kept, 0),
                    lambda: f"shape is {tuple(sizes)}, for an input of {before}; expected 0 only where that has 0",
                )
            else:
                items[axis] = choose(equal(size, 0), own, size)
    return node.add(ReshapeDescriptor(shape=tuple(items)), x)


def _resolved(before: Sequence[int], sizes: Sequence[int], allowzero: int) -> list[int]:
    """For sizes of which only a run can tell which is -1. Kept axes cancel out, as they do in Reshape."""
    is_rest = [equal(size, -1) for size in sizes]
    is_kept = [not allowzero and equal(size, 0) for size in sizes]
    taken = math.prod(choose(any_of(rest, same), 1, size) for rest, same, size in zip(is_rest, is_kept, sizes))
    left = math.prod(choose(same, 1, own) for own, same in zip(before, [*is_kept, *[False] * len(before)]))
    fits = [sum(is_rest) <= 1, any_of(equal(sum(is_rest), 0), taken > 0), equal(sum(is_kept[len(before) :]), 0)]
    require(
        all_of(*fits, *(size >= -1 for size in sizes)),
        lambda: (
            f"shape is {tuple(sizes)}, for an input of {before}; expected sizes, and at most one -1 that they settle"
        ),
    )
    return [
        choose(rest, floor_divide(left, taken), choose(same, own, size))
        for rest, same, size, own in zip(is_rest, is_kept, sizes, [*before, *[0] * len(sizes)])
    ]


def squeezed(node: Node, x: Tensor, *, axes: Sequence[int] = ()) -> Tensor:
    if not axes:
        return _without_ones(node, x)
    axes = normalized_axes(axes, x.info.rank)
    are_ones = all_of(*(equal(x.info.shape[axis], 1) for axis in axes))
    require(are_ones, lambda: f"the input has shape {x.info.shape}; expected size 1 on the axes {axes}")
    return reshaped(node, x, *kept([axis for axis in range(x.info.rank) if axis not in axes]))


def _without_ones(node: Node, x: Tensor) -> Tensor:
    is_one = {size: equal(size, 1) for size in x.info.shape}
    unsure = [size for size, holds in is_one.items() if not is_known(holds)]
    if len(unsure) > _MOST_SQUEEZED_OPEN_AXES:
        raise UnsupportedError(f"without axes, at most {_MOST_SQUEEZED_OPEN_AXES} sizes may be open")
    by_rank = defaultdict(list)
    for choices in itertools.product((False, True), repeat=len(unsure)):
        guess = is_one | dict(zip(unsure, choices))
        left = tuple(size for size in x.info.shape if not guess[size])
        by_rank[len(left)].append(Shaped(all_of(*(equal(is_one[size], int(guess[size])) for size in unsure)), left))
    return node.network.with_shapes(x, [one_of(by_rank[rank]) for rank in sorted(by_rank)], node.name)


def unsqueezed(node: Node, x: Tensor, *, axes: Sequence[int]) -> Tensor:
    rank = x.info.rank + len(axes)
    added, old = normalized_axes(axes, rank), iter(kept(range(x.info.rank)))
    return reshaped(node, x, *(1 if axis in added else next(old) for axis in range(rank)))


def tile(node: Node, x: Tensor, repeats: Tensor) -> Tensor:
    return node.add(TileDescriptor(multiples=tuple(node.numbers("repeats", repeats))), x)


def expand(node: Node, x: Tensor, shape: Tensor) -> Tensor:
    return broadcast_to(node, x, sizes_in(node, "shape", shape))


def broadcast_to(node: Node, x: Tensor, sizes: Sequence[int]) -> Tensor:
    """`x`, broadcast with this shape."""
    require(all_of(*(size >= 0 for size in sizes)), lambda: f"the shape is {tuple(sizes)}; expected sizes of 0 or more")
    result = broadcast(x.info.shape, tuple(sizes))
    x = unsqueezed(node, x, axes=range(len(result) - x.info.rank))
    y = repeated(
        node, x, [1 if new == old else choose(equal(old, 1), new, 1) for old, new in zip(x.info.shape, result)]
    )
    return sized(node, y, result)


def repeated(node: Node, x: Tensor, multiples: Sequence[int]) -> Tensor:
    return x if set(multiples) <= {1} else node.add(TileDescriptor(multiples=tuple(multiples)), x)


def constant_of_shape(node: Node, shape: Tensor, *, value: Array | None = None) -> Tensor:
    fill = np.zeros(1, np.float32) if value is None else value
    if fill.size != 1:
        raise InvalidArgumentError(f"value has {fill.size} elements; expected one")
    node.expect(TensorInfo((), fill.dtype))
    sizes = sizes_in(node, "the shape", shape)
    return repeated(node, Tensor.constant(fill.reshape([1] * len(sizes))), sizes)


def resized(x: Tensor, axes: Sequence[int]) -> TensorInfo:
    """For `expect`: like `x`, but with any sizes along these axes."""
    axes = normalized_axes(axes, x.info.rank)
    return x.info.with_shape(unknown() if axis in axes else size for axis, size in enumerate(x.info.shape))
