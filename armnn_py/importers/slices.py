"""What the formats share in taking parts of a tensor."""

import itertools
from collections.abc import Mapping, Sequence

from armnn_py.graph.graph import Tensor
from armnn_py.importers.node import Node
from armnn_py.importers.shapes import sized
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, equal
from armnn_py.workloads.movement.slice import SliceDescriptor

# Python's start, stop and step.
Cut = tuple[int | None, int | None, int]


def cut(node: Node, x: Tensor, cuts: Mapping[int, Cut]) -> Tensor:
    """`cuts` are by axis."""
    cuts = {axis: bounds for axis, bounds in cuts.items() if bounds not in ((None, None, 1), (0, None, 1))}
    if not cuts:
        return x
    begin, end, strides = zip(*cuts.values())
    return node.add(SliceDescriptor(axes=tuple(cuts), begin=begin, end=end, strides=strides), x)


def box(node: Node, x: Tensor, bounds: Mapping[int, tuple[int, int]]) -> Tensor:
    """From a start to a stop along some axes. The caller makes sure that these lie within `x`, in this order."""
    cuts: dict[int, Cut] = {}
    sizes = list(x.info.shape)
    for axis, (start, stop) in bounds.items():
        cuts[axis] = None if start == 0 else start, None if stop == sizes[axis] else stop, 1
        sizes[axis] = stop - start
    return sized(node, cut(node, x, cuts), sizes)


def parts(node: Node, x: Tensor, axis: int, lengths: Sequence[int]) -> list[Tensor]:
    """One for each output of a node that splits `x`."""
    count, total = node.output_count, x.info.shape[axis]
    require(
        len(lengths) == count and all_of(equal(sum(lengths), total), *(length >= 0 for length in lengths)),
        lambda: f"an axis of size {total} does not split into {count} parts of sizes {lengths}",
    )
    return [box(node, x, {axis: pair}) for pair in itertools.pairwise(itertools.accumulate(lengths, initial=0))]
