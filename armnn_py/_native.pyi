"""The native module, built from cpp/python. program/specs.pyi has the operators' specs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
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

class MemoryLimit:
    limit: int
    held: int
    def __init__(self, limit: int) -> None: ...
    def hold(self, nbytes: int, /) -> None: ...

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

SIZE_OPERATIONS: list[str]

class Recipe:
    step_count: int

class RecipeWriter:
    """The steps end with their inputs, outputs, `when` and layer."""

    def __init__(self, number_of: Callable[[Any], int]) -> None: ...
    def compute(self, spec: object, in_place: int, /, *step: Any) -> None: ...
    def call_back(self, *step: Any) -> None: ...
    def read_sizes(self, variables: Iterable[int], element_bytes: int, /, *step: Any) -> None: ...
    def jump(self, target: int, variables: Iterable[int], values: Iterable[int], /, *step: Any) -> None: ...
    def condition(self, holds: int, layer: str, texts: Sequence[str], sizes: Sequence[int], /) -> None: ...
    def buffers(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        constants: Sequence[NDArray[Any]],
        temporary_bytes: Sequence[int],
        in_place: int,
        /,
    ) -> None: ...
    def finish(self, expressions: Sequence[tuple[int, Sequence[tuple[int, bool]]]], /) -> Recipe: ...

# program.cpp

class Run:
    position: int
    scratch_size: int
    def prepare(self) -> None: ...
    def advance(self, count: int, call_back: Callable[[int], None] | None, /) -> None: ...
    def skip(self) -> None: ...
    def variable(self, number: int, /) -> int: ...
    def variant(self, step: int, /) -> str: ...
    def memory(self, buffer: int, /) -> NDArray[np.uint8]: ...

_Driver = Callable[[Run], None] | None
_Shapes = Sequence[Sequence[int]]

class Program:
    constant_bytes: int
    def __init__(self, recipe: Recipe, target: Target, limit: MemoryLimit) -> None: ...
    def execute(
        self,
        inputs: list[NDArray[Any]],
        outputs: list[NDArray[Any]],
        scratch: NDArray[Any] | None,
        driver: _Driver,
        shapes: _Shapes,
        /,
    ) -> None: ...
    def measure(self, shapes: _Shapes, /) -> tuple[list[list[int]], int]: ...
    def release(self) -> None: ...

class NamedPorts:
    def __init__(
        self,
        program: Program,
        ports: Sequence[tuple[str, np.dtype[Any]]],
        conform_input: Callable[[str, Any], NDArray[Any]],
        conform_output: Callable[[str, Any, Sequence[int]], NDArray[Any]],
    ) -> None: ...
    def run(
        self, inputs: Mapping[str, Any], out: Mapping[str, Any] | None, driver: _Driver, /
    ) -> dict[str, NDArray[Any]]: ...

# dlpack.cpp

def dlpack_type(capsule: object, /) -> tuple[int, int]: ...
def set_dlpack_type_code(capsule: object, code: int, /) -> None: ...

# exported.cpp

class Exported:
    MAGIC: ClassVar[bytes]
    RELEASE: ClassVar[str]
    FORMAT: ClassVar[int]
    ARITHMETIC: ClassVar[int]
    ALIGNMENT: ClassVar[int]
    MAX_DESCRIPTION_BYTES: ClassVar[int]
    MAX_NESTING: ClassVar[int]
    def __init__(self, description: Any, data: NDArray[np.uint8], /) -> None: ...
    def field(self, name: str, /) -> Any: ...
    def block(self, record: Mapping[str, Any], /) -> NDArray[np.uint8]: ...
    def recipe(self) -> Recipe: ...
    def verify(self, target: Target, max_memory: int, /) -> tuple[bool, str, str]: ...
    @staticmethod
    def parts_of(file: NDArray[np.uint8], /) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]: ...
    @staticmethod
    def describe(recipe: Recipe, /) -> dict[str, Any]: ...
    @staticmethod
    def constants_of(recipe: Recipe, /) -> list[NDArray[np.uint8]]: ...
    @staticmethod
    def digest(data_type: str, array: NDArray[Any], /) -> str: ...
