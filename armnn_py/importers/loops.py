"""Adds a loop, given a function that adds one round."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Shaped, Tensor, shapes_of
from armnn_py.graph.looping import Carried
from armnn_py.importers.containers import Form, Value
from armnn_py.importers.node import Node
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, any_of, equal, is_late, variable
from armnn_py.workloads.movement.concat import ConcatDescriptor

# A round is read again until the carried values fit what it was read for. Mostly they do the first or the second time.
_MOST_READINGS = 6


class Round(NamedTuple):
    carried: Sequence[Value]
    stacked: Sequence[Tensor] = ()  # those of all rounds come out along a new first axis
    goes_on: int = True


# Takes a node to add layers with, the round's number and the carried values.
Body = Callable[[Node, int, Sequence[Value]], Round]


def repeat(
    node: Node, body: Body, initial: Sequence[Value], most_rounds: int | None, starts: int = True
) -> tuple[list[Value], list[Tensor]]:
    """The last carried values, and the stacks."""
    forms = list(map(Form.of, initial))
    given = _parts(node, forms, initial)
    kinds = list(map(Carried.of, given))
    for _ in range(_MOST_READINGS):
        inner, number = node.within(node.network.inner()), variable(is_late=True)
        inner.iterations = (*node.iterations, number)
        stand_ins = [inner.network.add_stand_in(kind.stand_in()) for kind in kinds]
        with inner.network.noting(f"node {node.name!r}"):
            done = body(inner, number, _values(forms, stand_ins))
            wider = list(map(Form.with_room_for, forms, done.carried))
            if [form.is_optional for form in wider] != [form.is_optional for form in forms]:
                given = _parts(node, forms := wider, initial)
                kinds = list(map(Carried.of, given))
                continue
            results = _parts(inner, wider, done.carried)
            roomier = list(map(Carried.with_room_for, kinds, results))
            if (wider, roomier) == (forms, kinds):
                stacks = [_Stack(inner, number, y) for y in done.stacked]
                break
        forms, kinds = wider, roomier
    else:
        raise UnsupportedError("the ranks or shapes of the carried values do not settle")

    wanted = variable(high=1, is_late=True)
    first, following = {number: 0, wanted: starts}, {number: number + 1, wanted: done.goes_on}
    for kind, stand_in, before, after in zip(kinds, stand_ins, given, results):
        first |= kind.values(stand_in, before)
        following |= kind.values(stand_in, after)
    for stack in stacks:
        first |= stack.first
        following |= stack.following
    carried = [*zip(given, stand_ins, results), *(stack.carried for stack in stacks)]
    goes_on = wanted if most_rounds is None else all_of(wanted, number < most_rounds)
    last = node.network.add_loop(node.name, inner.network, carried, goes_on, first, following)
    stacked = [stack.shaped(node, flat, number) for flat, stack in zip(last[len(given) :], stacks)]
    return _values(forms, last), stacked


def _parts(node: Node, forms: Sequence[Form], values: Sequence[Value]) -> list[Tensor]:
    return [part for form, value in zip(forms, values, strict=True) for part in form.parts(node, value)]


def _values(forms: Sequence[Form], parts: Sequence[Tensor]) -> list[Value]:
    left = list(parts)
    return [form.take(left) for form in forms]


class _Stack:
    """It is carried flat. A size that the loop computes has a variable, which outlasts the round."""

    def __init__(self, node: Node, number: int, piece: Tensor) -> None:
        if not isinstance(piece, Tensor):
            raise InvalidArgumentError("an output that is stacked is no tensor")
        shapes = {len(shape): tuple(None if is_late(n) else n for n in shape) for _, shape in shapes_of(piece)}
        kind, total = Carried(piece.info, shapes), variable(is_late=True)
        self._earlier = kind.stand_in()
        sizes = kind.values(self._earlier, piece)
        require(
            any_of(equal(number, 0), all_of(*map(equal, sizes, sizes.values()))),
            lambda: f"an output has shape {piece.info.shape} in round {number}; expected {self._earlier.info.shape}",
        )
        self.following = sizes | {total: total + piece.info.size}
        # Without any round, the stack has the highest rank.
        self.first = dict.fromkeys(self.following, 0) | {holds: 1 for holds, _ in self._earlier.shapes[-1:]}
        so_far = node.network.add_stand_in(Tensor(piece.info.with_shape([total])))
        longer = node.add(ConcatDescriptor(axis=0), so_far, reshaped(node, piece, piece.info.size))
        self.carried = Tensor.constant(np.empty(0, piece.info.data_type.dtype), like=piece.info), so_far, longer

    def shaped(self, node: Node, flat: Tensor, count: int) -> Tensor:
        shapes = [Shaped(holds, (count, *shape)) for holds, shape in shapes_of(self._earlier)]
        return node.network.with_shapes(flat, shapes, node.name)
