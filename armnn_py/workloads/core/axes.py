"""What the operators that work along some axes share: their fields, and how those follow a layout."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from armnn_py.tensor import DataLayout, TensorInfo
from armnn_py.tensor.dimensions import Order, Shape
from armnn_py.workloads.core.checks import normalized_axes
from armnn_py.workloads.core.operator import Relayout

# One axis or several, which may count from the end. None stands for all.
Axes = int | tuple[int, ...] | None


def axes_of(axes: Axes, rank: int) -> tuple[int, ...]:
    """Counted from the start, in ascending order."""
    if axes is None:
        return tuple(range(rank))
    return tuple(sorted(normalized_axes(axes if isinstance(axes, tuple) else (axes,), rank)))


def reduced_shape(shape: Shape, axes: Sequence[int], keep_dims: bool) -> Shape:
    return tuple(1 if axis in axes else size for axis, size in enumerate(shape) if keep_dims or axis not in axes)


def moved_axes(given: Axes, order: Order) -> Any:
    """Where these axes are in a tensor that is held in this order. One axis stays a number."""
    moved = tuple(map(order.index, axes_of(given, len(order))))
    return moved[0] if isinstance(given, int) else moved


def reduced_order(order: Order, axes: Axes, keep_dims: bool) -> Order:
    """The order in which the result of a reduction is held."""
    gone = () if keep_dims else axes_of(axes, len(order))
    kept = [axis for axis in range(len(order)) if axis not in gone]
    return tuple(kept.index(axis) for axis in order if axis in kept)


def follow_axis(params: Any, inputs: Sequence[TensorInfo], order: Order) -> Relayout:
    """`relayout` for a descriptor with an `axis`, which the outputs keep."""
    return Relayout(dataclasses.replace(params, axis=moved_axes(params.axis, order)), [order], order)


def follow_data_layout(params: Any, inputs: Sequence[TensorInfo], order: Order) -> Relayout | None:
    """`relayout` for a descriptor with a `data_layout`, whose operator is as fast in either."""
    for layout in DataLayout:
        if order == params.data_layout.order_to(layout, len(order)):
            return Relayout(dataclasses.replace(params, data_layout=layout), [order], order)
    return None
