"""Group normalization: instance normalization whose statistics are shared by a group of adjacent channels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.conversions import as_float32, element_type
from armnn_py.lowering.expression import evaluate
from armnn_py.lowering.formulas import Lines, double, in_float64
from armnn_py.lowering.strided import transpose, transposed
from armnn_py.program import specs
from armnn_py.tensor import Array, DataLayout, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal
from armnn_py.tensor.info import MAX_RANK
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
    "GroupNormalizationDescriptor",
    "GroupNormalizationQueueDescriptor",
    "NeonGroupNormalizationWorkload",
    "RefGroupNormalizationWorkload",
]


@dataclass(frozen=True, kw_only=True)
class GroupNormalizationDescriptor(WithActivation):
    groups: int
    eps: float = 1e-5
    data_layout: DataLayout = DataLayout.NCHW
    activation: ActivationDescriptor | None = None


def infer(params: GroupNormalizationDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, *affine = inputs
    check_rank("the input", data, 2, MAX_RANK)
    check_type("the input", data, FLOATS)
    check_activation(params.activation)
    check_eps(params.eps)
    batch, channels, spatial = params.data_layout.split(data.shape)
    require(
        params.groups > 0 and equal(channels % params.groups, 0),
        lambda: f"groups is {params.groups}; it must divide the {params.data_layout.split(data.shape)[1]} channels",
    )
    for name, tensor in zip(("gamma", "beta"), affine):
        check_type(name, tensor, [DataType.FLOAT32, data.data_type])
        [channels] = check_shape(name, tensor, (channels,))
    return [data.with_shape(params.data_layout.join(batch, channels, spatial))]


def _normalize_doubles(
    params: GroupNormalizationDescriptor, inputs: Sequence[core.Slot], output: core.Slot, program: core.ProgramBuilder
) -> None:
    data, *affine = inputs
    batch, channels, spatial = params.data_layout.split(data.info.shape)
    grouped, positions = (params.groups, channels // params.groups), math.prod(spatial)
    if params.data_layout is DataLayout.NCHW:
        shape, per_channel, axes = (batch, *grouped, positions), (1, *grouped, 1), (2, 3)
    else:
        shape, per_channel, axes = (batch, positions, *grouped), (1, 1, *grouped), (1, 3)
    result = Lines(program, shape, axes).standardized(double(data, shape), params.eps)
    if affine:
        result = result * double(affine[0], per_channel) + double(affine[1], per_channel)
    evaluate(program, activated(params.activation, result), output.viewed_as(output.info.with_shape(shape)))


def configure(
    params: GroupNormalizationDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    if in_float64(inputs[0]):
        _normalize_doubles(params, inputs, outputs[0], program)
        return
    layout, rank = params.data_layout, inputs[0].info.rank
    data = transposed(program, inputs[0], layout.order_to(DataLayout.NCHW, rank))
    batch, channels, *spatial = data.info.shape
    members = channels // params.groups
    matrix = specs.NormMatrix(
        type=element_type(data.info.data_type),
        rows=batch * params.groups,
        width=members * math.prod(spatial),
        eps=params.eps,
        centred=True,
    )
    kernel = specs.GroupNormSpec(
        matrix=matrix, groups=params.groups, group_channels=members, activation=native_activation(params.activation)
    )
    affine = inputs[1:] or [program.filled(TensorInfo([channels]), value) for value in (1, 0)]
    result = outputs[0] if data is inputs[0] else program.temporary(data.info.with_shape(data.info.shape))
    program.add(kernel, [data, *(as_float32(program, tensor) for tensor in affine)], [result], in_place=1)
    if result is not outputs[0]:
        transpose(program, result, DataLayout.NCHW.order_to(layout, rank), outputs[0])


def reference(params: GroupNormalizationDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    x = inputs[0].transpose(params.data_layout.order_to(DataLayout.NHWC, inputs[0].ndim))
    gamma, beta = inputs[1:] or (1, 0)
    grouped = x.reshape(len(x), -1, params.groups, x.shape[-1] // params.groups)
    deviation = np.sqrt(grouped.var((1, 3), keepdims=True) + params.eps).clip(np.finfo(np.float64).tiny)
    y = ((grouped - grouped.mean((1, 3), keepdims=True)) / deviation).reshape(x.shape) * gamma + beta
    return [reference_activation(params.activation, y.transpose(DataLayout.NHWC.order_to(params.data_layout, y.ndim)))]


OPERATOR = core.Operator(
    name="GroupNormalization",
    descriptor=GroupNormalizationDescriptor,
    manual=core.Manual(
        types="floats", covers="Both layouts; per-channel gamma and beta; in place; fused activation", ops="group_norm"
    ),
    input_counts=[1, 3],
    infer=infer,
    configure=configure,
    reference=reference,
    in_place=1,
    takes_float64=ends_in_float64_kernel,
)


class GroupNormalizationQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, then gamma and beta (per channel) or neither. Outputs: the result, which may be the data."""


class NeonGroupNormalizationWorkload(core.NeonWorkload, operator=OPERATOR):
    """Group normalization on CpuAcc."""


class RefGroupNormalizationWorkload(core.RefWorkload, operator=OPERATOR):
    """Group normalization on CpuRef."""
