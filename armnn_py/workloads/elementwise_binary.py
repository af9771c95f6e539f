"""Arithmetic on two tensors, which broadcast as in NumPy."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py import _native
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.dimensions import Shape, broadcast, dense_strides
from armnn_py.workloads import core
from armnn_py.workloads.activation import (
    ActivationDescriptor,
    check_activation,
    native_activation,
    reference_activation,
)
from armnn_py.workloads.core.checks import FLOATS, check_type
from armnn_py.workloads.core.steps import in_float32

__all__ = [
    "BinaryOperation",
    "ElementwiseBinaryDescriptor",
    "ElementwiseBinaryQueueDescriptor",
    "NeonElementwiseBinaryWorkload",
    "RefElementwiseBinaryWorkload",
]


class BinaryOperation(enum.Enum):
    ADD = enum.auto()
    SUB = enum.auto()
    MUL = enum.auto()
    DIV = enum.auto()
    MINIMUM = enum.auto()
    MAXIMUM = enum.auto()
    SQUARED_DIFFERENCE = enum.auto()


_FORMULAS: dict[BinaryOperation, Callable[[Array, Array], Array]] = {
    BinaryOperation.ADD: np.add,
    BinaryOperation.SUB: np.subtract,
    BinaryOperation.MUL: np.multiply,
    BinaryOperation.DIV: np.divide,
    BinaryOperation.MINIMUM: np.minimum,
    BinaryOperation.MAXIMUM: np.maximum,
    BinaryOperation.SQUARED_DIFFERENCE: lambda a, b: np.square(a - b),
}


@dataclass(frozen=True, kw_only=True)
class ElementwiseBinaryDescriptor(core.Descriptor):
    """MINIMUM and MAXIMUM propagate NaN, and take −0 as below +0."""

    operation: BinaryOperation
    activation: ActivationDescriptor | None = None


def infer(params: ElementwiseBinaryDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    left, right = inputs
    check_type("input 0", left, FLOATS)
    check_type("input 1", right, [left.data_type])
    check_activation(params.activation)
    return [left.with_shape(broadcast(left.shape, right.shape))]


def broadcast_strides(shape: Shape, rank: int) -> list[int]:
    shape = (1,) * (rank - len(shape)) + shape
    return [0 if size == 1 else stride for size, stride in zip(shape, dense_strides(shape))]


@in_float32
def configure(
    params: ElementwiseBinaryDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    shape = outputs[0].info.shape
    kernel = _native.Binary(
        program.target,
        operation=_native.BinaryOperation.__members__[params.operation.name.lower()],
        shape=shape,
        left_strides=broadcast_strides(inputs[0].info.shape, len(shape)),
        right_strides=broadcast_strides(inputs[1].info.shape, len(shape)),
        activation=native_activation(params.activation),
    )
    program.add(kernel, inputs, outputs, in_place=2)


def reference(params: ElementwiseBinaryDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    return [reference_activation(params.activation, _FORMULAS[params.operation](*inputs))]


def relayout(params: core.Descriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout | None:
    # The layout pass can give a constant more axes, and a single value needs none.
    if all(
        info.rank == len(order) or (info.rank < len(order) and (info.constant or info.size == 1)) for info in inputs
    ):
        return core.Relayout(params, [order] * len(inputs), order)
    return None


OPERATOR = core.Operator(
    name="ElementwiseBinary",
    descriptor=ElementwiseBinaryDescriptor,
    input_counts=[2],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=relayout,
    in_place=2,
)


class ElementwiseBinaryQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the two operands. Outputs: the result, which may be the buffer of an operand of its shape."""


class NeonElementwiseBinaryWorkload(core.NeonWorkload, operator=OPERATOR):
    """Elementwise arithmetic on CpuAcc."""


class RefElementwiseBinaryWorkload(core.RefWorkload, operator=OPERATOR):
    """Elementwise arithmetic on CpuRef."""
