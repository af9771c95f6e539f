"""The RNN-packed memory format. Users store these buffers, so a version's bytes never change.

Version 1, which docs/recurrent.md spells out: for each layer, direction and gate, the gate's matrix in panels.

    float32:  panel 0:  row 0: 16 columns    row 1: 16 columns    ...      panel 1: ...
    int8:     panel 0:  rows 0-3: 16 columns of 4 bytes    rows 4-7: ...   panel 1: ...
"""

import dataclasses
import math
from collections.abc import Hashable, Sequence
from typing import ClassVar

import numpy as np

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.lowering.blocked_copy import copy_blocked
from armnn_py.lowering.conversions import convert
from armnn_py.lowering.packed_format import PackedFormat
from armnn_py.lowering.strided import broadcast_strides
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.dimensions import Shape
from armnn_py.tensor.fields import whole_number, whole_numbers
from armnn_py.workloads.core import ProgramBuilder, Slot

_MAX_PARTS = 4
_PANEL_COLUMNS = 16
_ROW_GROUP = {DataType.FLOAT32: 1, DataType.INT8: 4}

# The panels of each layout as a blocked format, for float32 and for int8.
_TAGS = {
    "ldigo_p": ("abdEc16e", "abdEC16e4c"),
    "ldgoi_p": ("abdCe16c", "abdCE16c4e"),
    "ldio_p": ("abDc16d", "abDC16d4c"),
}


def _round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def _with_gates(shape: Shape) -> Shape:
    """A projection counts as one gate."""
    return shape if len(shape) == 5 else (*shape[:3], 1, shape[3])


