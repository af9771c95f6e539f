"""Instance normalization: `(x − mean) · gamma / sqrt(variance + eps) + beta`, over each channel of each sample."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.conversions import as_float32, element_type
from armnn_py.lowering.expression import evaluate
from armnn_py.lowering.formulas import Lines, double, in_float64, number
from armnn_py.program import specs
from armnn_py.tensor import Array, DataLayout, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.activation import (
    ActivationDescriptor,
    WithActivation,
    activated,
    check_activation,
    ends_in_float64_kernel,
    native_activation,
    reference_activation,
)
from armnn_py.workloads.normalization.layer_normalization import check_eps

__all__ = [
    "InstanceNormalizationDescriptor",
    "InstanceNormalizationQueueDescriptor",
    "NeonInstanceNormalizationWorkload",
    "NeonInstanceNormalizationWorkloadValidate",
    "RefInstanceNormalizationWorkload",
]


@dataclasses.dataclass(frozen=True, kw_only=True)
class InstanceNormalizationDescriptor(WithActivation):
    """`gamma` and `beta` serve all channels. For one of each per channel, leave them and pass two more inputs."""

    gamma: float = 1.0
    beta: float = 0.0
    eps: float = 1e-12
    data_layout: DataLayout = DataLayout.NCHW
    activation: ActivationDescriptor | None = None


def infer(params: InstanceNormalizationDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, *affine = inputs
    check_rank("the input", data, 3, 5)
    check_type("the input", data, FLOATS)
    check_activation(params.activation)
    check_eps(params.eps)
    for name, value in (("gamma", params.gamma), ("beta", params.beta)):
        if not abs(value) <= float(np.finfo(np.float32).max):
            raise InvalidArgumentError(f"{name} is {value}; expected a finite float32 value")
    if affine and (params.gamma, params.beta) != (1, 0):
        raise InvalidArgumentError("gamma and beta come both as inputs and in the descriptor; give them once")
    batch, channels, spatial = params.data_layout.split(data.shape)
    for name, tensor in zip(("gamma", "beta"), affine):
        check_type(name, tensor, [DataType.FLOAT32, data.data_type])
        [channels] = check_shape(name, tensor, (channels,), lambda: f"the {params.data_layout.name} input {data.shape}")
    return [data.with_shape(params.data_layout.join(batch, channels, spatial))]


def _normalize_doubles(
    params: InstanceNormalizationDescriptor,
    data: core.Slot,
    affine: Sequence[core.Slot],
    output: core.Slot,
    program: core.ProgramBuilder,
) -> None:
    _, _, axes = params.data_layout.split(range(data.info.rank))
    given = [double(x, params.data_layout.join(1, x.info.size, [1] * len(axes))) for x in affine]
    gamma, beta = given or (number(program, params.gamma), number(program, params.beta))
    normalized = Lines(program, data.info.shape, axes).standardized(double(data), params.eps)
    evaluate(program, activated(params.activation, normalized * gamma + beta), output)


def configure(
    params: InstanceNormalizationDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data, *affine = inputs
    if in_float64(data):
        _normalize_doubles(params, data, affine, outputs[0], program)
        return
    batch, channels, spatial = params.data_layout.split(data.info.shape)
    affine = affine or [program.filled(TensorInfo([channels]), value) for value in (params.gamma, params.beta)]
    kernel = specs.InstanceNormSpec(
        type=element_type(data.info.data_type),
        batch=batch,
        channels=channels,
        positions=math.prod(spatial),
        channels_last=params.data_layout is DataLayout.NHWC,
        eps=params.eps,
        activation=native_activation(params.activation),
    )
    program.add(kernel, [data, *(as_float32(program, tensor) for tensor in affine)], outputs, in_place=1)


def reference(params: InstanceNormalizationDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    x, *affine = inputs
    _, _, axes = params.data_layout.split(range(x.ndim))
    per_channel = params.data_layout.join(1, -1, [1] * len(axes))
    gamma, beta = (np.reshape(value, per_channel) for value in affine or (params.gamma, params.beta))
    deviation = np.sqrt(x.var(axes, keepdims=True) + params.eps).clip(np.finfo(np.float64).tiny)
    normalized = (x - x.mean(axes, keepdims=True)) / deviation
    return [reference_activation(params.activation, normalized * gamma + beta)]


def relayout(
    params: InstanceNormalizationDescriptor, inputs: Sequence[TensorInfo], order: core.Order
) -> core.Relayout | None:
    for layout in DataLayout:
        if order == params.data_layout.order_to(layout, len(order)):
            return core.Relayout(dataclasses.replace(params, data_layout=layout), [order], order)
    return None


OPERATOR = core.Operator(
    name="InstanceNormalization",
    descriptor=InstanceNormalizationDescriptor,
    manual=core.Manual(
        types="floats",
        covers="Ranks 3 to 5, both layouts; scalar or per-channel gamma and beta; in place; fused activation",
        ops="instance_norm",
    ),
    input_counts=[1, 3],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=relayout,
    in_place=1,
    takes_float64=ends_in_float64_kernel,
)


class InstanceNormalizationQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, then gamma and beta or neither. Outputs: the result, which may be the data's buffer."""


class NeonInstanceNormalizationWorkload(core.NeonWorkload, operator=OPERATOR):
    """Instance normalization on CpuAcc."""


class RefInstanceNormalizationWorkload(core.RefWorkload, operator=OPERATOR):
    """Instance normalization on CpuRef."""


def NeonInstanceNormalizationWorkloadValidate(
    input: TensorInfo, output: TensorInfo, descriptor: InstanceNormalizationDescriptor
) -> core.Status:
    """Arm NN's spelling of `NeonInstanceNormalizationWorkload.validate`."""
    return NeonInstanceNormalizationWorkload.validate([input], [output], descriptor)
