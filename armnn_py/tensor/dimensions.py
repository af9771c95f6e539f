"""Sizes that are open until a model runs.

A `Dimension` stands in place of an int, so that one `infer` and one `configure` serve all sizes. It is an expression,
which a recipe takes over: cpp/runtime/expression.hpp has the same rules.

- `+ - * // %` work. For `min`, `max` and `a if c else b` there are `minimum`, `maximum` and `choose`.
- `a == b` says whether the two are the same expression, and so are equal at all sizes. It may guard a shortcut.
- `equal(a, b)`, `<`, `<=`, `>` and `>=` give a bool where that is settled, and else a `Dimension` that is 0 or 1. Such
  a condition goes to `choose`, to `require` in conditions.py, or to a builder's `only_if`.
- Whatever needs the number itself, such as `if` or `range`, raises `Unsettled`.
"""

import contextvars
import functools
import itertools
import math
import operator
import re
import weakref
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NoReturn, TypeVar, cast

import numpy as np

from armnn_py.errors import UnsupportedError

Shape = tuple[int, ...]
# A tensor held in an order is `numpy.transpose(tensor, order)`.
Order = tuple[int, ...]
# A polynomial: each product of factors, in the order that they were made, has a coefficient.
_Terms = dict[tuple["Dimension", ...], int]
_Function = TypeVar("_Function", bound=Callable[..., Any])

LOWEST, HIGHEST = -(2**63), 2**63 - 1
# No tensor's axis is longer.
LONGEST = 2**62
# Beyond these, a product or a sum is kept as it was written, and an expression prints as a number.
_MOST_FACTORS, _MOST_TERMS, _MOST_PRINTED = 16, 32, 24

_serial_numbers = itertools.count()
_interned: "weakref.WeakValueDictionary[Hashable, Dimension]" = weakref.WeakValueDictionary()
# While a condition's message is written, it gives the text for each size.
placeholder: contextvars.ContextVar[Callable[["Dimension"], str] | None] = contextvars.ContextVar("", default=None)


def _remembered(function: _Function) -> _Function:
    """A model's layers repeat the same arithmetic, and each is checked several times."""
    return cast(_Function, functools.lru_cache(4096)(function))


class Unsettled(UnsupportedError):
    """Python needs a number where it has an expression."""


class Dimension:
    """Each expression exists once, so equal ones are the same object."""

    __slots__ = ("__weakref__", "high", "is_late", "low", "name", "operands", "operation", "serial", "terms", "weight")
    __array_ufunc__ = None  # so that NumPy's integers leave the arithmetic to this class

    def __init__(self, operation: str, operands: Sequence[Any], low: int, high: int, name: str = "") -> None:
        self.operation, self.operands, self.name, self.serial = operation, tuple(operands), name, next(_serial_numbers)
        self.low, self.high = max(min(low, HIGHEST), LOWEST), max(min(high, HIGHEST), LOWEST)
        parts = [x for x in operands if isinstance(x, Dimension)]
        # It depends on a size that a step writes, and not only on the inputs' shapes.
        self.is_late: bool = any(x.is_late for x in parts)
        self.weight: int = min(1 + sum(x.weight for x in parts), _MOST_PRINTED)
        self.terms: _Terms = {}  # of a "sum", whose operands are all the factors

    @_remembered
    def __add__(self, other: int) -> int:
        terms = dict(_terms_of(self))
        for factors, count in _terms_of(other).items():
            terms[factors] = terms.get(factors, 0) + count
        return _sum(terms) if len(terms) <= _MOST_TERMS else _opaque("add", self, other)

    @_remembered
    def __mul__(self, other: int) -> int:
        if not isinstance(other, Dimension):
            scale = operator.index(other)
            return cast(int, self) if scale == 1 else _sum({key: n * scale for key, n in _terms_of(self).items()})
        (own, factors), (count, others) = _factored(self), _factored(other)
        if len(factors) + len(others) > _MOST_FACTORS:
            return _opaque("multiply", self, other)
        return _sum({tuple(sorted(factors + others, key=_serial)): own * count})

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> int:
        return self * -1

    @_remembered
    def __sub__(self, other: int) -> int:
        return self + -other

    def __rsub__(self, other: int) -> int:
        return -self + other

    @_remembered
    def __floordiv__(self, other: int) -> int:
        return floor_divide(cast(int, self), other)

    def __rfloordiv__(self, other: int) -> int:
        return floor_divide(other, cast(int, self))

    def __mod__(self, other: int) -> int:
        return self - self // other * other

    def __rmod__(self, other: int) -> int:
        return other - other // cast(int, self) * cast(int, self)

    @_remembered
    def __lt__(self, other: int) -> bool:
        return _is_positive(other - cast(int, self))

    @_remembered
    def __gt__(self, other: int) -> bool:
        return _is_positive(self - other)

    def __le__(self, other: int) -> bool:
        return self < other + 1

    def __ge__(self, other: int) -> bool:
        return self > other - 1

    def __bool__(self) -> bool:
        return self.low > 0 or self.high < 0 or self.refuse()

    def refuse(self, *operands: object) -> NoReturn:
        raise Unsettled(f"{self} must be known when the model loads; give the inputs' sizes with shapes=")

    __index__ = __float__ = __truediv__ = __rtruediv__ = __pow__ = __abs__ = refuse

    def __reduce__(self) -> tuple[Any, ...]:
        if self.operation != "variable":
            return _rebuilt, (self.operation, self.operands, self.terms)
        if _interned.get(self.name) is self:
            return named, (self.name,)
        return variable, (self.name, self.low, self.high, self.is_late)

    def __repr__(self) -> str:
        if (text_for := placeholder.get()) is not None:
            return text_for(self)
        if self.operation == "variable" or self.weight >= _MOST_PRINTED:
            return self.name or f"?{self.serial}"
        if self.operation == "floor_divide":
            return f"{_bracketed(self.operands[0])}//{_bracketed(self.operands[1])}"
        if self.operation != "sum":
            return f"{self.operation}({', '.join(map(repr, self.operands))})"
        products = (
            "*".join([*([str(count)] if count != 1 or not factors else []), *map(_bracketed, factors)])
            for factors, count in sorted(self.terms.items(), key=lambda term: not term[0])
        )
        return "+".join(products).replace("+-", "-").replace("-1*", "-")


