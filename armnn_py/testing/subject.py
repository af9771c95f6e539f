"""The back end under test, as the kit sees it. isolation.py has the same in another process."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from armnn_py.backends import CpuAcc, CpuRef, WorkloadFactory, workload_factory
from armnn_py.errors import ArmnnError
from armnn_py.tensor import Array
from armnn_py.testing.assertions import Target, all_targets, describe, other_bits
from armnn_py.testing.case import Case, written
from armnn_py.testing.judging import Precision
from armnn_py.testing.ordeals import ORDEALS, Results
from armnn_py.testing.rig import Rig
from armnn_py.workloads.core import Descriptor, WorkloadInfo

# A workload that is not repeatable may give ever new bits, and comparing takes time.
_MOST_OUTCOMES = 12
_LARGE = 30_000  # elements


class Outcome(NamedTuple):
    circumstances: str
    outputs: Sequence[Array]


class BrokenError(AssertionError):
    """The back end gave no results: it raised an exception, crashed or hung."""


class Subject(Protocol):
    name: str

    def claims(self) -> dict[type[Descriptor], Precision]:
        """The operators that it has a workload for."""

    def refusal(self, params: Descriptor, info: WorkloadInfo) -> str:
        """Why it does not take these, if it does not."""

    def run(self, case: Case, more_seconds: float = 0) -> list[Outcome]:
        """The different results of the case on all targets. Each adds `more_seconds` to any time limit."""

    def close(self) -> None:
        """Lets go of whatever can be started afresh."""


def targets_for(backend: str, targets: Sequence[Target], case: Case) -> list[tuple[int, Target]]:
    """Those on which the case runs, with their places among all."""
    numbered = list(enumerate(targets))
    if backend == CpuRef.name:
        return numbered[:1]
    # A back end may be slow. So a large case runs only twice.
    if backend != CpuAcc.name and len(numbered) > 2 and max(x.size for x in case.arrays) > _LARGE:
        return [numbered[0], numbered[-1]]
    return numbered


class LocalSubject:
    def __init__(self, backend: str | WorkloadFactory, targets: Sequence[Target] | None = None) -> None:
        self._backend, self._targets = workload_factory(backend), targets or all_targets()
        self.name = self._backend.name

    def claims(self) -> dict[type[Descriptor], Precision]:
        return {descriptor: Precision.of(workload) for descriptor, workload in self._backend.workloads.items()}

    def refusal(self, params: Descriptor, info: WorkloadInfo) -> str:
        try:
            return self._backend.is_supported(info.inputs, info.outputs, params).reason
        except Exception as error:
            problem = f"check_support raised {type(error).__name__}: {error}"
            raise BrokenError(f"{problem}\ncase: {written(params)} from {', '.join(map(str, info.inputs))}") from error

    def run(self, case: Case, more_seconds: float = 0) -> list[Outcome]:
        outcomes: dict[tuple[bytes, ...], Outcome] = {}
        for number, target in targets_for(self.name, self._targets, case):
            try:
                with np.errstate(all="ignore"):
                    for when, outputs in self._results(case, target, number):
                        key = tuple(y.tobytes() for y in outputs)
                        if key not in outcomes and len(outcomes) < _MOST_OUTCOMES:
                            circumstances = ", ".join(filter(None, [f"on {describe(target)}", when]))
                            outcomes[key] = Outcome(circumstances, [y.copy() for y in outputs])
            except ArmnnError as error:
                raise BrokenError(f"on {describe(target)}: {error}") from error
        found = list(outcomes.values())
        if self._backend is not CpuAcc:
            return found
        for other in found[1:]:
            if problem := other_bits(other.outputs, found[0].outputs):
                raise AssertionError(
                    f"{other.circumstances}, the bits differ from those {found[0].circumstances}, {problem}"
                )
        return found[:1]

    def close(self) -> None:
        pass

    def _results(self, case: Case, target: Target, number: int) -> Results:
        def make_rig(sources: Sequence[Array] = case.arrays, **placement: Any) -> Rig:
            # The first of several runs has room after each buffer, so that writing there is a message and not a crash.
            options: dict[str, Any] = {
                "at_end": number > 0 or len(self._targets) == 1,
                "isa": target[0],
                "threads": target[1],
            }
            rig = Rig(self._backend, case.params, case.info, sources, in_place=case.in_place, **options | placement)
            if other := case.beside:
                neighbours.append(Rig(self._backend, other.params, other.info, other.arrays, **options))
                neighbours[-1].execute()
            return rig

        neighbours: list[Rig] = []
        is_edge = number in (0, len(self._targets) - 1)
        return ORDEALS[case.ordeal if is_edge or case.ordeal == "misaligned" else None](make_rig, case)