@dataclasses.dataclass(frozen=True, kw_only=True)
class RnnPackedFormat(PackedFormat, kind="rnn_packed"):
    """oneDNN's `rnn_packed`. Get one from a workload's `choose_formats`, or from `for_weights`.

    `parts` counts the gates of each separate product, and `part_pack_size` its bytes for one layer and direction.
    `n`, `ldb` and `pack_part` describe the workload that was asked; no byte depends on them, and none is compared.
    """

    layout: str
    parts: tuple[int, ...]
    part_pack_size: tuple[int, ...]
    pack_part: tuple[bool, ...]
    offset_compensation: int
    size: int
    n: int = 0
    ldb: int = 0
    version: int = 1

    can_unpack: ClassVar[bool] = True

    def __post_init__(self) -> None:
        for name in ("offset_compensation", "size", "n", "ldb", "version"):
            vars(self)[name] = whole_number(name, getattr(self, name))
        if self.version != 1:
            raise UnsupportedError(f"the RNN-packed format has version {self.version}; this package reads version 1")
        _check_layout(self.layout)
        vars(self).update(
            parts=whole_numbers("parts", self.parts, 1),
            part_pack_size=whole_numbers("part_pack_size", self.part_pack_size),
            pack_part=tuple(map(bool, whole_numbers("pack_part", self.pack_part))),
        )
        if not 1 <= self.n_parts <= _MAX_PARTS:
            raise InvalidArgumentError(f"parts is {self.parts}; expected 1 to {_MAX_PARTS} parts")
        for name in ("part_pack_size", "pack_part"):
            if len(values := getattr(self, name)) != self.n_parts:
                raise InvalidArgumentError(f"{name} is {values}; expected {self.n_parts} item(s), one for each part")

    @classmethod
    def for_weights(
        cls,
        shape: Sequence[int],
        data_type: object = DataType.FLOAT32,
        layout: str = "ldigo_p",
        *,
        parts: Sequence[int] | None = None,
        n: int = 0,
        ldb: int = 0,
    ) -> "RnnPackedFormat":
        """Works out the sizes. By default all gates are one part; a plain GRU's recurrent weights have (2, 1)."""
        shape, data_type = whole_numbers("the shape", shape), DataType.of(data_type)
        _check_layout(layout)
        if len(shape) != (rank := len(layout.removesuffix("_p"))):
            raise InvalidArgumentError(f"the shape is {shape}; {layout} needs rank {rank}")
        if data_type not in _ROW_GROUP:
            raise UnsupportedError(f"the data type is {data_type}; RNN-packed weights are float32 or int8")
        layers, directions, inputs, gates, outputs = _with_gates(shape)
        if data_type is DataType.INT8 and inputs > _native.MAX_INT8_DEPTH:
            raise UnsupportedError(f"the input size is {inputs}; int8 sums are exact up to {_native.MAX_INT8_DEPTH}")
        parts = whole_numbers("parts", [gates] if parts is None else parts, 1)
        rows, columns = (outputs, inputs) if layout == "ldgoi_p" else (inputs, outputs)
        gate_bytes = _round_up(rows, _ROW_GROUP[data_type]) * _round_up(columns, _PANEL_COLUMNS) * data_type.itemsize
        offset = layers * directions * gates * gate_bytes
        format = cls(
            layout=layout,
            parts=parts,
            part_pack_size=tuple(count * gate_bytes for count in parts),
            pack_part=(True,) * len(parts),
            offset_compensation=offset,
            size=offset + (4 * layers * directions * gates * outputs if data_type is DataType.INT8 else 0),
            n=n,
            ldb=ldb,
        )
        if sum(parts) != gates:
            raise InvalidArgumentError(f"parts is {parts}; expected them to add up to the {gates} gate(s) of {shape}")
        return format

    @property
    def n_parts(self) -> int:
        return len(self.parts)

    def check(self, shape: Shape, data_type: DataType) -> None:
        expected = self.for_weights(shape, data_type, self.layout, parts=self.parts)
        for name in ("part_pack_size", "offset_compensation", "size"):
            if getattr(self, name) != getattr(expected, name):
                raise InvalidArgumentError(
                    f"{name} is {getattr(self, name)}, so the weights were packed for another shape or type; "
                    f"{data_type} {shape} needs {getattr(expected, name)}"
                )

    def nbytes(self, shape: Shape, data_type: DataType) -> int:
        return self.size

    def placement(self, shape: Shape) -> Hashable:
        return self.kind, self.version, self.layout, self.parts

    def describe(self, shape: Shape) -> str:
        return f"{self.layout} with parts {self.parts}"

    def read(self, buffer: Array, shape: Shape) -> Array:
        return np.asarray(buffer[self._offsets(shape, DataType.of(buffer.dtype))])

    def write(self, buffer: Array, values: Array) -> None:
        buffer[: self.size // buffer.itemsize] = 0
        buffer[self._offsets(values.shape, DataType.of(buffer.dtype))] = values
        if buffer.dtype == np.int8:
            sums = values.sum(2, np.int64).astype(np.float32)
            buffer[self.offset_compensation : self.size] = sums.reshape(-1).view(np.int8)

    def _offsets(self, shape: Shape, data_type: DataType) -> Array:
        """Where each weight lies: the formula of the docs."""
        _, directions, inputs, gates, outputs = sizes = _with_gates(shape)
        layer, direction, i, gate, o = np.indices(sizes, sparse=True)
        row, rows, column, columns = (o, outputs, i, inputs) if self.layout == "ldgoi_p" else (i, inputs, o, outputs)
        group = _ROW_GROUP[data_type]
        panel = ((layer * directions + direction) * gates + gate) * -(-columns // 16) + column // 16
        offsets = (panel * _round_up(rows, group) + row - row % group) * 16 + column % 16 * group + row % group
        return np.reshape(offsets, shape)

    def pack(self, program: ProgramBuilder, source: Slot, target: Slot) -> None:
        copy_blocked(program, source, self._panels(target))
        if source.info.data_type is DataType.INT8:
            # As bytes, since int8 weights may lie at any address.
            as_bytes = TensorInfo((self.size - self.offset_compensation,), DataType.UINT8)
            sums = _column_sums(program, source).viewed_as(as_bytes)
            copy_blocked(program, sums, target.viewed_as(as_bytes, self.offset_compensation))

    def unpack(self, program: ProgramBuilder, source: Slot, target: Slot) -> None:
        copy_blocked(program, self._panels(source), target)

    def _panels(self, packed: Slot) -> Slot:
        return packed.viewed_as(packed.info.with_format(_TAGS[self.layout][packed.info.data_type is DataType.INT8]))


def _check_layout(layout: object) -> None:
    if not isinstance(layout, str) or layout not in _TAGS:
        raise InvalidArgumentError(f"layout is {layout!r}; accepted: {', '.join(_TAGS)}")


def _column_sums(program: ProgramBuilder, weights: Slot) -> Slot:
    shape = (*weights.info.shape[:2], 1, *weights.info.shape[3:])
    flat = (math.prod(shape),)
    scaled, sums = (program.temporary(TensorInfo(flat, DataType.INT32)) for _ in range(2))
    floats = program.temporary(TensorInfo(flat))
    program.add(
        specs.CompensateSpec(shape=weights.info.shape, sum_strides=broadcast_strides(shape)), [weights], [scaled]
    )
    # Convolution's factor comes out while the sums are integers, since floats would turn 0 into -0.
    convert(program, scaled, sums, program.constant(np.full(1, -1 / 128, np.float32)))
    convert(program, sums, floats)
    return floats
