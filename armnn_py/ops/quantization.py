from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, floats, tensor
from armnn_py.tensor import Array, Quantization, TensorHandle, TensorInfo
from armnn_py.workloads.quantization.quantize import DequantizeDescriptor, QuantizeDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["dequantize", "quantize"]


def quantize(
    x: ArrayLike,
    scale: ArrayLike,
    offset: ArrayLike = 0,
    *,
    axis: int | None = None,
    data_type: object = "int8",
    rounding: Any = "armnn",
    **options: Unpack[Options],
) -> Array:
    """`round(x / scale) + offset`, saturated. With `axis`, there is a scale for each index along it."""
    data = floats("x", x)
    like = TensorInfo(data.shape, data_type, quantization=Quantization(scale, offset, axis))
    return call(QuantizeDescriptor(rounding=rounding), [data], like=like, **options)


def dequantize(
    x: ArrayLike, scale: ArrayLike, offset: ArrayLike = 0, *, axis: int | None = None, **options: Unpack[Options]
) -> Array:
    """`(x − offset) · scale`, in float32."""
    data = tensor("x", x)
    info = TensorInfo(data.shape, data.dtype, quantization=Quantization(scale, offset, axis))
    return call(DequantizeDescriptor(), [TensorHandle(data, info)], **options)
