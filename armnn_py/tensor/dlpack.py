"""Arrays to and from DLPack, without a copy. The types that NumPy lacks pass through it as unsigned integers."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from armnn_py import _native
from armnn_py.tensor.data_type import Array, DataType

CPU = (1, 0)  # a device's type and number
_UNSIGNED = 1
# DLPack's DLDataTypeCode.
_CODES = {
    DataType.BFLOAT16: 4,
    DataType.FLOAT8_E4M3FN: 10,
    DataType.FLOAT8_E4M3FNUZ: 11,
    DataType.FLOAT8_E5M2: 12,
    DataType.FLOAT8_E5M2FNUZ: 13,
    DataType.FLOAT8_E8M0FNU: 14,
}
_TYPES = {(code, data_type.bits): data_type for data_type, code in _CODES.items()}


@runtime_checkable
class OffersDLPack(Protocol):
    def __dlpack__(self, /, *, stream: None = None) -> Any: ...


def from_dlpack(source: OffersDLPack) -> Array:
    array = np.from_dlpack(disguised := _Disguised(source))
    return array if disguised.data_type is None else array.view(disguised.data_type.dtype)


def to_dlpack(array: Array, **options: Any) -> Any:
    """A capsule. The options are those of `__dlpack__`."""
    if (code := _CODES.get(DataType.of(array.dtype))) is None:
        return array.__dlpack__(**options)
    capsule = array.view(f"u{array.itemsize}").__dlpack__(**options)
    _native.set_dlpack_type_code(capsule, code)
    return capsule


class _Disguised:
    def __init__(self, source: OffersDLPack) -> None:
        self._source = source
        self.data_type: DataType | None = None  # if NumPy was told another

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._source.__dlpack__(**options)
        self.data_type = _TYPES.get(_native.dlpack_type(capsule))
        if self.data_type is not None:
            _native.set_dlpack_type_code(capsule, _UNSIGNED)
        return capsule
