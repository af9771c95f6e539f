"""The inputs of a layer with weights: data, weights, any bias, and last the residual if its descriptor asks for one."""

from collections.abc import Sequence
from typing import Any, TypeVar

from armnn_py.tensor import DataType, TensorInfo
from armnn_py.workloads.core.checks import check_count, check_shape, check_type

T = TypeVar("T")


def split_inputs(params: Any, inputs: Sequence[T]) -> tuple[T, T, list[T], list[T]]:
    """The bias and the residual each come as a list of none or one."""
    check_count("inputs", len(inputs), [2 + params.residual, 3 + params.residual])
    end = len(inputs) - params.residual
    return inputs[0], inputs[1], list(inputs[2:end]), list(inputs[end:])


def check_bias(biases: Sequence[TensorInfo], channels: int, data_type: DataType) -> None:
    for bias in biases:
        check_type("the bias", bias, [data_type, DataType.FLOAT32])
        check_shape("the bias", bias, (channels,))


def check_addends(params: Any, inputs: Sequence[TensorInfo], channels: int, output: TensorInfo) -> None:
    _, _, biases, residuals = split_inputs(params, inputs)
    check_bias(biases, channels, output.data_type)
    for residual in residuals:
        check_type("the residual", residual, [output.data_type])
        check_shape("the residual", residual, output.shape)
