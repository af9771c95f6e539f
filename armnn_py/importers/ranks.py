"""Reads the nodes that depend on a tensor whose rank varies: once for each rank, until the ranks agree again.

A rank at which some node is refused drops out, and a run that meets it gets that refusal. Mostly one is left, and then
the model has no branch.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from armnn_py.errors import Fault, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.graph.refusals import faults_in, refusal
from armnn_py.importers.builder import Builder
from armnn_py.importers.containers import branch
from armnn_py.importers.node import Node
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal
from armnn_py.workloads.movement.reshape import ReshapeDescriptor

Key = TypeVar("Key")
_MOST_OUTCOMES = 256


class Reading(NamedTuple):
    """A node of the file."""

    name: str
    reads: Sequence[Any]
    writes: Sequence[Any]
    read: Callable[[Any], None]  # adds its layers and tensors, or its faults, to the builder that it is given


def read_all(builder: Builder[Key], nodes: Sequence[Reading], outputs: Iterable[Key]) -> None:
    last_read = {key: number for number, node in enumerate(nodes) for key in node.reads}
    last_read |= dict.fromkeys(outputs, len(nodes))
    walk = _Walk(builder)

    def is_read_after(number: int, key: Key) -> bool:
        return last_read.get(key, -1) > number

    for number, node in enumerate(nodes):
        walk.take(node, functools.partial(is_read_after, number))
        if walk.count() > _MOST_OUTCOMES:
            error = UnsupportedError("the ranks before it vary in too many ways; give the inputs' sizes with shapes=")
            walk.abandon(faults_in(error, "node", node.name))
    walk.join(functools.partial(is_read_after, len(nodes) - 1))


class _Walk(Generic[Key]):
    def __init__(self, builder: Builder[Key]) -> None:
        self.builder = builder
        # While it is split: the condition of each rank, with the walk that goes on at that rank.
        self._outcomes: list[tuple[int, _Walk[Key]]] = []
        self._name = ""
        self._split: list[Key] = []  # the tensor whose rank varies, then all that depend on it

    @property
    def is_split(self) -> bool:
        return bool(self._outcomes)

    def count(self) -> int:
        return sum(walk.count() for _, walk in self._outcomes) or 1

    def take(self, node: Reading, is_read_later: Callable[[Key], bool]) -> None:
        varying = [key for key in node.reads if isinstance(x := self.builder.tensors.get(key), Tensor) and x.shapes]
        if not varying and not (self._split and any(key in self._split for key in node.reads)):
            node.read(self.builder)
            return
        if not self._outcomes:
            self._split_on(varying[0], node.name)
        self._split += node.writes
        for _, walk in self._outcomes:
            walk.take(node, is_read_later)
        self._drop_refused()
        if self._outcomes and self._ranks_agree(is_read_later):
            self.join(is_read_later)

    def _split_on(self, key: Key, name: str) -> None:
        tensor = self.builder.tensors[key]
        assert tensor
        self._name, self._split = name, [key]
        for condition, shape in tensor.shapes:
            inner = self.builder.inner()
            inner.tensors[key] = inner.network.add_layer(ReshapeDescriptor(shape=shape), tensor, name=name)
            self._outcomes.append((condition, _Walk(inner)))

    def _drop_refused(self) -> None:
        if all(walk.builder.faults for _, walk in self._outcomes):
            self.abandon(self._outcomes[-1][1].builder.faults)
        for condition, walk in self._outcomes:
            if faults := walk.builder.faults:
                with self.builder.network.noting(""):
                    require(equal(condition, 0), refusal(faults).__str__)
        self._outcomes = [outcome for outcome in self._outcomes if not outcome[1].builder.faults]

    def abandon(self, faults: Sequence[Fault]) -> None:
        self.builder.faults += faults
        self.builder.give_up(self._split)
        self._outcomes, self._split = [], []

    def _ranks_agree(self, is_read_later: Callable[[Key], bool]) -> bool:
        if any(walk.is_split for _, walk in self._outcomes):
            return False
        alive = (
            [walk.builder.tensors.get(key) for _, walk in self._outcomes] for key in filter(is_read_later, self._split)
        )
        return all(len({isinstance(x, Tensor) and x.info.rank for x in tensors}) == 1 for tensors in alive)

    def join(self, is_read_later: Callable[[Key], bool]) -> None:
        if not self._outcomes:
            return
        for _, walk in self._outcomes:
            walk.join(is_read_later)
        builders = [(condition, walk.builder) for condition, walk in self._outcomes]
        # Among several outcomes, the tensor that split them stays as it is.
        alive = [key for key in self._split[len(builders) > 1 :] if is_read_later(key)]
        keys = [key for key in dict.fromkeys(alive) if all(inner.tensors.get(key) for _, inner in builders)]
        ways = [(holds, inner.network, list(filter(None, map(inner.tensors.get, keys)))) for holds, inner in builders]
        self.builder.give_up(alive)
        self.builder.tensors.update(zip(keys, branch(Node(self.builder.network, self._name, 0, len(keys)), ways)))
        self._outcomes, self._split = [], []
