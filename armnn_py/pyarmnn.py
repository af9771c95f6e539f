"""PyArmNN's names for parsing and running a model, over `Model`: `import armnn_py.pyarmnn as ann`."""

import contextlib
import dataclasses
import functools
import itertools
import json
import math
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

import armnn_py
from armnn_py import ArmnnError, DataType, InvalidArgumentError, Model, Profiler, UnsupportedError
from armnn_py.backends import available_backends
from armnn_py.graph.definition import Definition
from armnn_py.model.compiled import Compiled, Settings
from armnn_py.model.loading import read_model
from armnn_py.model.origin import Origin
from armnn_py.tensor import Array
from armnn_py.tensor.dimensions import Shape, is_known, shapes_differ

ARMNN_VERSION = __version__ = armnn_py.__version__
DataType_Float16, DataType_Float32, DataType_QAsymmU8, DataType_Signed32, DataType_Boolean, DataType_QSymmS16 = range(6)
DataType_QSymmS8, DataType_QAsymmS8, DataType_BFloat16, DataType_Signed64 = range(7, 11)
_TYPE_CODES = {
    DataType.FLOAT16: DataType_Float16,
    DataType.FLOAT32: DataType_Float32,
    DataType.UINT8: DataType_QAsymmU8,
    DataType.INT32: DataType_Signed32,
    DataType.BOOL: DataType_Boolean,
    DataType.INT16: DataType_QSymmS16,
    DataType.INT8: DataType_QAsymmS8,
    DataType.BFLOAT16: DataType_BFloat16,
    DataType.INT64: DataType_Signed64,
}
_QUANTIZED_TYPES = ("uint8", "int8", "int16", "int32")
_Value = TypeVar("_Value")


@functools.cache
def _also(kind: type[ArmnnError], builtin: type[Exception]) -> type[ArmnnError]:
    return kind if issubclass(kind, builtin) else type(kind.__name__, (kind, builtin), {"__module__": kind.__module__})


@contextlib.contextmanager
def _runtime_errors() -> Iterator[None]:
    """Scripts catch RuntimeError, which is what PyArmNN raises."""
    try:
        yield
    except ArmnnError as error:
        kind: type = type(error)
        raise _also(kind, RuntimeError)(str(error)) from None


def _look_up(what: str, key: object, known: Mapping[Any, _Value]) -> _Value:
    if key not in known:
        listing = ", ".join(map(repr, known)) or "none"
        raise _also(InvalidArgumentError, RuntimeError)(f"there is no {what} {key!r}; there are: {listing}")
    return known[key]


def GetVersion() -> str:
    return ARMNN_VERSION


class TensorShape(tuple[int, ...]):
    def GetNumDimensions(self) -> int:
        return len(self)

    def GetNumElements(self) -> int:
        return math.prod(self)

    def __str__(self) -> str:
        sizes = ", ".join(map(str, self))
        return f"TensorShape{{Shape({sizes}), NumDimensions: {len(self)}, NumElements: {self.GetNumElements()}}}"


@dataclasses.dataclass(frozen=True)
class TensorInfo:
    """A size that the model leaves open shows as 1."""

    info: armnn_py.TensorInfo

    def GetShape(self) -> TensorShape:
        return TensorShape(size if is_known(size) else 1 for size in self.info.shape)

    def GetNumDimensions(self) -> int:
        return self.info.rank

    def GetNumElements(self) -> int:
        return self.GetShape().GetNumElements()

    def GetNumBytes(self) -> int:
        return self.GetNumElements() * self.info.data_type.itemsize

    @_runtime_errors()
    def GetDataType(self) -> int:
        if self.info.data_type not in _TYPE_CODES:
            raise UnsupportedError(f"Arm NN has no name for the data type {self.info.data_type}")
        return _TYPE_CODES[self.info.data_type]

    def IsQuantized(self) -> bool:
        return self.info.quantization is not None

    def GetQuantizationScale(self) -> float:
        return self.info.quantization.scale if self.info.quantization else 0.0

    def GetQuantizationOffset(self) -> int:
        return self.info.quantization.offset if self.info.quantization else 0

    def __str__(self) -> str:
        return (
            f"TensorInfo{{DataType: {self.GetDataType()}, IsQuantized: {self.IsQuantized():d}, QuantizationScale:"
            f" {self.GetQuantizationScale():f}, QuantizationOffset: {self.GetQuantizationOffset()}, NumDimensions:"
            f" {self.GetNumDimensions()}, NumElements: {self.GetNumElements()}}}"
        )


