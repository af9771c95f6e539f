"""Einsum, lowered to transposes, sums and matrix products, from left to right."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.products import mat_mul
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor.dimensions import broadcast
from armnn_py.workloads.movement.slice import SliceDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation

# These label the axes that an ellipsis stands for, counted from its end.
_UNNAMED = "0123456789#$"
_TERM = r"[A-Za-z]*(\.\.\.)?[A-Za-z]*"


class _Operand(NamedTuple):
    tensor: Tensor
    labels: str


def _parse(equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """A label for each axis of each input, and of the output."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(ranks) or not all(re.fullmatch(_TERM, term) for term in (*terms, right)):
        raise InvalidArgumentError(
            f"equation is {equation!r}; expected a term of letters for each of {len(ranks)} inputs"
        )
    counts = [max(rank - len(term) + 3, 0) if "..." in term else 0 for term, rank in zip(terms, ranks)]
    inputs = [term.replace("...", _UNNAMED[:count][::-1]) for term, count in zip(terms, counts)]
    if not arrow:
        right = "..." + "".join(sorted(label for label in left if label.isalpha() and left.count(label) == 1))
    output = right.replace("...", _UNNAMED[: max(counts)][::-1])
    if list(map(len, inputs)) != list(ranks) or len(set(output) & set("".join(inputs))) < len(output):
        raise InvalidArgumentError(f"equation is {equation!r}, which does not fit inputs of ranks {list(ranks)}")
    return inputs, output


def _arranged(node: Node, operand: _Operand, groups: Sequence[str], sizes: Mapping[str, int]) -> Tensor:
    """The operand with one axis for each group of labels."""
    order = tuple(operand.labels.index(label) for label in "".join(groups))
    moved = node.add(TransposeDescriptor(permutation=order), operand.tensor)
    return reshaped(node, moved, *(math.prod(sizes[label] for label in group) for group in groups))


def _without_repeats(node: Node, operand: _Operand, sizes: Mapping[str, int]) -> _Operand:
    """Drops the axes of size 1, which may be broadcast, and takes the diagonal where a label repeats."""
    labels = "".join(label for label, size in zip(operand.labels, operand.tensor.info.shape) if size != 1)
    tensor = reshaped(node, operand.tensor, *(sizes[label] for label in labels))
    while label := next((label for label in labels if labels.count(label) > 1), ""):
        pair = labels.index(label), labels.rindex(label)
        others = [axis for axis in range(len(labels)) if axis not in pair]
        labels = "".join(labels[axis] for axis in others)
        tensor = node.add(TransposeDescriptor(permutation=(*pair, *others)), tensor)
        tensor = reshaped(node, tensor, (0, 1), *(sizes[other] for other in labels))
        tensor = node.add(SliceDescriptor(begin=(None,), end=(None,), strides=sizes[label] + 1), tensor)
        labels = label + labels
    return _Operand(tensor, labels)


def _summed(node: Node, operand: _Operand, needed: str) -> _Operand:
    axes = tuple(axis for axis, label in enumerate(operand.labels) if label not in needed)
    if not axes:
        return operand
    tensor = node.add(ReduceDescriptor(operation=ReduceOperation.SUM, axes=axes, keep_dims=False), operand.tensor)
    return _Operand(tensor, "".join(label for label in operand.labels if label in needed))


def _product(node: Node, a: _Operand, b: _Operand, needed: str, sizes: Mapping[str, int]) -> _Operand:
    a, b = _summed(node, a, needed + b.labels), _summed(node, b, needed + a.labels)
    batch = [label for label in a.labels if label in b.labels and label in needed]
    depth = "".join(label for label in a.labels if label not in needed)
    rows = "".join(label for label in a.labels if label not in b.labels)
    columns = "".join(label for label in b.labels if label not in a.labels)
    left, right = _arranged(node, a, [*batch, rows, depth], sizes), _arranged(node, b, [*batch, depth, columns], sizes)
    labels = "".join(batch) + rows + columns
    return _Operand(reshaped(node, mat_mul(node, left, right), *(sizes[label] for label in labels)), labels)


@imports("Einsum")
def einsum(node: Node, *inputs: Tensor, equation: str) -> Tensor:
    terms, output = _parse(equation, [x.info.rank for x in inputs])
    sizes: dict[str, int] = {}
    for term, x in zip(terms, inputs):
        for label, size in zip(term, x.info.shape):
            [sizes[label]] = broadcast((sizes.get(label, 1),), (size,))
    node.expect(inputs[0].info.with_shape(sizes[label] for label in output), keeps_axes=False)
    for x in inputs:
        node.shape("an input", x)

    result, *others = (_without_repeats(node, _Operand(x, term), sizes) for x, term in zip(inputs, terms))
    for index, other in enumerate(others):
        result = _product(node, result, other, output + "".join(x.labels for x in others[index + 1 :]), sizes)
    result = _summed(node, result, output)
    return _arranged(node, result, [label if label in result.labels else "" for label in output], sizes)
