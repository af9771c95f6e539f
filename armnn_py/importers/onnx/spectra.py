"""Fourier transforms, and the filters of a mel spectrogram."""

import functools

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, clamped, compare, converted, number, unary
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.short_frames import are_short, by_convolution
from armnn_py.importers.onnx.stored import data_type_of
from armnn_py.importers.ranges import positions
from armnn_py.importers.shapes import reshaped
from armnn_py.importers.spectra import transformed
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, unknown
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_type, normalized_axes
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.signals.fourier import FourierDescriptor

# The mel scale is the logarithm of a frequency plus this many hertz.
_MEL_BREAK = 700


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
    if signal.info.rank == 2:  # PyTorch leaves the last axis out of a real signal.
        signal = reshaped(node, signal, (0,), (1,), 1)
    if frame_length:
        length = node.number("frame_length", frame_length)
    else:
        length = window.info.size if window else signal.info.shape[1]
    params = FourierDescriptor(length=length, frame_step=node.number("frame_step", frame_step), onesided=bool(onesided))
    if are_short(params, signal):
        return by_convolution(node, params, signal, window)
    return node.add(params, signal, window)


@imports("DFT", since=17)
def dft_by_attribute(
    node: Node, x: Tensor, dft_length: Tensor | None = None, *, axis: int = 1, inverse: int = 0, onesided: int = 0
) -> Tensor:
    [along], last = normalized_axes([axis], x.info.rank), x.info.rank - 2
    if along > last:
        raise InvalidArgumentError(f"axis is {axis}, which holds the parts of a number; expected one before it")
    if dft_length:
        length = node.number("dft_length", dft_length)
    else:
        length = 2 * (x.info.shape[along] - 1) if inverse and onesided else x.info.shape[along]
    params = FourierDescriptor(length=length, inverse=bool(inverse), onesided=bool(onesided))
    return transformed(node, params, x, along)


@imports("DFT", since=20)
def dft(
    node: Node,
    x: Tensor,
    dft_length: Tensor | None = None,
    axis: Tensor | None = None,
    *,
    inverse: int = 0,
    onesided: int = 0,
) -> Tensor:
    along = node.integer("axis", axis) if axis else -2
    return dft_by_attribute(node, x, dft_length, axis=along, inverse=inverse, onesided=onesided)


@imports("MelWeightMatrix", since=17)
def mel_weight_matrix(
    node: Node,
    num_mel_bins: Tensor,
    dft_length: Tensor,
    sample_rate: Tensor,
    lower_edge_hertz: Tensor,
    upper_edge_hertz: Tensor,
    *,
    output_datatype: int = 1,
) -> Tensor:
    """Triangles whose corners lie on whole bins, as in ONNX's reference and ONNX Runtime. All is in float64."""
    add, subtract, multiply, divide, power = (
        functools.partial(binary, BinaryOperation[name], node) for name in ("ADD", "SUB", "MUL", "DIV", "POWER")
    )

    def real(x: Tensor) -> Tensor:
        return converted(node, x, DataType.FLOAT64)

    def is_at_most(a: Tensor, b: Tensor) -> int:
        return node.number("a comparison", compare(ComparisonOperation.LESS_OR_EQUAL, node, a, b))

    for role, edge in (("lower_edge_hertz", lower_edge_hertz), ("upper_edge_hertz", upper_edge_hertz)):
        check_type(role, edge.info, FLOATS)
    bands, length, rate = (
        node.number(role, reshaped(node, x))
        for role, x in (("num_mel_bins", num_mel_bins), ("dft_length", dft_length), ("sample_rate", sample_rate))
    )
    require(
        all_of(bands >= 0, length >= 1, rate >= 1, bands < 2**31, length < 2**31),
        lambda: f"there are {bands} bands, for {length} samples at a rate of {rate}; expected counts below 2^31",
    )
    low, high = (real(reshaped(node, edge)) for edge in (lower_edge_hertz, upper_edge_hertz))
    zero, one, shift = (number(value, low) for value in (0, 1, _MEL_BREAK))
    bins, steps, span, hertz = (real(node.tensor_of(size)) for size in (length // 2 + 1, bands + 2, length + 1, rate))
    is_inside = 1 - is_at_most(bins, divide(multiply(high, span), hertz))
    require(
        all_of(is_at_most(zero, low), is_at_most(low, high), is_inside),
        lambda: f"the edges must be in order, from 0 to half the sample rate of {rate}",
    )

    def corners(first: int) -> Tensor:
        """Evenly spaced in mels is a geometric series in hertz, but for the shift."""
        growth = power(divide(add(high, shift), add(low, shift)), divide(real(positions(node, bands, first)), steps))
        frequencies = subtract(multiply(add(low, shift), growth), shift)
        return real(converted(node, divide(multiply(frequencies, span), hertz), DataType.INT64))

    left, peak, right, rows = *map(corners, range(3)), real(positions(node, length // 2 + 1, axes_after=1))
    is_rising = compare(ComparisonOperation.LESS, node, rows, peak)
    widths = clamped(
        node, node.add(WhereDescriptor(), is_rising, subtract(peak, left), subtract(right, peak)), one, None
    )
    distances = unary(ActivationFunction.ABS, node, subtract(rows, peak))
    weights = clamped(node, divide(subtract(widths, distances), widths), zero, None)
    return converted(node, weights, data_type_of(output_datatype))
