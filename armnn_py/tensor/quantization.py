"""What the integers of a quantised tensor stand for."""

import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError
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
        scales, offsets = (np.array(value, object).reshape(-1).tolist() for value in (scale, offset))
        for value in scales:
            if not isinstance(value, (float, numbers.Real)) or not 0 < float(value) < math.inf:
                raise InvalidArgumentError(f"the quantisation scale is {value!r}; expected a finite value above 0")
        if axis is None and len(scales) != 1:
            raise InvalidArgumentError(f"the quantisation has {len(scales)} scales; give one, or an axis for them")
        if len(offsets) not in (1, len(scales)):
            raise InvalidArgumentError(f"the quantisation has {len(offsets)} offsets; expected 1 or {len(scales)}")
        offsets = whole_numbers("the quantisation offsets", offsets, -(2**63))
        vars(self).update(
            scales=tuple(map(float, scales)),
            offsets=offsets * len(scales) if len(offsets) == 1 else offsets,
            axis=None if axis is None else whole_number("the quantisation axis", axis),
        )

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
