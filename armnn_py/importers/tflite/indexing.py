"""Nodes that take parts of a tensor."""

import itertools
from collections.abc import Sequence

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.shapes import reshaped, resized, unsqueezed
from armnn_py.importers.slices import Cut, cut, part_bounds
from armnn_py.importers.tflite.hybrid import float_weights
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.tensor import DataType
from armnn_py.workloads.core.checks import normalized_axes, per_axis
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.gather_nd import GatherNdDescriptor
from armnn_py.workloads.movement.reshape import Size, kept
from armnn_py.workloads.movement.transpose import TransposeDescriptor


@imports("SLICE")
def slice_(node: Node, x: Tensor, begin: Tensor, size: Tensor) -> Tensor:
    starts = per_axis("begin", tuple(node.integers("begin", begin)), x.info.rank)
    lengths = per_axis("size", tuple(node.integers("size", size)), x.info.rank)
    cuts: dict[int, Cut] = {}
    for axis, (start, length) in enumerate(zip(starts, lengths)):
        if (
            start < 0
            or length < -1
            or ((start, length) != (0, -1) and start + max(length, 0) > node.size("the input", x, axis))
        ):
            raise InvalidArgumentError(f"begin is {starts} and size is {lengths}, beyond the shape {x.info.shape}")
        cuts[axis] = start, None if length == -1 else start + length, 1
    return cut(node, x, cuts)


@imports("STRIDED_SLICE")
def strided_slice(
    node: Node,
    x: Tensor,
    begin: Tensor,
    end: Tensor,
    strides: Tensor,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    offset: bool = False,
) -> Tensor:
    count = node.length("begin", begin)
    ellipses = [item for item in range(min(count, 32)) if ellipsis_mask >> item & 1]
    added = [item for item in range(min(count, 32)) if (new_axis_mask & ~ellipsis_mask) >> item & 1]
    skipped = x.info.rank - (count - len(ellipses) - len(added))
    if len(ellipses) > 1 or skipped < 0:
        raise InvalidArgumentError(f"the {count} slices and their masks do not fit the shape {x.info.shape}")
    shrunk = [item for item in range(count) if (shrink_axis_mask & ~new_axis_mask & ~ellipsis_mask) >> item & 1]
    node.expect_rank(x, x.info.rank + len(added) - len(shrunk))
    bounds = {"begin": begin, "end": end, "strides": strides}
    columns = [per_axis(role, tuple(node.integers(role, tensor)), count) for role, tensor in bounds.items()]
    axes, cuts, sizes = iter(range(x.info.rank)), dict[int, Cut](), list[Size]()
    for item, (start, stop, step) in enumerate(zip(*columns)):
        if item in ellipses:
            sizes += kept(list(itertools.islice(axes, skipped)))
        elif item in added:
            sizes.append(1)
        elif item in shrunk:
            index = 0 if begin_mask >> item & 1 else start
            cuts[next(axes)] = index, index + 1 or None, 1
        else:
            stop += start if offset else 0
            sizes.append((axis := next(axes),))
            cuts[axis] = None if begin_mask >> item & 1 else start, None if end_mask >> item & 1 else stop, step
    return reshaped(node, cut(node, x, cuts), *sizes, *kept(list(axes)))


def _parts(node: Node, x: Tensor, axis: int, lengths: Sequence[int]) -> list[Tensor]:
    return [cut(node, x, {axis: (start, stop, 1)}) for start, stop in part_bounds(node, x, axis, lengths)]


def _split_axis(node: Node, x: Tensor, axis: Tensor) -> int:
    node.expect(*[resized(x, range(x.info.rank)) for _ in node.results], keeps_axes=False)
    [along] = normalized_axes([node.integer("axis", axis)], x.info.rank)
    node.expect(*[resized(x, [along]) for _ in node.results], keeps_axes=False)
    return along


@imports("SPLIT")
def split(node: Node, axis: Tensor, x: Tensor, *, num_splits: int = 0) -> list[Tensor]:
    """The option only repeats the number of outputs, here and in the next two."""
    along = _split_axis(node, x, axis)
    return _parts(node, x, along, [node.size("the input", x, along) // node.output_count] * node.output_count)


@imports("SPLIT_V")
def split_v(node: Node, x: Tensor, sizes: Tensor, axis: Tensor, *, num_splits: int = 0) -> list[Tensor]:
    along, lengths = _split_axis(node, x, axis), node.integers("the sizes", sizes)
    if lengths.count(-1) == 1:
        lengths[lengths.index(-1)] = node.size("the input", x, along) - sum(lengths) - 1
    return _parts(node, x, along, lengths)


@imports("UNPACK")
def unpack(node: Node, x: Tensor, *, axis: int = 0, num: int = 0) -> list[Tensor]:
    [along] = normalized_axes([axis], x.info.rank)
    others = [other for other in range(x.info.rank) if other != along]
    node.expect(*[x.info.with_shape(x.info.shape[other] for other in others)] * node.output_count, keeps_axes=False)
    return [reshaped(node, part, *kept(others)) for part in _parts(node, x, along, [1] * node.output_count)]


@imports("REVERSE_V2")
def reverse(node: Node, x: Tensor, axes: Tensor) -> Tensor:
    node.expect(x.info.with_shape(x.info.shape))
    return cut(node, x, dict.fromkeys(normalized_axes(node.integers("axes", axes), x.info.rank), (None, None, -1)))


@imports("GATHER")
def gather(node: Node, x: Tensor, indices: Tensor, *, axis: int = 0, batch_dims: int = 0) -> Tensor:
    shared = batch_dims + indices.info.rank if batch_dims < 0 else batch_dims
    if shared == 0:
        return node.add(GatherDescriptor(axis=axis), x, indices)
    [axis] = normalized_axes([axis], x.info.rank)
    if not 0 < shared <= min(axis, indices.info.rank):
        raise InvalidArgumentError(f"batch_dims is {batch_dims}; expected at most axis {axis}, and the indices' rank")
    # GatherNd picks right after the batch, so the axes between the two step aside.
    x = _swapped(node, x, shared, axis, axis + 1)
    picked = node.add(GatherNdDescriptor(batch_dims=shared), x, unsqueezed(node, indices, axes=[-1]))
    return _swapped(node, picked, shared, indices.info.rank, indices.info.rank + axis - shared)


def _swapped(node: Node, x: Tensor, first: int, middle: int, end: int) -> Tensor:
    """Two neighbouring runs of axes change places."""
    order = (*range(first), *range(middle, end), *range(first, middle), *range(end, x.info.rank))
    return x if middle in (first, end) else node.add(TransposeDescriptor(permutation=order), x)


@imports("GATHER_ND")
def gather_nd(node: Node, x: Tensor, indices: Tensor) -> Tensor:
    return node.add(GatherNdDescriptor(), x, indices)


@imports("EMBEDDING_LOOKUP")
def embedding_lookup(node: Node, indices: Tensor, table: Tensor) -> Tensor:
    node.expect_rank(table, table.info.rank)
    return gather(node, float_weights(node, table) if node.result.data_type is DataType.FLOAT32 else table, indices)
