"""What a workload or a model computes, as data. It names no CPU: see cpp/runtime/recipe.hpp."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from armnn_py import _native
from armnn_py.program.slots import Place
from armnn_py.system.caching import cached_property
from armnn_py.tensor import Array, TensorInfo

PythonFunction = Callable[[Sequence[Array], Sequence[Array]], None]
# Gives the number that a size has in this run.
SizeValues = Callable[[int], int]
SizedFunction = Callable[[Sequence[Array], Sequence[Array], SizeValues], None]


# The kernel of the Python steps that are this package's own.
NUMPY = "numpy"


class PythonStep(NamedTuple):
    """A step of CpuRef or of another package's back end. The native recipe has only its operands."""

    function: SizedFunction
    kernel: str  # what profiles call it
    inputs: Sequence[Place]
    outputs: Sequence[Place]
    layer: str  # what messages call it


class Work(NamedTuple):
    """What a workload was configured for, as profiles and `inspect` tell it. Without a workload, they leave it out."""

    workload: str
    layer: str = ""
    backend: str = ""
    params: Any = None
    count_operations: Callable[["Section"], int] = lambda section: 0
    # It is configured while the model runs, and the program that this gives reports to profilers in its place.
    is_late: bool = False


@dataclass(frozen=True)
class Section:
    """One workload's share of a recipe."""

    work: Work
    steps: range
    inputs: Sequence[TensorInfo]
    outputs: Sequence[TensorInfo]
    results: Sequence[Place]  # the outputs that anything reads
    # If it ends in a jump, the section that this leads to.
    jumps_to: int | None = None

    def at(self, sizes: SizeValues) -> "Section":
        inputs, outputs = ([info.at(sizes) for info in side] for side in (self.inputs, self.outputs))
        is_fixed = inputs == self.inputs and outputs == self.outputs
        return self if is_fixed else replace(self, inputs=inputs, outputs=outputs)

    @cached_property
    def operations(self) -> int:
        return self.work.count_operations(self) if self.steps else 0

    @cached_property
    def nbytes(self) -> int:
        return sum(tensor.nbytes for tensor in (*self.inputs, *self.outputs)) if self.steps else 0


@dataclass(frozen=True)
class Recipe:
    native: _native.Recipe
    python_steps: Mapping[int, PythonStep]  # by their numbers
    sections: Sequence[Section]
    variables: Mapping[int, int]  # their places among the expressions
    # No size depends on what the steps from this one on compute.
    last_sizing_step: int
