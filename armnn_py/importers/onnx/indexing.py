"""Nodes that take parts of a tensor."""

import math
from collections.abc import Sequence

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.shapes import resized
from armnn_py.importers.slices import Cut, cut, parts
from armnn_py.tensor.dimensions import Shape, is_known, maximum, maybe, minimum, surely
from armnn_py.workloads.core.checks import normalized_axes, per_axis
from armnn_py.workloads.movement.gather import GatherDescriptor

# Exporters write "to the end" as this, or more.
_FAR = 2**31 - 1
# No tensor has so many elements.
_TOO_MANY = 2**40


def _is_past_the_end(end: int, shape: Shape, axis: int) -> bool:
    others = math.prod(size for other, size in enumerate(shape) if other != axis and is_known(size))
    return any(map(surely, (end >= _FAR, end >= shape[axis], end * others >= _TOO_MANY)))


def sliced(
    node: Node, x: Tensor, axes: Sequence[int], starts: Sequence[int], ends: Sequence[int], steps: Sequence[int] = ()
) -> Tensor:
    fields = {"starts": starts, "ends": ends, "steps": steps or [1] * len(axes)}
    columns = [per_axis(name, tuple(values), len(axes)) for name, values in fields.items()]
    cuts: dict[int, Cut] = {}
    for axis, start, end, step in zip(normalized_axes(axes, x.info.rank), *columns):
        if step < 0 and maybe(start < -1):
            # Unlike Python, ONNX starts at the first element when told to start before it.
            start = maximum(start, -x.info.shape[axis])
        reaches_end = _is_past_the_end(end, x.info.shape, axis) if step > 0 else surely(end <= -_FAR)
        from_start = start == 0 if step > 0 else start == -1 or surely(start >= _FAR)
        cuts[axis] = None if from_start else start, None if reaches_end else end, step
    return cut(node, x, cuts)


@imports("Slice")
def slice_by_attributes(
    node: Node, x: Tensor, *, starts: Sequence[int], ends: Sequence[int], axes: Sequence[int] = ()
) -> Tensor:
    return sliced(node, x, axes or range(len(starts)), starts, ends)


@imports("Slice", since=10)
def slice_(
    node: Node, x: Tensor, starts: Tensor, ends: Tensor, axes: Tensor | None = None, steps: Tensor | None = None
) -> Tensor:
    along = node.integers("axes", axes) if axes else range(starts.info.size)
    node.expect(resized(x, along))
    bounds = node.numbers("starts", starts), node.numbers("ends", ends)
    return sliced(node, x, along, *bounds, node.integers("steps", steps) if steps else ())


@imports("Split")
def split(
    node: Node,
    x: Tensor,
    sizes: Tensor | None = None,
    *,
    axis: int = 0,
    split: Sequence[int] = (),
    num_outputs: int | None = None,
) -> list[Tensor]:
    count, [axis] = node.output_count, normalized_axes([axis], x.info.rank)
    node.expect(*(resized(x, [axis]) for _ in range(count)))
    lengths = node.numbers("split", sizes) if sizes else list(split)
    total = x.info.shape[axis]
    if not lengths:
        most = (total + count - 1) // count
        lengths = [minimum(most, maximum(total - n * most, 0)) if num_outputs else most for n in range(count)]
    if num_outputs not in (None, count):
        raise InvalidArgumentError(f"num_outputs is {num_outputs}, but the node has {count} output(s)")
    return parts(node, x, axis, lengths)


@imports("Gather")
def gather(node: Node, x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    return node.add(GatherDescriptor(axis=axis), x, indices)
