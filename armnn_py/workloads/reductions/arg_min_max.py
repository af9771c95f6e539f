"""ArgMin and ArgMax: where along an axis the extreme value lies."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from armnn_py.lowering.along_axes import gathered
from armnn_py.lowering.conversions import element_type, in_float32
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import axes_of, moved_axes, reduced_order, reduced_shape

__all__ = [
    "ArgMinMaxDescriptor",
    "ArgMinMaxFunction",
    "ArgMinMaxQueueDescriptor",
    "NeonArgMinMaxWorkload",
    "RefArgMinMaxWorkload",
]


class ArgMinMaxFunction(enum.Enum):
    MIN = enum.auto()
    MAX = enum.auto()


@dataclass(frozen=True, kw_only=True)
class ArgMinMaxDescriptor(core.Descriptor):
    """Of equal values it finds the first, or the `last`. The two zeros are equal, and NaN is the extreme of both."""

    function: ArgMinMaxFunction = ArgMinMaxFunction.MAX
    axis: int = -1
    keep_dims: bool = False
    last: bool = False


def infer(params: ArgMinMaxDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    axes = axes_of(params.axis, data.rank)
    require(
        data.shape[params.axis] > 0,
        lambda: f"the input has shape {data.shape}; expected axis {params.axis} not to be empty",
    )
    return [TensorInfo(reduced_shape(data.shape, axes, params.keep_dims), DataType.INT64)]


@in_float32
def configure(
    params: ArgMinMaxDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    largest = params.function is ArgMinMaxFunction.MAX
    data, view = gathered(program, inputs[0], axes_of(params.axis, inputs[0].info.rank))
    kernel: specs.Spec = specs.FindExtremeSpec(view=view, largest=largest, last=params.last)
    if (data_type := data.info.data_type) is not DataType.FLOAT32:
        kernel = specs.PlainFindExtremeSpec(view=view, type=element_type(data_type), largest=largest, last=params.last)
    program.add(kernel, [data], outputs)


def reference(params: ArgMinMaxDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    x = np.moveaxis(inputs[0], params.axis, -1)
    extreme = (x.max if params.function is ArgMinMaxFunction.MAX else x.min)(-1, keepdims=True)
    places = np.ma.masked_where((x != extreme) & ~np.isnan(x), np.indices(x.shape)[-1])
    return [np.reshape(places.max(-1) if params.last else places.min(-1), info.outputs[0].shape)]


def relayout(params: ArgMinMaxDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout:
    moved = replace(params, axis=moved_axes(params.axis, order))
    return core.Relayout(moved, [order], reduced_order(order, params.axis, params.keep_dims))


OPERATOR = core.Operator(
    name="ArgMinMax",
    descriptor=ArgMinMaxDescriptor,
    manual=core.Manual(
        types="all",
        covers="Any axis; the first or the last of equal values; NaN is the extreme",
        ops="arg_min arg_max",
    ),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=relayout,
    takes_float64=True,
)


class ArgMinMaxQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, of any type. Outputs: the int64 indices."""


class NeonArgMinMaxWorkload(core.NeonWorkload, operator=OPERATOR):
    """ArgMinMax on CpuAcc."""


class RefArgMinMaxWorkload(core.RefWorkload, operator=OPERATOR):
    """ArgMinMax on CpuRef."""
