"""`Optimize`, which turns PyArmNN's options into a model's settings, or refuses them."""

import dataclasses
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from armnn_py import Model, UnsupportedError
from armnn_py.errors import ArmnnError, with_context
from armnn_py.model.compiled import Compiled, Settings
from armnn_py.pyarmnn.backends import BackendId, BackendOptions, IDeviceSpec
from armnn_py.pyarmnn.dot import as_dot
from armnn_py.pyarmnn.errors import check_kind, runtime_errors
from armnn_py.pyarmnn.options import OptimizerOptions, check_flag
from armnn_py.pyarmnn.parsers import INetwork
from armnn_py.system import storage
from armnn_py.system.target import make_target

__all__ = ["IOptimizedNetwork", "Optimize"]

_REDUCTIONS = ("m_ReduceFp32ToFp16", "m_ReduceFp32ToBf16")
_REPORTS = ("m_Debug", "m_DebugToFile", "m_ProfilingEnabled")
_BACKEND_FLAGS = ("FastMathEnabled", "SmeEnabled", "SveEnabled")


class IOptimizedNetwork(NamedTuple):
    parsed: INetwork
    model: Model

    @runtime_errors()
    def SerializeToDot(self, path: str | os.PathLike[str]) -> None:
        # A model keeps its recipe, and lets the graph go.
        graph = self.model.compiled.planner.optimizer(self.parsed.definition.graph)
        storage.write_all({Path(path): as_dot(graph).encode()})


@runtime_errors()
def Optimize(
    network: INetwork,
    backends: Iterable[BackendId | str],
    device: IDeviceSpec,
    options: OptimizerOptions | None = None,
) -> tuple[IOptimizedNetwork, tuple[str, ...]]:
    """A back end that is not there, such as GpuAcc, is passed over with a message, and so are its options."""
    wanted, present = list(map(str, backends)), list(map(str, device.GetSupportedBackends()))
    if not (usable := [name for name in wanted if name in present]):
        raise UnsupportedError(f"none of the back ends {wanted} is available; there are: {', '.join(present)}")
    check_kind("the network", network, INetwork)
    check_kind("the options", options := options or OptimizerOptions(), OptimizerOptions)
    if reductions := [name for name in _REDUCTIONS if vars(options)[name]]:
        raise UnsupportedError(f"{reductions[0]} is set, but float32 layers run only in float32; leave it False")
    unknown = vars(options).keys() - {field.name for field in dataclasses.fields(options)}
    idle = [name for name, value in vars(options).items() if name in unknown or (name in _REPORTS and value)]
    messages = [f"WARNING: the back end {name} is not available" for name in wanted if name not in present]
    messages += [f"WARNING: the option {name} has no effect" for name in idle]
    settings = dataclasses.replace(_settings(usable, options.m_ModelOptions), signature=network.signature_name)
    compiled = Compiled.of(network.origin, network.definition, settings)
    return IOptimizedNetwork(network, Model.of(compiled)), tuple(messages)


def _settings(backends: Sequence[str], groups: Sequence[BackendOptions]) -> Settings:
    chosen: dict[str, Any] = {}
    for group in groups:
        if (backend := str(group.GetBackendId())) in backends:
            for option in group:
                _check_option(backend, option.name, option.value)
                if backend == "CpuAcc":
                    chosen[option.name] = option.value
    threads, is_fast = chosen.get("NumberOfThreads"), chosen.get("FastMathEnabled", True)
    return Settings(threads=int(threads) if threads else None, backends=backends, winograd=bool(is_fast))


def _check_option(backend: str, name: str, value: Any) -> None:
    if name in _BACKEND_FLAGS:
        check_flag(name, value)
    elif name != "NumberOfThreads":
        known = ", ".join(["NumberOfThreads", *_BACKEND_FLAGS])
        raise UnsupportedError(f"{backend} has no option {name!r}; there are: {known}")
    elif value != 0:
        try:
            make_target(None, value)
        except ArmnnError as error:
            raise with_context(name, error) from None