def unnumbered(text: str) -> str:
    """For a recipe. The numbers that tell sizes without a name apart depend on what the process did before."""
    return re.sub(r"\?\d+", "?", text)


def _bracketed(size: object) -> str:
    return f"({size})" if isinstance(size, Dimension) and size.operation in ("sum", "floor_divide") else str(size)


def _serial(size: Dimension) -> int:
    return size.serial


def variable(name: str = "", low: int = 0, high: int = LONGEST, is_late: bool = False) -> int:
    """A size that is not certain to equal any other, whatever its name."""
    size = Dimension("variable", (), low, high, name)
    size.is_late = is_late
    return cast(int, size)


def unknown() -> int:
    return variable(is_late=True)


def named(name: str) -> int:
    """The one size of this name, as a model's signature shows it."""
    return cast(int, _interned.setdefault(name, cast(Dimension, variable(name))))


def by_name(size: Any) -> int:
    """For a variable, the one that stands for all of its name."""
    return named(size.name) if size.name else cast(int, size)


def is_known(*sizes: int) -> bool:
    return not any(isinstance(size, Dimension) for size in sizes)


def is_late(size: int) -> bool:
    return isinstance(size, Dimension) and size.is_late


def is_size(number: int) -> bool:
    """Whether it is sure not to be negative."""
    return surely(number >= 0)


def is_formula(size: int) -> bool:
    """Whether it is a polynomial in the names that a model gives."""
    return all(part.name or part.operation == "sum" for part in parts_of([size]))


def bounds(size: int) -> tuple[int, int]:
    return (size.low, size.high) if isinstance(size, Dimension) else (int(size), int(size))


def known_divisor(size: int) -> int:
    """A number that divides it at all sizes."""
    return math.gcd(*_terms_of(size).values())


def maybe(condition: int) -> bool:
    """Whether it holds at some sizes, for all that is known."""
    return isinstance(condition, Dimension) or bool(condition)


def surely(condition: int) -> bool:
    return condition.low > 0 if isinstance(condition, Dimension) else bool(condition)


def settle(*sizes: int) -> None:
    """For code that cannot do without the numbers, and that would not notice by itself."""
    for size in sizes:
        operator.index(size)


def _terms_of(size: Any) -> _Terms:
    if not isinstance(size, Dimension):
        return {(): operator.index(size)}
    return size.terms or {(size,): 1}


