"""The fixed-point arithmetic of TFLite's reference kernels, on NumPy's int64."""

from typing import Any, NamedTuple

import numpy as np

from armnn_py.tensor import Array


def high_product(a: Any, b: Any, bits: int = 31) -> Array:
    """a·b / 2^bits, with ties rounded up."""
    return np.asarray((np.asarray(a, np.int64) * b + (1 << bits - 1)) >> bits)


def shifted_right(x: Array, count: Any) -> Array:
    """x / 2^count, with ties rounded away from zero."""
    return np.asarray(np.sign(x) * ((np.abs(x) + (np.int64(1) << count >> 1)) >> count))


class Multiplier(NamedTuple):
    """The factors `mantissa · 2^(exponent − 31)`."""

    mantissa: Array
    exponent: Array

    @classmethod
    def of(cls, factors: Any) -> "Multiplier":
        fraction, exponent = np.frexp(np.clip(np.asarray(factors, np.float64), -(2.0**30 - 1), 2.0**30 - 1))
        mantissa = np.trunc(fraction * 2**31 + np.copysign(0.5, fraction)).astype(np.int64)
        carry = mantissa == 2**31
        exponent = exponent.astype(np.int64) + carry
        vanishes = exponent < -31
        return cls(np.where(vanishes, 0, mantissa >> carry), np.where(vanishes, -31, exponent))

    def times(self, x: Array) -> Array:
        """Rounds twice. What 32 bits cannot hold saturates."""
        raised = np.clip(np.asarray(x, np.int64) << np.maximum(self.exponent, 0), -(2**31), 2**31 - 1)
        return shifted_right(high_product(raised, self.mantissa), np.maximum(-self.exponent, 0))

    def divided_by(self, count: int) -> "Multiplier":
        """As TFLite's mean has it: rounded down, and not normalised again."""
        shift = np.minimum(min(count.bit_length() - 1, 32), 31 + self.exponent)
        return Multiplier((self.mantissa << shift) // count, self.exponent - shift)


# exp(−2^k) for k from −2 to 4, with 31 bits of fraction.
_EXPONENTIALS = (1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242)
_EXP_OF_MINUS_AN_EIGHTH, _THIRD = 1895147668, 715827883


def exponential(x: Array) -> Array:
    """exp(x) with 31 bits of fraction, for x ≤ 0 with 26."""
    quarter = 1 << 24
    rest = (x & quarter - 1) - quarter
    # A Taylor series around −1/8 for the last quarter, then a factor for each bit of the whole quarters.
    d = (rest << 5) + (1 << 28)
    square = high_product(d, d)
    higher = high_product(shifted_right(high_product(square, square), 2) + high_product(square, d), _THIRD)
    y = _EXP_OF_MINUS_AN_EIGHTH + high_product(d + shifted_right(higher + square, 1), _EXP_OF_MINUS_AN_EIGHTH)
    for bit, factor in enumerate(_EXPONENTIALS):
        y = np.where((rest - x) & quarter << bit, high_product(y, factor), y)
    return np.where(x == 0, 2**31 - 1, y)


def reciprocal(x: Array) -> tuple[Array, Array]:
    """For x above 0, 2^(n − 1) / x with 31 bits of fraction, and n: the number of bits in x."""
    length = np.frexp(x)[1].astype(np.int64)
    half = (x << 32 - length) >> 1
    # Newton's iteration for 1 / half, from 48/17 − 32/17 · half, with 29 bits of fraction.
    y = 1515870810 + high_product(half, -1010580540)
    for _ in range(3):
        y = y + (high_product(y, (1 << 29) - high_product(half, y)) << 2)
    return np.minimum(y << 1, 2**31 - 1), length
