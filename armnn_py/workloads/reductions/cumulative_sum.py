"""Running sums or products along an axis."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.along_axes import map_along
from armnn_py.lowering.conversions import element_type, in_float32
from armnn_py.lowering.expression import Value, cast, evaluate
from armnn_py.lowering.formulas import double, stored
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import axes_of, follow_axis
from armnn_py.workloads.core.checks import check_type
from armnn_py.workloads.reductions.reduce import NUMBERS

__all__ = [
    "CumulativeSumDescriptor",
    "CumulativeSumQueueDescriptor",
    "NeonCumulativeSumWorkload",
    "RefCumulativeSumWorkload",
]


@dataclass(frozen=True, kw_only=True)
class CumulativeSumDescriptor(core.Descriptor):
    """An `exclusive` sum leaves out the element itself, and a `reverse` one starts from the end.

    `multiplies` makes them products. Floats accumulate in float64. Integers wrap around.
    """

    axis: int = -1
    exclusive: bool = False
    reverse: bool = False
    multiplies: bool = False


def infer(params: CumulativeSumDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    check_type("the input", data, NUMBERS)
    axes_of(params.axis, data.rank)
    return [data.with_shape(data.shape)]


@in_float32
def configure(
    params: CumulativeSumDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    [data], [output] = inputs, outputs
    is_widened = params.multiplies and data.info.data_type is DataType.FLOAT32
    if is_widened:
        data = stored(program, double(data), data.info.shape)
    result = program.temporary(data.info) if is_widened else output

    def kernel(view: specs.AxisView) -> specs.Spec:
        if data.info.data_type is DataType.FLOAT32:
            return specs.CumulativeSumSpec(view=view, exclusive=params.exclusive, reverse=params.reverse)
        return specs.PlainAccumulateSpec(
            view=view,
            type=element_type(data.info.data_type),
            exclusive=params.exclusive,
            reverse=params.reverse,
            multiplies=params.multiplies,
        )

    map_along(program, kernel, data, axes_of(params.axis, data.info.rank), result)
    if is_widened:
        evaluate(program, cast(Value.of(result), DataType.FLOAT32), output)


def reference(params: CumulativeSumDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    step, combine = -1 if params.reverse else 1, np.multiply if params.multiplies else np.add
    x = np.moveaxis(inputs[0], params.axis, 0)[::step]
    totals = combine.accumulate(np.concatenate([np.full_like(x[:1], params.multiplies), x]), dtype=x.dtype)
    return [np.moveaxis((totals[:-1] if params.exclusive else totals[1:])[::step], 0, params.axis)]


OPERATOR = core.Operator(
    name="CumulativeSum",
    descriptor=CumulativeSumDescriptor,
    manual=core.Manual(
        types="floats, integers",
        covers="Sums or products; any axis; exclusive; reverse; in place. Floats accumulate in float64;"
        " integers wrap around",
        ops="cumulative_sum",
    ),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=follow_axis,
    in_place=1,
    takes_float64=True,
)


class CumulativeSumQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the sums, which may be the data's buffer."""


class NeonCumulativeSumWorkload(core.NeonWorkload, operator=OPERATOR):
    """CumulativeSum on CpuAcc."""


class RefCumulativeSumWorkload(core.RefWorkload, operator=OPERATOR):
    """CumulativeSum on CpuRef."""
