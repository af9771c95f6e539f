"""Runs the sweeps of an operator on a back end, and says what came of each."""

import dataclasses
import sys
import textwrap
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from armnn_py import _native
from armnn_py.backends import CpuAcc, CpuRef, WorkloadFactory
from armnn_py.errors import ArmnnError, InvalidArgumentError
from armnn_py.testing.case import Case
from armnn_py.testing.cases import SWEEPS
from armnn_py.testing.derived import DERIVED, Seeds
from armnn_py.testing.derived.fields import written_cases
from armnn_py.testing.isolation import HungError
from armnn_py.testing.judging import Oracle
from armnn_py.testing.reproduction import reproduction
from armnn_py.testing.shrinking import shrink
from armnn_py.testing.subject import LocalSubject, Subject
from armnn_py.testing.sweep import Cases, Sweep
from armnn_py.workloads.core import Descriptor, Workload, WorkloadInfo
from armnn_py.workloads.core.operator import OPERATORS

_REFERENCE_RUNS = 4


class Topic(NamedTuple):
    """A written or a derived sweep of one operator."""

    descriptor: type[Descriptor]
    function: Callable[..., Cases]

    @property
    def name(self) -> str:
        return f"{OPERATORS[self.descriptor].name}-{self.function.__name__}"

    @property
    def is_derived(self) -> bool:
        return self.function in DERIVED


def topics_of(descriptor: type[Descriptor]) -> list[Topic]:
    written = [Topic(descriptor, sweep.cases) for sweep in SWEEPS[descriptor]]
    return written + [Topic(descriptor, function) for function in DERIVED]


@dataclasses.dataclass
class Verdict:
    """Of one sweep, which ends at its first failure."""

    passed: int = 0
    refusals: list[str] = dataclasses.field(default_factory=list)
    failure: str = ""


class Examiner:
    """`source` is how a reproduction names the back end: an expression, and the import that it needs."""

    def __init__(self, subject: Subject, source: tuple[str, str] | None = None) -> None:
        self.subject, self.claims = subject, subject.claims()
        self._source = source or (repr(subject.name), "")
        self._seeds: dict[type[Descriptor], Seeds] = {}

    def seeds(self, descriptor: type[Descriptor]) -> Seeds:
        if descriptor not in self._seeds:
            self._seeds[descriptor] = Seeds(descriptor, self._accepts)
        return self._seeds[descriptor]

    def check_accepts_some(self, descriptor: type[Descriptor]) -> None:
        cases = written_cases(descriptor)
        if not any(self._accepts(case.params, case.info) for case in cases) and not self.seeds(descriptor).variations:
            reason = self.subject.refusal(cases[-1].params, cases[-1].info)
            raise AssertionError(f"{self.subject.name} refuses every case, so nothing was tested. The last: {reason}")

    def cases(self, topic: Topic) -> Cases:
        if topic.is_derived:
            return topic.function(self.seeds(topic.descriptor))
        return Sweep(topic.descriptor, topic.function).own_cases()

    def examine(self, topic: Topic) -> Verdict:
        verdict = Verdict()
        try:
            with _native.StandardFloatMode(), np.errstate(all="ignore"):
                for case in self.cases(topic):
                    if reason := self._explained(case, topic):
                        verdict.refusals.append(reason)
                    else:
                        verdict.passed += 1
        except AssertionError as error:
            verdict.failure = str(error)
        return verdict

    @np.errstate(all="ignore")
    def check(self, case: Case) -> str:
        """Fails, or returns why the case is left out, if it is."""
        if reason := self.subject.refusal(case.params, case.info):
            return reason
        precision = self.claims[type(case.params)]
        if not (fitted := precision.fitted(case)):
            return f"the case is beyond the declared precision, {precision}"
        start = time.monotonic()
        try:
            oracle = Oracle(fitted, precision)
        except ArmnnError as error:
            return f"the operator does not allow these values: {error}"
        # A back end that is only as slow as CpuRef has not hung.
        for circumstances, outputs in self.subject.run(fitted, _REFERENCE_RUNS * (time.monotonic() - start)):
            for index, got in enumerate(outputs):
                if objection := oracle.objection(index, got):
                    raise AssertionError(f"output {index} of {self.subject.name}, {circumstances}: {objection}")
        return ""

    def _explained(self, case: Case, topic: Topic) -> str:
        """`check`, with all that helps in the message of a failure."""
        try:
            return self.check(case)
        except AssertionError as error:
            failures = [error]

        def fails(other: Case) -> bool:
            try:
                self.check(other)
            except AssertionError as error:
                if type(error) is type(failures[0]):
                    failures.append(error)
                    return True
            return False

        small = case if isinstance(failures[0], HungError) else shrink(case, fails)
        lines = [
            str(failures[0]),
            f"case: {case}",
            f"sweep {topic.name}: {' '.join(str(topic.function.__doc__).split())}",
        ]
        lines += [f"shrunk to: {small}", str(failures[-1])] if small is not case else []
        raise AssertionError(
            "\n".join([*lines, "To reproduce:", textwrap.indent(reproduction(small, *self._source), "    ")])
        )

    def _accepts(self, params: Descriptor, info: WorkloadInfo) -> bool:
        return not self.subject.refusal(params, info)


def check_workload(workload: type[Workload]) -> None:
    """Checks a workload's class against CpuRef on all the suite's sweeps, in this process.

    Cases that it refuses are left out, but it must accept some. Every failing sweep is reported.
    """
    examiner, descriptor = examiner_of(workload), workload.operator.descriptor
    if descriptor not in SWEEPS:
        raise InvalidArgumentError(f"there are no cases for {workload.operator.name}, which is not a public operator")
    examiner.check_accepts_some(descriptor)
    if failures := [failure for topic in topics_of(descriptor) if (failure := examiner.examine(topic).failure)]:
        raise AssertionError("\n\n".join(failures))


def check(case: Case, backend: str | WorkloadFactory | type[Workload] = "CpuAcc") -> None:
    """Checks one case as the suite does, in this process. It fails too if the case is left out."""
    with _native.StandardFloatMode():
        examiner = (
            Examiner(LocalSubject(backend)) if isinstance(backend, (str, WorkloadFactory)) else examiner_of(backend)
        )
        if reason := examiner.check(case):
            raise AssertionError(f"nothing was tested: {reason}")


def examiner_of(workload: type[Workload]) -> Examiner:
    backend = WorkloadFactory(workload.__name__ if isinstance(workload, type) else "check_workload", [workload])
    for built_in in (CpuAcc, CpuRef):
        if built_in.workloads.get(workload.operator.descriptor) is workload:
            return Examiner(LocalSubject(built_in))
    module, name = workload.__module__, workload.__name__
    can_import = module != "__main__" and getattr(sys.modules.get(module), name, None) is workload
    return Examiner(LocalSubject(backend), (name, f"from {module} import {name}" if can_import else ""))
