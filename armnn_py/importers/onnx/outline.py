"""A large file without its large initializers, which become external data at their own places in it.

Protobuf would hold the file, its parsed copy and the arrays all at once. This way the weights are read just once.
"""

from pathlib import Path
from typing import BinaryIO

import onnx

from armnn_py.errors import ParseError
from armnn_py.importers.onnx.parsing import DAMAGED

_ROUTE = (
    onnx.ModelProto.GRAPH_FIELD_NUMBER,
    onnx.GraphProto.INITIALIZER_FIELD_NUMBER,
    onnx.TensorProto.RAW_DATA_FIELD_NUMBER,
)
_LARGE_BYTES = 2**16
# Protobuf's wire types.
_VARINT, _LENGTH_DELIMITED, _FIXED_BYTES = 0, 2, {1: 8, 5: 4}


def outline(path: Path) -> bytes:
    with path.open("rb") as file:
        return _outline(file, path.name, path.stat().st_size, _ROUTE)


def _outline(file: BinaryIO, name: str, end: int, route: tuple[int, ...]) -> bytes:
    """The message that goes on until `end`. `route` has the numbers of the fields that lead from it to the data."""
    fields, reference = [], onnx.TensorProto()
    while (start := file.tell()) < end:
        key = _read_varint(file)
        size = _read_size(file, key)
        offset = file.tell()
        if offset + size > end:
            raise ParseError(DAMAGED)
        if key >> 3 != route[0] or size < _LARGE_BYTES:
            file.seek(start)
            fields.append(file.read(offset + size - start))
        elif route[1:]:
            inner = _outline(file, name, offset + size, route[1:])
            fields += [_varint(key), _varint(len(inner)), inner]
        else:
            file.seek(offset + size)
            reference.data_location = reference.EXTERNAL
            for entry, value in (("location", name), ("offset", offset), ("length", size)):
                reference.external_data.add(key=entry, value=str(value))
    # Of two values for one field, the later counts.
    return b"".join([*fields, reference.SerializeToString()])


def _read_size(file: BinaryIO, key: int) -> int:
    """Reads on to the bytes that a field still has, and returns their number."""
    number, wire_type = divmod(key, 8)
    if number == 0 or wire_type not in (_VARINT, _LENGTH_DELIMITED, *_FIXED_BYTES):
        raise ParseError(DAMAGED)
    if wire_type in _FIXED_BYTES:
        return _FIXED_BYTES[wire_type]
    value = _read_varint(file)
    return value if wire_type == _LENGTH_DELIMITED else 0


def _read_varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        if not (byte := file.read(1)):
            break
        value |= (byte[0] & 127) << shift
        if byte[0] < 128:
            return value
    raise ParseError(DAMAGED)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
