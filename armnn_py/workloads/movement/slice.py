"""Slice: a part of a tensor, with any steps."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.remap import remap
from armnn_py.lowering.strided import read_strided
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.dimensions import dense_strides, is_known, named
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


def _length(size: int, part: slice) -> int:
    if is_known(size):
        return len(range(size)[part])
    return size if part.start is None and part.stop is None and abs(part.step) == 1 else named(f"[{size}, {part}]")


def infer(params: SliceDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    return [data.with_shape(map(_length, data.shape, slices_of(params, data.rank)))]


def configure(
    params: SliceDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    shape = inputs[0].info.shape
    ranges = [range(size)[part] for size, part in zip(shape, slices_of(params, len(shape)))]
    if any(taken.step < 0 and len(taken) > 1 for taken in ranges):
        tables = [None if taken == range(size) else np.array(taken) for size, taken in zip(shape, ranges)]
        remap(program, inputs[0], tables, outputs[0])
        return
    dense = dense_strides(shape)
    strides = [stride * taken.step if len(taken) > 1 else 0 for stride, taken in zip(dense, ranges)]
    start = sum(stride * taken.start for stride, taken in zip(dense, ranges))
    read_strided(program, inputs[0], outputs[0].info.shape, strides, outputs[0], start)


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
)


class SliceQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, of any type. Outputs: the result."""


class NeonSliceWorkload(core.NeonWorkload, operator=OPERATOR):
    """Slice on CpuAcc."""


class RefSliceWorkload(core.RefWorkload, operator=OPERATOR):
    """Slice on CpuRef."""
