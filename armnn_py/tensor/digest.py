"""A fingerprint of a tensor's bits."""

import hashlib

import numpy as np

from armnn_py.tensor.data_type import Array, DataType


def digest(array: Array) -> str:
    """SHA-256 of the type, shape and elements. All NaNs count as one, since x86 and Arm make different ones."""
    data_type = DataType.of(array.dtype)
    elements = array.flatten()
    if data_type.is_float:
        with np.errstate(invalid="ignore"):
            elements.view(f"u{data_type.itemsize}")[np.isnan(elements)] = np.iinfo(f"u{data_type.itemsize}").max
    return hashlib.sha256(f"{data_type}{array.shape}".encode() + elements.tobytes()).hexdigest()
