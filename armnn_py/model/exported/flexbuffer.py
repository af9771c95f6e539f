"""Dicts, lists and plain values as a FlexBuffer, and back. cpp/c/open.cpp decodes alike, within the same limits."""

import struct
from typing import Any

from armnn_py import _native

# FlexBuffers' numbers for the kinds that a description has.
_NULL, _INT, _FLOAT, _STRING, _MAP, _VECTOR, _BLOB, _BOOL = 0, 1, 3, 5, 9, 10, 25, 26
_SIGNED, _UNSIGNED, _FLOATS = ({struct.calcsize(code): code for code in codes} for codes in ("bhiq", "BHIQ", "fd"))
_LONGEST_KEY = 64


def encode(value: Any) -> bytes:
    from flatbuffers import flexbuffers

    class Builder(flexbuffers.Builder):  # type: ignore[misc]
        def _ReadKey(self, offset: int) -> bytes:
            """The library's own copies all that follows the key, which takes a large model's export seconds."""
            return bytes(self._buf[offset : self._buf.index(0, offset)])

    def add(item: Any) -> None:
        if isinstance(item, dict):
            with builder.Map():
                for key, field in item.items():
                    builder.Key(key)
                    add(field)
        elif isinstance(item, (list, tuple)):
            with builder.Vector():
                for element in item:
                    add(element)
        elif isinstance(item, float):
            builder.Float(item, 8)  # Left to choose a width, it fails on what float32 cannot hold.
        else:
            builder.Add(item)

    builder = Builder()
    add(value)
    return bytes(builder.Finish())


def decode(content: bytes) -> Any:
    """Raises ValueError unless it is one.

    The library's reader for Python has no verifier and no limits, and its time grows with the square of the size.
    """
    try:
        packed_type, width = content[-2:]
        start = len(content) - 2 - width
        return _Decoder(content).values(start, width, bytes([packed_type]), 0)[0]
    except (KeyError, struct.error) as error:
        raise ValueError(f"its description is no valid FlexBuffer: {error!r}") from None


class _Decoder:
    def __init__(self, content: bytes) -> None:
        self._content, self._room = content, len(content)

    def values(self, start: int, width: int, packed_types: bytes, depth: int) -> list[Any]:
        """Those of a vector or a map. A number lies in it, and anything else is an offset back from its place."""
        if depth > _native.Exported.MAX_NESTING:
            raise ValueError(f"its description is nested more than {_native.Exported.MAX_NESTING} deep")
        self._spend(len(packed_types))
        values: list[Any] = []
        for packed, number in zip(packed_types, self._numbers(_SIGNED, start, width, len(packed_types))):
            kind, place = packed >> 2, start + len(values) * width
            if kind in (_NULL, _INT, _BOOL):
                values.append(number if kind == _INT else bool(number) if kind == _BOOL else None)
            elif kind == _FLOAT:
                values += self._numbers(_FLOATS, place, width, 1)
            else:
                values.append(self._sized(kind, place - number % 256**width, 1 << (packed & 3), depth))
        return values

    def _sized(self, kind: int, start: int, width: int, depth: int) -> Any:
        [count] = self._numbers(_UNSIGNED, start - width, width, 1)
        if kind in (_STRING, _BLOB):
            self._spend(count)
            return self._bytes(start, count).decode() if kind == _STRING else self._bytes(start, count)
        if kind not in (_VECTOR, _MAP):
            raise ValueError("its description holds a value of an unknown kind")
        values = self.values(start, width, self._bytes(start + count * width, count), depth + 1)
        return values if kind == _VECTOR else dict(zip(self._keys(start, width, count), values))

    def _keys(self, map_start: int, map_width: int, count: int) -> list[str]:
        offset, width = self._numbers(_UNSIGNED, place := map_start - 3 * map_width, map_width, 2)
        offsets = self._numbers(_UNSIGNED, place - offset, width, count)
        starts = (place - offset + n * width - back for n, back in enumerate(offsets))
        return [self._content[n : self._content.index(0, n, n + _LONGEST_KEY + 1)].decode() for n in starts]

    def _numbers(self, codes: dict[int, str], start: int, width: int, count: int) -> tuple[Any, ...]:
        return struct.unpack(f"<{count}{codes[width]}", self._bytes(start, count * width))

    def _bytes(self, start: int, count: int) -> bytes:
        if not 0 <= start <= len(self._content) - count:
            raise ValueError("its description points outside itself")
        return self._content[start : start + count]

    def _spend(self, amount: int) -> None:
        """Parts may be shared, so a small buffer could unfold into any amount."""
        self._room -= amount
        if self._room < 0:
            raise ValueError("its description repeats itself")
