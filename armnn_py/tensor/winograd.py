"""Weights of a 3×3 convolution after Winograd's transform, `U = G w Gᵀ`, in oneDNN's four orders."""

import dataclasses
from math import prod

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor.blocked import BlockedFormat
from armnn_py.tensor.data_type import Array, DataType
from armnn_py.tensor.dimensions import Shape
from armnn_py.tensor.fields import positive_float32, whole_number
from armnn_py.tensor.format import MemoryFormat

# From the outermost. u and v are U's row and column; o splits into OB, O2 and ob, and i into IB, I2 and ib.
_ORDERS = {
    "aaOIoi": "u v OB O2 IB I2 ob ib",
    "aaOio": "u v OB O2 IB I2 ib ob",
    "aaOBiOo": "u v OB IB I2 ib O2 ob",
    "OBaaIBOIio": "OB u v IB O2 I2 ib ob",
}
_AXES = {"u": 0, "v": 1, "OB": 2, "O2": 2, "ob": 2, "IB": 3, "I2": 3, "ib": 3}


def weight_transform(alpha: int) -> Array:
    """G in float64. For alpha 6 the points are 0, ±5/8, ±3/2 and ∞, which lose less precision than ±1 and ±2."""
    if alpha == 4:
        return np.array([[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]])
    # The powers and products are exact, so each entry is rounded once.
    points = [eighths / 8 for eighths in (0, 5, -5, 12, -12)]
    rows = [[p**power / prod(p - q for q in points if q != p) for power in range(3)] for p in points]
    return np.array([*rows, [0, 0, 1]], np.float64) + 0.0  # without -0


@dataclasses.dataclass(frozen=True)
class WinogradFormat(MemoryFormat, kind="wino"):
    """For weights of logical shape (O, I, 3, 3). `OBaaIBOIio` is F(4×4, 3×3); the other orders are F(2×2, 3×3).

    `oc` and `ic` count channels with their zero padding, `oc_block` and `ic_block` the channels of a block, and
    `oc2_block` and `ic2_block` the blocks of a group. int8 weights, in `aaOIoi` only, are scaled by `adj_scale` as
    well, and followed by an int32 compensation of shape (alpha, alpha, oc).
    """

    wino_format: str
    _: dataclasses.KW_ONLY
    oc: int
    ic: int
    oc_block: int = 1
    ic_block: int = 1
    oc2_block: int = 1
    ic2_block: int = 1
    adj_scale: float = 1.0

    r = 3

    def __post_init__(self) -> None:
        if not isinstance(self.wino_format, str) or self.wino_format not in _ORDERS:
            raise InvalidArgumentError(f"wino_format is {self.wino_format!r}; accepted: {', '.join(_ORDERS)}")
        fields = vars(self)
        fields["adj_scale"] = positive_float32("adj_scale", self.adj_scale)
        for side in ("oc", "ic"):
            names = side, f"{side}_block", f"{side}2_block"
            count, block, group = values = [whole_number(name, fields[name], 1) for name in names]
            fields.update(zip(names, values))
            if count % (block * group):
                raise InvalidArgumentError(
                    f"{side} is {count}; expected a multiple of {side}_block × {side}2_block, {block} × {group}"
                )

    @property
    def alpha(self) -> int:
        """The side of U."""
        return 6 if self.wino_format == "OBaaIBOIio" else 4

    def planes(self, side: int) -> BlockedFormat:
        """This order, for a tensor with the axes u, v, o and i. With a side of alpha, that is the buffer itself."""
        sizes = {"u": side, "v": side}
        sizes |= {"OB": self.oc // self.oc2_block // self.oc_block, "O2": self.oc2_block, "ob": self.oc_block}
        sizes |= {"IB": self.ic // self.ic2_block // self.ic_block, "I2": self.ic2_block, "ib": self.ic_block}
        # One tile holds it all.
        blocks = [(sizes[name], _AXES[name]) for name in _ORDERS[self.wino_format].split()]
        return BlockedFormat.dense((side, side, self.oc, self.ic), range(4), blocks)

    @property
    def compensation_offset(self) -> int:
        """In bytes."""
        return self.alpha**2 * self.oc * self.ic

    def check(self, shape: Shape, data_type: DataType) -> None:
        if len(shape) != 4 or shape[2:] != (3, 3) or not (0 < shape[0] <= self.oc and 0 < shape[1] <= self.ic):
            raise InvalidArgumentError(
                f"the shape is {shape}; these Winograd weights take (1 to {self.oc}, 1 to {self.ic}, 3, 3)"
            )
        if data_type is not DataType.FLOAT32 and (data_type, self.wino_format) != (DataType.INT8, "aaOIoi"):
            raise InvalidArgumentError(
                f"the data type is {data_type}; Winograd weights are float32, or int8 in the order aaOIoi"
            )

    def nbytes(self, shape: Shape, data_type: DataType) -> int:
        return self.alpha**2 * self.oc * (self.ic + 4 if data_type is DataType.INT8 else self.ic * 4)

    def read(self, buffer: Array, shape: Shape) -> Array:
        """Undoes the transform, in float64."""
        if buffer.dtype != np.float32:
            return super().read(buffer, shape)
        inverse = np.linalg.pinv(weight_transform(self.alpha))
        transformed = self.planes(self.alpha).read(buffer, (self.alpha, self.alpha, *shape[:2]))
        return np.asarray(inverse @ transformed.transpose(2, 3, 0, 1) @ inverse.T)

    def write(self, buffer: Array, values: Array) -> None:
        """For int8, `values` are scaled but not yet rounded."""
        g = weight_transform(self.alpha)
        transformed = (g @ values @ g.T).transpose(2, 3, 0, 1)
        if buffer.dtype == np.int8:
            transformed = np.nan_to_num(np.rint(transformed * self.adj_scale)).clip(-128, 127)
            sums = np.zeros((self.alpha, self.alpha, self.oc), np.int32)
            sums[:, :, : len(values)] = -128 * transformed.sum(3).astype(np.int64)
            # That element of an input tile is a plain sum of unsigned values, which needs no shift.
            sums[1, 1] = 0
            buffer[self.compensation_offset :][: sums.nbytes] = sums.reshape(-1).view(np.int8)
        self.planes(self.alpha).write(buffer, transformed)
