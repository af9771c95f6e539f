"""Batch normalization with given statistics: `(x − mean) · scale / sqrt(variance + eps) + bias`, for each channel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.expression import Value, arithmetic, cast, evaluate
from armnn_py.lowering.formulas import in_float64
from armnn_py.tensor import Array, DataLayout, DataType, TensorInfo
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import follow_data_layout
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.activation import (
    ActivationDescriptor,
    ActivationFunction,
    WithActivation,
    activated,
    check_activation,
    ends_in_float64_kernel,
    reference_activation,
)

__all__ = [
    "BatchNormalizationDescriptor",
    "BatchNormalizationQueueDescriptor",
    "NeonBatchNormalizationWorkload",
    "RefBatchNormalizationWorkload",
]


@dataclass(frozen=True, kw_only=True)
class BatchNormalizationDescriptor(WithActivation):
    """The default of `eps` is Arm NN's."""

    eps: float = 1e-4
    data_layout: DataLayout = DataLayout.NCHW
    activation: ActivationDescriptor | None = None


def infer(params: BatchNormalizationDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, *statistics = inputs
    check_rank("the input", data, 2, MAX_RANK)
    check_type("the input", data, FLOATS)
    check_activation(params.activation)
    if not 0 <= params.eps < math.inf:
        raise InvalidArgumentError(f"eps is {params.eps}; expected a finite value that is not negative")
    batch, channels, spatial = params.data_layout.split(data.shape)
    for name, tensor in zip(("scale", "bias", "mean", "variance"), statistics):
        check_type(name, tensor, FLOATS)
        [channels] = check_shape(name, tensor, (channels,), lambda: f"the {params.data_layout.name} input {data.shape}")
    return [data.with_shape(params.data_layout.join(batch, channels, spatial))]


def configure(
    params: BatchNormalizationDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data, scale, bias, mean, variance = inputs
    working = DataType.FLOAT64 if in_float64(*inputs) else DataType.FLOAT32

    def compute_factor(program: core.ProgramBuilder, sources: Sequence[core.Slot], target: core.Slot) -> None:
        scale, variance = (cast(Value.of(slot), working) for slot in sources)
        padded = activated(ActivationDescriptor(function=ActivationFunction.LINEAR, b=params.eps), variance)
        deviation = activated(ActivationDescriptor(function=ActivationFunction.SQRT), padded)
        evaluate(program, arithmetic("div", scale, deviation), target)

    def per_channel(slot: core.Slot) -> Value:
        shape = params.data_layout.join(1, slot.info.size, [1] * (data.info.rank - 2))
        return cast(Value.of(slot.viewed_as(slot.info.with_shape(shape))), working)

    key = ("batch normalization factor", params.eps)
    factor = program.derive(key, [scale, variance], TensorInfo(scale.info.shape, working), compute_factor)
    # The mean is not folded into the bias, where a large one would cancel.
    centred = arithmetic("sub", cast(Value.of(data), working), per_channel(mean))
    result = arithmetic("multiply_add", centred, per_channel(factor), per_channel(bias))
    evaluate(program, cast(activated(params.activation, result), data.info.data_type), outputs[0])


def reference(params: BatchNormalizationDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    x, *statistics = inputs
    per_channel = params.data_layout.join(1, -1, [1] * (x.ndim - 2))
    scale, bias, mean, variance = (value.reshape(per_channel) for value in statistics)
    return [reference_activation(params.activation, (x - mean) / np.sqrt(variance + params.eps) * scale + bias)]


OPERATOR = core.Operator(
    name="BatchNormalization",
    descriptor=BatchNormalizationDescriptor,
    manual=core.Manual(
        types="floats", covers="Given statistics; both layouts; in place; fused activation", ops="batch_norm"
    ),
    input_counts=[5],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=follow_data_layout,
    in_place=1,
    takes_float64=ends_in_float64_kernel,
)


class BatchNormalizationQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, scale, bias, mean and variance. Outputs: the result, which may be the data's buffer."""


class NeonBatchNormalizationWorkload(core.NeonWorkload, operator=OPERATOR):
    """Batch normalization on CpuAcc."""


class RefBatchNormalizationWorkload(core.RefWorkload, operator=OPERATOR):
    """Batch normalization on CpuRef."""
