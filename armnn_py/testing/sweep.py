"""Sweeps: the families of cases that say what an operator must do.

`cases` has the written ones of every public operator, and `derived` makes more from those.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from armnn_py.tensor import TensorInfo
from armnn_py.testing.case import Case as Case
from armnn_py.workloads.core import Descriptor
from armnn_py.workloads.core.operator import OPERATORS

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


# What the derived sweeps cannot find out about an operator. A module of `cases` adds its own.

# Each says for which parameters a sound algorithm may make NaN of a NaN or an infinity, where the formula does not.
NAN_SPREADERS: list[Callable[[Descriptor], bool]] = []
# The results for NaN and the infinities are not defined.
FINITE_ONLY: set[type[Descriptor]] = set()
# Each says for which parameters floats are rounded to a grid on the way, so that some of many results land a step off.
# Their cases are varied, but get no other sizes or values.
ROUNDERS: list[Callable[[Descriptor], bool]] = []
# The second input is a window in the descriptor's `data_layout`, whose sides stay below a few hundred.
HAS_WINDOW: set[type[Descriptor]] = set()
# CpuRef loops in Python along an axis, so each axis gets just one very long case.
SLOW_REFERENCE: set[type[Descriptor]] = set()
