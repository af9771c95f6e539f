"""What the formats share in taking parts of a tensor."""

import itertools
from collections.abc import Mapping, Sequence

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.node import Node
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


def part_bounds(node: Node, x: Tensor, axis: int, lengths: Sequence[int]) -> list[tuple[int, int]]:
    """Where each output of a node that splits `x` starts and stops."""
    count, total = node.output_count, node.size("the input", x, axis)
    if len(lengths) != count or sum(lengths) != total or min(lengths) < 0:
        raise InvalidArgumentError(f"an axis of size {total} does not split into {count} parts of sizes {lengths}")
    return list(itertools.pairwise(itertools.accumulate(lengths, initial=0)))
