"""Element types, and which axis holds the channels."""

import enum
import functools
import re
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import numpy as np
import numpy.typing as npt

from armnn_py.errors import InvalidArgumentError
from armnn_py.system.caching import cached_property

Array = npt.NDArray[Any]
T = TypeVar("T")


class DataType(enum.Enum):
    """Each value is the name of a type in NumPy or in ml_dtypes."""

    FLOAT32 = "float32"
    FLOAT16 = "float16"
    BFLOAT16 = "bfloat16"
    FLOAT64 = "float64"
    INT8 = "int8"
    UINT8 = "uint8"
    INT16 = "int16"
    UINT16 = "uint16"
    INT32 = "int32"
    UINT32 = "uint32"
    INT64 = "int64"
    UINT64 = "uint64"
    BOOL = "bool"
    # The storage types, which have no arithmetic. Each element has a byte, as in ml_dtypes.
    INT4 = "int4"
    UINT4 = "uint4"
    INT2 = "int2"
    UINT2 = "uint2"
    FLOAT8_E4M3FN = "float8_e4m3fn"
    FLOAT8_E4M3FNUZ = "float8_e4m3fnuz"
    FLOAT8_E5M2 = "float8_e5m2"
    FLOAT8_E5M2FNUZ = "float8_e5m2fnuz"
    FLOAT8_E8M0FNU = "float8_e8m0fnu"
    FLOAT6_E2M3FN = "float6_e2m3fn"
    FLOAT6_E3M2FN = "float6_e3m2fn"
    FLOAT4_E2M1FN = "float4_e2m1fn"

    def __init__(self, name: str) -> None:
        self.bits = 8 if name == "bool" else int(re.findall(r"\d+", name)[0])
        self.itemsize = (self.bits + 7) // 8
        self.is_float = "float" in name
        self.is_storage = self.itemsize == 1 and name not in ("int8", "uint8", "bool")

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return cast(np.dtype[Any], np.dtype(getattr(self._library(), self.value)))

    def _library(self) -> Any:
        if not self.is_storage and self is not DataType.BFLOAT16:
            return np
        # This import can take most of a second, so only these types pay for it.
        import ml_dtypes

        return ml_dtypes

    @classmethod
    def _missing_(cls, value: object) -> "DataType | None":
        member = cls.__members__.get(value.name.upper()) if isinstance(value, np.dtype) else None
        return member if member and member.dtype == value else None

    @property
    def is_integer(self) -> bool:
        return not self.is_float and self is not DataType.BOOL

    @property
    def limits(self) -> tuple[Any, Any]:
        """The lowest and the highest finite value."""
        if self is DataType.BOOL:
            return 0, 1
        describe = self._library().finfo if self.is_float else self._library().iinfo
        number = float if self.is_float else int
        return number(describe(self.dtype).min), number(describe(self.dtype).max)

    def __str__(self) -> str:
        return self.name.lower()

    @classmethod
    def of(cls, value: object) -> "DataType":
        """The member itself, or the one with this name (in any case) or NumPy type."""
        if isinstance(value, cls):
            return value
        try:
            # NumPy would read None as float64.
            return cls[str(value).upper()] if isinstance(value, str | None) else _of_dtype(np.dtype(cast(Any, value)))
        except (KeyError, TypeError, ValueError):
            accepted = ", ".join(map(str, cls))
            raise InvalidArgumentError(
                f"the data type is {value}; accepted: {accepted}, in native byte order"
            ) from None


# A dtype is slow to give its name, and each run asks.
_of_dtype = functools.cache(DataType)


def with_plain_bools(array: Array) -> Array:
    """Any byte but 0 is a true bool, and Pillow makes 255. Here each is 1. Arrays of other types stay as they are."""
    return np.asarray(array.view(np.uint8) != 0) if array.dtype == np.bool_ else array


class DataLayout(enum.Enum):
    """Channels come right after the batch, or last. The same two members serve every rank."""

    NCHW = NCW = NCDHW = "channels first"
    NHWC = NWC = NDHWC = "channels last"

    def split(self, shape: Sequence[T]) -> tuple[T, T, tuple[T, ...]]:
        """The batch, the channels and the spatial dimensions."""
        if self is DataLayout.NCHW:
            return shape[0], shape[1], tuple(shape[2:])
        return shape[0], shape[-1], tuple(shape[1:-1])

    def join(self, batch: T, channels: T, spatial: Sequence[T]) -> tuple[T, ...]:
        return (batch, channels, *spatial) if self is DataLayout.NCHW else (batch, *spatial, channels)

    def order_to(self, other: "DataLayout", rank: int) -> tuple[int, ...]:
        """The argument of `numpy.transpose` that turns this layout into the other."""
        return other.join(*self.split(range(rank)))
