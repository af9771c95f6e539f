"""The names of back ends, and the options that are addressed to one."""

import dataclasses
import numbers
from collections.abc import Iterator

import numpy as np

from armnn_py.backends import available_backends
from armnn_py.pyarmnn.errors import check_kind, look_up

__all__ = ["BackendId", "BackendOption", "BackendOptions", "IDeviceSpec"]


@dataclasses.dataclass(frozen=True)
class BackendId:
    _name: str

    def Get(self) -> str:
        return self._name

    __str__ = Get

    def IsCpuRef(self) -> bool:
        return self._name == "CpuRef"


class IDeviceSpec:
    def GetSupportedBackends(self) -> tuple[BackendId, ...]:
        return tuple(map(BackendId, available_backends()))

    def __str__(self) -> str:
        return f"IDeviceSpec {{ supportedBackends: [{', '.join(map(str, self.GetSupportedBackends()))}]}}"


@dataclasses.dataclass(frozen=True)
class BackendOption:
    name: str
    value: bool | int | float | str

    def __post_init__(self) -> None:
        check_kind("an option's name", self.name, str)
        check_kind(f"the value of {self.name}", self.value, bool, np.bool_, numbers.Real, str)

    def GetName(self) -> str:
        return self.name


class BackendOptions:
    """The options for one back end, or a copy of them. `Optimize` judges them."""

    def __init__(self, backend: "BackendId | str | BackendOptions") -> None:
        check_kind("the back end", backend, BackendId, str, BackendOptions)
        self._backend: BackendId = BackendId(str(backend))
        self._options: list[BackendOption] = []
        if isinstance(backend, BackendOptions):
            self._backend, self._options = backend.GetBackendId(), list(backend)

    def GetBackendId(self) -> BackendId:
        return self._backend

    def AddOption(self, option: BackendOption) -> None:
        check_kind("the option", option, BackendOption)
        self._options.append(option)

    def GetOptionCount(self) -> int:
        return len(self._options)

    def GetOption(self, index: int) -> BackendOption:
        return look_up("option", index, dict(enumerate(self._options)))

    def __iter__(self) -> Iterator[BackendOption]:
        return iter(self._options)

    __len__, __getitem__ = GetOptionCount, GetOption
