"""Readers for the fields of formats and quantisations, which come from callers and from JSON."""

import numbers
import operator
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError

_FLOAT32 = np.finfo(np.float32)


def whole_number(name: str, value: Any, lowest: int = 0) -> int:
    if not isinstance(value, numbers.Integral) or not lowest <= operator.index(value) < 2**63:
        bound = f"from {lowest} and " if lowest > -(2**63) else ""
        raise InvalidArgumentError(f"{name} is {value!r}; expected a whole number {bound}not beyond 2^63")
    return operator.index(value)


def whole_numbers(name: str, values: Any, lowest: int = 0) -> tuple[int, ...]:
    are_plain = type(values) in (list, tuple) and set(map(type, values)) <= {int}
    if are_plain and lowest <= min(values, default=lowest) and max(values, default=0) < 2**63:
        return tuple(values)  # A quantisation may have thousands.
    item = f"an item of {name} {values!r}"
    try:
        return tuple(whole_number(item, value, lowest) for value in values)
    except TypeError:
        raise InvalidArgumentError(f"{name} is {values!r}; expected a sequence of whole numbers") from None


def positive_float32(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or not float(_FLOAT32.tiny) <= float(value) <= float(_FLOAT32.max):
        raise InvalidArgumentError(f"{name} is {value!r}; expected a finite float32 value above 0")
    return float(np.float32(float(value)))
