"""Nodes that take parts of a tensor."""

import itertools

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import converted
from armnn_py.importers.selection import distinct, non_zero
from armnn_py.importers.shapes import reshaped, resized, unsqueezed
from armnn_py.importers.slices import Cut, box, cut, parts
from armnn_py.importers.tflite.hybrid import float_weights
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, choose, equal, is_known
from armnn_py.workloads.core.checks import check_rank, normalized_axes, per_axis
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.gather_nd import GatherNdDescriptor
from armnn_py.workloads.movement.reshape import Size, kept
from armnn_py.workloads.movement.transpose import TransposeDescriptor


@imports("SLICE")
def slice_(node: Node, x: Tensor, begin: Tensor, size: Tensor) -> Tensor:
    starts = per_axis("begin", tuple(node.numbers("begin", begin)), x.info.rank)
    lengths = per_axis("size", tuple(node.numbers("size", size)), x.info.rank)
    stops = [choose(equal(n, -1), whole, start + n) for start, n, whole in zip(starts, lengths, x.info.shape)]
    require(
        all_of(*(all_of(a >= 0, a <= b, b <= whole) for a, b, whole in zip(starts, stops, x.info.shape))),
        lambda: f"begin is {starts} and size is {lengths}, beyond the shape {x.info.shape}",
    )
    return box(node, x, dict(enumerate(zip(starts, stops))))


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
    count = node.length(begin)
    ellipses = [item for item in range(min(count, 32)) if ellipsis_mask >> item & 1]
    added = [item for item in range(min(count, 32)) if (new_axis_mask & ~ellipsis_mask) >> item & 1]
    skipped = x.info.rank - (count - len(ellipses) - len(added))
    if len(ellipses) > 1 or skipped < 0:
        raise InvalidArgumentError(f"the {count} slices and their masks do not fit the shape {x.info.shape}")
    shrunk = [item for item in range(count) if (shrink_axis_mask & ~new_axis_mask & ~ellipsis_mask) >> item & 1]
    node.expect_rank(x, x.info.rank + len(added) - len(shrunk))
    bounds = {"begin": node.numbers("begin", begin), "end": node.numbers("end", end)}
    bounds["strides"] = node.integers("strides", strides)
    columns = [per_axis(role, tuple(values), count) for role, values in bounds.items()]
    axes, cuts, sizes = iter(range(x.info.rank)), dict[int, Cut](), list[Size]()
    for item, (start, stop, step) in enumerate(zip(*columns)):
        if item in ellipses:
            sizes += kept(list(itertools.islice(axes, skipped)))
        elif item in added:
            sizes.append(1)
        elif item in shrunk:
            index = 0 if begin_mask >> item & 1 else start
            axis = next(axes)
            cuts[axis] = index, choose(equal(index, -1), x.info.shape[axis], index + 1), 1
        else:
            stop += start if offset else 0
            sizes.append((axis := next(axes),))
            cuts[axis] = None if begin_mask >> item & 1 else start, None if end_mask >> item & 1 else stop, step
    return reshaped(node, cut(node, x, cuts), *sizes, *kept(list(axes)))


def _split_axis(node: Node, x: Tensor, axis: Tensor) -> int:
    node.expect(*[resized(x, range(x.info.rank)) for _ in node.results])
    [along] = normalized_axes([node.integer("axis", axis)], x.info.rank)
    node.expect(*[resized(x, [along]) for _ in node.results])
    return along


@imports("SPLIT")
def split(node: Node, axis: Tensor, x: Tensor, *, num_splits: int = 0) -> list[Tensor]:
    """The option only repeats the number of outputs, here and in the next two."""
    along = _split_axis(node, x, axis)
    return parts(node, x, along, [x.info.shape[along] // node.output_count] * node.output_count)


@imports("SPLIT_V")
def split_v(node: Node, x: Tensor, sizes: Tensor, axis: Tensor, *, num_splits: int = 0) -> list[Tensor]:
    along, lengths = _split_axis(node, x, axis), node.numbers("the sizes", sizes)
    is_rest, rest = [equal(length, -1) for length in lengths], x.info.shape[along] - sum(lengths) - 1
    has_rest = equal(sum(is_rest), 1)
    return parts(node, x, along, [choose(all_of(has_rest, is_it), rest, n) for is_it, n in zip(is_rest, lengths)])


@imports("UNPACK")
def unpack(node: Node, x: Tensor, *, axis: int = 0, num: int = 0) -> list[Tensor]:
    [along] = normalized_axes([axis], x.info.rank)
    others = [other for other in range(x.info.rank) if other != along]
    return [reshaped(node, part, *kept(others)) for part in parts(node, x, along, [1] * node.output_count)]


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
    node.is_rank_open = not is_known(*indices.info.shape[-1:])
    return node.add(GatherNdDescriptor(), x, indices)


@imports("WHERE")
def where(node: Node, condition: Tensor) -> Tensor:
    node.refuse_negative_scales()
    return node.add(TransposeDescriptor(permutation=(1, 0)), non_zero(node, node.relabelled(condition)))


@imports("UNIQUE")
def unique(node: Node, x: Tensor, *, idx_out_type: int = 0) -> list[Tensor]:
    """The option only repeats the type of the indices."""
    check_rank("the input", x.info, 1, 1)
    firsts, inverse, _ = distinct(node, node.relabelled(x), sorts=False)
    return [node.add(GatherDescriptor(), x, firsts), converted(node, inverse, node.results[-1].data_type)]


@imports("EMBEDDING_LOOKUP")
def embedding_lookup(node: Node, indices: Tensor, table: Tensor) -> Tensor:
    node.expect(TensorInfo([*indices.info.shape, *table.info.shape[1:]]))
    return gather(node, float_weights(node, table) if node.result.data_type is DataType.FLOAT32 else table, indices)
