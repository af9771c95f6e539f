"""A dense layer: `activation(x @ weights.T + bias + residual)`, over the last axis of x."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.conversions import in_float32
from armnn_py.lowering.panels import panels
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_type
from armnn_py.workloads.core.operator import all_row_major
from armnn_py.workloads.elementwise.activation import (
    ActivationDescriptor,
    WithActivation,
    check_activation,
    native_activation,
    reference_activation,
)
from armnn_py.workloads.products.epilogue import check_addends, split_inputs

__all__ = [
    "FullyConnectedDescriptor",
    "FullyConnectedQueueDescriptor",
    "NeonFullyConnectedWorkload",
    "RefFullyConnectedWorkload",
]


@dataclass(frozen=True, kw_only=True)
class FullyConnectedDescriptor(WithActivation):
    """The weights are (outputs, inputs), as in PyTorch and TFLite; without `transpose_weights`, (inputs, outputs)."""

    transpose_weights: bool = True
    residual: bool = False
    activation: ActivationDescriptor | None = None
    rounding: core.Rounding = core.Rounding.ARMNN


def _columns_and_depth(params: FullyConnectedDescriptor, weights: TensorInfo) -> Sequence[int]:
    return weights.shape if params.transpose_weights else weights.shape[::-1]


def infer(params: FullyConnectedDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, weights, _, _ = split_inputs(params, inputs)
    check_rank("the input", data, 1, MAX_RANK)
    check_rank("the weights tensor", weights, 2, 2)
    check_type("the input", data, FLOATS)
    check_type("the weights tensor", weights, [data.data_type])
    check_activation(params.activation)
    columns, depth = _columns_and_depth(params, weights)
    if data.shape[-1] != depth:
        raise InvalidArgumentError(
            f"the input {data.shape} has {data.shape[-1]} features, but the weights {weights.shape} take {depth}"
        )
    output = data.with_shape((*data.shape[:-1], columns))
    check_addends(params, inputs, columns, output)
    return [output]


def _in_panels(params: FullyConnectedDescriptor, weights: TensorInfo) -> TensorInfo:
    return weights.with_format(("Ab{}a" if params.transpose_weights else "Ba{}b").format(_native.PANEL_WIDTH))


def _packed(
    params: FullyConnectedDescriptor, weights: core.Slot, columns: int, depth: int, program: core.ProgramBuilder
) -> core.Slot:
    return (
        panels(program, weights, 1, columns, depth, params.transpose_weights) if weights.info.is_row_major else weights
    )


def settled_weights(
    params: FullyConnectedDescriptor, data: TensorInfo, weights: core.Slot, program: core.ProgramBuilder
) -> core.Slot | None:
    if weights.info.data_type is not DataType.FLOAT32:
        return None
    columns, depth = _columns_and_depth(params, weights.info)
    return _packed(params, weights, columns, depth, program).viewed_as(_in_panels(params, weights.info))


def formats(params: FullyConnectedDescriptor, info: core.WorkloadInfo) -> core.WorkloadInfo:
    """Float32 weights may come packed."""
    plain = all_row_major(params, info)
    data, weights, *addends = plain.inputs
    if weights.data_type is DataType.FLOAT32 and weights.size > 0:
        weights = _in_panels(params, weights)
    return core.WorkloadInfo([data, weights, *addends], plain.outputs)


@in_float32
def configure(
    params: FullyConnectedDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data, weights, bias, residual = split_inputs(params, inputs)
    rows, (columns, depth) = math.prod(data.info.shape[:-1]), _columns_and_depth(params, weights.info)
    if depth == 0:
        # An empty sum is the sum of one zero.
        depth, data, weights = 1, *(program.constant(np.zeros(count, np.float32)) for count in (rows, columns))
    activation = native_activation(params.activation)
    kernel = specs.MatMulSpec(
        rows=rows,
        depth=depth,
        columns=columns,
        has_bias=bool(bias),
        has_residual=params.residual,
        activation=activation,
    )
    program.add(kernel, [data, _packed(params, weights, columns, depth, program), *bias, *residual], outputs)


def reference(params: FullyConnectedDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    x, weights, *addends = inputs
    return [
        reference_activation(params.activation, sum(addends, x @ (weights.T if params.transpose_weights else weights)))
    ]


OPERATOR = core.Operator(
    name="FullyConnected",
    descriptor=FullyConnectedDescriptor,
    manual=core.Manual(
        types="floats, quantised",
        covers="Any leading axes; weights either way round; bias; fused residual and activation",
        ops="fully_connected",
    ),
    input_counts=[2, 3, 4],
    infer=infer,
    configure=configure,
    reference=reference,
    formats=formats,
    settled_weights=settled_weights,
    operations=lambda params, info: 2 * info.outputs[0].size * info.inputs[0].shape[-1],
)


class FullyConnectedQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, the weights, optionally the bias, and with `residual` a tensor to add. Outputs: the result."""


class NeonFullyConnectedWorkload(core.NeonWorkload, operator=OPERATOR):
    """A dense layer on CpuAcc."""


class RefFullyConnectedWorkload(core.RefWorkload, operator=OPERATOR):
    """A dense layer on CpuRef."""
