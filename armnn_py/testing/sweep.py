"""Sweeps: the families of cases that say what an operator must do. `cases` has those of every public operator."""

import dataclasses
import enum
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from armnn_py.backends import WorkloadFactory
from armnn_py.tensor import Array, TensorHandle, TensorInfo
from armnn_py.testing.checks import check_case, info_of
from armnn_py.workloads.core import Descriptor, Status
from armnn_py.workloads.core.operator import OPERATORS


class Case:
    """The arguments of one `check_case`."""

    def __init__(
        self,
        params: Descriptor,
        *inputs: Array | TensorHandle,
        outputs: Sequence[TensorInfo] | None = None,
        tolerance: float | None = None,
        in_place: bool = False,
    ) -> None:
        self.params, self.inputs, self.tolerance, self.in_place = params, inputs, tolerance, in_place
        self.info = info_of(params, inputs, outputs)

    def status(self, backend: WorkloadFactory) -> Status:
        return backend.is_supported(self.info.inputs, self.info.outputs, self.params)

    def check(self, backend: WorkloadFactory) -> None:
        check_case(
            self.params,
            *self.inputs,
            backend=backend,
            outputs=self.info.outputs,
            tolerance=self.tolerance,
            in_place=self.in_place,
        )

    def __str__(self) -> str:
        inputs, outputs = (", ".join(map(str, side)) for side in (self.info.inputs, self.info.outputs))
        return f"{_briefly(self.params)} from {inputs} to {outputs}{', in place' if self.in_place else ''}"


def _briefly(value: object) -> str:
    """A descriptor as one would write it, without its defaults."""
    if isinstance(value, Descriptor):
        fields = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
        given = (f"{field.name}={_briefly(item)}" for field, item in fields if item != field.default)
        return f"{type(value).__name__}({', '.join(given)})"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_briefly, value))}]"
    return repr(value.name if isinstance(value, enum.Enum) else value)


Cases = Iterable[Case]
Function = TypeVar("Function", bound=Callable[[], Cases])


@dataclasses.dataclass(frozen=True)
class Sweep:
    """`cases` makes them. Its docstring says what they are after, and is shown when one fails."""

    descriptor: type[Descriptor]
    cases: Callable[[], Cases]

    @property
    def name(self) -> str:
        return f"{OPERATORS[self.descriptor].name}-{self.cases.__name__}"

    def own_cases(self) -> list[Case]:
        """One function may serve several operators."""
        return [case for case in self.cases() if type(case.params) is self.descriptor]

    def check(self, backend: WorkloadFactory, announce: Callable[[str], None] = lambda case: None) -> str:
        """Checks the cases that the back end accepts. If there are none, returns why."""
        cases = self.own_cases()
        accepted = [case for case in cases if case.status(backend)]
        for case in accepted:
            announce(context := f"case: {case}\nsweep {self.name}: {' '.join(str(self.cases.__doc__).split())}")
            try:
                case.check(backend)
            except AssertionError as error:
                raise AssertionError(f"{error}\n{context}") from None
        return "" if accepted else cases[0].status(backend).reason


SWEEPS: dict[type[Descriptor], list[Sweep]] = defaultdict(list)


def sweeps(*descriptors: type[Descriptor]) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        for descriptor in descriptors:
            SWEEPS[descriptor].append(Sweep(descriptor, function))
        return function

    return register


class Refusal(NamedTuple):
    """The arguments of one `assert_refused`. No output would fit them."""

    params: Descriptor
    inputs: Sequence[TensorInfo | Sequence[int]]
    match: str


REFUSALS: list[Refusal] = []


def refuses(params: Descriptor, *inputs: TensorInfo | Sequence[int], match: str) -> None:
    """Inputs are infos, or the shapes of float32 tensors."""
    REFUSALS.append(Refusal(params, inputs, match))
