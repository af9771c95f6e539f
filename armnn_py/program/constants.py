"""The constants that are made from other constants, such as packed weights. A model's plans share them."""

import weakref
from collections.abc import Callable, Hashable, Sequence

from armnn_py import _native
from armnn_py.system.limits import check_room, hold
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.handle import empty


def new_constant(info: TensorInfo) -> Array:
    check_room("a packed constant", info.nbytes)
    hold(array := empty(info))
    return array


class DerivedConstants:
    """By how they were made and from what. An entry lives as long as all its sources do."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Array, list[weakref.ref[Array]]]] = {}
        # The forms that depend on the CPU are in no recipe. Each program makes them as it is built, or finds them here.
        self.for_target = _native.PackedWeights(lambda nbytes: new_constant(TensorInfo([nbytes], DataType.UINT8)))

    def get(self, key: Hashable, sources: Sequence[Array], make: Callable[[], Array]) -> Array:
        key = (key, *map(id, sources))
        if key not in self._entries:
            # Held weakly, or the entries would outlive their model until a garbage collection.
            owner = weakref.ref(self)

            def forget(_: object) -> None:
                if cache := owner():
                    cache.forget(key)

            self._entries[key] = make(), [weakref.ref(source, forget) for source in sources]
        return self._entries[key][0]

    def forget(self, key: Hashable) -> None:
        self._entries.pop(key, None)
