"""How the kernels read and write the storage types: see cpp/kernels/coding.hpp."""

from typing import NamedTuple

from armnn_py.program import specs
from armnn_py.tensor import DataType


class _Float(NamedTuple):
    fraction_bits: int
    bias: int
    largest: int
    beyond: int  # what a larger number becomes without saturation
    nan: int
    infinity: int = 0
    has_negative_zero: bool = True


# The types below 8 bits have no NaN. It becomes −0, as in ml_dtypes.
_FLOATS = {
    DataType.FLOAT8_E4M3FN: _Float(3, 7, largest=0x7E, beyond=0x7F, nan=0x7F),
    DataType.FLOAT8_E4M3FNUZ: _Float(3, 8, largest=0x7F, beyond=0x80, nan=0x80, has_negative_zero=False),
    DataType.FLOAT8_E5M2: _Float(2, 15, largest=0x7B, beyond=0x7C, nan=0x7E, infinity=0x7C),
    DataType.FLOAT8_E5M2FNUZ: _Float(2, 16, largest=0x7F, beyond=0x80, nan=0x80, has_negative_zero=False),
    DataType.FLOAT8_E8M0FNU: _Float(0, 0, largest=0xFE, beyond=0xFF, nan=0xFF),
    DataType.FLOAT6_E2M3FN: _Float(3, 1, largest=0x1F, beyond=0x1F, nan=0x20),
    DataType.FLOAT6_E3M2FN: _Float(2, 3, largest=0x1F, beyond=0x1F, nan=0x20),
    DataType.FLOAT4_E2M1FN: _Float(1, 1, largest=0x7, beyond=0x7, nan=0x8),
}
_INTEGER = _Float(0, 0, largest=0, beyond=0, nan=0)


def coding_of(data_type: DataType, saturate: bool = True, increment: int = 0) -> specs.Coding:
    if data_type.is_float:
        kind = specs.CodeKind.POWER if data_type is DataType.FLOAT8_E8M0FNU else specs.CodeKind.FLOATING
    else:
        is_signed = data_type in (DataType.INT4, DataType.INT2)
        kind = specs.CodeKind.SIGNED_INTEGER if is_signed else specs.CodeKind.UNSIGNED_INTEGER
    codes = _FLOATS.get(data_type, _INTEGER)
    return specs.Coding(
        kind=kind,
        bits=data_type.bits,
        fraction_bits=codes.fraction_bits,
        bias=codes.bias,
        largest=codes.largest,
        overflow=codes.largest if saturate else codes.beyond,
        infinity=codes.infinity,
        nan=codes.nan,
        has_negative_zero=codes.has_negative_zero,
        increment=increment,
    )
