"""Checks on quantised tensors, and on the activations that a quantised layer can fuse."""

import math
from collections.abc import Container, Sequence

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.tensor import DataType, Quantization, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_shape
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction

BYTES = (DataType.INT8, DataType.UINT8)
# Those that layers compute on.
QUANTIZED_TYPES = (*BYTES, DataType.INT16)
_SMALLEST_SCALE, _LARGEST_SCALE = 2.0**-149, float(np.finfo(np.float32).max)


def quantization_of(info: TensorInfo) -> Quantization:
    assert info.quantization is not None
    return info.quantization


def limits_of(info: TensorInfo) -> tuple[int, int]:
    limits = np.iinfo(info.data_type.dtype)
    return limits.min, limits.max


def check_quantized(
    role: str, info: TensorInfo, accepted: Sequence[DataType] = QUANTIZED_TYPES, axes: Container[int] = ()
) -> None:
    """The quantisation may be per channel along one of `axes`."""
    quantization = info.quantization
    if quantization is None or info.data_type not in accepted:
        found = f"quantised {info.data_type}" if quantization else f"{info.data_type} with no quantisation"
        raise UnsupportedError(f"{role} has data type {found}; accepted: quantised {', '.join(map(str, accepted))}")
    if quantization.axis is not None and quantization.axis not in axes:
        wanted = "one scale, or one for each output channel" if axes else "one scale for the tensor"
        raise UnsupportedError(f"{role} is quantised per channel along axis {quantization.axis}; accepted: {wanted}")
    (lowest, highest), (scales, offsets) = limits_of(info), quantization.extremes
    for offset in offsets:
        if not lowest <= offset <= highest:
            raise InvalidArgumentError(f"{role} has the offset {offset}, which {info.data_type} cannot hold")
    for scale in scales:
        if not _SMALLEST_SCALE <= scale <= _LARGEST_SCALE:
            raise InvalidArgumentError(f"{role} has the scale {scale}, which float32 cannot hold")


def check_stored_output(params: core.Descriptor, info: core.WorkloadInfo, inferred: Sequence[TensorInfo]) -> None:
    """The caller chooses the output's type and quantisation."""
    check_shape("the output", info.outputs[0], inferred[0].shape)
    check_quantized("the output", info.outputs[0])


def is_clamp(activation: ActivationDescriptor | None) -> bool:
    return activation is None or activation.function in (ActivationFunction.RELU, ActivationFunction.BOUNDED_RELU)


def clamp_of(activation: ActivationDescriptor | None) -> tuple[float, float]:
    """The real bounds of a fused activation."""
    if activation is None:
        return -math.inf, math.inf
    if not is_clamp(activation):
        raise UnsupportedError(
            f"the activation is {activation.function.name}; a quantised layer fuses only RELU and BOUNDED_RELU"
        )
    if activation.function is ActivationFunction.RELU:
        return 0, math.inf
    return activation.b or 0, 6 if activation.a is None else activation.a


def is_stored_alike(a: TensorInfo, b: TensorInfo) -> bool:
    return a.with_shape(()) == b.with_shape(())
