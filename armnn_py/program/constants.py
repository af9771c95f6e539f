"""The constants that are made from other constants, such as packed weights. A model's layers share them."""

import weakref
from collections.abc import Callable, Hashable, Sequence

from armnn_py.system.limits import check_room, hold
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.handle import empty


def new_constant(info: TensorInfo, fill: Callable[[Array], None]) -> Array:
    check_room("a packed constant", info.nbytes)
    fill(array := empty(info))
    hold(array)
    return array


class DerivedConstants:
    """By how they were made and from what. An entry lives as long as all its sources do."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Array, list[weakref.ref[Array]]]] = {}

    def get(self, key: Hashable, sources: Sequence[Array], make: Callable[[], Array]) -> Array:
        if not sources:  # Nothing would end its entry.
            return make()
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
