"""The fixed-point arithmetic of TFLite's reference kernels, on NumPy's int64."""

import functools
from typing import Any, NamedTuple

import numpy as np

from armnn_py.tensor import Array

_INT32 = (-(2**31), 2**31 - 1)


def high_product(a: Any, b: Any, bits: int = 31) -> Array:
    """a·b / 2^bits, with ties rounded up."""
    return np.asarray((np.asarray(a, np.int64) * b + (1 << bits - 1)) >> bits)


def shifted_right(x: Array, count: Any) -> Array:
    """x / 2^count, with ties rounded away from zero."""
    half = np.int64(1) << count >> 1
    return np.asarray(x + (half - ((x < 0) & (half > 0))) >> count)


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
        """Rounds twice. What the shift to the left takes beyond 32 bits saturates."""
        x = np.asarray(x, np.int64)
        if np.any(self.exponent > 0):
            x = np.where(self.exponent > 0, np.clip(np.clip(x, *_INT32) << np.maximum(self.exponent, 0), *_INT32), x)
        if _INT32[0] <= x.min(initial=0) and x.max(initial=0) <= _INT32[1]:
            product = high_product(x, self.mantissa)
        else:  # in two parts, since such a sum has no product within 64 bits
            product = (x >> 31) * self.mantissa + high_product(x & 2**31 - 1, self.mantissa)
        return shifted_right(product, np.maximum(-self.exponent, 0))

    def times_short(self, x: Array) -> Array:
        """As TFLite multiplies 64-bit sums: by 15 bits of the mantissa, and rounded once, with ties up."""
        mantissa, shift = np.minimum(high_product(self.mantissa, 1, 16), 2**15 - 1), 15 - self.exponent
        right = np.maximum(shift, 0)
        product = np.clip(x, -(2**48), 2**48) * mantissa + (np.int64(1) << right >> 1) >> right
        return np.asarray(np.clip(np.clip(product, *_INT32) << right - shift, *_INT32))

    def doubled(self, times: Any) -> "Multiplier":
        return Multiplier(self.mantissa, np.clip(self.exponent + times, -62, 31))

    def divided_by(self, count: int) -> "Multiplier":
        """As TFLite's mean has it: rounded down, and not normalised again."""
        shift = np.minimum(min(count.bit_length() - 1, 32), 31 + self.exponent)
        return Multiplier((self.mantissa << shift) // count, self.exponent - shift)


# exp(−2^k) for k from −2 to 4, with 31 bits of fraction.
_EXPONENTIALS = (1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242)
_EXP_OF_MINUS_AN_EIGHTH, _THIRD = 1895147668, 715827883


def _narrowed(constant: int, bits: int) -> Array:
    """A constant of 32-bit arithmetic, for that with `bits` and a sign."""
    return shifted_right(np.asarray(constant), 31 - bits)


def exponential(x: Array, fraction: int = 26, bits: int = 31) -> Array:
    """exp(x) with `bits` of fraction, for x ≤ 0 with `fraction` bits of it."""
    product, one = functools.partial(high_product, bits=bits), 2**bits - 1
    quarter, centre = 1 << fraction - 2, _narrowed(_EXP_OF_MINUS_AN_EIGHTH, bits)
    rest = (x & quarter - 1) - quarter
    # A Taylor series around −1/8 for the last quarter, then a factor for each bit of the whole quarters.
    d = (rest << bits - fraction) + (1 << bits - 3)
    square = product(d, d)
    higher = product(shifted_right(product(square, square), 2) + product(square, d), _narrowed(_THIRD, bits))
    y = np.minimum(centre + product(d + shifted_right(higher + square, 1), centre), one)
    for bit, factor in enumerate(_EXPONENTIALS):
        y = np.where((rest - x) & quarter << bit, product(y, _narrowed(factor, bits)), y)
    return np.where(x == 0, one, np.where(x < -(32 << fraction), 0, y))


def _inverse(half: Array, bits: int) -> Array:
    """Newton's iteration for 1 / half, from 48/17 − 32/17 · half. The result has 2 bits less of fraction."""
    y = _narrowed(1515870810, bits) + high_product(half, _narrowed(-1010580540, bits), bits)
    for _ in range(3):
        y = y + (high_product(y, (1 << bits - 2) - high_product(half, y, bits), bits) << 2)
    return np.asarray(y)


def reciprocal(x: Array) -> tuple[Array, Array]:
    """For x above 0, 2^(n − 1) / x with 31 bits of fraction, and n: the number of bits in x."""
    length = np.frexp(x)[1].astype(np.int64)
    return np.minimum(_inverse((x << 32 - length) >> 1, 31) << 1, 2**31 - 1), length


def logarithm(x: Array) -> Array:
    """ln(x) with 26 bits of fraction, for x ≥ 1 with 19: a power of √2, and a rational function of what is left."""
    root_of_half, fourth_root_of_half, quarter, one = 1518500250, 1805811301, 1 << 23, 2**31 - 1
    halvings = np.maximum(np.frexp(x)[1].astype(np.int64) - 31, 0)
    x = x >> halvings
    length, lower_length = (np.frexp(y)[1].astype(np.int64) for y in (x, high_product(x, root_of_half)))
    rest = np.minimum(np.minimum(high_product(x << 31 - length, root_of_half) << 1, x << 31 - lower_length), one)
    power = np.maximum((length - 20 << 25) + quarter, (lower_length - 19 << 25) - quarter) + (halvings << 25)
    mean, gap = (rest + fourth_root_of_half + 1) >> 1, 2 * (rest - fourth_root_of_half)
    square = high_product(gap, gap)
    above = high_product(gap, rest) + high_product(high_product(gap, square), 117049297)
    below = high_product(mean, 1057819769 + gap + high_product(square, 127690142)) + high_product(gap, 638450708)
    inverse = np.minimum(_inverse((below + 2**31) >> 1, 31) << 1, one)
    return np.asarray((high_product(power, 1488522236) + high_product(shifted_right(above, 6), inverse)) << 1)


def inverse_root(x: Array) -> Multiplier:
    """1 / sqrt(x) for whole x, by Newton's iteration with 28 bits of fraction on x brought to 28 or 29 bits."""
    pairs = (np.frexp(x)[1].astype(np.int64) - 28) >> 1
    half, y = shifted_right(x << np.maximum(-1 - 2 * pairs, 0) >> np.maximum(1 + 2 * pairs, 0), 1), np.asarray(1 << 28)
    for _ in range(5):
        cube = high_product(high_product(y, y), y) << 6
        y = (high_product(3 << 27, y) - high_product(half, cube)) << 3
    root_of_half, shift = 1518500250, 11 + pairs
    mantissa = high_product(y, root_of_half) << np.maximum(-shift, 0)
    return Multiplier(np.where(x <= 1, 2**31 - 1, mantissa), -np.maximum(shift, 0))


def _twice_sigmoid(fraction: int) -> tuple[Array, Array]:
    """Every int16 in the order of its unsigned bits, and 2 / (1 + exp(−|x|)) with 13 bits of fraction."""
    x = np.arange(2**16).astype(np.int16).astype(np.int64)
    return x, _inverse((exponential(-np.abs(x), fraction, 15) + 2**15) >> 1, 15)


@functools.cache
def sigmoid_table(fraction: int) -> Array:
    """For each int16 with so many bits of fraction, the sigmoid with 15."""
    x, twice = _twice_sigmoid(fraction)
    upper = np.minimum(twice << 1, 2**15 - 1)
    return np.asarray(np.select([x > 0, x < 0], [upper, 2**15 - 1 - upper], 2**14), np.int16)


@functools.cache
def tanh_table(fraction: int) -> Array:
    """The same for tanh(x), which is 2 · sigmoid(2x) − 1."""
    x, twice = _twice_sigmoid(fraction - 1)
    return np.asarray(np.sign(x) * np.minimum((twice - 2**13) << 2, 2**15 - 1)).astype(np.int16)
