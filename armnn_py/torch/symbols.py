"""PyTorch's symbolic sizes as our open ones and back, so that an operator's own `infer` gives a fake tensor's shape."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch

from armnn_py.tensor.dimensions import Substitution, scaled, variable

_FLOAT32_DIGITS = 24


class Symbols:
    def __init__(self, symbols: Mapping[int, Any] | None = None) -> None:
        self._symbols = dict(symbols or {})  # by our variables
        # Gives an expression of ours as one of PyTorch's.
        self.value_of = Substitution(self._symbols.__getitem__, _OPERATIONS)

    def opened(self, value: Any) -> Any:
        """A size or a sequence of them, with a variable for each symbol."""
        if isinstance(value, (list, tuple)):
            return tuple(map(self.opened, value))
        if not isinstance(value, torch.SymInt):
            return value
        self._symbols[size := variable()] = value
        return size


def _scaled(size: Any, factor_bits: int) -> Any:
    """`scaled`, in integers. A graph then holds for all sizes whose product with the factor is rounded alike."""
    numerator, denominator = float(np.int32(factor_bits).view(np.float32)).as_integer_ratio()
    product, half_step = size * numerator, 0
    if product >= 2**_FLOAT32_DIGITS:
        if size >= 2**_FLOAT32_DIGITS or product >= denominator << _FLOAT32_DIGITS - 1:
            return scaled(int(size), factor_bits)
        half_step = 1
        while product >= half_step << _FLOAT32_DIGITS + 1:
            half_step *= 2
    return (product + half_step) // denominator


# A comparison of symbols becomes a guard of the graph.
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "multiply": operator.mul,
    "floor_divide": lambda a, b: a // b if b != 0 else 0,
    "minimum": torch.sym_min,
    "maximum": torch.sym_max,
    "is_positive": lambda size: 1 if size > 0 else 0,
    "is_zero": lambda size: 1 if size == 0 else 0,
    "choose": lambda condition, a, b: a if condition != 0 else b,
    "broadcast": lambda *sizes: next((size for size in sizes if size != 1), 1),
    "scale": _scaled,
}
