"""The short-time Fourier transform, as a convolution whose filters are the windowed basis."""

import math

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted, unary
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor import DataLayout, DataType
from armnn_py.tensor.dimensions import settle, unknown
from armnn_py.workloads.core.checks import check_rank, check_shape
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.products.convolution import ConvolutionDescriptor

# The filters grow with the square of the frame.
_LONGEST_FRAME = 4096


def _count(node: Node, role: str, tensor: Tensor) -> int:
    values = node.integers(role, tensor)
    if len(values) != 1 or values[0] < 1:
        raise InvalidArgumentError(f"{role} is {values}; expected one number above 0")
    return values[0]


def _basis(node: Node, like: Tensor, length: int, bins: int, parts: int) -> Tensor:
    """By bin and part of the result, sample, and part of the signal. A complex number's parts are real, imaginary."""
    # The cosines of a turn in 4 · length steps, as sines of small angles, so that 0 and ±1 are exact.
    steps = np.arange(4 * length)
    angles = (length - np.minimum(steps, 4 * length - steps)) * (math.pi / (2 * length))
    # An angle in 16 bits would cost its sine most of the digits.
    exact = like.info.data_type if like.info.data_type is DataType.FLOAT64 else DataType.FLOAT32
    sines = unary(ActivationFunction.SIN, node, converted(node, Tensor.constant(angles), exact))
    cosines = converted(node, sines, like.info.data_type)
    frequency, result_part, sample, signal_part = np.ix_(*(np.arange(n, dtype="i4") for n in (bins, 2, length, parts)))
    phases = (4 * frequency * sample + length * (result_part - signal_part)) % (4 * length)
    return node.add(GatherDescriptor(), cosines, phases.reshape(2 * bins, length, parts))


@imports("STFT", since=17)
def stft(
    node: Node,
    signal: Tensor,
    frame_step: Tensor,
    window: Tensor | None = None,
    frame_length: Tensor | None = None,
    *,
    onesided: int = 1,
) -> Tensor:
    check_rank("the signal", signal.info, 2, 3)
    node.expect(signal.info.with_shape([signal.info.shape[0], unknown(), unknown(), 2]))
    # PyTorch leaves the last axis out of a real signal.
    parts = 1 if signal.info.rank == 2 else signal.info.shape[2]
    settle(parts)
    if parts not in (1, 2):
        raise InvalidArgumentError(f"the signal has shape {signal.info.shape}; expected a last size of 1 or 2")
    if frame_length:
        length = _count(node, "frame_length", frame_length)
    else:
        length = window.info.size if window else signal.info.shape[1]
    settle(length)
    if not 1 <= length <= _LONGEST_FRAME:
        raise UnsupportedError(f"a frame has {length} samples; supported: 1 to {_LONGEST_FRAME}")
    params = ConvolutionDescriptor(strides=_count(node, "frame_step", frame_step), data_layout=DataLayout.NHWC)
    bins = length // 2 + 1 if onesided else length
    filters = _basis(node, signal, length, bins, parts)
    if window:
        check_shape("window", window.info, (length,))
        filters = binary(BinaryOperation.MUL, node, filters, reshaped(node, window, length, 1))
    return reshaped(node, node.add(params, reshaped(node, signal, (0,), (1,), parts), filters), (0,), (1,), bins, 2)
