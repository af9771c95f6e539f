"""The forgiving layer of `ops` and `Model.run`: what callers pass becomes what workloads take."""

import numpy as np

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor.data_type import Array, DataType
from armnn_py.tensor.dlpack import OffersDLPack, from_dlpack


def conform(value: object, data_type: DataType | None = None, *, keeps_float64: bool = False) -> Array:
    """A contiguous array of the type: the caller's own if it fits, else a copy.

    Floats become any float type, and integers any integer type that holds them; Python's integers also become floats.
    A finite value never becomes infinite. Without a type, an array keeps its own, except that float64 becomes
    float32 unless `keeps_float64`.
    """
    try:
        array = _array_of(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InvalidArgumentError(f"a {type(value).__name__} that is no array of numbers: {error}") from None
    if data_type is None or array.dtype != data_type.dtype:
        found = DataType.of(array.dtype if array.dtype.isnative else array.dtype.newbyteorder())
        data_type = data_type or (DataType.FLOAT32 if found is DataType.FLOAT64 and not keeps_float64 else found)
        if array.dtype != data_type.dtype:
            return _converted(array, found, data_type, is_literal=isinstance(value, (list, tuple, int, float)))
    flags = array.flags
    return array if flags.c_contiguous and flags.aligned else array.copy()


def _array_of(value: object) -> Array:
    try:
        array = np.asarray(value)
    except TypeError:  # as from a PyTorch tensor of a type that NumPy lacks
        if not isinstance(value, OffersDLPack):
            raise
        return from_dlpack(value)
    is_opaque = array.dtype.hasobject and not isinstance(value, np.ndarray)
    return from_dlpack(value) if is_opaque and isinstance(value, OffersDLPack) else array


def _converted(array: Array, found: DataType, wanted: DataType, is_literal: bool) -> Array:
    lowest, highest = wanted.limits
    if found.is_storage:
        array = array.astype(np.float32 if found.is_float else np.int8)
    if found.is_integer and wanted.is_integer:
        if array.size and not lowest <= int(array.min()) <= int(array.max()) <= highest:
            raise InvalidArgumentError(f"the values run from {array.min()} to {array.max()}, beyond {wanted}")
    elif not (wanted.is_float and (found.is_float or is_literal)) and not (is_literal and array.size == 0):
        raise InvalidArgumentError(f"the data type is {found}; expected {wanted}")
    with _native.StandardFloatMode(), np.errstate(all="ignore"):
        result = array.astype(wanted.dtype, order="C")
        if wanted.is_float and (lost := _lost(array, result, wanted)).size:
            reach = f"runs from {lowest:g} to {highest:g}" if lowest > 0 else f"ends at ±{highest:g}"
            raise InvalidArgumentError(f"the value {float(lost[0]):g} is beyond {wanted}, which {reach}")
    return result


def _lost(array: Array, result: Array, wanted: DataType) -> Array:
    """The values that a float type does not reach. Most storage types have no infinity to show that."""
    if not wanted.is_storage:
        return array[np.isinf(result) & np.isfinite(array)] if np.isinf(result).any() else np.empty(0)
    given, held = array.astype(np.float64), result.astype(np.float64)
    return np.asarray(array[(np.isnan(given) != np.isnan(held)) | ((given != held) & (abs(given) > wanted.limits[1]))])
