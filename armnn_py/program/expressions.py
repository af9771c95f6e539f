"""Numbers the open sizes of a recipe, as the list of expressions that cpp/runtime/expression.hpp evaluates."""

import functools
from collections.abc import Mapping
from typing import Any

from armnn_py import _native
from armnn_py.tensor.dimensions import Dimension, parts_of

# A number, or the place of an expression if it is open.
_Quantity = tuple[int, bool]


class Expressions:
    def __init__(self, definitions: Mapping[Any, int]) -> None:
        """`definitions` has the variables that stand for other expressions."""
        self.listed: list[tuple[int, tuple[_Quantity, ...]]] = []
        self.variables: dict[Any, int] = {}
        self._sizes: dict[Dimension, _Quantity] = {}
        self._places: dict[tuple[str, tuple[_Quantity, ...]], int] = {}
        for variable, size in definitions.items():
            self.variables[variable] = self.number_of(size)
            self._sizes[variable] = self.variables[variable], True

    def number_of(self, size: Any) -> int:
        if size not in self._sizes:
            for part in parts_of([size], but=self._sizes.__contains__):
                self._sizes[part] = self._lowered(part)
        return self._sizes[size][0]

    def _lowered(self, size: Dimension) -> _Quantity:
        if size.operation == "variable":
            self.variables[size] = self._append("variable", ())
            return self.variables[size], True
        if size.terms:
            products = [
                self._chain(
                    "multiply", [*(self._sizes[x] for x in factors), *[(count, False)] * (count != 1 or not factors)]
                )
                for factors, count in size.terms.items()
            ]
            return self._chain("add", products)
        operands = [self._sizes[x] if isinstance(x, Dimension) else (x, False) for x in size.operands]
        if size.operation == "broadcast":
            return self._chain("broadcast", operands)
        return self._applied(size.operation, *operands)

    def _chain(self, operation: str, operands: list[_Quantity]) -> _Quantity:
        return functools.reduce(functools.partial(self._applied, operation), operands)

    def _applied(self, operation: str, *operands: _Quantity) -> _Quantity:
        if (operation, operands) not in self._places:
            self._places[operation, operands] = self._append(operation, operands)
        return self._places[operation, operands], True

    def _append(self, operation: str, operands: tuple[_Quantity, ...]) -> int:
        self.listed.append((_native.SIZE_OPERATIONS.index(operation), operands))
        return len(self.listed) - 1
