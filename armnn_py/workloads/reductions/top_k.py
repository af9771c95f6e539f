"""TopK: the k largest or smallest values along an axis, in order, and their indices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.along_axes import gathered
from armnn_py.lowering.conversions import element_type, in_float32
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import axes_of, follow_axis
from armnn_py.workloads.core.checks import check_type
from armnn_py.workloads.reductions.reduce import NUMBERS

__all__ = ["NeonTopKWorkload", "RefTopKWorkload", "TopKDescriptor", "TopKQueueDescriptor"]


@dataclass(frozen=True, kw_only=True)
class TopKDescriptor(core.Descriptor):
    """NaN is above every number, the two zeros are equal, and of equal values the earlier comes first."""

    k: int
    axis: int = -1
    largest: bool = True


def infer(params: TopKDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    check_type("the input", data, NUMBERS)
    [axis] = axes_of(params.axis, data.rank)
    require(
        all_of(params.k >= 0, params.k <= data.shape[axis]),
        lambda: f"k is {params.k}; expected 0 to {data.shape[axis]}, the size of axis {axis}",
    )
    shape = (*data.shape[:axis], params.k, *data.shape[axis + 1 :])
    return [data.with_shape(shape), TensorInfo(shape, DataType.INT64)]


@in_float32
def configure(
    params: TopKDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    data, view = gathered(program, inputs[0], axes_of(params.axis, inputs[0].info.rank))
    kernel = specs.TopKSpec(view=view, type=element_type(data.info.data_type), k=params.k, largest=params.largest)
    program.add(kernel, [data], outputs)


def reference(params: TopKDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [x] = inputs
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    indices = np.argsort(-ranks if params.largest else ranks, params.axis, "stable").take(range(params.k), params.axis)
    return [np.take_along_axis(x, indices, params.axis), indices]


OPERATOR = core.Operator(
    name="TopK",
    descriptor=TopKDescriptor,
    manual=core.Manual(
        types="floats, integers",
        covers="Any axis; largest or smallest; sorted, with ties in their order and NaN above all numbers",
        ops="top_k",
    ),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=follow_axis,
    takes_float64=True,
)


class TopKQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the values, and their int64 indices."""


class NeonTopKWorkload(core.NeonWorkload, operator=OPERATOR):
    """TopK on CpuAcc."""


class RefTopKWorkload(core.RefWorkload, operator=OPERATOR):
    """TopK on CpuRef."""
