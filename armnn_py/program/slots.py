"""Where tensors lie: in a recipe that is being built, and in a finished one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.dimensions import is_known


@dataclass(eq=False)
class Storage:
    """One of a recipe's buffers."""

    nbytes: int
    is_temporary: bool = False
    may_forward: bool = False
    constant: Array | None = None
    # A temporary that turned out to need no memory: its bytes are those that start at this slot.
    forwarded: "Slot | None" = None


@dataclass(eq=False)
class Slot:
    """A tensor's place in the recipe that is being built."""

    info: TensorInfo
    _storage: Storage
    _offset_bytes: int = 0

    @property
    def storage(self) -> Storage:
        source = self._storage.forwarded
        return source.storage if source else self._storage

    @property
    def offset_bytes(self) -> int:
        source = self._storage.forwarded
        return self._offset_bytes + (source.offset_bytes if source else 0)

    @property
    def value(self) -> Array | None:
        """The contents, if they are constant."""
        constant = self.storage.constant
        is_fixed = constant is not None and is_known(self.offset_bytes, *self.info.shape)
        return tensor_in(constant, self.offset_bytes, self.info) if constant is not None and is_fixed else None

    def viewed_as(self, info: TensorInfo, offset_bytes: int = 0) -> "Slot":
        return Slot(info, self.storage, self.offset_bytes + offset_bytes)


class Place(NamedTuple):
    buffer: int  # numbered as in cpp/runtime/recipe.hpp
    offset_bytes: int
    info: TensorInfo


def tensor_in(buffer: Array, offset_bytes: int, info: TensorInfo) -> Array:
    if info.nbytes == 0:
        return np.empty(info.buffer_shape, info.data_type.dtype)
    return np.ndarray(info.buffer_shape, info.data_type.dtype, buffer.reshape(-1).view(np.uint8), offset_bytes)
