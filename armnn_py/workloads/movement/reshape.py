"""Reshape: the same elements in the same order, under another shape. Inside a model it costs nothing."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence

from armnn_py.tensor import TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import Shape, all_of, equal, floor_divide, is_known
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import normalized_axes

__all__ = ["NeonReshapeWorkload", "RefReshapeWorkload", "ReshapeDescriptor", "ReshapeQueueDescriptor"]

# A size, -1, or some of the input's axes.
Size = int | tuple[int, ...]


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReshapeDescriptor(core.Descriptor):
    """One item of `shape` may be -1, for what is left. An item that is a tuple of axes is the product of the input's
    sizes along them: `((0,), -1)` keeps the batch, whatever it is, and flattens the rest.
    """

    shape: tuple[Size, ...]


def kept(axes: Sequence[int]) -> tuple[Size, ...]:
    """The items of a `shape` that keep these axes as they are."""
    return tuple((axis,) for axis in axes)


def reshaped(params: ReshapeDescriptor, shape: Shape) -> Shape:
    items = params.shape
    sizes = [
        math.prod(shape[axis] for axis in normalized_axes(item, len(shape))) if isinstance(item, tuple) else item
        for item in items
    ]
    given = [item for item in items if not isinstance(item, tuple) and item != -1]
    require(
        items.count(-1) <= 1 and all_of(*(size >= 0 for size in given)),
        lambda: f"shape is {items}; expected sizes of 0 or more, and at most one -1",
    )
    wanted = tuple(sizes)
    if -1 in items:
        # Axes that are kept cancel out, so an empty batch leaves no doubt about the rest. So do equal open sizes.
        cancelled = {axis % len(shape) for item in items if isinstance(item, tuple) for axis in item}
        left, taken = math.prod(size for axis, size in enumerate(shape) if axis not in cancelled), math.prod(given)
        sizes[items.index(-1)] = rest = floor_divide(left, taken)
        if is_known(taken) or rest * taken != left:
            require(taken > 0, lambda: f"shape is {items}, where -1 could be any size")
    require(
        equal(math.prod(sizes), math.prod(shape)),
        lambda: f"the input has shape {shape}, whose elements do not fill shape {wanted}",
    )
    return tuple(sizes)


def infer(params: ReshapeDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    return [inputs[0].with_shape(reshaped(params, inputs[0].shape))]


def _groups(before: Shape, after: Shape) -> Iterator[tuple[list[int], list[int]]]:
    """Pairs the axes of two shapes off into the smallest runs of equal size. Axes of size 1 are left out."""
    old, new = ([axis for axis, size in enumerate(shape) if size != 1] for shape in (before, after))
    while old or new:
        counts = sorted(itertools.product(range(1, len(old) + 1), range(1, len(new) + 1)), key=sum)
        equal = (
            (i, j) for i, j in counts if math.prod(before[a] for a in old[:i]) == math.prod(after[a] for a in new[:j])
        )
        i, j = next(equal, (len(old), len(new)))
        yield old[:i], new[:j]
        old, new = old[i:], new[j:]


def relayout(params: ReshapeDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout | None:
    """Possible where the axes that are merged or split lie together, in whichever order the groups of them come."""
    before = inputs[0].shape
    after = reshaped(params, before)
    moved = [axis for axis in order if before[axis] != 1]
    groups = list(_groups(before, after))
    if 0 in before or not all(old for old, _ in groups):
        return None
    groups.sort(key=lambda group: moved.index(group[0][0]))
    if [axis for old, _ in groups for axis in old] != moved:
        return None
    output = [axis for _, new in groups for axis in new]
    for axis in range(len(after)):
        if axis not in output:
            # An axis of size 1 can go anywhere: behind its neighbour keeps an order that was plain so.
            output.insert(output.index(axis - 1) + 1 if axis else 0, axis)
    if min(len(before), len(after)) > 2 and order[-1] == 1:
        channels_last = [0, *range(2, len(after)), 1]
        if [a for a in channels_last if after[a] != 1] == [a for a in output if after[a] != 1]:
            output = channels_last
    return core.Relayout(ReshapeDescriptor(shape=tuple(after[axis] for axis in output)), [order], tuple(output))


OPERATOR = core.Operator(
    name="Reshape",
    descriptor=ReshapeDescriptor,
    manual=core.Manual(
        types="all", covers="Sizes, −1, or products of the input's sizes; in place. Free inside a model"
    ),
    input_counts=[1],
    infer=infer,
    configure=lambda params, inputs, outputs, program: program.forward(inputs[0], outputs[0]),
    reference=lambda params, inputs, info: [inputs[0].reshape(info.outputs[0].shape)],
    relayout=relayout,
    in_place=1,
    takes_float64=True,
    takes_storage_types=True,
)


class ReshapeQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, of any type. Outputs: the result, which may be the input's buffer."""


class NeonReshapeWorkload(core.NeonWorkload, operator=OPERATOR):
    """Reshape on CpuAcc."""


class RefReshapeWorkload(core.RefWorkload, operator=OPERATOR):
    """Reshape on CpuRef."""
