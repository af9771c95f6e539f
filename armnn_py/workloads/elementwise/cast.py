"""Cast: each element in another data type."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.expression import Value, cast
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import INTEGERS, check_type
from armnn_py.workloads.elementwise import expressed
from armnn_py.workloads.elementwise.expressed import expresses

__all__ = ["CastDescriptor", "CastQueueDescriptor", "NeonCastWorkload", "RefCastWorkload"]


@dataclass(frozen=True, kw_only=True)
class CastDescriptor(core.Descriptor):
    """A float becomes an integer by rounding towards zero; it saturates, and NaN gives 0. An integer that another
    integer type cannot hold wraps around. Floats are rounded to nearest, and bfloat16 by way of float32. All but zero
    is True.
    """

    data_type: DataType


def infer(params: CastDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    check_type("the input", inputs[0], list(DataType))
    return [TensorInfo(inputs[0].shape, params.data_type)]


@expresses(CastDescriptor)
def express(params: CastDescriptor, x: Value) -> Value:
    return cast(x, params.data_type)


def reference(params: CastDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    x, dtype = inputs[0], params.data_type.dtype
    if x.dtype.kind != "f" or params.data_type not in INTEGERS:
        return [x.astype(dtype)]
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    inside = np.where((low < x) & (x < high), x, 0).astype(dtype)
    return [np.where(x >= high, dtype.type(high), np.where(x <= low, dtype.type(low), inside))]


OPERATOR = core.Operator(
    name="Cast",
    descriptor=CastDescriptor,
    manual=core.Manual(
        types="all", covers="A float that becomes an integer is truncated and saturates, and NaN gives 0", ops="cast"
    ),
    input_counts=[1],
    infer=infer,
    configure=expressed.configure,
    reference=reference,
    relayout=expressed.relayout,
    takes_float64=True,
)


class CastQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the result."""


class NeonCastWorkload(core.NeonWorkload, operator=OPERATOR):
    """Cast on CpuAcc."""


class RefCastWorkload(core.RefWorkload, operator=OPERATOR):
    """Cast on CpuRef."""
