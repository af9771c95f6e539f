"""What the formats share in reading and changing shapes, some of whose sizes may not be known yet."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.graph.symbols import symbols_of
from armnn_py.importers.node import Node
from armnn_py.system.limits import check_room
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.dimensions import Shape, broadcast, is_known, is_size, unknown
from armnn_py.workloads.core.checks import check_rank, normalized_axes
from armnn_py.workloads.movement.numpy_function import NumPyDescriptor
from armnn_py.workloads.movement.reshape import ReshapeDescriptor, Size, kept
from armnn_py.workloads.movement.shape import ShapeDescriptor
from armnn_py.workloads.movement.tile import TileDescriptor


def sizes_in(node: Node, role: str, tensor: Tensor) -> list[Any]:
    """The elements of a tensor that holds a shape: numbers, `Dimension`s, or None where nothing is known yet."""
    check_rank(role, tensor.info, 0, 1)
    if tensor.info.data_type.is_float or node.length(role, tensor) > 64:
        raise InvalidArgumentError(f"{role} is {tensor.info}; expected a short vector of integers")
    return list(symbols_of(tensor).flat)


def or_unknown(sizes: Sequence[int | None]) -> Shape:
    return tuple(unknown() if size is None else size for size in sizes)


def reshaped(node: Node, x: Tensor, *sizes: Size) -> Tensor:
    return x if sizes == kept(range(x.info.rank)) else node.add(ReshapeDescriptor(shape=sizes), x)


def shape(node: Node, x: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    return node.add(ShapeDescriptor(axes=tuple(range(x.info.rank)[start:end])), x)


def _axes_of_size(size: int, shape: Shape, taken: set[int]) -> tuple[int, ...] | None:
    """Neighbouring axes, not taken yet, whose sizes multiply to this one."""
    runs = (
        range(first, first + count) for count in range(1, len(shape) + 1) for first in range(len(shape) - count + 1)
    )
    return next(
        (tuple(run) for run in runs if taken.isdisjoint(run) and math.prod(shape[a] for a in run) == size), None
    )


def reshape(node: Node, x: Tensor, shape: Tensor, *, allowzero: int = 0) -> Tensor:
    sizes = sizes_in(node, "shape", shape)
    taken = {axis for axis, size in enumerate(sizes) if size == 0 and not allowzero}
    items: list[Any] = [(axis,) if axis in taken else size for axis, size in enumerate(sizes)]
    for index, size in enumerate(sizes):
        if not is_known(size):
            items[index] = _axes_of_size(size, x.info.shape, taken) or -1
            taken.update(items[index] if items[index] != -1 else ())
    if None in sizes or not _follows_from(x.info.shape, sizes, items):
        # Any other size that the model computes may turn out as 0 or -1, which stand for other sizes.
        sure = [size if size not in (None, 0, -1) and _is_factor(size, x.info.size) else None for size in sizes]
        node.expect(x.info.with_shape(or_unknown(sure)), keeps_axes=False)
        node.constant("shape", shape)
    if tuple(items) == kept(range(x.info.rank)):
        return x
    computed = [axis for axis, size in enumerate(sizes) if not is_known(size) and items[axis] != (axis,)]
    if_zero = () if allowzero else tuple((axis, axis) for axis in computed)
    return node.add(ReshapeDescriptor(shape=tuple(items), if_zero=if_zero), x)


def _follows_from(shape: Shape, sizes: Sequence[int], items: Sequence[Size]) -> bool:
    """Whether the items are sure to give these sizes. A -1 may stand for one only if nothing else can be left."""
    if items.count(-1) == sizes.count(-1):
        return True
    if items.count(-1) > 1 or 0 in items:
        return False
    wanted = (shape[axis] if size == 0 and axis < len(shape) else size for axis, size in enumerate(sizes))
    return math.prod(wanted) == math.prod(shape)


def _is_factor(size: int, total: int) -> bool:
    return is_known(size) or (is_size(size) and total % size == 0)


def squeezed(node: Node, x: Tensor, *, axes: Sequence[int] = ()) -> Tensor:
    if not axes:
        node.expect_any_rank()
        axes = [axis for axis, size in enumerate(node.shape("the input", x)) if size == 1]
    axes = normalized_axes(axes, x.info.rank)
    if any(x.info.shape[axis] != 1 for axis in axes):
        raise InvalidArgumentError(f"the input has shape {x.info.shape}; expected size 1 on the axes {axes}")
    return reshaped(node, x, *kept([axis for axis in range(x.info.rank) if axis not in axes]))


def unsqueezed(node: Node, x: Tensor, *, axes: Sequence[int]) -> Tensor:
    rank = x.info.rank + len(axes)
    added, old = normalized_axes(axes, rank), iter(kept(range(x.info.rank)))
    return reshaped(node, x, *(1 if axis in added else next(old) for axis in range(rank)))


def tile(node: Node, x: Tensor, repeats: Tensor) -> Tensor:
    if is_known(*repeats.info.shape) and repeats.info.size == x.info.rank and repeats.value is None:
        counts = or_unknown(sizes_in(node, "repeats", repeats))
        node.expect(x.info.with_shape(size * count for size, count in zip(x.info.shape, counts)))
    return node.add(TileDescriptor(multiples=tuple(node.integers("repeats", repeats))), x)


def expand(node: Node, x: Tensor, shape: Tensor) -> Tensor:
    sizes = or_unknown(sizes_in(node, "shape", shape))
    result = broadcast(x.info.shape, sizes)
    node.expect(x.info.with_shape(result))
    added = len(result) - x.info.rank
    before, sizes = (1,) * added + x.info.shape, (1,) * (len(result) - len(sizes)) + sizes
    multiples = [1 if new in (1, old) else new if old == 1 else None for old, new in zip(before, sizes)]
    if not is_known(*sizes) and not all(count is not None and is_known(count) for count in multiples):
        node.constant("shape", shape)
    if any(count is None and not is_known(old) for count, old in zip(multiples, before)):
        node.shape("the input", x)
    return repeated(node, unsqueezed(node, x, axes=range(added)), multiples)


def repeated(node: Node, x: Tensor, multiples: Sequence[Any]) -> Tensor:
    return x if set(multiples) <= {1} else node.add(TileDescriptor(multiples=tuple(multiples)), x)


def constant_of_shape(node: Node, shape: Tensor, *, value: Array | None = None) -> Tensor:
    fill = np.zeros(1, np.float32) if value is None else value
    if fill.size != 1:
        raise InvalidArgumentError(f"value has {fill.size} elements; expected one")
    node.expect(TensorInfo(or_unknown(sizes_in(node, "the shape", shape)), fill.dtype), keeps_axes=False)
    sizes = node.integers("the shape", shape)
    return repeated(node, Tensor.constant(fill.reshape([1] * len(sizes))), sizes)


def generated(node: Node, info: TensorInfo, make: Callable[[], Array]) -> Tensor:
    """A constant that comes from a few numbers. As a layer, it is made at load only if folding has room for it."""
    return node.add(NumPyDescriptor(infer=lambda: [info], compute=lambda: [make()]))


def range_bounds(node: Node, start: Tensor, limit: Tensor, delta: Tensor) -> dict[str, Tensor]:
    bounds = {"start": start, "limit": limit, "delta": delta}
    if any(node.length(role, tensor) != 1 for role, tensor in bounds.items()):
        raise InvalidArgumentError("start, limit and delta must be single numbers")
    return bounds


def range_length(first: Any, last: Any, step: Any) -> int:
    """In the arithmetic of the numbers' own type."""
    with np.errstate(all="ignore"):
        if step == 0 or not (steps := (last - first) / step) < 2**31:
            raise InvalidArgumentError(f"the range is from {first} to {last} by {step}; expected fewer than 2^31 steps")
    return len(range(first, last, step)) if isinstance(first, int) else math.ceil(max(steps, 0))


def range_(node: Node, start: Tensor, limit: Tensor, delta: Tensor, *, stash_type: int = 1) -> Tensor:
    bounds = range_bounds(node, start, limit, delta)
    first, last, step = (symbols_of(tensor).item() for tensor in bounds.values())
    counts_sizes = first == 0 and step == 1 and not is_known(last) and is_size(last)
    node.expect(start.info.with_shape([last if counts_sizes else unknown()]), keeps_axes=False)
    first, last, step = (node.constant(role, tensor).item() for role, tensor in bounds.items())
    count = range_length(first, last, step)
    check_room("the range", 16 * count)
    return generated(node, start.info.with_shape([count]), lambda: first + np.arange(count) * step)


def resized(x: Tensor, axes: Sequence[int]) -> TensorInfo:
    axes = normalized_axes(axes, x.info.rank)
    return x.info.with_shape(unknown() if axis in axes else size for axis, size in enumerate(x.info.shape))
