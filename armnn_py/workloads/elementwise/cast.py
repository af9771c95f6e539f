"""Cast: each element in another data type."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.codings import coding_of
from armnn_py.lowering.expression import Value, cast
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_type
from armnn_py.workloads.elementwise import expressed
from armnn_py.workloads.elementwise.expressed import expresses

__all__ = ["CastDescriptor", "CastQueueDescriptor", "NeonCastWorkload", "PowerRounding", "RefCastWorkload"]


class PowerRounding(enum.Enum):
    """To a power of 2. The values are what is added to a float32's fraction before that is dropped."""

    UP = 2**23 - 1
    DOWN = 0
    NEAREST = 2**22  # ties go up


@dataclass(frozen=True, kw_only=True)
class CastDescriptor(core.Descriptor):
    """A float becomes an integer by rounding towards zero; it saturates, and NaN gives 0. An integer that another
    integer type cannot hold wraps around. Floats are rounded to nearest, and bfloat16 by way of float32. All but zero
    is True.

    A float beyond the range of a 4- or 2-bit integer gives 0, as in ml_dtypes. Beyond the range of an 8-bit float, it
    becomes the end of that range with `saturate`, and else infinity or NaN. Narrower floats always saturate.
    float8_e8m0fnu holds powers of 2, which `power_rounding` chooses among; it ignores the sign.
    """

    data_type: DataType
    saturate: bool = True
    power_rounding: PowerRounding = PowerRounding.UP


def infer(params: CastDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    check_type("the input", inputs[0], list(DataType))
    return [TensorInfo(inputs[0].shape, params.data_type)]


@expresses(CastDescriptor)
def express(params: CastDescriptor, x: Value) -> Value:
    wanted = params.data_type
    if x.data_type.is_storage and x.data_type is not wanted:
        x = _decoded(x)
    if not wanted.is_storage or x.data_type is wanted:
        return cast(x, wanted)
    if wanted.is_float or x.data_type.is_float:
        x = cast(x, DataType.FLOAT32 if x.data_type is DataType.FLOAT32 or x.data_type.bits < 32 else DataType.FLOAT64)
    else:
        x = cast(x, DataType.UINT8)
    return Value(wanted, "encode", [x], {"coding": coding_of(wanted, params.saturate, params.power_rounding.value)})


def _decoded(x: Value) -> Value:
    value = Value(DataType.FLOAT32, "decode", [x], {"coding": coding_of(x.data_type)})
    return value if x.data_type.is_float else cast(value, DataType.INT32)


def _nearest_codes(x: Array, params: CastDescriptor) -> Array:
    """Rounds in float64, after which ml_dtypes has only to find the code."""
    wanted, (lowest, highest) = params.data_type, params.data_type.limits
    if wanted is DataType.FLOAT8_E8M0FNU:
        fraction, exponent = np.frexp(held := np.clip(abs(x), lowest, highest))
        is_raised = {"UP": fraction > 0.5, "DOWN": False, "NEAREST": fraction >= 0.75}[params.power_rounding.name]
        fits = ~np.isnan(x) if params.saturate else held == abs(x)
        return np.where(fits, np.ldexp(0.5, exponent + is_raised), np.nan).astype(wanted.dtype)
    import ml_dtypes

    described = ml_dtypes.finfo(wanted.dtype)  # type: ignore[no-untyped-call]
    step = np.maximum(np.ldexp(float(described.eps), np.frexp(x)[1] - 1), float(described.smallest_subnormal))
    x = np.where(np.isnan(x), np.nan, np.rint(x / step) * step)
    return np.asarray(np.clip(x, lowest, highest) if params.saturate else x).astype(wanted.dtype)


def _truncated(x: Array, data_type: DataType) -> Array:
    (low, high), dtype = data_type.limits, data_type.dtype
    inside = np.where((low < x) & (x < high), x, 0).astype(dtype)
    return np.where(x >= high, dtype.type(high), np.where(x <= low, dtype.type(low), inside))


def reference(params: CastDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [x], given, wanted = inputs, info.inputs[0].data_type, params.data_type
    if wanted.is_storage and wanted.is_float and given is not wanted:
        return [_nearest_codes(x.astype(np.float64), params)]
    if given.is_float and wanted.is_integer:
        is_lost = wanted.is_storage & (np.trunc(x) != np.clip(np.trunc(x), *wanted.limits))
        x = _truncated(np.where(is_lost, 0, x), DataType.INT8 if wanted.is_storage else wanted)
    return [(x.astype(np.int8) if given.is_storage and given.is_integer else x).astype(wanted.dtype)]


OPERATOR = core.Operator(
    name="Cast",
    descriptor=CastDescriptor,
    manual=core.Manual(
        types="all, storage",
        covers="A float that becomes an integer is truncated and saturates, and NaN gives 0. See"
        " [storage types](quantization.md#storage-types)",
        ops="cast",
    ),
    input_counts=[1],
    infer=infer,
    configure=expressed.configure,
    reference=reference,
    relayout=expressed.relayout,
    takes_float64=True,
    takes_storage_types=True,
)


class CastQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the result."""


class NeonCastWorkload(core.NeonWorkload, operator=OPERATOR):
    """Cast on CpuAcc."""


class RefCastWorkload(core.RefWorkload, operator=OPERATOR):
    """Cast on CpuRef."""
