"""Matrix products as in `numpy.matmul`: leading axes broadcast, and a vector counts as a row or a column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from armnn_py.lowering.conversions import in_float32
from armnn_py.lowering.panels import panels
from armnn_py.lowering.plain_products import PLAIN_TYPES, multiply
from armnn_py.lowering.strided import broadcast_strides, transposed
from armnn_py.program import specs
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import broadcast, require
from armnn_py.tensor.dimensions import Shape, equal
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_type
from armnn_py.workloads.elementwise.activation import native_activation

__all__ = ["BatchMatMulDescriptor", "BatchMatMulQueueDescriptor", "NeonBatchMatMulWorkload", "RefBatchMatMulWorkload"]


@dataclass(frozen=True, kw_only=True)
class BatchMatMulDescriptor(core.Descriptor):
    """A transposed operand has its last two axes swapped first."""

    transpose_x: bool = False
    transpose_y: bool = False
    rounding: core.Rounding = core.Rounding.ARMNN


def swap_last_axes(rank: int) -> core.Order:
    return (*range(rank - 2), rank - 1, rank - 2)


def matrix_shapes(params: BatchMatMulDescriptor, x: TensorInfo, y: TensorInfo) -> tuple[Shape, Shape]:
    """(..., rows, depth) and (..., depth, columns)"""
    left, right = (
        tuple(info.shape[axis] for axis in swap_last_axes(info.rank)) if is_transposed else info.shape
        for info, is_transposed in ((x, params.transpose_x), (y, params.transpose_y))
    )
    return left if x.rank > 1 else (1, *left), right if y.rank > 1 else (*right, 1)


def infer(params: BatchMatMulDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    x, y = inputs
    check_rank("input 0", x, 1 + params.transpose_x, MAX_RANK)
    check_rank("input 1", y, 1 + params.transpose_y, MAX_RANK)
    check_type("input 0", x, FLOATS + PLAIN_TYPES)
    check_type("input 1", y, [x.data_type])
    left, right = matrix_shapes(params, x, y)
    require(
        equal(left[-1], right[-2]),
        lambda: f"{x.shape} and {y.shape} cannot be multiplied: {left[-1]} is not {right[-2]}",
    )
    rows, columns = left[-2:-1] * (x.rank > 1), right[-1:] * (y.rank > 1)
    return [x.with_shape(broadcast(left[:-2], right[:-2]) + rows + columns)]


@in_float32
def configure(
    params: BatchMatMulDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    x, y = inputs
    left, right = matrix_shapes(params, x.info, y.info)
    dense = transposed(program, x, swap_last_axes(x.info.rank)) if params.transpose_x else x
    if x.info.data_type in PLAIN_TYPES:
        y = transposed(program, y, swap_last_axes(y.info.rank)) if params.transpose_y else y
        multiply(program, dense, left, y, right, outputs[0])
        return
    batch, rows, (depth, columns) = broadcast(left[:-2], right[:-2]), left[-2], right[-2:]
    kernel = specs.MatMulSpec(
        batch_shape=batch,
        left_strides=broadcast_strides((1,) * (len(batch) + 2 - len(left)) + left[:-2]),
        right_strides=broadcast_strides((1,) * (len(batch) + 2 - len(right)) + right[:-2]),
        rows=rows,
        depth=depth,
        columns=columns,
        activation=native_activation(None),
    )
    packed = panels(program, y, math.prod(right[:-2]), columns, depth, by_columns=params.transpose_y)
    program.add(kernel, [dense, packed], outputs)


def reference(params: BatchMatMulDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    x, y = inputs
    return [(x.mT if params.transpose_x else x) @ (y.mT if params.transpose_y else y)]


OPERATOR = core.Operator(
    name="BatchMatMul",
    descriptor=BatchMatMulDescriptor,
    manual=core.Manual(
        types="floats, 32- and 64-bit integers, quantised",
        covers="`numpy.matmul`, with either side transposed",
        ops="batch_mat_mul",
    ),
    input_counts=[2],
    infer=infer,
    configure=configure,
    reference=reference,
    operations=lambda params, info: 2 * info.outputs[0].size * matrix_shapes(params, *info.inputs)[0][-1],
    takes_float64=True,
)


class BatchMatMulQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: x and y. Outputs: their product."""


class NeonBatchMatMulWorkload(core.NeonWorkload, operator=OPERATOR):
    """Matrix products on CpuAcc."""


class RefBatchMatMulWorkload(core.RefWorkload, operator=OPERATOR):
    """Matrix products on CpuRef."""
