"""The view that a kernel has of a tensor when it works along some axes."""

import math
from collections.abc import Callable, Sequence

from armnn_py.lowering.strided import transpose, transposed
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor.dimensions import Order


def _gathering_order(axes: Sequence[int], rank: int) -> Order:
    """Moves the axes up to the last of them, and keeps the others in their order."""
    end = max(axes, default=-1) + 1
    return (*(axis for axis in range(end) if axis not in axes), *axes, *range(end, rank))


def gathered(program: ProgramBuilder, source: Slot, axes: Sequence[int]) -> tuple[Slot, specs.AxisView]:
    """The tensor with its `axes` next to each other, and the view in which they are one."""
    source = transposed(program, source, _gathering_order(axes, source.info.rank))
    shape, end = source.info.shape, max(axes, default=-1) + 1
    start = end - len(axes)
    outer, length, inner = map(math.prod, (shape[:start], shape[start:end], shape[end:]))
    return source, specs.AxisView(outer=outer, length=length, inner=inner)


def map_along(
    program: ProgramBuilder,
    spec_for: Callable[..., specs.Spec],
    source: Slot,
    axes: Sequence[int],
    target: Slot,
) -> None:
    """Adds a kernel whose output is like its input. `spec_for` takes the keyword `view`."""
    data, view = gathered(program, source, axes)
    result = target if data is source else program.temporary(target.info.with_shape(data.info.shape))
    program.add(
        spec_for(view=view),
        [data],
        [result],
        in_place=int(source.info.data_type.itemsize == target.info.data_type.itemsize),
    )
    if result is not target:
        order = _gathering_order(axes, source.info.rank)
        transpose(program, result, tuple(map(order.index, range(len(order)))), target)


def map_rows(
    program: ProgramBuilder,
    spec_for: Callable[..., specs.Spec],
    inputs: Sequence[Slot],
    axes: Sequence[int],
    target: Slot,
) -> None:
    """The same for a kernel that needs the axes of its first input last. `spec_for` takes `rows` and `length`."""
    source, *others = inputs
    kept = [axis for axis in range(source.info.rank) if axis not in axes]
    data = transposed(program, source, order := (*kept, *axes))
    result = target if data is source else program.temporary(target.info.with_shape(data.info.shape))
    rows, length = math.prod(data.info.shape[: len(kept)]), math.prod(data.info.shape[len(kept) :])
    program.add(spec_for(rows=rows, length=length), [data, *others], [result], in_place=1)
    if result is not target:
        transpose(program, result, tuple(map(order.index, range(len(order)))), target)
