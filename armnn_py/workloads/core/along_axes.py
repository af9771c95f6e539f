"""What the operators that work along some axes share: their view of a tensor, and how they follow a layout."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

from armnn_py import _native
from armnn_py.tensor import DataLayout, TensorInfo
from armnn_py.tensor.dimensions import Shape
from armnn_py.workloads.core.checks import normalized_axes
from armnn_py.workloads.core.operator import Order, Relayout
from armnn_py.workloads.core.program_builder import ProgramBuilder, Slot
from armnn_py.workloads.core.steps import transpose, transposed

# One axis or several, which may count from the end. None stands for all.
Axes = int | tuple[int, ...] | None


def axes_of(axes: Axes, rank: int) -> tuple[int, ...]:
    """Counted from the start, in ascending order."""
    if axes is None:
        return tuple(range(rank))
    return tuple(sorted(normalized_axes(axes if isinstance(axes, tuple) else (axes,), rank)))


def reduced_shape(shape: Shape, axes: Sequence[int], keep_dims: bool) -> Shape:
    return tuple(1 if axis in axes else size for axis, size in enumerate(shape) if keep_dims or axis not in axes)


def _gathering_order(axes: Sequence[int], rank: int) -> Order:
    """Moves the axes up to the last of them, and keeps the others in their order."""
    end = max(axes, default=-1) + 1
    return (*(axis for axis in range(end) if axis not in axes), *axes, *range(end, rank))


def gathered(program: ProgramBuilder, source: Slot, axes: Sequence[int]) -> tuple[Slot, _native.AxisView]:
    """The tensor with its `axes` next to each other, and the view in which they are one."""
    source = transposed(program, source, _gathering_order(axes, source.info.rank))
    shape, end = source.info.shape, max(axes, default=-1) + 1
    start = end - len(axes)
    return source, _native.AxisView(*map(math.prod, (shape[:start], shape[start:end], shape[end:])))


def map_along(
    program: ProgramBuilder,
    kernel: Callable[[_native.AxisView], _native.Operator],
    source: Slot,
    axes: Sequence[int],
    target: Slot,
) -> None:
    """Adds a kernel whose output is like its input."""
    data, view = gathered(program, source, axes)
    result = target if data is source else program.temporary(target.info.with_shape(data.info.shape))
    program.add(kernel(view), [data], [result], in_place=1)
    if result is not target:
        order = _gathering_order(axes, source.info.rank)
        transpose(program, result, tuple(map(order.index, range(len(order)))), target)


def follow_axis(params: Any, inputs: Sequence[TensorInfo], order: Order) -> Relayout:
    """`relayout` for a descriptor with an `axis`, or `axes`. Without `keep_dims`, the outputs keep them."""
    field = "axes" if hasattr(params, "axes") else "axis"
    given = getattr(params, field)
    axes = axes_of(given, len(order))
    moved = tuple(map(order.index, axes))
    kept = [axis for axis in range(len(order)) if getattr(params, "keep_dims", True) or axis not in axes]
    output = tuple(kept.index(axis) for axis in order if axis in kept)
    return Relayout(
        dataclasses.replace(params, **{field: moved[0] if isinstance(given, int) else moved}), [order], output
    )


def follow_data_layout(params: Any, inputs: Sequence[TensorInfo], order: Order) -> Relayout | None:
    """`relayout` for a descriptor with a `data_layout`, whose operator is as fast in either."""
    for layout in DataLayout:
        if order == params.data_layout.order_to(layout, len(order)):
            return Relayout(dataclasses.replace(params, data_layout=layout), [order], order)
    return None
