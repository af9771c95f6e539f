"""The native steps of a quantised convolution."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from armnn_py.lowering.convolve import Axis, geometry_of, is_pointwise, repeated_for_multiplier
from armnn_py.lowering.remap import unchanged
from armnn_py.program import specs
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.dimensions import known_divisor
from armnn_py.workloads import core
from armnn_py.workloads.quantization.checks import quantization_of
from armnn_py.workloads.quantization.rescaling import Rescaling


class Weights(NamedTuple):
    """The bias and oneDNN's compensation each come as a list of none or one."""

    values: core.Slot  # with the output channels outermost and the input channels innermost
    bias: Sequence[core.Slot] = ()
    compensation: Sequence[core.Slot] = ()
    gain: int = 1  # multiplies the values
    per_sample: bool = False


def byte_product(
    program: core.ProgramBuilder,
    data: core.Slot,
    weights: Weights,
    output: TensorInfo,
    axes: Sequence[Axis],
    groups: int,
) -> tuple[core.Slot, dict[str, Any]]:
    """The data to read, and the fields that the specs of these products share. Floats count as uint8."""
    data, groups = repeated_for_multiplier(program, data, groups, filters := output.shape[-1])
    width = output.shape[-2]
    if is_pointwise(axes) and not weights.per_sample:
        width = math.prod(output.shape[:-1])
        data, axes = data.viewed_as(data.info.with_shape((1, width, data.info.shape[-1]))), [Axis(unchanged(width))]
    offset = data.info.quantization.offset if data.info.quantization else 0
    offsets = quantization_of(weights.values.info).offsets
    operands = specs.ByteOperands(
        input_is_signed=data.info.data_type is DataType.INT8,
        input_offset=offset,
        weights_are_signed=weights.values.info.data_type is DataType.INT8,
        weight_offsets=np.array(offsets if len(set(offsets)) > 1 else offsets[:1], np.int32),
        gain=weights.gain,
        per_sample=weights.per_sample,
        has_bias=bool(weights.bias),
        has_compensation=bool(weights.compensation),
    )
    geometry = geometry_of(data.info, axes, filters, groups)
    return data, {"geometry": geometry, "operands": operands, "width_multiple": known_divisor(width)}


def convolve(
    program: core.ProgramBuilder,
    data: core.Slot,
    weights: Weights,
    output: core.Slot,
    axes: Sequence[Axis],
    groups: int,
    rescaling: Rescaling | None,
) -> None:
    """Data and output are channels-last. Without a rescaling, the output takes the int32 sums."""
    data, fields = byte_product(program, data, weights, output.info, axes, groups)
    fused = rescaling.native() if rescaling and rescaling.can_be_fused else None
    kernel = specs.QuantizedConvolutionSpec(**fields, rescaling=fused)
    sums = program.temporary(TensorInfo(output.info.shape, DataType.INT32)) if rescaling and not fused else output
    program.add(kernel, [data, weights.values, *weights.bias, *weights.compensation], [sums])
    if rescaling and not fused:
        rescaling.add_step(program, sums, output)
