"""What the sweeps of several operators use."""

import dataclasses
from typing import Any, TypeVar

from numpy.typing import DTypeLike

from armnn_py.tensor import Array, DataLayout, DataType, Quantization, TensorHandle, TensorInfo
from armnn_py.testing.buffers import sample
from armnn_py.workloads.core import Descriptor

# Around the ends of vectors of 4, 8 and 16 lanes, and of loops unrolled over them.
TAILS = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 67)
HALVES = (DataType.FLOAT16.dtype, DataType.BFLOAT16.dtype)
FLOATS = (DataType.FLOAT32.dtype, *HALVES)
# A spread at which all samples are denormal in float32, but keep most of their digits.
DENORMAL = 5e-39
# One of each size.
STORAGE_TYPES = ("float32", "float16", "int8", "int64")

D = TypeVar("D", bound=Descriptor)


def make(descriptor: type[D], **fields: Any) -> D:
    """The constructor, for fields in their short forms: an enum by its name, a list for a tuple."""
    return descriptor(**fields)


def image(layout: DataLayout, batch: int, channels: int, *spatial: int, **options: Any) -> Array:
    return sample(*layout.join(batch, channels, spatial), **options)


def whole(*shape: int, dtype: DTypeLike, seed: int = 0) -> Array:
    """Whole numbers from 0 to 119, which every type holds."""
    return sample(*shape, seed=seed, mean=60, spread=34, dtype="int64").astype(dtype)


def quantized(array: Array, scale: Any, offset: int = 0, axis: int | None = None) -> TensorHandle:
    return TensorHandle(array, TensorInfo(array.shape, array.dtype, quantization=Quantization(scale, offset, axis)))


def constant(tensor: Array | TensorHandle) -> TensorHandle:
    handle = tensor if isinstance(tensor, TensorHandle) else TensorHandle(tensor)
    return TensorHandle(handle.to_numpy(), dataclasses.replace(handle.info, constant=True))
