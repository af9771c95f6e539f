"""What a workload or a model's plan computes, as data. It names no CPU: see cpp/runtime/recipe.hpp."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from armnn_py import _native
from armnn_py.program.slots import Place
from armnn_py.system.caching import cached_property
from armnn_py.tensor import Array, TensorInfo

PythonFunction = Callable[[Sequence[Array], Sequence[Array]], None]


# The kernel of the Python steps that are this package's own.
NUMPY = "numpy"


class PythonStep(NamedTuple):
    """A step of CpuRef or of another package's back end. The native recipe has only its operands."""

    function: PythonFunction
    kernel: str  # what profiles call it
    inputs: Sequence[Place]
    outputs: Sequence[Place]
    layer: str  # what messages call it


class Work(NamedTuple):
    """What a workload was configured for, as profiles and `inspect` tell it."""

    workload: str
    layer: str = ""
    backend: str = ""
    params: Any = None
    count_operations: Callable[["Section"], int] = lambda section: 0


@dataclass(frozen=True)
class Section:
    """One workload's share of a recipe."""

    work: Work
    steps: range
    inputs: Sequence[TensorInfo]
    outputs: Sequence[TensorInfo]
    results: Sequence[Place]  # the outputs that anything reads

    @cached_property
    def operations(self) -> int:
        return self.work.count_operations(self) if self.steps else 0

    @cached_property
    def nbytes(self) -> int:
        return sum(tensor.nbytes for tensor in (*self.inputs, *self.outputs)) if self.steps else 0


@dataclass(frozen=True)
class Recipe:
    native: _native.Recipe
    constants: Sequence[Array]
    python_steps: Mapping[int, PythonStep]  # by their numbers
    sections: Sequence[Section]
