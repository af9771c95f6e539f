"""Single values to and from their quantised form, as Arm NN computes them."""

import math
from typing import Any

import numpy as np

import armnn_py
from armnn_py import InvalidArgumentError

__all__ = ["dequantize", "quantize"]

_QUANTIZED_TYPES = ("uint8", "int8", "int16", "int32")


def _limits(data_type: str) -> "np.iinfo[Any]":  # NumPy 2.0 cannot subscript it
    if data_type not in _QUANTIZED_TYPES:
        raise InvalidArgumentError(f"the data type is {data_type!r}; accepted: {', '.join(_QUANTIZED_TYPES)}")
    return np.iinfo(data_type)


def _scale(scale: float) -> np.float32:
    return np.float32(armnn_py.Quantization(float(scale)).scale)


def quantize(value: float, scale: float, offset: int, target_dtype: str) -> int:
    """In float32, with ties away from zero. It saturates."""
    limits = _limits(target_dtype)
    with np.errstate(all="ignore"):
        steps = float(np.float32(value) / _scale(scale))
    if math.isnan(steps):
        raise InvalidArgumentError(f"the value is {value}, and the scale {scale}; their quotient is not a number")
    rounded = int(math.copysign(min(abs(steps), 2.0**40) + 0.5, steps))
    return min(max(rounded + int(offset), limits.min), limits.max)


def dequantize(value: int, scale: float, offset: int, from_dtype: str) -> float:
    limits = _limits(from_dtype)
    if not limits.min <= value <= limits.max:
        raise InvalidArgumentError(f"the value is {value}, which {from_dtype} cannot hold")
    return float(np.float32(int(value) - int(offset)) * _scale(scale))
