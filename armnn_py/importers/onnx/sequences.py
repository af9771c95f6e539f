"""The operators on sequences and optionals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from armnn_py.errors import InvalidArgumentError, ParseError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.containers import (
    Listed,
    Maybe,
    Packed,
    Value,
    item_at,
    length_of,
    present,
    with_item,
    without_item,
)
from armnn_py.importers.loops import Round, repeat
from armnn_py.importers.onnx.control import as_tensor, check_body, first_axis_at
from armnn_py.importers.onnx.node import Node, Subgraph, imports
from armnn_py.importers.onnx.ports import absent
from armnn_py.importers.onnx.stored import data_type_of
from armnn_py.importers.shapes import reshaped, squeezed, unsqueezed
from armnn_py.importers.slices import cut
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, choose, equal, floor_divide, is_known
from armnn_py.workloads.core.checks import check_rank, normalized_axes
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor
from armnn_py.workloads.reductions.cumulative_sum import CumulativeSumDescriptor

# The operators that take sequences and optionals. Any other gets what an optional holds.
TAKE_CONTAINERS = frozenset(
    [
        "ConcatFromSequence",
        "Identity",
        "Loop",
        "Optional",
        "OptionalGetElement",
        "OptionalHasElement",
        "SequenceAt",
        "SequenceErase",
        "SequenceInsert",
        "SequenceLength",
        "SequenceMap",
    ]
)
# A sequence of up to so many items is split at load. A longer one takes a loop.
_MOST_LISTED = 256


def _sequence(node: Node, value: Value) -> Listed | Packed:
    if isinstance(sequence := present(node, value), Tensor):
        raise InvalidArgumentError(f"the input is {sequence.info}; expected a sequence")
    return sequence


def _position(node: Node, position: Value, sequence: Listed | Packed, past_end: int = 0) -> int:
    number, length = node.number("the position", reshaped(node, as_tensor(node, position))), length_of(sequence)
    fits = all_of(number >= -length, number < length + past_end)
    require(fits, lambda: f"the position is {number}, in a sequence of {length}")
    return choose(number < 0, number + length, number)


@imports("SequenceEmpty")
def sequence_empty(node: Node, *, dtype: int = onnx.TensorProto.FLOAT) -> list[Any]:
    return [Listed(data_type_of(dtype), [])]


@imports("SequenceConstruct")
def sequence_construct(node: Node, *items: Tensor) -> list[Any]:
    if None in items or len(types := {x.info.data_type for x in items}) != 1:
        raise InvalidArgumentError("the items must be tensors of one type")
    return [Listed(types.pop(), items)]


@imports("SequenceLength")
def sequence_length(node: Node, sequence: Any) -> Tensor:
    return node.tensor_of(length_of(_sequence(node, sequence)))


@imports("SequenceAt")
def sequence_at(node: Node, sequence: Any, position: Tensor) -> Tensor:
    return item_at(node, sequence := _sequence(node, sequence), _position(node, position, sequence))


@imports("SequenceInsert")
def sequence_insert(node: Node, sequence: Any, item: Tensor, position: Tensor | None = None) -> list[Any]:
    sequence = _sequence(node, sequence)
    place = _position(node, position, sequence, past_end=1) if position else None
    return [with_item(node, sequence, as_tensor(node, item), place)]


@imports("SequenceErase")
def sequence_erase(node: Node, sequence: Any, position: Tensor | None = None) -> list[Any]:
    sequence = _sequence(node, sequence)
    return [without_item(node, sequence, _position(node, position or node.tensor_of(-1), sequence))]


@imports("SplitToSequence")
def split_to_sequence(
    node: Node, x: Tensor, split: Tensor | None = None, *, axis: int = 0, keepdims: int = 1
) -> list[Any]:
    [axis] = normalized_axes([axis], x.info.rank)
    total = x.info.shape[axis]
    if split:
        check_rank("split", split.info, 0, 1)
    if split and split.info.rank:
        count, ends = split.info.size, node.add(CumulativeSumDescriptor(axis=0), split)
        ends = node.add(ConcatDescriptor(axis=0), np.zeros(1, split.info.data_type.dtype), ends)

        def bound(inner: Node, number: int) -> int:
            return inner.number("split", inner.add(GatherDescriptor(axis=0), ends, inner.tensor_of(number)))

        covered = bound(node, count)
        require(equal(covered, total), lambda: f"the sizes in split add up to {covered}; expected {total}")
    else:
        step = node.number("split", split) if split else 1
        require(step > 0, lambda: f"split is {step}; expected a size above 0")
        count = floor_divide(total + step - 1, step)

        def bound(inner: Node, number: int) -> int:
            return number * step

    def piece(inner: Node, number: int) -> Tensor:
        start, end = bound(inner, number), bound(inner, number + 1)
        require(end >= start, lambda: f"split has the size {end - start}; expected 0 or more")
        part = cut(inner, x, {axis: (start, end, 1)})
        return part if split or keepdims else squeezed(inner, part, axes=[axis])

    if is_known(count) and count <= _MOST_LISTED:
        return [Listed(x.info.data_type, [piece(node, number) for number in range(count)])]

    def one_round(inner: Node, number: int, carried: Sequence[Value]) -> Round:
        return Round([with_item(inner, _sequence(inner, carried[0]), piece(inner, number))])

    return repeat(node, one_round, [Listed(x.info.data_type, [])], count)[0]


@imports("ConcatFromSequence")
def concat_from_sequence(node: Node, sequence: Any, *, axis: int, new_axis: int = 0) -> Tensor:
    sequence = _sequence(node, sequence)
    require((length := length_of(sequence)) > 0, lambda: "the sequence is empty")
    if isinstance(sequence, Listed):
        items = (unsqueezed(node, x, axes=[axis]) if new_axis else x for x in sequence.items)
        return node.add(ConcatDescriptor(axis=axis), *items)

    def leading(inner: Node, number: int) -> Tensor:
        """With the axis in front, where a loop can add to a tensor without copying it."""
        if (x := item_at(inner, sequence, number)).shapes:
            raise UnsupportedError("the rank of the sequence's items is not fixed")
        if new_axis:
            return unsqueezed(inner, x, axes=[0])
        [own] = normalized_axes([axis], x.info.rank)
        return inner.add(TransposeDescriptor(permutation=(own, *(n for n in range(x.info.rank) if n != own))), x)

    def one_round(inner: Node, number: int, carried: Sequence[Any]) -> Round:
        return Round([inner.add(ConcatDescriptor(axis=0), carried[0], leading(inner, number + 1))])

    [whole], _ = repeat(node, one_round, [leading(node, 0)], length - 1)
    return first_axis_at(node, as_tensor(node, whole), axis)


@imports("SequenceMap")
def sequence_map(node: Node, sequence: Any, *others: Any, body: Subgraph) -> list[Any]:
    if None in others:
        raise ParseError("an input is left out")
    check_body(body, 1 + len(others), node.output_count)
    inputs = [sequence := _sequence(node, sequence), *(present(node, value) for value in others)]
    lengths = tuple(length_of(x) for x in inputs if not isinstance(x, Tensor))
    require(all_of(*(equal(lengths[0], n) for n in lengths)), lambda: f"the sequences have the lengths {lengths}")

    def one_round(inner: Node, number: int, carried: Sequence[Value]) -> Round:
        results = body.read(inner, [x if isinstance(x, Tensor) else item_at(inner, x, number) for x in inputs])
        return Round([with_item(inner, _sequence(inner, x), as_tensor(inner, y)) for x, y in zip(carried, results)])

    return repeat(node, one_round, [Listed(data_type_of(kind), []) for kind in body.output_types], lengths[0])[0]


@imports("Optional")
def optional(node: Node, value: Any = None, *, type: onnx.TypeProto | None = None) -> list[Any]:
    if value is not None:
        return [Maybe(node.tensor_of(True, DataType.BOOL), present(node, value))]
    if type is None:
        raise ParseError("it has neither an input nor a type")
    return [Maybe(node.tensor_of(False, DataType.BOOL), absent(type))]


@imports("OptionalHasElement")
def optional_has_element(node: Node, value: Any = None) -> Tensor:
    return value.is_there if isinstance(value, Maybe) else node.tensor_of(value is not None, DataType.BOOL)


@imports("OptionalGetElement")
def optional_get_element(node: Node, value: Any) -> list[Any]:
    return [present(node, value)]
