"""The Fourier transform, and what reads its complex numbers. See complex.py for how those are held."""

from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted, unary
from armnn_py.importers.shapes import squeezed, unsqueezed
from armnn_py.importers.slices import box
from armnn_py.importers.spectra import transformed
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.tensor import DataType
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.bit_cast import BitCastDescriptor
from armnn_py.workloads.signals.fourier import FourierDescriptor


@imports("RFFT2D")
def rfft_2d(node: Node, x: Tensor, fft_length: Tensor) -> Tensor:
    check_type("the input", x.info, [DataType.FLOAT32])
    check_rank("the input", x.info, 2, MAX_RANK)
    check_shape("fft_length", fft_length.info, (2,))
    height, width = node.numbers("fft_length", fft_length)
    spectrum = node.add(FourierDescriptor(length=width, onesided=True), unsqueezed(node, x, axes=[-1]))
    # The converter writes a transform along one axis as that of a single row.
    if (height, x.info.shape[-2]) != (1, 1):
        spectrum = transformed(node, FourierDescriptor(length=height), spectrum, -3)
    return node.add(BitCastDescriptor(data_type=node.result.data_type), spectrum)


def _part(node: Node, x: Tensor, index: int) -> Tensor:
    pairs = node.add(BitCastDescriptor(data_type=DataType.FLOAT32), x)
    return squeezed(node, box(node, pairs, {x.info.rank: (index, index + 1)}), axes=[-1])


@imports("REAL")
def real(node: Node, x: Tensor) -> Tensor:
    return _part(node, x, 0)


@imports("IMAG")
def imag(node: Node, x: Tensor) -> Tensor:
    return _part(node, x, 1)


@imports("COMPLEX_ABS")
def complex_abs(node: Node, x: Tensor) -> Tensor:
    """In float64, where no square overflows or vanishes."""
    parts = (converted(node, _part(node, x, index), DataType.FLOAT64) for index in range(2))
    total = binary(BinaryOperation.ADD, node, *(binary(BinaryOperation.MUL, node, part, part) for part in parts))
    return converted(node, unary(ActivationFunction.SQRT, node, total), DataType.FLOAT32)
