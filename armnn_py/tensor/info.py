"""The description of a tensor, apart from its memory."""

import dataclasses
import json
import math
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from armnn_py.errors import InvalidArgumentError, ParseError
from armnn_py.system.caching import cached_property
from armnn_py.system.tracing import untraced
from armnn_py.tensor import views
from armnn_py.tensor.blocked import BlockedFormat
from armnn_py.tensor.data_type import DataType
from armnn_py.tensor.dimensions import Dimension, Shape, is_known, named, settle, variable
from armnn_py.tensor.fields import whole_numbers
from armnn_py.tensor.format import ANY, ROW_MAJOR, UNDEFINED, MemoryFormat
from armnn_py.tensor.quantization import Quantization

MAX_RANK = 12

# A tag, "any", "undef", strides or a format. None is row-major.
FormatLike = str | Sequence[int] | MemoryFormat | None
_WITHOUT_FIELDS = {format.kind: format for format in (ROW_MAJOR, ANY, UNDEFINED)}


@dataclasses.dataclass(frozen=True, init=False, repr=False)
class TensorInfo:
    """A shape, a data type, a quantisation and a memory format. The shape is in logical order, whatever the format.

    A size may be a name or None, which leaves it open: a workload then takes any that fits.
    `format` is a tag such as "nChw8c", strides in elements, a `MemoryFormat`, "any" or "undef"; row-major by default.
    Formats that put every element in the same place are equal, however they were spelled.
    `constant` promises that the contents never change, so that a workload may pack them once, when it is configured.
    """

    shape: Shape
    data_type: DataType
    quantization: Quantization | None
    constant: bool
    format: MemoryFormat = dataclasses.field(compare=False)
    placement: Hashable = dataclasses.field(init=False)

    @untraced
    def __init__(
        self,
        shape: Iterable[int | str | None],
        data_type: object = DataType.FLOAT32,
        *,
        format: FormatLike = None,
        quantization: Quantization | None = None,
        constant: bool = False,
    ) -> None:
        vars(self).update(
            shape=_checked_shape(shape, _open_size),
            data_type=DataType.of(data_type),
            quantization=quantization,
            constant=bool(constant),
            format=ROW_MAJOR,
            placement=None,
        )
        if quantization is not None:
            if not isinstance(quantization, Quantization):
                raise InvalidArgumentError(f"quantization is {quantization!r}; expected a Quantization")
            quantization.check(self.shape, self.data_type)
        if math.prod([size for size in self.shape if type(size) is int and size]) * self.data_type.itemsize >= 2**63:
            raise InvalidArgumentError(f"a {self.data_type} tensor of shape {self.shape} is beyond 2^63 bytes")
        if format is not None and format is not ROW_MAJOR:
            format = _checked_format(format, self.shape, self.data_type)
            vars(self).update(format=format, placement=format.placement(self.shape))

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements, without padding."""
        return math.prod(self.shape)

    @cached_property
    def nbytes(self) -> int:
        """The bytes that a buffer needs, from its start to the last one that the tensor uses."""
        return self.format.nbytes(self.shape, self.data_type)

    @cached_property
    def size_in_bytes(self) -> int:
        """The size as oneDNN reports it: with any gap after the last element, and 0 if the format has an offset."""
        if isinstance(self.format, BlockedFormat):
            return self.format.size_in_bytes(self.shape, self.data_type)
        return self.nbytes

    @property
    def buffer_shape(self) -> Shape:
        """The shape of the array that holds the tensor: its own if it is row-major, else flat."""
        return self.shape if self.placement is None else (self.nbytes // self.data_type.itemsize,)

    @property
    def is_row_major(self) -> bool:
        return self.placement is None

    @property
    def blocking(self) -> BlockedFormat:
        """The strides, blocks, padding and offsets of a row-major, strided or blocked tensor."""
        if isinstance(self.format, BlockedFormat):
            return self.format
        if not self.is_row_major:
            raise InvalidArgumentError(f"{self} has no strides or blocks")
        settle(*self.shape)
        return BlockedFormat.dense(self.shape, range(self.rank))

    @property
    def axis_order(self) -> tuple[int, ...] | None:
        """The argument of `numpy.transpose` that makes the tensor row-major, if there is one."""
        if self.is_row_major:
            return tuple(range(self.rank))
        if isinstance(self.format, BlockedFormat):
            order = self.format.order
            if self.has_format(BlockedFormat.dense(self.shape, order)):
                return order
        return None

    def has_format(self, format: FormatLike) -> bool:
        """Whether the elements lie where that format would put them."""
        return self.placement == self.with_format(format).placement

    def lies_like(self, other: "TensorInfo") -> bool:
        """Whether both are row-major, or else put each index in the same place."""
        return self.placement == other.placement

    def offset_of(self, index: Sequence[int]) -> int:
        """Where in the buffer an element lies, in elements."""
        blocking, index = self.blocking, whole_numbers("the index", index)
        if len(index) != self.rank or any(i >= size for i, size in zip(index, self.shape)):
            raise InvalidArgumentError(f"the index {index} lies outside the shape {self.shape}")
        positions = map(operator.add, index, blocking.padded_offsets)
        return int(blocking.offset + sum(map(blocking.offset_along, range(self.rank), positions)))

    def with_shape(self, shape: Iterable[int]) -> "TensorInfo":
        """A row-major tensor of the same type and quantisation, which is not constant."""
        return TensorInfo(shape, self.data_type, quantization=self.quantization)

    def admits(self, shape: Shape) -> bool:
        """Whether a tensor of this shape has the same rank, and the same sizes but for those that are open here."""
        return len(shape) == self.rank and all(a == b or isinstance(a, Dimension) for a, b in zip(self.shape, shape))

    def at(self, sizes: Callable[[int], int]) -> "TensorInfo":
        """With each open size replaced by what `sizes` gives for it."""
        return self if is_known(*self.shape) else self.with_shape(map(sizes, self.shape))

    def with_format(self, format: FormatLike) -> "TensorInfo":
        return TensorInfo(
            self.shape, self.data_type, format=format, quantization=self.quantization, constant=self.constant
        )

    def with_extra(self, *, compensation_mask: int | None = None, scale_adjust: float | None = None) -> "TensorInfo":
        """These int8 weights with oneDNN's extra flags: `compensation_conv_s8s8`, `scale_adjust`, both or neither."""
        return self.with_format(
            dataclasses.replace(self.blocking, compensation_mask=compensation_mask, scale_adjust=scale_adjust)
        )

    def transposed(self, order: Sequence[int]) -> "TensorInfo":
        """The row-major result of `numpy.transpose`."""
        quantization = self.quantization
        if quantization and quantization.axis is not None:
            quantization = quantization.along(order.index(quantization.axis))
        return TensorInfo((self.shape[axis] for axis in order), self.data_type, quantization=quantization)

    def submemory(self, shape: Iterable[int], offsets: Sequence[int]) -> "TensorInfo":
        """A window of this tensor, in the same buffer. It starts on a block's edge."""
        shape, offsets = whole_numbers("the shape", shape), whole_numbers("the offsets", offsets)
        format = views.window(self._viewed(), self.shape, shape, offsets)
        quantization = self.quantization
        if quantization and (axis := quantization.axis) is not None:
            kept = slice(offsets[axis], offsets[axis] + shape[axis])
            quantization = Quantization(quantization.scales[kept], quantization.offsets[kept], axis)
        return dataclasses.replace(self, shape=shape, format=format, quantization=quantization)

    def reshape(self, shape: Iterable[int]) -> "TensorInfo":
        """The same buffer and logical order under another shape. Refused if data would have to move."""
        shape, parent = _checked_shape(shape), self._viewed()
        if math.prod(shape) != self.size:
            raise InvalidArgumentError(f"the shape {shape} has {math.prod(shape)} elements; expected {self.size}")
        if self.quantization and self.quantization.axis is not None:
            raise InvalidArgumentError("a tensor that is quantised per channel cannot be reshaped")
        format = views.reshaped(parent, self.shape, shape) if self.size else ROW_MAJOR
        return dataclasses.replace(self, shape=shape, format=format)

    def permute_axes(self, permutation: Sequence[int]) -> "TensorInfo":
        """The same buffer, with axis d as axis `permutation[d]`: the inverse of `numpy.transpose`'s argument."""
        permutation = whole_numbers("the permutation", permutation)
        if sorted(permutation) != list(range(self.rank)):
            raise InvalidArgumentError(f"the permutation is {permutation}; expected each of 0 to {self.rank - 1} once")
        order = [permutation.index(axis) for axis in range(self.rank)]
        format = views.permuted(self._viewed(), order)
        return dataclasses.replace(self.transposed(order), format=format, constant=self.constant)

    def _viewed(self) -> BlockedFormat:
        if self.blocking.extra_flags:
            raise InvalidArgumentError(f"{self} has extra flags, which describe the whole tensor; it has no views")
        return self.blocking

    def to_json(self) -> str:
        if not is_known(*self.shape):
            raise InvalidArgumentError(f"the shape {self.shape} has unknown sizes, which JSON cannot hold")
        quantization = self.quantization
        fields = {
            "shape": self.shape,
            "data_type": str(self.data_type),
            "format": self.format.to_fields(),
            "quantization": quantization
            and {"scale": quantization.scales, "offset": quantization.offsets, "axis": quantization.axis},
            "constant": self.constant,
        }
        return json.dumps(fields)

    @classmethod
    def from_json(cls, text: str | bytes) -> "TensorInfo":
        try:
            fields = {**json.loads(text)}
            if isinstance(fields.get("format"), dict):
                fields["format"] = MemoryFormat.from_fields(**fields["format"])
            if fields.get("quantization") is not None:
                fields["quantization"] = Quantization(**fields["quantization"])
            return cls(_checked_shape(fields.pop("shape", None)), **fields)
        except (OverflowError, RecursionError, TypeError, ValueError) as error:
            raise ParseError(f"the text is not a TensorInfo in JSON: {error}") from None

    def __str__(self) -> str:
        format = "" if self.is_row_major else f" in format {self.format.describe(self.shape)}"
        return f"{self.data_type} {self.shape}{format}" + (f" with {self.quantization}" if self.quantization else "")

    def __repr__(self) -> str:
        format = "" if self.format is ROW_MAJOR else f", format={self.format.describe(self.shape)}"
        extras = "".join(f", {name}={value}" for name in ("quantization", "constant") if (value := getattr(self, name)))
        return f"TensorInfo({self.shape}, {self.data_type}{format}{extras})"


