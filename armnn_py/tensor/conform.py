"""The forgiving layer of `ops` and `Model.run`: what callers pass becomes what workloads take."""

import ml_dtypes
import numpy as np

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor.data_type import Array, DataType


def conform(value: object, data_type: DataType | None = None, *, keeps_float64: bool = False) -> Array:
    """A contiguous array of the type: the caller's own if it fits, else a copy.

    Floats become any float type, and integers any integer type that holds them; Python's integers also become floats.
    A finite value never becomes infinite. Without a type, an array keeps its own, except that float64 becomes
    float32 unless `keeps_float64`.
    """
    try:
        array = np.asarray(value)
    except (RuntimeError, TypeError, ValueError) as error:
        raise InvalidArgumentError(f"a {type(value).__name__} that is no array of numbers: {error}") from None
    if data_type is None or array.dtype != data_type.dtype:
        found = DataType.of(array.dtype if array.dtype.isnative else array.dtype.newbyteorder())
        data_type = data_type or (DataType.FLOAT32 if found is DataType.FLOAT64 and not keeps_float64 else found)
        if array.dtype != data_type.dtype:
            return _converted(array, found, data_type, is_literal=isinstance(value, (list, tuple, int, float)))
    flags = array.flags
    return array if flags.c_contiguous and flags.aligned else array.copy()


def _converted(array: Array, found: DataType, wanted: DataType, is_literal: bool) -> Array:
    if found.dtype.kind in "iu" and wanted.dtype.kind in "iu":
        limits = np.iinfo(wanted.dtype)
        if array.size and not limits.min <= int(array.min()) <= int(array.max()) <= limits.max:
            raise InvalidArgumentError(f"the values run from {array.min()} to {array.max()}, beyond {wanted}")
    elif not (wanted.is_float and (found.is_float or is_literal)) and not (is_literal and array.size == 0):
        raise InvalidArgumentError(f"the data type is {found}; expected {wanted}")
    with _native.StandardFloatMode(), np.errstate(all="ignore"):
        result = array.astype(wanted.dtype, order="C")
        if wanted.is_float and np.isinf(result).any() and (lost := array[np.isinf(result) & np.isfinite(array)]).size:
            largest = float(ml_dtypes.finfo(wanted.dtype).max)  # type: ignore[no-untyped-call]
            raise InvalidArgumentError(f"the value {float(lost[0]):g} is beyond {wanted}, which ends at ±{largest:g}")
    return result
