"""The options of the parser, the optimiser, the runtime and a loaded network. docs/pyarmnn.md says what each does."""

import dataclasses
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from armnn_py.pyarmnn.backends import BackendOptions
from armnn_py.pyarmnn.errors import check_kind, type_error

__all__ = [
    "CreationOptions",
    "ExternalProfilingOptions",
    "INetworkProperties",
    "MemorySource_DmaBuf",
    "MemorySource_DmaBufProtected",
    "MemorySource_Malloc",
    "MemorySource_Undefined",
    "OptimizerOptions",
    "ProfilingDetailsMethod_DetailsOnly",
    "ProfilingDetailsMethod_DetailsWithEvents",
    "ProfilingDetailsMethod_Undefined",
    "ShapeInferenceMethod_InferAndValidate",
    "ShapeInferenceMethod_ValidateOnly",
    "TfLiteParserOptions",
]

ShapeInferenceMethod_ValidateOnly, ShapeInferenceMethod_InferAndValidate = 0, 1
MemorySource_Undefined, MemorySource_Malloc, MemorySource_DmaBuf, MemorySource_DmaBufProtected = 0, 1, 2, 4
ProfilingDetailsMethod_Undefined = 0
ProfilingDetailsMethod_DetailsWithEvents, ProfilingDetailsMethod_DetailsOnly = 1, 2

_MEMORY_SOURCES = ("MemorySource", (0, 1, 2, 4))
# By field: how its constants' names begin, and their values.
_CHOICES: Mapping[str, tuple[str, Sequence[int]]] = {
    "m_shapeInferenceMethod": ("ShapeInferenceMethod", range(2)),
    "m_InputSource": _MEMORY_SOURCES,
    "m_OutputSource": _MEMORY_SOURCES,
    "m_OutputNetworkDetailsMethod": ("ProfilingDetailsMethod", range(3)),
}


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, (numbers.Integral, np.bool_)) or value not in (0, 1):
        raise type_error(f"{name} is {value!r}; expected True or False")


class _Options:
    """Checks each field as it is set, since arguments in the wrong order would otherwise pass for other options."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _CHOICES:
            prefix, choices = _CHOICES[name]
            if not isinstance(value, numbers.Integral) or value not in choices:
                raise type_error(f"{name} is {value!r}; expected one of the constants {prefix}_...")
        elif name == "m_ModelOptions":
            check_kind(name, value, list, tuple)
            for item in value:
                check_kind(f"an item of {name}", item, BackendOptions)
            value = list(value)
        elif type(self).__annotations__.get(name) is bool:
            check_flag(name, value)
        super().__setattr__(name, value)


@dataclasses.dataclass
class TfLiteParserOptions(_Options):
    m_StandInLayerForUnsupported: bool = False
    m_InferAndValidate: bool = False
    m_AllowExpandedDims: bool = False


@dataclasses.dataclass
class OptimizerOptions(_Options):
    """In PyArmNN 20.08 the fourth and last argument is `m_ImportEnabled`. A bool there still means that."""

    m_ReduceFp32ToFp16: bool = False
    m_Debug: bool = False
    m_ReduceFp32ToBf16: bool = False
    m_shapeInferenceMethod: int = ShapeInferenceMethod_ValidateOnly
    m_ImportEnabled: bool = False
    m_ModelOptions: Sequence[BackendOptions] = ()
    m_ExportEnabled: bool = False
    m_DebugToFile: bool = False
    m_AllowExpandedDims: bool = False
    m_ProfilingEnabled: bool = False

    def __post_init__(self) -> None:
        if isinstance(fourth := self.m_shapeInferenceMethod, bool):
            self.m_shapeInferenceMethod = ShapeInferenceMethod_ValidateOnly
            self.m_ImportEnabled |= fourth


@dataclasses.dataclass
class ExternalProfilingOptions(_Options):
    m_EnableProfiling: bool = False
    m_TimelineEnabled: bool = False
    m_OutgoingCaptureFile: str = ""
    m_IncomingCaptureFile: str = ""
    m_FileOnly: bool = False
    m_CapturePeriod: int = 10000
    m_FileFormat: str = "binary"


@dataclasses.dataclass
class CreationOptions(_Options):
    m_GpuAccTunedParameters: object = None
    m_EnableGpuProfiling: bool = False
    m_DynamicBackendsPath: str = ""
    m_ProfilingOptions: ExternalProfilingOptions = dataclasses.field(default_factory=ExternalProfilingOptions)


@dataclasses.dataclass
class INetworkProperties(_Options):
    """In PyArmNN 20.08 the arguments are `importEnabled` and `exportEnabled`. Up to two bools still mean those."""

    m_AsyncEnabled: bool = False
    m_InputSource: int = False
    m_OutputSource: int = False
    m_ProfilingEnabled: bool = False
    m_OutputNetworkDetailsMethod: int = ProfilingDetailsMethod_Undefined
    m_ExternalMemoryManagementEnabled: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.m_InputSource, bool) and self.m_OutputSource is False:
            self.m_AsyncEnabled, self.m_InputSource, self.m_OutputSource = (
                False,
                MemorySource_Malloc if self.m_AsyncEnabled else MemorySource_Undefined,
                MemorySource_Malloc if self.m_InputSource else MemorySource_Undefined,
            )

    @property
    def m_ImportEnabled(self) -> bool:
        return self.m_InputSource != MemorySource_Undefined

    @property
    def m_ExportEnabled(self) -> bool:
        return self.m_OutputSource != MemorySource_Undefined
