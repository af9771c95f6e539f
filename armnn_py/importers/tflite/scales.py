"""Scales of zero or below, which LiteRT runs and a `Quantization` does not hold.

(q − z) · s is (~q − ~z) · −s. So where a scale is below zero, the network holds the integers with their bits flipped.
A scale of zero becomes the least float32, whose products with other scales round to nothing.
"""

import numpy as np

from armnn_py.importers.tflite.file import StoredTensor
from armnn_py.tensor import Array, Quantization, TensorInfo

_FOR_ZERO = 2.0**-149


def quantization_for(scales: Array, offsets: Array, axis: int | None, limits: np.iinfo) -> Quantization:
    given = Quantization(np.where(scales == 0, _FOR_ZERO, np.abs(scales)), offsets, axis)
    if not (scales < 0).any():
        return given
    return Quantization(given.scales, np.where(scales < 0, limits.min + limits.max - offsets, offsets), axis)


def is_usual(stored: StoredTensor) -> bool:
    return bool(np.all(stored.scales > 0))


def flipped_bits(stored: StoredTensor, info: TensorInfo) -> Array | None:
    """What to XOR with, between the file's integers and the network's. None if they are the same."""
    if info.quantization is None or not np.any(stored.scales < 0):
        return None
    return _along_channels(-(stored.scales < 0).astype(np.int8), info).astype(info.data_type.dtype)


def true_scales(info: TensorInfo) -> Array:
    """With zero as itself, in a shape that broadcasts against the tensor."""
    scales = np.array(info.quantization.scales if info.quantization else 1, np.float32)
    return _along_channels(np.where(scales == _FOR_ZERO, 0, scales), info)


def _along_channels(values: Array, info: TensorInfo) -> Array:
    channels = info.quantization and info.quantization.axis
    return values.reshape([-1 if axis == channels else 1 for axis in range(info.rank)])
