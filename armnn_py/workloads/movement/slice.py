"""Slice: a part of a tensor, with any steps."""

import dataclasses
from collections.abc import Sequence

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.remap import remap, stepping
from armnn_py.lowering.strided import read_strided
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.dimensions import LONGEST, choose, dense_strides, maximum, minimum, surely
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import normalized_axes, per_axis

__all__ = ["NeonSliceWorkload", "RefSliceWorkload", "SliceDescriptor", "SliceQueueDescriptor"]


@dataclasses.dataclass(frozen=True, kw_only=True)
class SliceDescriptor(core.Descriptor):
    """Python's `begin:end:strides` on each of `axes`, by default the leading ones. None leaves a bound out."""

    begin: tuple[int | None, ...]
    end: tuple[int | None, ...]
    strides: int | tuple[int, ...] = 1
    axes: tuple[int, ...] | None = None


def _axes(params: SliceDescriptor, rank: int) -> tuple[int, ...]:
    return normalized_axes(range(len(params.begin)) if params.axes is None else params.axes, rank)


def slices_of(params: SliceDescriptor, rank: int) -> tuple[slice, ...]:
    """One for every axis."""
    axes = _axes(params, rank)
    fields = [per_axis(name, getattr(params, name), len(axes)) for name in ("begin", "end", "strides")]
    if 0 in fields[2]:
        raise InvalidArgumentError(f"strides is {params.strides}; expected none to be 0")
    given = dict(zip(axes, map(slice, *fields)))
    return tuple(given.get(axis, slice(None, None, 1)) for axis in range(rank))


def _index(size: int, bound: int | None, step: int, is_stop: bool) -> int:
    """Where a bound lies: from 0 to `size`, or going backwards from -1 to `size - 1`."""
    lowest, highest = (0, size) if step > 0 else (-1, size - 1)
    if bound is None:
        return highest if (step > 0) == is_stop else lowest
    # No axis is that long, which is how files say "to the end".
    if surely(bound >= LONGEST) or surely(bound < -LONGEST):
        return highest if surely(bound > 0) else lowest
    if bound == size:
        return highest
    if step > 0 and bound == 0:
        return 0
    return choose(bound < 0, maximum(size + bound, lowest), minimum(bound, highest))


def _length(size: int, part: slice) -> int:
    start, stop = _index(size, part.start, part.step, False), _index(size, part.stop, part.step, True)
    step: int = part.step if part.step > 0 else -part.step
    distance = stop - start if part.step > 0 else start - stop
    return ((distance if distance == size else maximum(distance, 0)) - 1) // step + 1


def infer(params: SliceDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    return [data.with_shape(map(_length, data.shape, slices_of(params, data.rank)))]


def configure(
    params: SliceDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    shape, counts = inputs[0].info.shape, outputs[0].info.shape
    parts = slices_of(params, len(shape))
    firsts = [_index(size, part.start, part.step, False) for size, part in zip(shape, parts)]
    # A step that is longer than its axis is never taken, and its stride could overflow.
    steps = [
        part.step if part.step in (1, -1) else minimum(part.step, size) if part.step > 0 else maximum(part.step, -size)
        for size, part in zip(shape, parts)
    ]
    if not all(part.step > 0 or count == 1 for part, count in zip(parts, counts)):
        remap(program, inputs[0], list(map(stepping, shape, counts, firsts, steps)), outputs[0])
        return
    dense = dense_strides(shape)
    strides = [0 if count == 1 else stride * step for stride, step, count in zip(dense, steps, counts)]
    start = sum(stride * first for stride, first in zip(dense, firsts))
    read_strided(program, inputs[0], counts, strides, outputs[0], start)


def reference(params: SliceDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    return [inputs[0][slices_of(params, inputs[0].ndim)]]


def relayout(params: SliceDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout:
    axes = tuple(order.index(axis) for axis in _axes(params, len(order)))
    return core.Relayout(dataclasses.replace(params, axes=axes), [order], order)


OPERATOR = core.Operator(
    name="Slice",
    descriptor=SliceDescriptor,
    manual=core.Manual(
        types="all", covers="Python's slices, with any steps. Free inside a model where the part is contiguous"
    ),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=relayout,
    takes_float64=True,
    takes_storage_types=True,
)


class SliceQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, of any type. Outputs: the result."""


class NeonSliceWorkload(core.NeonWorkload, operator=OPERATOR):
    """Slice on CpuAcc."""


class RefSliceWorkload(core.RefWorkload, operator=OPERATOR):
    """Slice on CpuRef."""
