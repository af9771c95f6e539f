"""Memory formats: where in a buffer each element of a tensor lies. This is their base, and those without fields."""

import dataclasses
import math
from collections.abc import Hashable
from typing import Any, ClassVar

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.tensor.data_type import Array, DataType
from armnn_py.tensor.dimensions import Shape


@dataclasses.dataclass(frozen=True)
class MemoryFormat:
    """A subclass is a frozen dataclass of numbers, strings and tuples, and names its kind: `class X(..., kind="x")`.

    Its buffer is a flat array of the tensor's data type.
    """

    kind: ClassVar[str]
    by_kind: ClassVar[dict[str, type["MemoryFormat"]]] = {}

    def __init_subclass__(cls, kind: str = "") -> None:
        if kind:
            cls.kind = kind
            cls.by_kind[kind] = cls

    def check(self, shape: Shape, data_type: DataType) -> None:
        """Raises unless such a tensor can have this format."""

    def nbytes(self, shape: Shape, data_type: DataType) -> int:
        """The bytes that a buffer needs: a whole number of elements."""
        return 0

    def placement(self, shape: Shape) -> Hashable:
        """Equal for formats that put each element in the same place, and None for row-major."""
        return self

    def describe(self, shape: Shape) -> str:
        """For `repr` and messages."""
        return repr(self) if dataclasses.fields(self) else repr(self.kind)

    def read(self, buffer: Array, shape: Shape) -> Array:
        """The logical array, in NumPy. CpuRef reads its inputs with this."""
        raise UnsupportedError(f"a tensor of format {self.describe(shape)} cannot be read")

    def write(self, buffer: Array, values: Array) -> None:
        """Stores a logical array, with padding and whatever else the format keeps. CpuRef writes with this."""
        raise UnsupportedError(f"a tensor of format {self.describe(values.shape)} cannot be written")

    def to_fields(self) -> dict[str, Any]:
        return {"kind": self.kind, **dataclasses.asdict(self)}

    @classmethod
    def from_fields(cls, kind: str, **fields: Any) -> "MemoryFormat":
        if kind not in cls.by_kind:
            raise InvalidArgumentError(f"the format's kind is {kind!r}; accepted: {', '.join(cls.by_kind)}")
        return cls.by_kind[kind](**{name: _frozen(value) for name, value in fields.items()})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


class RowMajorFormat(MemoryFormat, kind="row_major"):
    """The default: dense, with the last axis innermost. Its buffer has the tensor's own shape."""

    def nbytes(self, shape: Shape, data_type: DataType) -> int:
        return math.prod(shape) * data_type.itemsize

    def placement(self, shape: Shape) -> None:
        return None

    def __reduce__(self) -> str:
        return "ROW_MAJOR"


class AnyFormat(MemoryFormat, kind="any"):
    """Leaves the choice to a workload's `choose_formats`. No memory has this format."""


class UndefinedFormat(MemoryFormat, kind="undef"):
    """An empty descriptor."""

    def check(self, shape: Shape, data_type: DataType) -> None:
        if shape:
            raise InvalidArgumentError(f"the shape is {shape}, but format 'undef' is an empty descriptor, of shape ()")


ROW_MAJOR, ANY, UNDEFINED = RowMajorFormat(), AnyFormat(), UndefinedFormat()
