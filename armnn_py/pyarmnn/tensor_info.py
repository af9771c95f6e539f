"""PyArmNN's descriptions of tensors. Unlike the package's own, a script may change them."""

import dataclasses
import math
import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

import armnn_py
from armnn_py import DataType, InvalidArgumentError, UnsupportedError
from armnn_py.pyarmnn.data_types import CODES, QUANTIZED_CODES, TYPES, DataType_Float32
from armnn_py.pyarmnn.errors import check_kind, runtime_errors, type_error
from armnn_py.tensor.dimensions import Shape, is_known

__all__ = ["TensorInfo", "TensorShape"]


def _size(value: Any) -> int:
    if not isinstance(value, numbers.Integral) or value < 0:
        raise type_error(f"a size is {value!r}; expected a whole number of 0 or more")
    return int(value)


class TensorShape(Sequence[int]):
    """Equal to the tuple of its sizes."""

    def __init__(self, sizes: Iterable[int]) -> None:
        check_kind("the shape", sizes, tuple, Iterable)
        self._sizes = tuple(map(_size, sizes))

    def GetNumDimensions(self) -> int:
        return len(self)

    def GetNumElements(self) -> int:
        return math.prod(self)

    def __len__(self) -> int:
        return len(self._sizes)

    def __getitem__(self, index: Any) -> Any:
        return self._sizes[index]

    def __setitem__(self, index: int, size: int) -> None:
        sizes = list(self._sizes)
        sizes[index] = _size(size)
        self._sizes = tuple(sizes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (tuple, TensorShape)) and self._sizes == tuple(other)

    def __repr__(self) -> str:
        sizes = ", ".join(map(str, self))
        return f"TensorShape{{Shape({sizes}), NumDimensions: {len(self)}, NumElements: {self.GetNumElements()}}}"


@dataclasses.dataclass(init=False, repr=False)
class TensorInfo:
    """`TensorInfo(shape, data_type, scale, offset, is_constant)`, `TensorInfo(other)` or `TensorInfo()`.

    A size that a model leaves open shows as 1.
    """

    data_type: DataType
    # With the model's open sizes. It is None for an info that a script has made or reshaped.
    model_shape: Shape | None = dataclasses.field(compare=False)
    _shape: TensorShape
    _code: int | None
    _is_quantized: bool
    _scale: float
    _offset: int
    _is_constant: bool
    _is_per_channel: bool = False

    def __init__(
        self,
        shape: "Iterable[int] | TensorInfo" = (),
        dataType: int = DataType_Float32,
        quantizationScale: float = 0.0,
        quantizationOffset: int = 0,
        isConstant: bool = False,
    ) -> None:
        if isinstance(shape, TensorInfo):
            vars(self).update(vars(shape), _shape=TensorShape(shape.GetShape()))
            return
        self.SetShape(shape)
        self.SetDataType(dataType)
        self.SetQuantizationScale(quantizationScale)
        self.SetQuantizationOffset(quantizationOffset)
        self.SetConstant(isConstant)

    @classmethod
    def of(cls, own: armnn_py.TensorInfo) -> "TensorInfo":
        info = cls(size if is_known(size) else 1 for size in own.shape)
        cls._describe(info, own)
        return info

    def _describe(self, own: armnn_py.TensorInfo) -> None:
        self.model_shape, self.data_type, self._code = own.shape, own.data_type, CODES.get(own.data_type)
        if quantization := own.quantization:
            self._is_quantized, self._is_per_channel = True, quantization.axis is not None
            self._scale, self._offset = quantization.scales[0], quantization.offsets[0]

    def GetShape(self) -> TensorShape:
        return self._shape

    def SetShape(self, shape: Iterable[int]) -> None:
        self._shape, self.model_shape = TensorShape(shape), None

    def GetNumDimensions(self) -> int:
        return len(self._shape)

    def GetNumElements(self) -> int:
        return self._shape.GetNumElements()

    def GetNumBytes(self) -> int:
        return self.GetNumElements() * self.data_type.itemsize

    @runtime_errors()
    def GetDataType(self) -> int:
        if self._code is None:
            raise UnsupportedError(f"Arm NN has no name for the data type {self.data_type}")
        return self._code

    def SetDataType(self, code: int) -> None:
        if not isinstance(code, numbers.Integral) or code not in TYPES:
            raise InvalidArgumentError(f"the data type is {code!r}; expected a constant such as DataType_Float32")
        self.data_type, self._code, self._is_quantized = TYPES[code], int(code), code in QUANTIZED_CODES

    def IsQuantized(self) -> bool:
        return self._is_quantized

    @runtime_errors()
    def GetQuantizationScale(self) -> float:
        if self._is_per_channel:
            raise UnsupportedError("the tensor has a scale for each channel; read them from the model of armnn_py.load")
        return self._scale

    def SetQuantizationScale(self, scale: float) -> None:
        check_kind("the scale", scale, float, numbers.Real)
        self._scale, self._is_per_channel = float(np.float32(scale)), False

    def GetQuantizationOffset(self) -> int:
        return self._offset

    def SetQuantizationOffset(self, offset: int) -> None:
        check_kind("the offset", offset, int, numbers.Integral)
        self._offset = int(offset)

    def IsConstant(self) -> bool:
        return self._is_constant

    def SetConstant(self, IsConstant: bool = True) -> None:
        self._is_constant = bool(IsConstant)

    def IsTypeSpaceMatch(self, other: "TensorInfo") -> bool:
        check_kind("the other info", other, TensorInfo)
        scaling = other.GetQuantizationScale(), other.GetQuantizationOffset()
        is_scaled_alike = not self._is_quantized or (self._scale, self._offset) == scaling
        return self.GetDataType() == other.GetDataType() and is_scaled_alike

    def __copy__(self) -> "TensorInfo":
        return TensorInfo(self)

    def __repr__(self) -> str:
        return (
            f"TensorInfo{{DataType: {self.data_type if self._code is None else self._code}, IsQuantized:"
            f" {self._is_quantized:d}, QuantizationScale: {self._scale:f}, QuantizationOffset: {self._offset},"
            f"{' IsConstant: 1,' * self._is_constant} NumDimensions: {self.GetNumDimensions()}, NumElements:"
            f" {self.GetNumElements()}}}"
        )
