"""Strided and blocked formats, as in oneDNN's memory descriptor."""

import dataclasses
import enum
import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.system.caching import cached_property
from armnn_py.tensor.data_type import Array, DataType
from armnn_py.tensor.dimensions import Shape, dense_strides
from armnn_py.tensor.fields import positive_float32, whole_number, whole_numbers
from armnn_py.tensor.format import MemoryFormat
from armnn_py.tensor.tags import Block, parse_tag, spell_tag


class ExtraFlags(enum.IntFlag):
    NONE = 0
    COMPENSATION_CONV_S8S8 = 1
    SCALE_ADJUST = 2


class Digit(NamedTuple):
    """Blocks write an index in a mixed radix. Each `weight` indices along the axis are `stride` elements in memory."""

    weight: int
    stride: int


def masked_axes(name: str, mask: int, rank: int) -> tuple[int, ...]:
    """The axes whose bits are set."""
    if not 0 <= mask < 1 << rank:
        raise InvalidArgumentError(f"{name} is {mask}; expected 0 to {(1 << rank) - 1}, a bit for each of {rank} axes")
    return tuple(axis for axis in range(rank) if mask >> axis & 1)


@dataclasses.dataclass(frozen=True, kw_only=True)
class BlockedFormat(MemoryFormat, kind="blocked"):
    """The `inner_blocks`, pairs of size and axis from the outermost, form a dense tile; `strides` lie between tiles.

    Index 0 is at `padded_offsets` within `padded_shape`, whose other elements hold zero. The first tile is at `offset`.
    """

    padded_shape: Shape
    strides: Shape
    inner_blocks: tuple[Block, ...] = ()
    padded_offsets: Shape = ()
    offset: int = 0
    # int8 weights are followed by int32 sums, times -128, that keep these axes.
    compensation_mask: int | None = None
    # A reorder into this format multiplies its scales by this.
    scale_adjust: float | None = None
    # The caller's spelling, for messages.
    tag: str = dataclasses.field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        fields = vars(self)
        for name in ("padded_shape", "strides", "padded_offsets"):
            fields[name] = whole_numbers(name, fields[name])
        rank = len(self.padded_shape)
        fields.update(padded_offsets=self.padded_offsets or (0,) * rank, offset=whole_number("offset", self.offset))
        for name in ("strides", "padded_offsets"):
            if len(fields[name]) != rank:
                raise InvalidArgumentError(f"{name} is {fields[name]}; expected {rank} items, one for each axis")
        try:
            fields["inner_blocks"] = tuple(
                (whole_number("size", size, 1), range(rank).index(axis)) for size, axis in self.inner_blocks
            )
        except (TypeError, ValueError):
            raise InvalidArgumentError(
                f"inner_blocks is {self.inner_blocks!r}; expected pairs of a size above 0 and an axis below {rank}"
            ) from None
        if self.compensation_mask is not None:
            fields["compensation_mask"] = mask = whole_number("compensation_mask", self.compensation_mask)
            masked_axes("compensation_mask", mask, rank)
        if self.scale_adjust is not None:
            fields["scale_adjust"] = positive_float32("scale_adjust", self.scale_adjust)
        if self.tag:
            parse_tag(self.tag)
        self._check_overlap()

    def _check_overlap(self) -> None:
        extent = self.tile_size
        for stride, tiles in sorted(zip(self.strides, self.tile_counts)) if all(self.padded_shape) else ():
            if tiles > 1 and stride < extent:
                raise InvalidArgumentError(
                    f"the strides {self.strides} overlap for the shape {self.padded_shape}:"
                    f" stride {stride} must be at least {extent}, to clear the axes inside it"
                )
            extent += (tiles - 1) * stride

    @classmethod
    def dense(cls, shape: Shape, order: Sequence[int], blocks: Sequence[Block] = (), tag: str = "") -> "BlockedFormat":
        """Tiles without gaps, with the axes in this order from the outermost."""
        padded, strides = list(shape), list(shape)
        stride = math.prod(size for size, _ in blocks)
        for axis in reversed(order):
            block = math.prod(size for size, blocked in blocks if blocked == axis)
            tiles = -(-shape[axis] // block)
            padded[axis], strides[axis] = tiles * block, stride
            stride *= tiles or 1
        return cls(padded_shape=tuple(padded), strides=tuple(strides), inner_blocks=tuple(blocks), tag=tag)

    @classmethod
    def from_tag(cls, shape: Shape, tag: str) -> "BlockedFormat":
        order, blocks = parse_tag(tag)
        if len(order) != len(shape):
            raise InvalidArgumentError(
                f"the format tag {tag!r} has rank {len(order)}, but the shape {shape} has rank {len(shape)}"
            )
        return cls.dense(shape, order, blocks, tag)

    @cached_property
    def tile_shape(self) -> Shape:
        """For each axis, the product of its blocks."""
        return tuple(math.prod(size for size, a in self.inner_blocks if a == axis) for axis in range(len(self.strides)))

    @property
    def tile_size(self) -> int:
        return math.prod(self.tile_shape)

    @property
    def tile_counts(self) -> Shape:
        return tuple(-(-size // block) for size, block in zip(self.padded_shape, self.tile_shape))

    @property
    def order(self) -> tuple[int, ...]:
        """The axes, from the outermost."""
        tiles = self.tile_counts
        return tuple(sorted(range(len(tiles)), key=lambda axis: (-self.strides[axis], tiles[axis] <= 1)))

    @property
    def extra_flags(self) -> ExtraFlags:
        return ExtraFlags((self.compensation_mask is not None) + 2 * (self.scale_adjust is not None))

    @cached_property
    def digits(self) -> tuple[tuple[Digit, ...], ...]:
        """For each axis, from weight 1 up: only the digits that vary and that do not merely continue the one below."""
        block_strides = dense_strides(tuple(size for size, _ in self.inner_blocks))
        result = []
        for axis, (padded, tiles) in enumerate(zip(self.padded_shape, self.tile_counts)):
            levels = [(size, stride) for (size, a), stride in zip(self.inner_blocks, block_strides) if a == axis]
            digits: list[Digit] = []
            weight = 1
            for size, stride in (*reversed(levels), (tiles, self.strides[axis])):
                continues = digits and stride * digits[-1].weight == digits[-1].stride * weight
                if size > 1 and weight < padded and not continues:
                    digits.append(Digit(weight, stride))
                weight *= size
            result.append(tuple(digits))
        return tuple(result)

    def offset_along(self, axis: int, position: Any) -> Any:
        """What a position in the padded range, or an array of them, adds to an element's offset."""
        offset = position * 0
        for weight, stride in reversed(self.digits[axis]):
            offset, position = offset + position // weight * stride, position % weight
        return offset

    @property
    def compensation_shape(self) -> Shape:
        axes = masked_axes("compensation_mask", self.compensation_mask or 0, len(self.strides))
        return tuple(self.padded_shape[axis] for axis in axes)

    @property
    def compensation_offset(self) -> int:
        """In bytes."""
        return -(-self.allocated_elements // 4) * 4

    @property
    def allocated_elements(self) -> int:
        """With padding and gaps, but no compensation."""
        spans = (tiles * stride for tiles, stride in zip(self.tile_counts, self.strides) if tiles > 1)
        return max(spans, default=self.tile_size)

    def check(self, shape: Shape, data_type: DataType) -> None:
        if len(shape) != len(self.padded_shape) or any(
            start + size > padded for start, size, padded in zip(self.padded_offsets, shape, self.padded_shape)
        ):
            raise InvalidArgumentError(
                f"the shape {shape} does not fit the padded shape {self.padded_shape} at {self.padded_offsets}"
            )
        if self.extra_flags and (data_type is not DataType.INT8 or self.offset):
            raise InvalidArgumentError(
                f"extra flags are for int8 weights at offset 0; this tensor is {data_type} at offset {self.offset}"
            )
        if self.size_in_bytes(shape, data_type) >= 2**63:
            raise InvalidArgumentError(f"a {data_type} tensor with strides {self.strides} is beyond 2^63 bytes")

    def nbytes(self, shape: Shape, data_type: DataType) -> int:
        if not all(shape) or self.compensation_mask is not None:
            return self.size_in_bytes(shape, data_type)
        last = sum(self.offset_along(axis, size - 1) for axis, size in enumerate(self.padded_shape))
        return (self.offset + last + 1) * data_type.itemsize

    def size_in_bytes(self, shape: Shape, data_type: DataType) -> int:
        if self.offset or not all(shape):
            return 0
        if self.compensation_mask is not None:
            return self.compensation_offset + 4 * math.prod(self.compensation_shape)
        return self.allocated_elements * data_type.itemsize

    def placement(self, shape: Shape) -> Hashable:
        extras = None if not self.extra_flags else (self.compensation_mask, self.scale_adjust, self.compensation_offset)
        row_major = tuple(((1, stride),) * (size > 1) for size, stride in zip(shape, dense_strides(shape)))
        if not extras and (not all(shape) or (self.padded_shape, self.offset, self.digits) == (shape, 0, row_major)):
            return None
        return self.padded_shape, self.padded_offsets, self.offset, self.digits, extras

    def describe(self, shape: Shape) -> str:
        if self.extra_flags:
            extras = {name: getattr(self, name) for name in ("compensation_mask", "scale_adjust")}
            plain = dataclasses.replace(self, compensation_mask=None, scale_adjust=None).describe(shape)
            return f"{plain} with " + " and ".join(f"{k}={v}" for k, v in extras.items() if v is not None)
        for tag in (self.tag, spell_tag(self.order, self.inner_blocks)):
            if (
                tag
                and len(parse_tag(tag)[0]) == len(shape)
                and self.from_tag(shape, tag).placement(shape) == self.placement(shape)
            ):
                return repr(tag)
        only_strides = not self.inner_blocks and self == BlockedFormat(padded_shape=shape, strides=self.strides)
        return repr(self.strides if only_strides else self)

    def _offsets(self, starts: Shape, shape: Shape) -> Array:
        positions = np.ix_(*(np.arange(start, start + size) for start, size in zip(starts, shape)))
        return np.asarray(self.offset + sum(self.offset_along(axis, p) for axis, p in enumerate(positions)))

    def read(self, buffer: Array, shape: Shape) -> Array:
        """Shares the buffer's memory if strides alone can say where the elements lie; else a read-only copy."""
        if not all(shape):
            return buffer[:0].reshape(shape)
        if any(len(digits) > 1 for digits in self.digits):
            values = buffer[self._offsets(self.padded_offsets, shape)]
            values.flags.writeable = False
            return values
        first = self.offset + sum(map(self.offset_along, range(len(shape)), self.padded_offsets))
        strides = [digits[0].stride * buffer.itemsize if digits else 0 for digits in self.digits]
        return np.ndarray(shape, buffer.dtype, buffer.view(np.uint8), first * buffer.itemsize, strides)

    def write(self, buffer: Array, values: Array) -> None:
        if values.size == 0:
            return
        padded = np.zeros(self.padded_shape, buffer.dtype)
        padded[tuple(slice(start, start + size) for start, size in zip(self.padded_offsets, values.shape))] = values
        if self.compensation_mask is not None:
            summed = tuple(axis for axis in range(padded.ndim) if not self.compensation_mask >> axis & 1)
            sums = (-128 * padded.sum(summed, np.int64)).astype(np.int32).reshape(-1).view(np.int8)
            buffer[self.allocated_elements : self.compensation_offset] = 0
            buffer[self.compensation_offset :][: sums.size] = sums
        buffer[self._offsets((0,) * padded.ndim, padded.shape)] = padded
