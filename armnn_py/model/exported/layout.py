"""The bytes of an exported file: a header, the description and the data. cpp/exported/format.hpp draws them."""

import struct
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from armnn_py import _native
from armnn_py.errors import TooLargeError
from armnn_py.model.exported import flexbuffer
from armnn_py.tensor import Array, DataType, TensorInfo

Record = dict[str, Any]
_ALIGNMENT = _native.Exported.ALIGNMENT


def is_exported(header: bytes) -> bool:
    return header.startswith(_native.Exported.MAGIC)


class Data:
    """Gathers the arrays that follow the description. It does not copy them."""

    def __init__(self) -> None:
        self.parts: list[memoryview] = []
        self.nbytes = 0

    def add(self, array: Array) -> Record:
        padding = bytes(-self.nbytes % _ALIGNMENT)
        self.parts += [memoryview(padding), np.ascontiguousarray(array).reshape(-1).view(np.uint8).data]
        self.nbytes += len(padding) + array.nbytes
        return {"offset": self.nbytes - array.nbytes, "bytes": array.nbytes}

    def add_tensor(self, array: Array) -> Record:
        return {"type": str(DataType.of(array.dtype)), "shape": array.shape} | self.add(array)


def tensor_in(file: _native.Exported, record: Mapping[str, Any]) -> Array:
    """What `add_tensor` has stored."""
    info = TensorInfo(record["shape"], record["type"])
    return file.block(record).view(info.data_type.dtype).reshape(info.shape)


def parts_of_file(description: Record, data: Data) -> Iterator[bytes | memoryview]:
    encoded = flexbuffer.encode(description)
    if len(encoded) > (most := _native.Exported.MAX_DESCRIPTION_BYTES):
        raise TooLargeError(f"the model's steps take {len(encoded):,} bytes; an exported file may have {most:,}")
    yield (_native.Exported.MAGIC + struct.pack("<qq", len(encoded), data.nbytes)).ljust(_ALIGNMENT, b"\0")
    yield encoded + bytes(_ALIGNMENT - len(encoded) % _ALIGNMENT)
    yield from data.parts


def decoded(content: Array) -> _native.Exported:
    description, data = _native.Exported.parts_of(content)
    return _native.Exported(flexbuffer.decode(description.tobytes()), data)
