"""Einsum, lowered to transposes, sums and matrix products, from left to right."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import converted
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.products import mat_mul
from armnn_py.importers.ranges import positions
from armnn_py.importers.shapes import broadcast_to, reshaped
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import broadcast
from armnn_py.workloads.core.checks import INTEGERS
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.reshape import kept
from armnn_py.workloads.movement.transpose import TransposeDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation

# These label the axes that an ellipsis stands for, counted from its end.
_UNNAMED = "0123456789#$"
_TERM = r"[A-Za-z]*(\.\.\.)?[A-Za-z]*"


class _Operand(NamedTuple):
    tensor: Tensor
    labels: str

    def size(self, label: str) -> int:
        """Its own, which may turn out as 1 where other operands have more."""
        return self.tensor.info.shape[self.labels.index(label)]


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


def _arranged(node: Node, operand: _Operand, groups: Sequence[str]) -> Tensor:
    """The operand with one axis for each group of labels."""
    order = tuple(operand.labels.index(label) for label in "".join(groups))
    moved = node.add(TransposeDescriptor(permutation=order), operand.tensor)
    return reshaped(node, moved, *(math.prod(map(operand.size, group)) for group in groups))


def _spread(node: Node, operand: _Operand, labels: str, sizes: Mapping[str, int]) -> _Operand:
    """Broadcasts the axes of these labels to their full sizes."""
    shape = [sizes[label] if label in labels else 1 for label in operand.labels]
    return _Operand(broadcast_to(node, operand.tensor, shape), operand.labels)


def _without_repeats(node: Node, operand: _Operand, sizes: Mapping[str, int]) -> _Operand:
    """Drops the axes that are sure to have size 1, and takes the diagonal where a label repeats."""
    left = [axis for axis, size in enumerate(operand.tensor.info.shape) if size != 1]
    tensor, labels = reshaped(node, operand.tensor, *kept(left)), "".join(operand.labels[axis] for axis in left)
    while label := next((label for label in labels if labels.count(label) > 1), ""):
        pair = labels.index(label), labels.rindex(label)
        others = [axis for axis in range(len(labels)) if axis not in pair]
        tensor = _spread(node, _Operand(tensor, labels), label, sizes).tensor
        tensor = node.add(TransposeDescriptor(permutation=(*pair, *others)), tensor)
        tensor = reshaped(node, tensor, (0, 1), *kept(range(2, len(labels))))
        tensor = node.add(GatherDescriptor(), tensor, positions(node, sizes[label], step=sizes[label] + 1))
        labels = label + "".join(labels[axis] for axis in others)
    return _Operand(tensor, labels)


def _summed(node: Node, operand: _Operand, needed: str) -> _Operand:
    axes = tuple(axis for axis, label in enumerate(operand.labels) if label not in needed)
    if not axes:
        return operand
    tensor = node.add(ReduceDescriptor(operation=ReduceOperation.SUM, axes=axes, keep_dims=False), operand.tensor)
    return _Operand(tensor, "".join(label for label in operand.labels if label in needed))


def _multiplied(node: Node, a: Tensor, b: Tensor) -> Tensor:
    own = a.info.data_type
    if own not in INTEGERS or own.bits >= 32 or b.info.data_type is not own:
        return mat_mul(node, a, b)
    return converted(node, mat_mul(node, *(converted(node, x, DataType.INT32) for x in (a, b))), own)


def _product(node: Node, a: _Operand, b: _Operand, needed: str, sizes: Mapping[str, int]) -> _Operand:
    a, b = _summed(node, a, needed + b.labels), _summed(node, b, needed + a.labels)
    batch = [label for label in a.labels if label in b.labels and label in needed]
    depth = "".join(label for label in a.labels if label not in needed)
    rows = "".join(label for label in a.labels if label not in b.labels)
    columns = "".join(label for label in b.labels if label not in a.labels)
    # The product broadcasts the batch by itself.
    a, b = _spread(node, a, depth, sizes), _spread(node, b, depth, sizes)
    product = _multiplied(node, _arranged(node, a, [*batch, rows, depth]), _arranged(node, b, [*batch, depth, columns]))
    result = reshaped(node, product, *product.info.shape[:-2], *map(a.size, rows), *map(b.size, columns))
    return _Operand(result, "".join(batch) + rows + columns)


@imports("Einsum")
def einsum(node: Node, *inputs: Tensor, equation: str) -> Tensor:
    terms, output = _parse(equation, [x.info.rank for x in inputs])
    sizes: dict[str, int] = {}
    for term, x in zip(terms, inputs):
        for label, size in zip(term, x.info.shape):
            [sizes[label]] = broadcast((sizes.get(label, 1),), (size,))

    result, *others = (_without_repeats(node, _Operand(x, term), sizes) for x, term in zip(inputs, terms))
    for index, other in enumerate(others):
        result = _product(node, result, other, output + "".join(x.labels for x in others[index + 1 :]), sizes)
    result = _summed(node, result, output)
    return _arranged(node, result, [label if label in result.labels else "" for label in output])
