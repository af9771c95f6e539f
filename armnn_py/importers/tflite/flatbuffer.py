"""Reads the tables of a flatbuffer by the names of their fields.

schema.py gives each field its slot, form and default. A form is a letter of `struct`, a table's name, "string" or
"union", and is in brackets for a vector. What lies outside the file raises IndexError, ValueError or `struct.error`.
"""

import struct
from typing import Any

import numpy as np

from armnn_py.importers.tflite.schema import ENUMERATIONS, TABLES

_SCALARS = {letter: struct.Struct(f"<{letter}") for letter in "?bBhHiIqQfd"}
_NO_NUMBERS = np.empty(0, np.uint8)


def names_of(enumeration: str) -> dict[int, str]:
    return dict(ENUMERATIONS[enumeration])


def numbers_of(enumeration: str) -> dict[str, int]:
    return {name: number for number, name in ENUMERATIONS[enumeration].items()}


class Table:
    """`offset` is where the offset to the table lies, which for the root is at 0."""

    def __init__(self, kind: str, content: bytes, offset: int = 0) -> None:
        self.fields, self._content = TABLES.get(kind, {}), content
        self._start = self._follow(offset)
        self._slots = self._start - self._number("i", self._start)
        self._slots_size = self._number("H", self._slots)

    def __getitem__(self, field: str) -> Any:
        """A vector of numbers is an array. An absent vector or string is empty, and an absent table is None."""
        return self.at(*self.fields[field])

    def member(self, field: str, union: str) -> "Table | None":
        """The table in a union. None if there is none, or if it is of a kind that the schema lacks."""
        kind = ENUMERATIONS[union].get(self[f"{field}_type"], "")
        return self.at(self.fields[field][0], kind) if kind in TABLES else None

    def at(self, slot: int, form: str, default: object = None) -> Any:
        distance = self._number("H", self._slots + slot) if slot < self._slots_size else 0
        if form in _SCALARS:
            return self._number(form, self._start + distance) if distance else default
        if form != "string" and form[0] != "[":
            return Table(form, self._content, self._start + distance) if distance else None
        first = self._follow(self._start + distance) + 4 if distance else 0
        count, item = self._number("I", first - 4) if distance else 0, form[1:-1]
        if item in _SCALARS:
            return np.frombuffer(self._content, f"<{item}", count, first) if distance else _NO_NUMBERS
        if first + count >= len(self._content) and count:
            raise IndexError
        if form == "string":
            return self._content[first : first + count].decode(errors="replace")
        return [Table(item, self._content, first + 4 * index) for index in range(count)]

    def _follow(self, position: int) -> int:
        return position + int(self._number("I", position))

    def _number(self, letter: str, position: int) -> Any:
        if position < 0:
            raise IndexError
        return _SCALARS[letter].unpack_from(self._content, position)[0]