Binding = tuple[int, TensorInfo]


class Tensor:
    """An output. `EnqueueWorkload` fills it, and gives it the sizes that the model leaves open."""

    def __init__(self, info: TensorInfo) -> None:
        self.info, self.array = info.info, np.zeros(info.GetShape(), info.info.data_type.dtype)

    def GetInfo(self) -> TensorInfo:
        return TensorInfo(self.info.with_shape(self.array.shape))

    def GetShape(self) -> TensorShape:
        return self.GetInfo().GetShape()

    def GetDataType(self) -> int:
        return self.GetInfo().GetDataType()

    def GetNumDimensions(self) -> int:
        return self.array.ndim

    def GetNumElements(self) -> int:
        return self.array.size

    def GetNumBytes(self) -> int:
        return self.array.nbytes

    def get_memory_area(self) -> Array:
        return self.array.reshape(-1)


class ConstTensor(Tensor):
    """An input. The array has the tensor's shape, apart from axes of size 1, or is flat."""

    def __init__(self, info: TensorInfo, data: Array) -> None:
        own, shape = info.info, info.GetShape()
        if not isinstance(data, np.ndarray) or data.dtype != own.data_type.dtype:
            found = f"an array of {data.dtype}" if isinstance(data, np.ndarray) else f"a {type(data).__name__}"
            raise _also(InvalidArgumentError, TypeError)(f"the data is {found}; expected an array of {own.data_type}")
        if shapes_differ(data.shape, own.shape):
            if _without_ones(data.shape) not in (_without_ones(shape), (math.prod(shape),)):
                raise InvalidArgumentError(f"the data has shape {data.shape}; expected {own.shape}")
            data = data.reshape(shape)
        self.info, self.array = own, data


def _without_ones(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)


WorkloadTensors = Sequence[tuple[int, Tensor]]


def make_input_tensors(inputs_binding_info: Sequence[Binding], input_data: Sequence[Array]) -> WorkloadTensors:
    if len(inputs_binding_info) != len(input_data):
        raise InvalidArgumentError(f"there are {len(inputs_binding_info)} binding(s) and {len(input_data)} array(s)")
    return [(key, ConstTensor(info, data)) for (key, info), data in zip(inputs_binding_info, input_data)]


def make_output_tensors(outputs_binding_info: Sequence[Binding]) -> WorkloadTensors:
    return [(key, Tensor(info)) for key, info in outputs_binding_info]


def workload_tensors_to_ndarray(workload_tensors: WorkloadTensors) -> list[Array]:
    return [tensor.array for _, tensor in workload_tensors]


class _Ports:
    """A model's inputs or outputs. The binding ids of the outputs follow those of the inputs."""

    def __init__(self, role: str, infos: Mapping[str, armnn_py.TensorInfo], first_id: int) -> None:
        self.role, self.names = role, dict(enumerate(infos, start=first_id))
        self.bindings = {name: (key, TensorInfo(infos[name])) for key, name in self.names.items()}

    def binding(self, name: str) -> Binding:
        return _look_up(self.role, name, self.bindings)

    def name(self, key: int) -> str:
        return _look_up(f"{self.role} binding id", key, self.names)


class INetwork:
    def __init__(self, origin: Origin, definition: Definition) -> None:
        self.origin, self.definition, signature = origin, definition, definition.signature
        self.inputs = _Ports("input", signature.inputs, 0)
        self.outputs = _Ports("output", signature.outputs, len(signature.inputs))


class _Parser:
    def __init__(self, options: object = None) -> None:
        self._parsed: INetwork | None = None

    @_runtime_errors()
    def CreateNetworkFromBinaryFile(self, path: str | os.PathLike[str]) -> INetwork:
        self._parsed = INetwork(*read_model(path))
        return self._parsed

    @_runtime_errors()
    def _subgraph(self, index: int = 0) -> INetwork:
        if self._parsed is None:
            raise InvalidArgumentError("the parser has read no model; call CreateNetworkFromBinaryFile first")
        if index != 0:
            raise InvalidArgumentError(f"the subgraph is {index!r}; expected 0")
        return self._parsed


