"""The native module, built from cpp/python. program/specs.pyi has the operators' specs."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

class _Enum:
    __members__: ClassVar[dict[str, Self]]
    name: str

# module.cpp

CACHE_LINE: int
MAX_ELEMENTWISE_INPUTS: int
MAX_INT8_DEPTH: int
MAX_THREADS: int
PANEL_WIDTH: int

class Isa(_Enum): ...

class Target:
    isa: Isa
    threads: int
    def __init__(self, isa: Isa, threads: int) -> None: ...

class StandardFloatMode:
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

def available_isas() -> list[Isa]: ...
def aligned_empty(shape: Sequence[int], dtype: np.dtype[Any]) -> NDArray[Any]: ...
def saturate_fma(target: Target, rounds: int, /) -> int: ...

# recipe.cpp

class Kind(_Enum):
    FLAG: ClassVar[Kind]
    INTEGER: ClassVar[Kind]
    SIZE: ClassVar[Kind]
    REAL: ClassVar[Kind]
    ENUMERATION: ClassVar[Kind]
    TABLE: ClassVar[Kind]
    LIST: ClassVar[Kind]
    OPTIONAL: ClassVar[Kind]
    RECORD: ClassVar[Kind]

class ValueType:
    kind: Kind
    name: str
    members: list[str]
    parts: list[ValueType]
    has_default: bool

def declared_types() -> list[ValueType]: ...
def operator_names() -> dict[str, str]: ...

_Operands = Sequence[tuple[int, int]]

class Recipe:
    def __init__(
        self,
        *,
        inputs: Sequence[tuple[str, int]],
        outputs: Sequence[tuple[str, int]],
        constants: Sequence[NDArray[Any]],
        temporary_bytes: Sequence[int],
        steps: Sequence[tuple[object, _Operands, _Operands, int, str]],
        in_place: int,
    ) -> None: ...

class PackedWeights:
    def __init__(self, allocate: Callable[[int], NDArray[Any]], /) -> None: ...

# program.cpp

class Program:
    scratch_size: int
    variants: list[str]
    constants: dict[int, int]
    temporary_offsets: list[int]
    def __init__(self, recipe: Recipe, target: Target, packed: PackedWeights) -> None: ...
    def execute(
        self, inputs: list[NDArray[Any]], outputs: list[NDArray[Any]], scratch: NDArray[Any], first: int, end: int, /
    ) -> None: ...

# shortcut.cpp

_Port = tuple[str, Sequence[int], np.dtype[Any]]

class Shortcut:
    def __init__(
        self,
        program: Program,
        inputs: Sequence[_Port],
        outputs: Sequence[_Port],
        settings: dict[int, bytes],
        handed_on: list[Any],
        idle_arenas: list[Any],
    ) -> None: ...
    def run(self, inputs: object, out: object) -> dict[str, Any] | None: ...
