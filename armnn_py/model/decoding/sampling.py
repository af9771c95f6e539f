"""Draws a token from logits. After our own softmax all is in integers, so the token is the same on every CPU."""

import math
import numbers
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from armnn_py import _native, ops
from armnn_py.errors import InvalidArgumentError
from armnn_py.system.tracing import untraced
from armnn_py.tensor import Array
from armnn_py.tensor.digest import sha256

# A probability counts in steps of one part in this.
_WHOLE = 2**36


@dataclass(frozen=True)
class Sampler:
    temperature: float
    top_p: float
    seed: int

    def __post_init__(self) -> None:
        if not (isinstance(self.temperature, numbers.Real) and 0 <= self.temperature < math.inf):
            raise InvalidArgumentError(f"temperature is {self.temperature!r}; expected a finite number of 0 or more")
        if not (isinstance(self.top_p, numbers.Real) and 0 < self.top_p <= 1):
            raise InvalidArgumentError(f"top_p is {self.top_p!r}; expected a number above 0, and at most 1")
        if not (isinstance(self.seed, numbers.Integral) and 0 <= self.seed < 2**64):
            raise InvalidArgumentError(f"seed is {self.seed!r}; expected a whole number from 0 to 2^64 - 1")

    @untraced
    def draw(self, logits: Array, position: int) -> int:
        """Each position has a random number of its own."""
        with _native.StandardFloatMode(), np.errstate(over="ignore"):
            best = int(logits.argmax())
            if not np.isfinite(logits[best]):
                raise InvalidArgumentError(f"the model gave {logits[best]} as the best logit for position {position}")
            if self.temperature == 0:
                return best
            scaled = ((logits.astype(np.float64) - logits[best]) / float(self.temperature)).astype(np.float32)
            weights = (ops.softmax(scaled, threads=1) * np.float32(_WHOLE)).astype(np.int64)
        ends = np.cumsum(weights if self.top_p == 1 else self._nucleus(weights))
        fraction = int(sha256([f"{int(self.seed)} {position}".encode()])[:16], 16)
        return int(np.searchsorted(ends, fraction * int(ends[-1]) >> 64, "right"))

    def _nucleus(self, weights: Array) -> Array:
        """Keeps the fewest of the largest weights that make up `top_p`, and any that equal the last of them."""
        total = int(weights.sum())
        needed = math.ceil(Fraction(float(self.top_p)) * total)
        # The rest cannot add up to what is left out, and need no sorting.
        falling = np.sort(weights[weights >= (total - needed) // weights.size])[::-1]
        return np.where(weights >= falling[np.searchsorted(np.cumsum(falling), needed)], weights, 0)
