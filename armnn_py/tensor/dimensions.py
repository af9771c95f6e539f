"""Dimensions that are not known until a model runs.

A `Dimension` stands in a shape in place of an int, so that one `infer` serves loading and planning. Arithmetic works.
A comparison is true only where that is certain: for an unknown size `a == b` and `a != b` can both be false. So write a
check as "if it is wrong, raise", and it passes at load and is made again with real sizes. Tuples compare differently:
use `shapes_differ`. `min`, `max` and `if size:` are not safe on a Dimension; ask `is_known` first.
"""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import cast

from armnn_py.errors import InvalidArgumentError

Shape = tuple[int, ...]
# A tensor held in an order is `numpy.transpose(tensor, order)`.
Order = tuple[int, ...]
_Terms = dict[tuple[str, ...], int]
_MOST_FACTORS = 64


class _MadeUp(str):
    """The name of a size that the model has no name for."""


class _MayBeNegative(_MadeUp):
    """The name of a quotient whose sign is not certain."""


class Dimension:
    """A polynomial in named sizes: each sorted product of names has a coefficient."""

    def __init__(self, terms: _Terms) -> None:
        self.terms = terms

    def __add__(self, other: int) -> int:
        total = Counter(self.terms)
        total.update(_terms_of(other))
        return _from_terms(total)

    def __mul__(self, other: int) -> int:
        total: Counter[tuple[str, ...]] = Counter()
        for (names, factor), (other_names, other_factor) in itertools.product(
            self.terms.items(), _terms_of(other).items()
        ):
            total[tuple(sorted(names + other_names))] += factor * other_factor
        return _from_terms(total)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> int:
        return self * -1

    def __sub__(self, other: int) -> int:
        return self + -other

    def __rsub__(self, other: int) -> int:
        return -self + other

    def __floordiv__(self, other: int) -> int:
        divisor = _terms_of(other)
        if len(divisor) == 1:
            [(names, factor)] = divisor.items()
            # Only the constant term may leave a remainder.
            if all(
                Counter(names) <= Counter(own) and (not own or count % factor == 0) for own, count in self.terms.items()
            ):
                rest = {own: tuple((Counter(own) - Counter(names)).elements()) for own in self.terms}
                return _from_terms({rest[own]: count // factor for own, count in self.terms.items()})
        return _quotient(f"({self})//({other})", cast(int, self), other)

    def __rfloordiv__(self, other: int) -> int:
        return _quotient(f"{other}//({self})", other, cast(int, self))

    def __mod__(self, other: int) -> int:
        return self - self // other * other

    def __rmod__(self, other: int) -> int:
        return other - other // cast(int, self) * cast(int, self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dimension) and self.terms == other.terms

    def __ne__(self, other: object) -> bool:
        return False

    __lt__ = __le__ = __gt__ = __ge__ = __ne__

    def __bool__(self) -> bool:
        return False

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __repr__(self) -> str:
        terms = sorted(self.terms.items(), reverse=True)
        products = ("*".join(names if factor == 1 and names else (str(factor), *names)) for names, factor in terms)
        return "+".join(products).replace("+-", "-")


def _terms_of(size: int) -> _Terms:
    return size.terms if isinstance(size, Dimension) else {(): int(size)}


def _from_terms(terms: _Terms) -> int:
    terms = {names: factor for names, factor in terms.items() if factor}
    if not any(terms):
        return terms.get((), 0)
    # Squaring again and again would make a polynomial that no memory holds.
    is_small = sum(map(len, terms)) <= _MOST_FACTORS and all(abs(factor) < 2**64 for factor in terms.values())
    return cast(int, Dimension(terms)) if is_small else unknown()


def _quotient(expression: str, *operands: int) -> int:
    kind = _MadeUp if all(map(is_size, operands)) else _MayBeNegative
    # Nested names would otherwise double in length with each strided layer.
    return named(kind(f"[{expression}]")) if len(expression) < 200 else unknown()


def is_size(number: int) -> bool:
    """Whether it is sure not to be negative."""
    return all(
        factor >= 0 and not any(isinstance(name, _MayBeNegative) for name in names)
        for names, factor in _terms_of(number).items()
    )


def is_formula(size: int) -> bool:
    """Whether it is a polynomial in the names that a model gives."""
    return not any(isinstance(name, _MadeUp) for names in _terms_of(size) for name in names)


def named(name: str) -> int:
    return _from_terms({(name,): 1})


_serial_numbers = itertools.count()


def unknown() -> int:
    """A size that is not certain to equal any other."""
    return named(_MadeUp(f"?{next(_serial_numbers)}"))


def is_known(*sizes: int) -> bool:
    return not any(isinstance(size, Dimension) for size in sizes)


def shapes_differ(first: Sequence[int], second: Sequence[int]) -> bool:
    return len(first) != len(second) or any(a != b for a, b in zip(first, second))


def broadcast(*shapes: Shape) -> Shape:
    """NumPy's rule."""
    result = []
    for sizes in itertools.zip_longest(*map(reversed, shapes), fillvalue=1):
        distinct = {size for size in sizes if not size == 1}  # noqa: SIM201
        known = {size for size in distinct if is_known(size)}
        if len(known) > 1:
            raise InvalidArgumentError(f"the shapes {' and '.join(map(str, shapes))} do not broadcast")
        candidates = known or distinct or {1}
        result.append(candidates.pop() if len(candidates) == 1 else unknown())
    return tuple(reversed(result))


def dense_strides(shape: Shape) -> Shape:
    """Row-major strides. Like all strides in this package, they count elements."""
    return tuple(itertools.accumulate(shape[:0:-1], int.__mul__, initial=1))[::-1][: len(shape)]
