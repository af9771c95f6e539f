"""The description of a tensor, apart from its memory."""

import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass

from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor.data_type import DataType
from armnn_py.tensor.dimensions import Dimension, Shape

MAX_RANK = 12


@dataclass(frozen=True)
class Quantization:
    """The real value of a stored integer q is `(q - offset) * scale`."""

    scale: float
    offset: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.scale < math.inf:
            raise InvalidArgumentError(f"the quantisation scale is {self.scale}; expected a finite value above 0")


@dataclass(frozen=True, init=False, repr=False)
class TensorInfo:
    """A shape, a data type and a quantisation.

    `constant` promises that the contents never change, so that a workload may pack them once, when it is configured.
    """

    shape: Shape
    data_type: DataType
    quantization: Quantization | None
    constant: bool

    def __init__(
        self,
        shape: Iterable[int],
        data_type: object = DataType.FLOAT32,
        *,
        quantization: Quantization | None = None,
        constant: bool = False,
    ) -> None:
        vars(self).update(
            shape=_checked_shape(shape),
            data_type=DataType.of(data_type),
            quantization=quantization,
            constant=bool(constant),
        )
        if quantization is not None and self.data_type.dtype.kind not in "iu":
            raise InvalidArgumentError(f"a {self.data_type} tensor has no quantisation; only integer ones do")
        if math.prod(size for size in self.shape if size) * self.data_type.itemsize >= 2**63:
            raise InvalidArgumentError(f"a {self.data_type} tensor of shape {self.shape} is beyond 2^63 bytes")

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.data_type.itemsize

    def with_shape(self, shape: Iterable[int]) -> "TensorInfo":
        """A tensor of the same type and quantisation, which is not constant."""
        return TensorInfo(shape, self.data_type, quantization=self.quantization)

    def __str__(self) -> str:
        return f"{self.data_type} {self.shape}" + (f" with {self.quantization}" if self.quantization else "")

    def __repr__(self) -> str:
        extras = "".join(f", {name}={value}" for name in ("quantization", "constant") if (value := getattr(self, name)))
        return f"TensorInfo({self.shape}, {self.data_type}{extras})"


def _checked_shape(sizes: Iterable[int]) -> Shape:
    try:
        shape = tuple(size if isinstance(size, Dimension) else operator.index(size) for size in sizes)
    except TypeError:
        raise InvalidArgumentError(f"the shape is {sizes!r}; expected a sequence of whole numbers") from None
    if len(shape) > MAX_RANK:
        raise InvalidArgumentError(f"the shape has {len(shape)} dimensions; at most {MAX_RANK} are accepted")
    if any(size < 0 for size in shape):
        raise InvalidArgumentError(f"the shape {shape} has a negative dimension")
    return shape
