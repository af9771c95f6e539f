"""A fingerprint of a tensor's bits."""

from collections.abc import Iterable

import numpy as np

from armnn_py.tensor.data_type import Array, DataType, with_plain_bools


def sha256(parts: Iterable[bytes]) -> str:
    # Imported late, since it brings 4 MB of OpenSSL into a process that may never hash.
    import hashlib

    state = hashlib.sha256()
    for part in parts:
        state.update(part)
    return state.hexdigest()


def digest(array: Array) -> str:
    """SHA-256 of the type, shape and elements. All NaNs count as one, since x86 and Arm make different ones."""
    data_type = DataType.of(array.dtype)
    elements = with_plain_bools(array).flatten()
    if data_type.is_float:
        with np.errstate(invalid="ignore"):
            is_nan = np.isnan(elements)
        if data_type.is_storage:
            elements[is_nan] = np.nan  # In some, all bits set are a number.
        else:
            elements.view(f"u{data_type.itemsize}")[is_nan] = np.iinfo(f"u{data_type.itemsize}").max
    return sha256([f"{data_type}{array.shape}".encode(), elements.tobytes()])
