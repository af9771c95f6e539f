"""Element types, and which axis holds the channels."""

import enum
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import ml_dtypes
import numpy as np
import numpy.typing as npt

from armnn_py.errors import InvalidArgumentError

Array = npt.NDArray[Any]
T = TypeVar("T")


class DataType(enum.Enum):
    FLOAT32 = np.dtype(np.float32)
    FLOAT16 = np.dtype(np.float16)
    BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
    FLOAT64 = np.dtype(np.float64)
    INT8 = np.dtype(np.int8)
    UINT8 = np.dtype(np.uint8)
    INT16 = np.dtype(np.int16)
    UINT16 = np.dtype(np.uint16)
    INT32 = np.dtype(np.int32)
    UINT32 = np.dtype(np.uint32)
    INT64 = np.dtype(np.int64)
    UINT64 = np.dtype(np.uint64)
    BOOL = np.dtype(np.bool_)
    # The storage types, which have no arithmetic. Each element has a byte, as in ml_dtypes.
    INT4 = np.dtype(ml_dtypes.int4)
    UINT4 = np.dtype(ml_dtypes.uint4)
    INT2 = np.dtype(ml_dtypes.int2)
    UINT2 = np.dtype(ml_dtypes.uint2)
    FLOAT8_E4M3FN = np.dtype(ml_dtypes.float8_e4m3fn)
    FLOAT8_E4M3FNUZ = np.dtype(ml_dtypes.float8_e4m3fnuz)
    FLOAT8_E5M2 = np.dtype(ml_dtypes.float8_e5m2)
    FLOAT8_E5M2FNUZ = np.dtype(ml_dtypes.float8_e5m2fnuz)
    FLOAT8_E8M0FNU = np.dtype(ml_dtypes.float8_e8m0fnu)
    FLOAT6_E2M3FN = np.dtype(ml_dtypes.float6_e2m3fn)
    FLOAT6_E3M2FN = np.dtype(ml_dtypes.float6_e3m2fn)
    FLOAT4_E2M1FN = np.dtype(ml_dtypes.float4_e2m1fn)

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.itemsize = dtype.itemsize
        self.is_float = "float" in dtype.name
        self.is_storage = dtype.itemsize == 1 and dtype not in (np.int8, np.uint8, np.bool_)
        self.bits = int(next(filter(str.isdigit, dtype.name))) if self.is_storage else 8 * dtype.itemsize

    @property
    def is_integer(self) -> bool:
        return not self.is_float and self is not DataType.BOOL

    @property
    def limits(self) -> tuple[Any, Any]:
        """The lowest and the highest finite value."""
        if self is DataType.BOOL:
            return 0, 1
        describe: Any = ml_dtypes.finfo if self.is_float else ml_dtypes.iinfo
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
            return cls[str(value).upper()] if isinstance(value, str | None) else cls(np.dtype(cast(Any, value)))
        except (KeyError, TypeError, ValueError):
            accepted = ", ".join(map(str, cls))
            raise InvalidArgumentError(
                f"the data type is {value}; accepted: {accepted}, in native byte order"
            ) from None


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
