"""The layers that steer a run: they hand sizes to kernels and back, or choose what runs. They have no back end."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, NoReturn

from armnn_py.graph.graph import Graph, Tensor
from armnn_py.tensor import TensorInfo
from armnn_py.workloads import core


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Control(core.Descriptor):
    outputs: tuple[TensorInfo, ...] = ()
    # The open sizes that it gives their values. A layer that has some is needed, even if its outputs are not.
    variables: tuple[int, ...] = ()

    # Two are never the same layer.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __post_init__(self) -> None:
        """No user writes these fields, so there is nothing to convert."""


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Sizes(Control):
    """Its output holds these numbers. It has no input."""

    values: tuple[int, ...]


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class ReadSizes(Control):
    """The variables take the values in its input."""


class Case(NamedTuple):
    condition: int
    graph: Graph  # its inputs stand for the layer's
    values: Mapping[int, int]  # by the layer's variables, what they are after this graph


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Branch(Control):
    """Runs the one case whose condition holds. Each output gets the elements of that graph's."""

    cases: tuple[Case, ...]


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Repeat(Control):
    """Runs its body for as long as `goes_on` holds. Its first inputs are carried through the rounds to its outputs.

    The body's inputs stand for the layer's, and it has an output for each carried tensor.
    """

    body: Graph
    goes_on: int
    # By the variables, what they are before the first round, and after each.
    first: Mapping[int, int]
    following: Mapping[int, int]
    # For each carried tensor, whether the body's output goes behind its elements, and not in their place.
    appends: tuple[bool, ...]


class NotKnownYet(Exception):
    """Choosing layers needs this tensor's value, or its sizes."""

    def __init__(self, role: str, tensor: Tensor) -> None:
        super().__init__(role)
        self.role, self.tensor = role, tensor


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Deferred(Control):
    """Stands for layers that Python chooses while the model runs.

    `expand` gets the inputs with real sizes. It returns a graph with an input for each, or raises `NotKnownYet` for one
    whose value it needs too. `measure` gets the shapes of that graph's results, and gives the variables' values.
    """

    expand: Callable[[Sequence[Tensor]], Graph]
    measure: Callable[[Sequence[tuple[int, ...]]], Sequence[int]]


def _not_a_workload(*arguments: object) -> NoReturn:
    raise AssertionError


for _descriptor in (Sizes, ReadSizes, Branch, Repeat, Deferred):
    core.Operator(
        name=_descriptor.__name__,
        descriptor=_descriptor,
        input_counts=range(2**31),
        infer=lambda params, inputs: params.outputs,
        configure=_not_a_workload,
        reference=_not_a_workload,
        takes_per_channel=True,
    )
