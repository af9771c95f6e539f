"""Sequences and optionals. They exist only while a model is read: its graph has the tensors that they are made of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph import Network
from armnn_py.graph.definition import HIGHEST_OPEN_RANK, TABLE_COLUMNS
from armnn_py.graph.graph import Shaped, Tensor, shapes_of
from armnn_py.importers.node import Node
from armnn_py.importers.shapes import reshaped
from armnn_py.importers.slices import cut
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import choose_among, equal, is_known
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor

# The sizes that are numbers, and None for the others.
Outline = tuple[int | None, ...]


@dataclass(frozen=True, eq=False)
class Listed:
    """A sequence whose length is known at load. It costs nothing."""

    data_type: DataType
    items: Sequence[Tensor]


@dataclass(frozen=True, eq=False)
class Packed:
    """Any other sequence: see `TABLE_COLUMNS`."""

    elements: Tensor
    table: Tensor
    outlines: frozenset[Outline]  # each item has one of these

    @property
    def data_type(self) -> DataType:
        return self.elements.info.data_type


@dataclass(frozen=True, eq=False)
class Maybe:
    is_there: Tensor  # one bool
    value: Tensor | Listed | Packed  # of the right kind, even if it is not there


Value = Tensor | Listed | Packed | Maybe


def present(node: Node, value: Value) -> Tensor | Listed | Packed:
    if not isinstance(value, Maybe):
        return value
    require(node.number("an optional", value.is_there), lambda: "an optional value is needed, but is not there")
    return value.value


def length_of(sequence: Listed | Packed) -> int:
    return len(sequence.items) if isinstance(sequence, Listed) else sequence.table.info.shape[0]


def _outlines(items: Sequence[Tensor]) -> frozenset[Outline]:
    return frozenset(tuple(n if is_known(n) else None for n in shape) for x in items for _, shape in shapes_of(x))


def _row(start: int, item: Tensor) -> list[int]:
    conditions, shapes = zip(*shapes_of(item))
    if len(shapes[-1]) > HIGHEST_OPEN_RANK:
        raise UnsupportedError(f"an item has shape {shapes[-1]}; in a sequence the highest rank is {HIGHEST_OPEN_RANK}")
    rows = [(len(shape), *[1] * (HIGHEST_OPEN_RANK - len(shape)), *shape) for shape in shapes]
    return [start, *(choose_among(conditions, column) for column in zip(*rows))]


def _joined(node: Node, *tensors: Tensor) -> Tensor:
    return node.add(ConcatDescriptor(axis=0), *tensors)


def packed(node: Node, sequence: Listed | Packed) -> Packed:
    if isinstance(sequence, Packed):
        return sequence
    elements = [Tensor.constant(np.empty(0, sequence.data_type.dtype))]
    rows, start = [Tensor.constant(np.empty((0, TABLE_COLUMNS), np.int64))], 0
    for item in sequence.items:
        elements.append(reshaped(node, item, item.info.size))
        rows.append(reshaped(node, node.tensor_of(_row(start, item)), 1, -1))
        start += item.info.size
    return Packed(_joined(node, *elements), _joined(node, *rows), _outlines(sequence.items))


def with_item(node: Node, sequence: Listed | Packed, item: Tensor, position: int | None = None) -> Listed | Packed:
    """Before this position, which is not negative, or else at the end."""
    if item.info.data_type is not sequence.data_type:
        raise InvalidArgumentError(f"the item is {item.info}; expected the sequence's type, {sequence.data_type}")
    if isinstance(sequence, Listed) and (position is None or is_known(position)):
        items = list(sequence.items)
        items.insert(len(items) if position is None else position, item)
        return Listed(sequence.data_type, items)
    old = packed(node, sequence)
    row = reshaped(node, node.tensor_of(_row(old.elements.info.size, item)), 1, -1)
    if position is None:
        rows = [old.table, row]
    else:
        rows = [cut(node, old.table, {0: (0, position, 1)}), row, cut(node, old.table, {0: (position, None, 1)})]
    elements = _joined(node, old.elements, reshaped(node, item, item.info.size))
    return Packed(elements, _joined(node, *rows), old.outlines | _outlines([item]))


def without_item(node: Node, sequence: Listed | Packed, position: int) -> Listed | Packed:
    if isinstance(sequence, Listed) and is_known(position):
        return Listed(sequence.data_type, [x for number, x in enumerate(sequence.items) if number != position])
    old = packed(node, sequence)
    rows = (cut(node, old.table, {0: bounds}) for bounds in ((0, position, 1), (position + 1, None, 1)))
    return Packed(old.elements, _joined(node, *rows), old.outlines)


def item_at(node: Node, sequence: Listed | Packed, position: int) -> Tensor:
    if isinstance(sequence, Listed) and is_known(position):
        return sequence.items[position]
    if not (sequence := packed(node, sequence)).outlines:
        raise InvalidArgumentError("the sequence is empty")
    row = node.add(GatherDescriptor(axis=0), sequence.table, node.tensor_of(position))
    start, rank, *sizes = node.numbers("an item's shape", row, low=0)
    shapes = []
    for count in sorted(set(map(len, sequence.outlines))):
        columns = zip(*(outline for outline in sequence.outlines if len(outline) == count))
        shared = [column[0] if len(set(column)) == 1 else None for column in columns]
        shape = tuple(size if n is None else n for n, size in zip(shared, sizes[len(sizes) - count :]))
        shapes.append(Shaped(equal(rank, count), shape))
    elements = cut(node, sequence.elements, {0: (start, start + math.prod(sizes), 1)})
    return node.network.with_shapes(elements, shapes, node.name)


class Form(NamedTuple):
    """How values that take each other's place, in branches or in rounds, are spelled as tensors."""

    is_optional: bool
    outlines: frozenset[Outline] | None  # None for a tensor

    @classmethod
    def of(cls, value: Value) -> "Form":
        if isinstance(value, Maybe):
            return cls(True, cls.of(value.value).outlines)
        if isinstance(value, Tensor):
            return cls(False, None)
        return cls(False, value.outlines if isinstance(value, Packed) else _outlines(value.items))

    def with_room_for(self, value: Value) -> "Form":
        is_optional, outlines = self.of(value)
        if (outlines is None) != (self.outlines is None):
            raise InvalidArgumentError("a value is a tensor in one branch or round, and a sequence in another")
        if outlines is not None and self.outlines is not None:
            outlines |= self.outlines
        return Form(self.is_optional or is_optional, outlines)

    def parts(self, node: Node, value: Value) -> list[Tensor]:
        is_there = value.is_there if isinstance(value, Maybe) else Tensor.constant(np.array(True))
        inner, flags = value.value if isinstance(value, Maybe) else value, [is_there] * self.is_optional
        if isinstance(inner, Tensor):
            return [inner, *flags]
        return [(sequence := packed(node, inner)).elements, sequence.table, *flags]

    def take(self, parts: list[Tensor]) -> Value:
        """Makes a value of the first of these, and removes those."""
        inner = parts.pop(0) if self.outlines is None else Packed(parts.pop(0), parts.pop(0), self.outlines)
        return Maybe(parts.pop(0), inner) if self.is_optional else inner


def branch(node: Node, ways: Sequence[tuple[int, Network, Sequence[Any]]]) -> list[Any]:
    """`Network.add_branch`, for results that may be containers."""
    columns = list(zip(*(results for *_, results in ways)))
    forms: dict[int, Form] = {}
    for number, values in enumerate(columns):
        for value in values if len(set(values)) > 1 else ():
            forms[number] = forms.get(number, Form.of(value)).with_room_for(value)
    spelled = []
    for holds, network, results in ways:
        with network.noting(f"node {node.name!r}"):
            parts = [x for number, form in forms.items() for x in form.parts(node.within(network), results[number])]
        spelled.append((holds, network, parts))
    merged = node.network.add_branch(node.name, spelled)
    return [forms[number].take(merged) if number in forms else values[0] for number, values in enumerate(columns)]
