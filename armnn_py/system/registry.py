"""A table that modules fill when they are imported, so that a job imports only those that it needs."""

import importlib
from collections.abc import Iterator, Mapping
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Registry(Mapping[Key, Value]):
    """Imports the modules in turn until a key is there, and all of them before it is listed."""

    def __init__(self, *modules: str) -> None:
        self._modules = modules
        self._entries: dict[Key, Value] = {}

    def __setitem__(self, key: Key, value: Value) -> None:
        self._entries[key] = value

    def __getitem__(self, key: Key) -> Value:
        for module in self._modules:
            if key in self._entries:
                break
            importlib.import_module(module)
        return self._entries[key]

    def __iter__(self) -> Iterator[Key]:
        for module in self._modules:
            importlib.import_module(module)
        return iter(list(self._entries))

    def __len__(self) -> int:
        return sum(1 for _ in self)
