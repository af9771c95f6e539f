"""Other descriptions of the same memory: a window, another shape, other axes. No data moves."""

import dataclasses
import math
from collections.abc import Sequence

from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor.blocked import BlockedFormat
from armnn_py.tensor.dimensions import Shape, dense_strides


def window(parent: BlockedFormat, whole: Shape, shape: Shape, offsets: Shape) -> BlockedFormat:
    def refused(problem: str) -> InvalidArgumentError:
        return InvalidArgumentError(f"the window {shape} at {offsets} of a tensor of shape {whole} {problem}")

    if not len(whole) == len(shape) == len(offsets):
        raise refused("has another rank")
    if any(parent.padded_offsets):
        raise refused("cannot be taken from a format with padded offsets")
    padded, offset = list(shape), parent.offset
    for axis, (size, start, block) in enumerate(zip(shape, offsets, parent.tile_shape)):
        if start + size > whole[axis]:
            raise refused(f"reaches outside it along axis {axis}")
        if start + size == whole[axis]:
            padded[axis] = parent.padded_shape[axis] - start
        elif size > block and size % block:
            raise refused(f"must end at a multiple of {block} along axis {axis}, or within its first block")
        if start % block:
            raise refused(f"must start at a multiple of {block} along axis {axis}")
        offset += start // block * parent.strides[axis]
    return dataclasses.replace(parent, padded_shape=tuple(padded), offset=offset)


def permuted(parent: BlockedFormat, order: Sequence[int]) -> BlockedFormat:
    """New axis i is old axis `order[i]`."""
    return BlockedFormat(
        padded_shape=tuple(parent.padded_shape[axis] for axis in order),
        strides=tuple(parent.strides[axis] for axis in order),
        inner_blocks=tuple((size, order.index(axis)) for size, axis in parent.inner_blocks),
        padded_offsets=tuple(parent.padded_offsets[axis] for axis in order),
        offset=parent.offset,
    )


def reshaped(parent: BlockedFormat, old: Shape, new: Shape) -> BlockedFormat:
    """Matches the axes from the last. Both shapes have the same number of elements, which is not 0."""

    def refused(axis: int, problem: str) -> InvalidArgumentError:
        return InvalidArgumentError(
            f"the shape {old} in format {parent.describe(old)} cannot become {new} without moving data:"
            f" axis {axis} {problem}; reorder the tensor to row-major first"
        )

    padded, strides, padded_offsets = list(new), list(new), [0] * len(new)
    carried: dict[int, int] = {}
    source, target = len(old), len(new)  # the axes from these on are done
    while source or target:
        is_one = source > 0 and old[source - 1] == 1
        if is_one and parent.padded_shape[source - 1] == 1:
            source -= 1
        elif source and target and old[source - 1] == new[target - 1]:
            source, target = source - 1, target - 1
            carried[source] = target
            padded[target], strides[target] = parent.padded_shape[source], parent.strides[source]
            padded_offsets[target] = parent.padded_offsets[source]
        elif is_one:
            raise refused(source - 1, "is padded")
        elif new[target - 1] == 1:
            target -= 1
            strides[target] = parent.tile_size
            if source < len(old):
                strides[target] = parent.strides[source] * old[source] // parent.tile_shape[source]
        else:
            first, start = source - 1, target - 1
            while (have := math.prod(old[first:source])) != (need := math.prod(new[start:target])):
                first, start = first - (have < need), start - (have > need)
            innermost = parent.strides[source - 1]
            for axis in range(first, source):
                if parent.tile_shape[axis] > 1 or parent.padded_shape[axis] != old[axis]:
                    raise refused(axis, "is blocked or padded")
            for axis, stride in zip(range(first, source), dense_strides(old[first:source])):
                if old[axis] > 1 and parent.strides[axis] != stride * innermost:
                    raise refused(axis, "does not lie right around the next one")
            strides[start:target] = [stride * innermost for stride in dense_strides(new[start:target])]
            source, target = first, start
    lost = [axis for size, axis in parent.inner_blocks if size > 1 and axis not in carried]
    if lost:
        raise refused(lost[0], "is blocked")
    return BlockedFormat(
        padded_shape=tuple(padded),
        strides=tuple(strides),
        inner_blocks=tuple((size, carried[axis]) for size, axis in parent.inner_blocks if axis in carried),
        padded_offsets=tuple(padded_offsets),
        offset=parent.offset,
    )
