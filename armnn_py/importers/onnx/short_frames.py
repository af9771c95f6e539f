"""The transform of short frames, as a convolution whose filters are the windowed basis."""

import math

import numpy as np

from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted, unary
from armnn_py.importers.onnx.node import Node
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor import DataLayout, DataType
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.signals.fourier import FourierDescriptor, has_small_factors, infer


def _bins(params: FourierDescriptor) -> int:
    return params.length // 2 + 1 if params.onesided else params.length


def are_short(params: FourierDescriptor, signal: Tensor) -> bool:
    """Whether the convolution is faster than the FFT. The limits are where the two met on AVX2."""
    parts = signal.info.shape[2]
    if params.open_sizes() or not is_known(parts) or signal.info.data_type is DataType.FLOAT64 or params.length < 1:
        return False
    # The FFT takes a real frame of even length as a complex one of half that.
    floats_per_point = 2 if params.length % 2 == 0 else parts
    return _bins(params) * floats_per_point <= (36 if has_small_factors(params.length) else 128)


def _basis(node: Node, like: Tensor, length: int, bins: int, parts: int) -> Tensor:
    """By bin and part of the result, sample, and part of the signal. A complex number's parts are real, imaginary."""
    # The cosines of a turn in 4 · length steps, as sines of small angles, so that 0 and ±1 are exact.
    steps = np.arange(4 * length)
    angles = (length - np.minimum(steps, 4 * length - steps)) * (math.pi / (2 * length))
    # An angle in 16 bits would cost its sine most of the digits.
    sines = unary(ActivationFunction.SIN, node, Tensor.constant(angles.astype(np.float32)))
    cosines = converted(node, sines, like.info.data_type)
    frequency, result_part, sample, signal_part = np.ix_(*(np.arange(n, dtype="i4") for n in (bins, 2, length, parts)))
    phases = (4 * frequency * sample + length * (result_part - signal_part)) % (4 * length)
    return node.add(GatherDescriptor(), cosines, phases.reshape(2 * bins, length, parts))


def by_convolution(node: Node, params: FourierDescriptor, signal: Tensor, window: Tensor | None) -> Tensor:
    infer(params, [x.info for x in (signal, window) if x])
    filters = _basis(node, signal, params.length, _bins(params), signal.info.shape[2])
    if window:
        filters = binary(BinaryOperation.MUL, node, filters, reshaped(node, window, params.length, 1))
    convolution = ConvolutionDescriptor(strides=params.frame_step or 1, data_layout=DataLayout.NHWC)
    return reshaped(node, node.add(convolution, signal, filters), (0,), (1,), _bins(params), 2)