class ITfLiteParser(_Parser):
    def GetSubgraphCount(self) -> int:
        return int(self._parsed is not None)

    def GetSubgraphInputTensorNames(self, subgraph: int) -> tuple[str, ...]:
        return tuple(self._subgraph(subgraph).inputs.bindings)

    def GetSubgraphOutputTensorNames(self, subgraph: int) -> tuple[str, ...]:
        return tuple(self._subgraph(subgraph).outputs.bindings)

    def GetNetworkInputBindingInfo(self, subgraph: int, name: str) -> Binding:
        return self._subgraph(subgraph).inputs.binding(name)

    def GetNetworkOutputBindingInfo(self, subgraph: int, name: str) -> Binding:
        return self._subgraph(subgraph).outputs.binding(name)


class IOnnxParser(_Parser):
    def GetSubgraphInputTensorNames(self) -> tuple[str, ...]:
        return tuple(self._subgraph().inputs.bindings)

    def GetSubgraphOutputTensorNames(self) -> tuple[str, ...]:
        return tuple(self._subgraph().outputs.bindings)

    def GetNetworkInputBindingInfo(self, name: str) -> Binding:
        return self._subgraph().inputs.binding(name)

    def GetNetworkOutputBindingInfo(self, name: str) -> Binding:
        return self._subgraph().outputs.binding(name)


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


class CreationOptions:
    """Its fields concern GPUs and loadable back ends, and change nothing."""


@dataclasses.dataclass
class OptimizerOptions:
    """These change nothing: a float32 model runs in float32."""

    m_ReduceFp32ToFp16: bool = False
    m_Debug: bool = False
    m_ReduceFp32ToBf16: bool = False
    m_ImportEnabled: bool = False


class IOptimizedNetwork(NamedTuple):
    parsed: INetwork
    model: Model


@_runtime_errors()
def Optimize(
    network: INetwork,
    backends: Iterable[BackendId | str],
    device: IDeviceSpec,
    options: OptimizerOptions | None = None,
) -> tuple[IOptimizedNetwork, tuple[str, ...]]:
    """A back end that is not there, such as GpuAcc, is passed over with a message."""
    wanted, present = list(map(str, backends)), list(map(str, device.GetSupportedBackends()))
    if not (usable := [name for name in wanted if name in present]):
        raise UnsupportedError(f"none of the back ends {wanted} is available; there are: {', '.join(present)}")
    messages = [f"WARNING: the back end {name} is not available" for name in wanted if name not in present]
    if options and (options.m_ReduceFp32ToFp16 or options.m_ReduceFp32ToBf16):
        messages.append("WARNING: float32 layers are not reduced to 16 bits")
    compiled = Compiled.of(network.origin, network.definition, Settings(backends=usable))
    return IOptimizedNetwork(network, Model.of(compiled)), tuple(messages)


class IProfiler:
    def __init__(self) -> None:
        self._is_enabled, self.profile = False, Profiler()

    def EnableProfiling(self, enabled: bool) -> None:
        self._is_enabled = bool(enabled)

    def IsProfilingEnabled(self) -> bool:
        return self._is_enabled

    def as_json(self) -> str:
        return self.profile.armnn_json()

    def event_log(self) -> str:
        return self.profile.table()

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        with Profiler() as everything:
            yield
        self.profile.events += [event for event in everything.events if event.thread == threading.get_ident()]


class ProfilerData(NamedTuple):
    inference_data: dict[str, Any]
    per_workload_execution_data: dict[str, dict[str, Any]]


