"""What the integers of a quantised tensor stand for."""

import copy
import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.system.caching import cached_property
from armnn_py.tensor.conditions import require
from armnn_py.tensor.data_type import DataType
from armnn_py.tensor.dimensions import Shape, equal
from armnn_py.tensor.fields import whole_number, whole_numbers


@dataclass(frozen=True, init=False, repr=False)
class Quantization:
    """The real value of a stored integer q is `(q - offset) * scale`.

    With `axis`, there is a scale for each index along that axis, and an offset for each or one for all.
    """

    scales: tuple[float, ...]
    offsets: tuple[int, ...]  # as many as there are scales
    axis: int | None

    def __init__(self, scale: Any, offset: Any = 0, axis: int | None = None) -> None:
        scales, offsets = _checked_scales(scale), _listed(offset)
        if axis is None and len(scales) != 1:
            raise InvalidArgumentError(f"the quantisation has {len(scales)} scales; give one, or an axis for them")
        if len(offsets) not in (1, len(scales)):
            raise InvalidArgumentError(f"the quantisation has {len(offsets)} offsets; expected 1 or {len(scales)}")
        whole = whole_numbers("the quantisation offsets", offsets, -(2**63))
        vars(self).update(
            scales=scales,
            offsets=whole * len(scales) if len(whole) == 1 else whole,
            axis=None if axis is None else whole_number("the quantisation axis", axis),
        )

    @cached_property
    def extremes(self) -> tuple[tuple[float, float], tuple[int, int]]:
        """The least and the greatest scale, and the same of the offsets."""
        scales, offsets = self.scales or (1.0,), self.offsets or (0,)
        return (min(scales), max(scales)), (min(offsets), max(offsets))

    def along(self, axis: int) -> "Quantization":
        """The same scales and offsets for another axis."""
        moved = copy.copy(self)
        vars(moved).update(axis=axis)
        return moved

    @property
    def scale(self) -> float:
        self._check_per_tensor("scale")
        return self.scales[0]

    @property
    def offset(self) -> int:
        self._check_per_tensor("offset")
        return self.offsets[0]

    def _check_per_tensor(self, name: str) -> None:
        if self.axis is not None:
            raise InvalidArgumentError(f"the quantisation is per channel, so it has {name}s and no single {name}")

    def check(self, shape: Shape, data_type: DataType) -> None:
        if data_type.dtype.kind not in "iu":
            raise InvalidArgumentError(f"a {data_type} tensor has no quantisation; only integer ones do")
        if self.axis is not None:
            require(
                self.axis < len(shape) and equal(shape[self.axis], len(self.scales)),
                lambda: (
                    f"the quantisation has {len(self.scales)} scales along axis {self.axis}, but the shape is {shape}"
                ),
            )

    def __repr__(self) -> str:
        if self.axis is None:
            return f"Quantization(scale={self.scale}, offset={self.offset})"
        return f"Quantization(scale={self.scales}, offset={self.offsets}, axis={self.axis})"


def _listed(values: Any) -> list[Any]:
    return (values if type(values) is np.ndarray else np.array(values, object)).reshape(-1).tolist()


def _checked_scales(given: Any) -> tuple[float, ...]:
    scales = _listed(given)
    # There may be thousands, so the usual case has no loop in Python. A NaN would reach the sum.
    if set(map(type, scales)) == {float} and min(scales) > 0 and sum(scales) < math.inf:
        return tuple(scales)
    for value in scales:
        if not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
            raise InvalidArgumentError(f"the quantisation scale is {value!r}; expected a finite value above 0")
    return tuple(map(float, scales))