def _checked_format(format: FormatLike, shape: Shape, data_type: DataType) -> MemoryFormat:
    name = format.kind if isinstance(format, MemoryFormat) else format
    if isinstance(name, str) and name in _WITHOUT_FIELDS:
        format = _WITHOUT_FIELDS[name]
    elif not is_known(*shape):
        raise InvalidArgumentError(f"the shape {shape} has unknown sizes, so its format can only be row-major or 'any'")
    elif isinstance(format, str):
        format = BlockedFormat.from_tag(shape, format)
    elif not isinstance(format, MemoryFormat):
        format = BlockedFormat(padded_shape=shape, strides=whole_numbers("the strides", format))
    format.check(shape, data_type)
    if format.nbytes(shape, data_type) >= 2**63:
        raise InvalidArgumentError(f"a {data_type} tensor of shape {shape} in this format is beyond 2^63 bytes")
    return format


def _open_size(size: Any) -> int:
    if size is None or isinstance(size, str):
        return named(size) if size else variable()
    return operator.index(size)


def _checked_shape(sizes: Iterable[Any], read: Callable[[Any], int] = operator.index) -> Shape:
    try:
        if isinstance(sizes, str):
            raise TypeError
        shape: tuple[Any, ...] = tuple(sizes)
        # Loading a model makes thousands, nearly all of plain numbers.
        if set(map(type, shape)) == {int} and len(shape) <= MAX_RANK and min(shape) >= 0:
            return shape
        shape = tuple(size if type(size) is int or isinstance(size, Dimension) else read(size) for size in shape)
    except TypeError:
        raise InvalidArgumentError(f"the shape is {sizes!r}; expected a sequence of whole numbers") from None
    if len(shape) > MAX_RANK:
        raise InvalidArgumentError(f"the shape has {len(shape)} dimensions; at most {MAX_RANK} are accepted")
    if any(type(size) is int and size < 0 for size in shape):
        raise InvalidArgumentError(f"the shape {shape} has a negative dimension")
    return shape