def _factored(size: Any) -> tuple[int, tuple[Dimension, ...]]:
    """As one product. A sum stays whole in it, so that it can be divided out again."""
    terms = _terms_of(size)
    if len(terms) == 1:
        [(factors, count)] = terms.items()
        return count, factors
    common = math.gcd(*terms.values())
    return common, (cast(Dimension, _sum({factors: count // common for factors, count in terms.items()})),)


def _product_bounds(first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
    corners = [a * b for a in first for b in second]
    return min(corners), max(corners)


def _sum(terms: _Terms) -> int:
    terms = {factors: max(min(count, HIGHEST), LOWEST) for factors, count in terms.items() if count}
    if not any(terms):
        return terms.get((), 0)
    if len(terms) == 1:
        [(factors, count)] = terms.items()
        if len(factors) == 1 and (count == 1 or factors[0].terms):
            return factors[0] * count
    if (size := _interned.get(key := frozenset(terms.items()))) is None:
        low = high = 0
        for factors, count in terms.items():
            ends = count, count
            for factor in factors:
                ends = _product_bounds(ends, (factor.low, factor.high))
            low, high = low + ends[0], high + ends[1]
        size = Dimension("sum", list(dict.fromkeys(x for factors in terms for x in factors)), low, high)
        size.terms = terms
        _interned[key] = size
    return cast(int, size)


def _made(operation: str, operands: Sequence[Any], low: int, high: int) -> int:
    if low == high:
        return low
    key = (operation, *(x if isinstance(x, Dimension) else max(min(int(x), HIGHEST), LOWEST) for x in operands))
    if (size := _interned.get(key)) is None:
        size = _interned[key] = Dimension(operation, key[1:], low, high)
    return cast(int, size)


def _opaque(operation: str, a: Any, b: Any) -> int:
    ends = map(operator.add, bounds(a), bounds(b)) if operation == "add" else _product_bounds(bounds(a), bounds(b))
    return _made(operation, (a, b), *ends)


def _in_order(sizes: Iterable[int]) -> list[int]:
    return sorted(sizes, key=lambda size: size.serial if isinstance(size, Dimension) else HIGHEST)


def floor_divide(a: int, b: int) -> int:
    """`//`, but a divisor of 0 gives 0."""
    if isinstance(b, Dimension):
        (count, factors), (divisor, cancelled) = _factored(a), _factored(b)
        left = list(factors)
        for factor in cancelled:
            if factor in left:
                left.remove(factor)
        if count % divisor == 0 and len(left) == len(factors) - len(cancelled):
            return _sum({tuple(left): count // divisor})
        largest = max(map(abs, bounds(a)))
        return _made("floor_divide", (a, b), 0 if bounds(a)[0] >= 0 and b.low >= 0 else -largest, largest)
    if b <= 0 or not isinstance(a, Dimension):
        return floor_divide(-a, -b) if b < 0 else a // b if b else 0
    whole = {factors: count // b for factors, count in _terms_of(a).items() if not factors or count % b == 0}
    rest = a - _sum(whole) * b
    return _sum(whole) + _made("floor_divide", (rest, b), *(end // b for end in bounds(rest)))


def _is_positive(size: int) -> bool:
    low, high = bounds(size)
    if low > 0 or high <= 0:
        return low > 0
    return cast(bool, size if (low, high) == (0, 1) else _made("is_positive", [size], 0, 1))


def equal(a: int, b: int) -> bool:
    if a is b or not (isinstance(a, Dimension) or isinstance(b, Dimension)):
        return bool(a == b)
    difference = operator.sub(*_in_order((a, b)))
    low, high = bounds(difference)
    if low > 0 or high < 0 or low == high:
        return low == high == 0
    return cast(bool, 1 - difference if (low, high) == (0, 1) else _made("is_zero", [difference], 0, 1))


@_remembered
def minimum(a: int, b: int) -> int:
    if surely(a <= b) or surely(b <= a):
        return a if surely(a <= b) else b
    return _made("minimum", _in_order((a, b)), *map(min, bounds(a), bounds(b)))


@_remembered
def maximum(a: int, b: int) -> int:
    if surely(a <= b) or surely(b <= a):
        return b if surely(a <= b) else a
    return _made("maximum", _in_order((a, b)), *map(max, bounds(a), bounds(b)))


def choose(condition: int, a: int, b: int) -> int:
    """`a if condition else b`"""
    if a == b or surely(condition) or not maybe(condition):
        return a if maybe(condition) else b
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    return _made("choose", (condition, a, b), min(a_low, b_low), max(a_high, b_high))


def choose_among(conditions: Sequence[int], sizes: Sequence[int]) -> int:
    """The size whose condition holds. Exactly one does."""
    result = sizes[-1]
    for condition, size in zip(conditions[-2::-1], sizes[-2::-1]):
        result = choose(condition, size, result)
    return result


def all_of(*conditions: int) -> bool:
    open_ones = [condition for condition in conditions if condition is not True and not surely(condition)]
    if not open_ones:
        return True
    return cast(bool, math.prod(dict.fromkeys(open_ones))) if all(map(maybe, open_ones)) else False


def any_of(*conditions: int) -> bool:
    return cast(bool, sum(dict.fromkeys(conditions))) > 0


def members_of(size: int) -> tuple[int, ...]:
    """The sizes that were broadcast to make this one."""
    return size.operands if isinstance(size, Dimension) and size.operation == "broadcast" else (size,)


def vanishes_with(size: int, other: int) -> bool:
    """Whether `size` is sure to be 0 wherever `other` is, given that sizes which were broadcast do fit."""

    def roots(product: int) -> set[int]:
        factors = cast(tuple[int, ...], _factored(product)[1])
        return {member for factor in factors for member in members_of(factor) if maybe(equal(member, 0))}

    return size == 0 or roots(other) <= roots(size)


@_remembered
def broadcast_size(*sizes: int) -> int:
    """The one that is not 1, of sizes that broadcast."""
    members = _in_order({member for size in sizes for member in members_of(size) if member != 1})
    if len(members) < 2 or is_known(members[-1]):
        return members[-1] if members else 1
    lows, highs = zip(*map(bounds, members))
    return _made("broadcast", members, min(lows), max(highs))


def scaled(size: int, factor_bits: int) -> int:
    """The product with the float32 that has these bits: exact if that is whole, else in float32 and rounded down."""
    if is_known(factor_bits):
        factor = np.uint32(factor_bits % 2**32).view(np.float32)
        if factor > 0 and float(factor).is_integer():
            return size * int(factor)
        if is_known(size):
            with np.errstate(all="ignore"):
                product = float(np.float32(size) * factor)
            return int(min(product, HIGHEST)) if product > 0 else 0
    return _made("scale", (size, factor_bits), 0, HIGHEST)


_OPERATIONS: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "multiply": operator.mul,
    "floor_divide": floor_divide,
    "minimum": minimum,
    "maximum": maximum,
    "is_positive": _is_positive,
    "is_zero": lambda size: equal(size, 0),
    "choose": choose,
    "broadcast": broadcast_size,
    "scale": scaled,
}


def _rebuilt(operation: str, operands: Sequence[int], terms: Mapping[Any, int]) -> int:
    if terms:
        return sum(math.prod(factors, start=count) for factors, count in terms.items())
    return _OPERATIONS[operation](*operands) + 0


def parts_of(sizes: Iterable[object], but: Callable[[Dimension], bool] = lambda size: False) -> list[Dimension]:
    """The expressions in these sizes, each after its operands. Those that `but` picks are left out, with theirs."""
    found: set[Dimension] = set()
    pending = list(sizes)
    while pending:
        if isinstance(size := pending.pop(), Dimension) and size not in found and not but(size):
            found.add(size)
            pending += size.operands
    return sorted(found, key=_serial)


class Substitution:
    """Called with a size, it gives that size with each variable replaced by `value_of(variable)`."""

    def __init__(
        self, value_of: Callable[[int], int], operations: Mapping[str, Callable[..., int]] = _OPERATIONS
    ) -> None:
        """Other `operations` evaluate it on another library's symbols."""
        self._value_of, self._operations = value_of, operations
        self._values: dict[Any, int] = {}

    def __call__(self, size: int) -> int:
        values = self._values
        for part in parts_of([size], but=values.__contains__):
            if part.operation == "variable":
                values[part] = self._value_of(cast(int, part))
            elif part.terms:
                terms = part.terms.items()
                values[part] = sum(math.prod((values[x] for x in factors), start=count) for factors, count in terms)
            else:
                values[part] = self._operations[part.operation](*(values.get(x, x) for x in part.operands)) + 0
        return values.get(size, size)


def shapes_equal(first: Sequence[int], second: Sequence[int]) -> bool:
    """A condition, as `equal` gives one."""
    return len(first) == len(second) and (first == second or all_of(*map(equal, first, second)))


def shapes_differ(first: Sequence[int], second: Sequence[int]) -> bool:
    """Whether they differ at all sizes."""
    return not maybe(shapes_equal(first, second))


def dense_strides(shape: Shape) -> Shape:
    """Row-major strides. Like all strides in this package, they count elements."""
    return tuple(itertools.accumulate(shape[:0:-1], operator.mul, initial=1))[::-1][: len(shape)]
