"""A dense layer: `activation(x @ weights.T + bias + residual)`, over the last axis of x."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from armnn_py import _native
from armnn_py.lowering.narrow_weights import PackedWeights, packed_floats
from armnn_py.lowering.plain_products import PLAIN_TYPES, multiply
from armnn_py.lowering.strided import transposed
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, NARROW_FLOATS, check_rank, check_type
from armnn_py.workloads.core.operator import all_row_major
from armnn_py.workloads.elementwise.activation import (
    ActivationDescriptor,
    check_activation,
    ends_in_float64_kernel,
    native_activation,
)
from armnn_py.workloads.products.epilogue import (
    Dense,
    check_addends,
    dense_in_float32,
    finish_plainly,
    reference_epilogue,
    split_inputs,
)

__all__ = [
    "FullyConnectedDescriptor",
    "FullyConnectedQueueDescriptor",
    "NeonFullyConnectedWorkload",
    "RefFullyConnectedWorkload",
]


@dataclass(frozen=True, kw_only=True)
class FullyConnectedDescriptor(Dense):
    """The weights are (outputs, inputs), as in PyTorch and TFLite; without `transpose_weights`, (inputs, outputs).

    Beside float32 data they may be 16-bit floats. With `gated`, the residual multiplies the sums.
    """

    transpose_weights: bool = True
    residual: bool = False
    gated: bool = False
    activation: ActivationDescriptor | None = None
    rounding: core.Rounding = core.Rounding.ARMNN

    def columns_and_depth(self, weights: Sequence[TensorInfo]) -> tuple[int, int]:
        check_rank("the weights tensor", weights[0], 2, 2)
        first, second = weights[0].shape
        return (first, second) if self.transpose_weights else (second, first)

    def packed(self, program: core.ProgramBuilder, weights: Sequence[core.Slot]) -> PackedWeights:
        return packed_floats(program, weights[0], *self.columns_and_depth([weights[0].info]), self.transpose_weights)

    def matrix(self, weights: Sequence[Array]) -> Array:
        return weights[0] if self.transpose_weights else weights[0].T


def infer(params: FullyConnectedDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, weights, _, _ = split_inputs(params, inputs)
    check_rank("the input", data, 1, MAX_RANK)
    columns, depth = params.columns_and_depth([weights])
    check_type("the input", data, FLOATS if params.activation else FLOATS + PLAIN_TYPES)
    check_type("the weights tensor", weights, NARROW_FLOATS if data.data_type is DataType.FLOAT32 else [data.data_type])
    check_activation(params.activation)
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


@dense_in_float32
def configure(
    params: FullyConnectedDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data, weights, bias, residual = split_inputs(params, inputs)
    rows, (columns, depth) = math.prod(data.info.shape[:-1]), params.columns_and_depth([weights.info])
    if data.info.data_type in PLAIN_TYPES:
        matrix = transposed(program, weights, (1, 0)) if params.transpose_weights else weights
        is_alone = not (bias or residual or params.activation)
        sums = outputs[0] if is_alone else program.temporary(outputs[0].info)
        multiply(program, data, (rows, depth), matrix, (depth, columns), sums)
        if not is_alone:
            finish_plainly(program, params, sums, bias + residual, outputs[0])
        return
    packed = params.packed(program, [weights]) if weights.info.is_row_major else None
    epilogue: dict[str, Any] = {
        "has_bias": bool(bias),
        "has_residual": params.residual,
        "is_gated": params.gated,
        "activation": native_activation(params.activation),
    }
    kernel: specs.Spec = (
        specs.NarrowMatMulSpec(weights=packed.spec, rows=rows, **epilogue)
        if packed and not packed.are_float32
        else specs.MatMulSpec(rows=rows, depth=depth, columns=columns, **epilogue)
    )
    program.add(kernel, [data, *(packed.slots if packed else [weights]), *bias, *residual], outputs)


def reference(params: FullyConnectedDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    return [reference_epilogue(params, inputs, inputs[0] @ params.matrix(inputs[1:2]).T)]


OPERATOR = core.Operator(
    name="FullyConnected",
    descriptor=FullyConnectedDescriptor,
    manual=core.Manual(
        types="floats, 32- and 64-bit integers, quantised",
        covers="Any leading axes; weights either way round; bias; fused residual or gate, and activation",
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
