"""A dense layer: `activation(x @ weights.T + bias + residual)`, over the last axis of x."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from armnn_py import _native
from armnn_py.lowering.conversions import in_float32
from armnn_py.lowering.panels import panels
from armnn_py.lowering.plain_products import PLAIN_TYPES, multiply
from armnn_py.lowering.strided import transposed
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_type
from armnn_py.workloads.core.operator import all_row_major
from armnn_py.workloads.elementwise.activation import (
    ActivationDescriptor,
    WithActivation,
    check_activation,
    ends_in_float64_kernel,
    native_activation,
    reference_activation,
)
from armnn_py.workloads.products.epilogue import broadcasting_residual, check_addends, finish_plainly, split_inputs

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
    check_type("the input", data, FLOATS if params.activation else FLOATS + PLAIN_TYPES)
    check_type("the weights tensor", weights, [data.data_type])
    check_activation(params.activation)
    columns, depth = _columns_and_depth(params, weights)
    require(
        equal(data.shape[-1], depth),
        lambda: f"the input {data.shape} has {data.shape[-1]} features, but the weights {weights.shape} take {depth}",
    )
    return [check_addends(params, inputs, columns, data.with_shape((*data.shape[:-1], columns)))]


def formats(params: FullyConnectedDescriptor, info: core.WorkloadInfo) -> core.WorkloadInfo:
    """Float32 weights may come packed."""
    plain = all_row_major(params, info)
    data, weights, *addends = plain.inputs
    if weights.data_type is DataType.FLOAT32 and weights.size > 0:
        weights = weights.with_format(("Ab{}a" if params.transpose_weights else "Ba{}b").format(_native.PANEL_WIDTH))
    return core.WorkloadInfo([data, weights, *addends], plain.outputs)


@in_float32
@broadcasting_residual
def configure(
    params: FullyConnectedDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data, weights, bias, residual = split_inputs(params, inputs)
    rows, (columns, depth) = math.prod(data.info.shape[:-1]), _columns_and_depth(params, weights.info)
    if data.info.data_type in PLAIN_TYPES:
        matrix = transposed(program, weights, (1, 0)) if params.transpose_weights else weights
        is_alone = not (bias or residual or params.activation)
        sums = outputs[0] if is_alone else program.temporary(outputs[0].info)
        multiply(program, data, (rows, depth), matrix, (depth, columns), sums)
        if not is_alone:
            finish_plainly(program, params, sums, bias + residual, outputs[0])
        return
    if weights.info.is_row_major:
        weights = panels(program, weights, 1, columns, depth, params.transpose_weights)
    activation = native_activation(params.activation)
    kernel = specs.MatMulSpec(
        rows=rows,
        depth=depth,
        columns=columns,
        has_bias=bool(bias),
        has_residual=params.residual,
        activation=activation,
    )
    program.add(kernel, [data, weights, *bias, *residual], outputs)


def reference(params: FullyConnectedDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    x, weights, *addends = inputs
    return [
        reference_activation(params.activation, sum(addends, x @ (weights.T if params.transpose_weights else weights)))
    ]


OPERATOR = core.Operator(
    name="FullyConnected",
    descriptor=FullyConnectedDescriptor,
    manual=core.Manual(
        types="floats, 32- and 64-bit integers, quantised",
        covers="Any leading axes; weights either way round; bias; fused residual and activation",
        ops="fully_connected",
    ),
    input_counts=[2, 3, 4],
    infer=infer,
    configure=configure,
    reference=reference,
    formats=formats,
    operations=lambda params, info: 2 * info.outputs[0].size * info.inputs[0].shape[-1],
    takes_float64=ends_in_float64_kernel,
)


class FullyConnectedQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, the weights, optionally the bias, and with `residual` a tensor to add. Outputs: the result."""


class NeonFullyConnectedWorkload(core.NeonWorkload, operator=OPERATOR):
    """A dense layer on CpuAcc."""


class RefFullyConnectedWorkload(core.RefWorkload, operator=OPERATOR):
    """A dense layer on CpuRef."""
