"""Puts each condition into the recipe once, as early as its sizes are known."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from armnn_py.program import ProgramBuilder
from armnn_py.tensor.conditions import Condition, Message, noting
from armnn_py.tensor.dimensions import parts_of


class Checks:
    def __init__(self, program: ProgramBuilder) -> None:
        self._program, self.is_in_branch = program, False
        self._made: set[int] = set()
        # The variables that steps have set, and the conditions that wait for others.
        self._known: set[Any] = set()
        self._waiting: list[tuple[Condition, set[Any]]] = []

    def inner(self) -> "Checks":
        """For a branch, whose checks a run may never get to."""
        twin = Checks(self._program)
        vars(twin).update(is_in_branch=True, _made=set(self._made), _known=set(self._known))
        return twin

    def add(self, conditions: Iterable[Condition]) -> None:
        for condition in conditions:
            parts = parts_of([condition.holds, *condition.sizes], but=lambda size: not size.is_late)
            self._waiting.append((condition, {size for size in parts if not size.operands}))
        self.have([])

    def have(self, variables: Iterable[int]) -> None:
        self._known.update(variables)
        due = [x for x, needs in self._waiting if needs <= self._known and x.holds not in self._made]
        self._waiting = [(x, needs) for x, needs in self._waiting if not needs <= self._known]
        self._made.update(condition.holds for condition in due)
        self._program.check(due)

    @contextlib.contextmanager
    def noting(self, layer: str) -> Iterator[None]:
        """Around the adding of a workload. A stage checks all its conditions before its first step."""
        found: dict[int, Condition] = {}

        def note(holds: int, message: Message) -> None:
            if holds not in self._made and holds not in found:
                found[holds] = Condition.of(holds, layer, message)

        with noting(note):
            yield
        self._made.update(found)
        self._program.check(list(found.values()))
