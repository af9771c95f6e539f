"""The inputs of a layer with weights: data, weights, any bias, and last the residual if its descriptor asks for one."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, TypeVar

from armnn_py.lowering.conversions import Configure
from armnn_py.lowering.expression import Value, arithmetic, cast, evaluate
from armnn_py.program import ProgramBuilder, Slot
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.conditions import broadcast
from armnn_py.tensor.dimensions import all_of, shapes_differ, shapes_equal, surely
from armnn_py.workloads.core.checks import check_count, check_shape, check_type
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.elementwise.activation import activated

T = TypeVar("T")


def split_inputs(params: Any, inputs: Sequence[T]) -> tuple[T, T, list[T], list[T]]:
    """The bias and the residual each come as a list of none or one."""
    check_count("inputs", len(inputs), [2 + params.residual, 3 + params.residual])
    end = len(inputs) - params.residual
    return inputs[0], inputs[1], list(inputs[2:end]), list(inputs[end:])


def check_bias(biases: Sequence[TensorInfo], channels: int, data_type: DataType) -> None:
    for bias in biases:
        check_type("the bias", bias, [data_type, DataType.FLOAT32] if data_type.is_float else [data_type])
        check_shape("the bias", bias, (channels,))


def check_addends(params: Any, inputs: Sequence[TensorInfo], channels: int, product: TensorInfo) -> TensorInfo:
    """Returns the output. A residual has the product's shape, but where a size is open, the two broadcast."""
    _, _, biases, residuals = split_inputs(params, inputs)
    check_bias(biases, channels, product.data_type)
    for residual in residuals:
        check_type("the residual", residual, [product.data_type])
        if shapes_differ(residual.shape, product.shape):
            check_shape("the residual", residual, product.shape)
        return product.with_shape(broadcast(product.shape, residual.shape))
    return product


def fuses_residual(params: Any, inputs: Sequence[Slot]) -> tuple[TensorInfo, bool]:
    """The product alone, and the condition that the residual, if there is one, has its shape."""
    data, weights, _, residuals = split_inputs(params, [slot.info for slot in inputs])
    [product] = operator_of(params).infer(dataclasses.replace(params, residual=False), [data, weights])
    return product, all_of(*(shapes_equal(residual.shape, product.shape) for residual in residuals))


def finish_plainly(program: ProgramBuilder, params: Any, sums: Slot, addends: Sequence[Slot], output: Slot) -> None:
    """For the products that have no fused epilogue. The addends broadcast against the sums."""
    total = Value.of(sums)
    for addend in addends:
        total += cast(Value.of(addend), sums.info.data_type) if sums.info.data_type.is_float else Value.of(addend)
    evaluate(program, cast(activated(params.activation, total), output.info.data_type), output)


def broadcasting_residual(configure: Configure) -> Configure:
    """The kernels add a residual of their output's shape. At any other sizes, an elementwise step adds it."""

    @functools.wraps(configure)
    def add_steps(params: Any, inputs: Sequence[Slot], outputs: Sequence[Slot], program: ProgramBuilder) -> None:
        product, is_fused = fuses_residual(params, inputs) if params.residual else (outputs[0].info, True)
        with program.only_if(is_fused):
            configure(params, inputs, [outputs[0].viewed_as(product)], program)
        if not surely(is_fused):
            with program.only_if(1 - is_fused):
                sums = program.temporary(product)
                configure(dataclasses.replace(params, residual=False, activation=None), inputs[:-1], [sums], program)
                total = arithmetic("add", Value.of(sums), Value.of(inputs[-1]))
                evaluate(program, activated(params.activation, total), outputs[0])

    return add_steps
