"""The arrays of a decoder's key-value cache."""

import math
from collections.abc import Mapping

from armnn_py.errors import UnsupportedError
from armnn_py.graph.definition import Signature
from armnn_py.model.decoding.conventions import TOKEN_AXIS
from armnn_py.system.limits import MemoryBudget, check_room
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.dimensions import is_known
from armnn_py.tensor.handle import empty

_LEAST_CAPACITY = 64


class Cache:
    """`names` has the output for each input. An array may have more rows than there are tokens."""

    def __init__(self, signature: Signature, names: Mapping[str, str], budget: MemoryBudget) -> None:
        self.names, self._budget = names, budget
        self._infos = {x: _settled(x, signature.inputs[x], signature.outputs[y]) for x, y in names.items()}
        self.arrays: dict[str, Array] = {}

    def clear(self, batch: int) -> None:
        self.arrays = {name: empty(self._info(name, batch, 0)) for name in self.names}

    def holding(self, length: int) -> dict[str, Array]:
        return {name: array[..., :length, :] for name, array in self.arrays.items()}

    def make_room(self, batch: int, length: int, wanted: int) -> None:
        """For so many tokens, by doubling. It keeps the first `length`."""
        short = [name for name, array in self.arrays.items() if array.shape[TOKEN_AXIS] < wanted]
        if not short:
            return
        capacity = max(2 ** math.ceil(math.log2(wanted)), _LEAST_CAPACITY)
        with self._budget.applied():
            check_room(
                f"a cache of {capacity} tokens", sum(self._info(name, batch, capacity).nbytes for name in self.names)
            )
            for name in short:
                larger = empty(self._info(name, batch, capacity))
                larger[..., :length, :] = self.arrays[name][..., :length, :]
                self.arrays[name] = larger

    def _info(self, name: str, batch: int, rows: int) -> TensorInfo:
        shape = [size if is_known(size) else batch for size in self._infos[name].shape]
        shape[TOKEN_AXIS] = rows
        return self._infos[name].with_shape(shape)


def _settled(name: str, past: TensorInfo, present: TensorInfo) -> TensorInfo:
    """Only the batch is left open. A file may leave the size of a head open too, which then shows in the output."""
    others = present.shape if present.rank == past.rank else past.shape
    shape = [other if is_known(other) and not is_known(size) else size for size, other in zip(past.shape, others)]
    shape[TOKEN_AXIS] = 0
    if sum(not is_known(size) for size in shape) > 1:
        raise UnsupportedError(
            f"a Decoder cannot tell the heads of input {name!r}, which is {past}; give load their sizes, with shapes="
        )
    return past.with_shape(shape)