@_runtime_errors()
def get_profiling_data(profiler: IProfiler) -> ProfilerData:
    def times(event: Mapping[str, Any]) -> dict[str, Any]:
        [clock] = _children(event, "Measurement").values()
        return {"time_unit": clock["unit"], "execution_time": clock["raw"]}

    inferences = json.loads(profiler.as_json())["ArmNN"]
    if not inferences:
        raise InvalidArgumentError("the profiler has recorded nothing; call EnableProfiling(True) before a run")
    execute = inferences["inference_measurements_#1"]["Execute_#2"]
    # The first inference lists the workloads of the first run.
    entries = zip(_children(execute, "Event").items(), profiler.profile.events)
    workloads = {name: times(entry) | {"backend": event.backend} for (name, entry), event in entries}
    return ProfilerData(times(execute), workloads)


def _children(event: Mapping[str, Any], kind: str) -> dict[str, Any]:
    return {name: child for name, child in event.items() if isinstance(child, dict) and child["type"] == kind}


class _Loaded(NamedTuple):
    inputs: _Ports
    outputs: _Ports
    model: Model
    profiler: IProfiler


class IRuntime:
    def __init__(self, options: CreationOptions | None = None) -> None:
        self._networks: dict[int, _Loaded] = {}
        self._ids = itertools.count()

    def GetDeviceSpec(self) -> IDeviceSpec:
        return IDeviceSpec()

    def LoadNetwork(self, network: IOptimizedNetwork) -> tuple[int, str]:
        key = next(self._ids)
        self._networks[key] = _Loaded(network.parsed.inputs, network.parsed.outputs, network.model, IProfiler())
        return key, ""

    def UnloadNetwork(self, network_id: int) -> None:
        self._loaded(network_id)
        del self._networks[network_id]

    def GetInputTensorInfo(self, network_id: int, binding_id: int) -> TensorInfo:
        inputs = self._loaded(network_id).inputs
        return inputs.binding(inputs.name(binding_id))[1]

    def GetOutputTensorInfo(self, network_id: int, binding_id: int) -> TensorInfo:
        outputs = self._loaded(network_id).outputs
        return outputs.binding(outputs.name(binding_id))[1]

    def GetProfiler(self, network_id: int) -> IProfiler:
        return self._loaded(network_id).profiler

    @_runtime_errors()
    def EnqueueWorkload(self, network_id: int, input_tensors: WorkloadTensors, output_tensors: WorkloadTensors) -> None:
        inputs, outputs, model, profiler = self._loaded(network_id)
        arrays = {inputs.name(key): tensor.array for key, tensor in input_tensors}
        targets = [(outputs.name(key), tensor) for key, tensor in output_tensors]
        with profiler.recording() if profiler.IsProfilingEnabled() else contextlib.nullcontext():
            results = model.run(arrays)
        for name, tensor in targets:
            # A script may hold on to the memory area from run to run.
            if (tensor.array.shape, tensor.array.dtype) == (results[name].shape, results[name].dtype):
                tensor.array[...] = results[name]
            else:
                tensor.info, tensor.array = model.outputs[name], results[name]

    def _loaded(self, network_id: int) -> _Loaded:
        return _look_up("network id", network_id, self._networks)


def _limits(data_type: str) -> "np.iinfo[Any]":  # NumPy 2.0 cannot subscript it
    if data_type not in _QUANTIZED_TYPES:
        raise InvalidArgumentError(f"the data type is {data_type!r}; accepted: {', '.join(_QUANTIZED_TYPES)}")
    return np.iinfo(data_type)


def _scale(scale: float) -> np.float32:
    return np.float32(armnn_py.Quantization(float(scale)).scale)


def quantize(value: float, scale: float, offset: int, target_dtype: str) -> int:
    """In float32, with ties away from zero. It saturates."""
    limits = _limits(target_dtype)
    with np.errstate(all="ignore"):
        steps = float(np.float32(value) / _scale(scale))
    if math.isnan(steps):
        raise InvalidArgumentError(f"the value is {value}, and the scale {scale}; their quotient is not a number")
    rounded = int(math.copysign(min(abs(steps), 2.0**40) + 0.5, steps))
    return min(max(rounded + int(offset), limits.min), limits.max)


def dequantize(value: int, scale: float, offset: int, from_dtype: str) -> float:
    limits = _limits(from_dtype)
    if not limits.min <= value <= limits.max:
        raise InvalidArgumentError(f"the value is {value}, which {from_dtype} cannot hold")
    return float(np.float32(int(value) - int(offset)) * _scale(scale))
