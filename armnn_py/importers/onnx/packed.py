"""DequantizePacked: GGUF's blocks, taken apart by slices, shifts and masks. A constant is decoded at load."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.stored import data_type_of
from armnn_py.importers.shapes import reshaped
from armnn_py.importers.slices import box
from armnn_py.tensor import Array, DataType
from armnn_py.workloads.core.checks import FLOATS, check_shape, check_type
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.bit_cast import BitCastDescriptor
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor


@dataclass(frozen=True)
class _Rows:
    """A matrix with a row for each block. In arithmetic, each column of the narrower side serves several in a row."""

    node: Node
    tensor: Tensor

    def shaped(self, *sizes: int) -> Tensor:
        return reshaped(self.node, self.tensor, self.tensor.info.shape[0], *sizes)

    def _flat(self, tensor: Tensor) -> "_Rows":
        return _Rows(self.node, _Rows(self.node, tensor).shaped(math.prod(tensor.info.shape[1:])))

    def _with(self, operation: str, tensor: Tensor, other: Any) -> Tensor:
        operand = other if isinstance(other, Tensor) else Tensor.constant(np.array(other, tensor.info.data_type.dtype))
        return binary(BinaryOperation[operation], self.node, tensor, operand)

    def apply(self, operation: str, other: "_Rows | int") -> "_Rows":
        if isinstance(other, int):
            return _Rows(self.node, self._with(operation, self.tensor, other))
        groups = min(self.width, other.width)
        return self._flat(self._with(operation, *(x.shaped(groups, x.width // groups) for x in (self, other))))

    @property
    def width(self) -> int:
        return self.tensor.info.shape[1]

    def __getitem__(self, columns: slice) -> "_Rows":
        return _Rows(self.node, box(self.node, self.tensor, {1: columns.indices(self.width)[:2]}))

    def __add__(self, other: "_Rows") -> "_Rows":
        return self.apply("ADD", other)

    def __sub__(self, other: "_Rows | int") -> "_Rows":
        return self.apply("SUB", other)

    def __mul__(self, other: "_Rows | int") -> "_Rows":
        return self.apply("MUL", other)

    def then(self, *others: "_Rows") -> "_Rows":
        return _Rows(self.node, self.node.add(ConcatDescriptor(axis=1), self.tensor, *(x.tensor for x in others)))

    def to(self, data_type: DataType) -> "_Rows":
        return _Rows(self.node, converted(self.node, self.tensor, data_type))

    def field(self, shift: int, bits: int) -> "_Rows":
        return self.apply("SHIFT_RIGHT", shift).apply("AND", 2**bits - 1)

    def _spread(self, operation: str, operands: Sequence[int], run: int) -> "_Rows":
        return self._flat(self._with(operation, self.shaped(self.width // run, 1, run), [[x] for x in operands]))

    def fields(self, bits: int, run: int) -> "_Rows":
        """Each run of bytes gives the lowest field of each of its bytes, then the next field of each, and so on."""
        return self._spread("SHIFT_RIGHT", range(0, 8, bits), run).apply("AND", 2**bits - 1)

    def trits(self, count: int) -> "_Rows":
        """As `fields`, for bytes that are fractions in base 3."""
        shifted = self._spread("MUL", [3**place for place in range(count)], self.width)
        return (shifted.to(DataType.UINT16) * 3).field(8, 2)

    def real(self, zero: int = 0) -> "_Rows":
        return self.to(DataType.FLOAT32) - zero

    def signed(self) -> "_Rows":
        return self.to(DataType.INT8).real()

    def float_at(self, start: int, data_type: DataType = DataType.FLOAT16) -> "_Rows":
        """The float that starts at this byte."""
        words = self[start : start + data_type.itemsize].to(DataType.of(f"uint{data_type.bits}"))
        word = words[:1]
        for place in range(1, words.width):
            word = word + words[place : place + 1] * 256**place
        return _Rows(self.node, self.node.add(BitCastDescriptor(data_type=data_type), word.tensor)).real()

    def among(self, values: Array) -> "_Rows":
        table, indices = values.astype(np.float32), self.to(DataType.INT32).tensor
        return _Rows(self.node, self.node.add(GatherDescriptor(), table, indices))


_NON_LINEAR = np.array([-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113])
# GGUF doubles the 4-bit floats, and halves their scales.
_DOUBLED = np.array([0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12])
_BYTES = np.arange(256)
_HALF_POWERS = np.ldexp(0.5, _BYTES - 127)
_HALF_E4M3 = np.ldexp(_BYTES % 8 + 8.0 * (_BYTES % 128 > 7), np.maximum(_BYTES % 128 // 8, 1) - 11) * (_BYTES != 127)


def _five_bits(x: _Rows) -> _Rows:
    return x[:4].fields(1, 1) * 16 + x[4:].fields(4, 16)


def _q2_k(x: _Rows) -> _Rows:
    scales, minima = x.float_at(80) * x[:16].field(0, 4).real(), x.float_at(82) * x[:16].field(4, 4).real()
    return scales * x[16:80].fields(2, 32).real() - minima


def _q3_k(x: _Rows) -> _Rows:
    scales = x[104:108].fields(2, 4) * 16 + x[96:104].fields(4, 8)
    return x.float_at(108) * scales.real(32) * (x[:32].fields(1, 32) * 4 + x[32:96].fields(2, 32)).real(4)


def _with_six_bit_scales(x: _Rows, steps: _Rows) -> _Rows:
    def factors(own: _Rows, shift: int) -> _Rows:
        return own.field(0, 6).then(own.field(6, 2) * 16 + x[12:16].field(shift, 4)).real()

    return x.float_at(0) * factors(x[4:8], 0) * steps.real() - x.float_at(2) * factors(x[8:12], 4)


def _q6_k(x: _Rows) -> _Rows:
    return x.float_at(208) * x[192:208].signed() * (x[128:192].fields(2, 32) * 16 + x[:128].fields(4, 64)).real(32)


def _iq4_xs(x: _Rows) -> _Rows:
    scales = x[2:4].fields(2, 1) * 16 + x[4:8].fields(4, 1)
    return x.float_at(0) * scales.real(32) * x[8:].fields(4, 16).among(_NON_LINEAR)


class _Format(NamedTuple):
    elements: int
    nbytes: int
    decode: Callable[[_Rows], _Rows]


_FORMATS = {
    "q1_0": _Format(128, 18, lambda x: x.float_at(0) * (x[2:].fields(1, 1) * 2).real(1)),
    "q2_0": _Format(64, 18, lambda x: x.float_at(0) * x[2:].fields(2, 1).real(1)),
    "q4_0": _Format(32, 18, lambda x: x.float_at(0) * x[2:].fields(4, 16).real(8)),
    "q4_1": _Format(32, 20, lambda x: x.float_at(0) * x[4:].fields(4, 16).real() + x.float_at(2)),
    "q5_0": _Format(32, 22, lambda x: x.float_at(0) * _five_bits(x[2:]).real(16)),
    "q5_1": _Format(32, 24, lambda x: x.float_at(0) * _five_bits(x[4:]).real() + x.float_at(2)),
    "q8_0": _Format(32, 34, lambda x: x.float_at(0) * x[2:].signed()),
    "q8_1": _Format(32, 36, lambda x: x.float_at(0) * x[4:].signed()),
    "q2_k": _Format(256, 84, _q2_k),
    "q3_k": _Format(256, 110, _q3_k),
    "q4_k": _Format(256, 144, lambda x: _with_six_bit_scales(x, x[16:].fields(4, 32))),
    "q5_k": _Format(256, 176, lambda x: _with_six_bit_scales(x, x[16:48].fields(1, 32) * 16 + x[48:].fields(4, 32))),
    "q6_k": _Format(256, 210, _q6_k),
    "q8_k": _Format(256, 292, lambda x: x.float_at(0, DataType.FLOAT32) * x[4:260].signed()),
    "iq4_nl": _Format(32, 18, lambda x: x.float_at(0) * x[2:].fields(4, 16).among(_NON_LINEAR)),
    "iq4_xs": _Format(256, 136, _iq4_xs),
    "tq1_0": _Format(
        256, 54, lambda x: x.float_at(52) * x[:32].trits(5).then(x[32:48].trits(5), x[48:52].trits(4)).real(1)
    ),
    "tq2_0": _Format(256, 66, lambda x: x.float_at(64) * x[:64].fields(2, 32).real(1)),
    "mxfp4": _Format(32, 17, lambda x: x[:1].among(_HALF_POWERS) * x[1:].fields(4, 16).among(_DOUBLED)),
    "nvfp4": _Format(64, 36, lambda x: x[:4].among(_HALF_E4M3) * x[4:].fields(4, 8).among(_DOUBLED)),
}
FORMATS = {f"gguf:{name}": format for name, format in _FORMATS.items()}


@imports("DequantizePacked", since=29)
def dequantize_packed(node: Node, x: Tensor, *, format: str, shape: Sequence[int], output_dtype: int = 1) -> Tensor:
    if format not in FORMATS:
        raise UnsupportedError(f"format is {format!r}; supported: {', '.join(FORMATS)}")
    elements, nbytes, decode = FORMATS[format]
    if not shape or min(shape) < 0 or shape[-1] % elements:
        raise InvalidArgumentError(f"shape is {list(shape)}; expected sizes whose last is a multiple of {elements}")
    if (result := data_type_of(output_dtype)) not in FLOATS:
        raise InvalidArgumentError(f"output_dtype is {result}; expected one of {', '.join(map(str, FLOATS))}")
    blocks = math.prod(shape) // elements
    check_type("x", x.info, [DataType.UINT8])
    check_shape("x", x.info, (blocks * nbytes,))
    return reshaped(node, decode(_Rows(node, reshaped(node, x, blocks, nbytes))).to(result).tensor, *shape)
