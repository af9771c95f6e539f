"""The runtime, which holds the loaded networks and runs them."""

import contextlib
import itertools
import threading
from collections.abc import Sequence

from armnn_py import InvalidArgumentError, UnsupportedError
from armnn_py.errors import with_context
from armnn_py.pyarmnn.backends import IDeviceSpec
from armnn_py.pyarmnn.errors import check_kind, look_up, runtime_errors
from armnn_py.pyarmnn.optimizer import IOptimizedNetwork
from armnn_py.pyarmnn.options import CreationOptions, INetworkProperties, MemorySource_Malloc, MemorySource_Undefined
from armnn_py.pyarmnn.profiler import IProfiler
from armnn_py.pyarmnn.tensor_info import TensorInfo
from armnn_py.pyarmnn.tensors import BaseTensor, Tensor, shaped_for
from armnn_py.tensor import Array
from armnn_py.tensor.dimensions import is_known

__all__ = ["IRuntime"]


class _Loaded:
    def __init__(self, network: IOptimizedNetwork) -> None:
        self.inputs, self.outputs, self.profiler = network.parsed.inputs, network.parsed.outputs, IProfiler()
        self._model = model = network.model
        # Variables carry on from run to run, so their runs take turns. An LSTM's own state restarts, as in Arm NN.
        self._state = model.new_state() if model.compiled.signature.variables else None
        self._turn = contextlib.nullcontext() if self._state is None else threading.Lock()

    def run(self, inputs: Sequence[tuple[int, BaseTensor]], outputs: Sequence[tuple[int, Tensor]]) -> None:
        arrays = {self.inputs.name(key): self._array_of(key, tensor) for key, tensor in inputs}
        targets = [(self.outputs.name(key), tensor) for key, tensor in outputs]
        for name, tensor in targets:
            check_kind(f"output {name!r}", tensor, Tensor)
        with self._turn, self.profiler.recording() if self.profiler.IsProfilingEnabled() else contextlib.nullcontext():
            results = self._model.run(arrays, state=self._state)
        for name, tensor in targets:
            self._store(name, results[name], tensor)

    def _array_of(self, key: int, tensor: BaseTensor) -> Array:
        """The script may have described the tensor itself."""
        role = f"input {self.inputs.name(key)!r}"
        check_kind(role, tensor, BaseTensor)
        try:
            return shaped_for(self.inputs.info(key), tensor.array)
        except InvalidArgumentError as error:
            raise with_context(role, error) from None

    def _store(self, name: str, result: Array, tensor: Tensor) -> None:
        """In place if it fits, since a script may hold on to the memory area from run to run."""
        target, is_fixed = tensor.array, is_known(*self._model.outputs[name].shape)
        if target.dtype == result.dtype and (target.size == result.size if is_fixed else target.shape == result.shape):
            target[...] = result.reshape(target.shape)
        else:
            tensor.hold(self.outputs.bindings[name][1], result)


class IRuntime:
    def __init__(self, options: CreationOptions | None = None) -> None:
        check_kind("the options", options := options or CreationOptions(), CreationOptions)
        self._wants_external_profile = options.m_ProfilingOptions.m_EnableProfiling
        self._networks: dict[int, _Loaded] = {}
        self._ids = itertools.count()

    def GetDeviceSpec(self) -> IDeviceSpec:
        return IDeviceSpec()

    @runtime_errors()
    def LoadNetwork(self, network: IOptimizedNetwork, properties: INetworkProperties | None = None) -> tuple[int, str]:
        """The network's id, and any warnings."""
        check_kind("the network", network, IOptimizedNetwork)
        check_kind("the properties", properties := properties or INetworkProperties(), INetworkProperties)
        for name in ("m_InputSource", "m_OutputSource"):
            if vars(properties)[name] not in (MemorySource_Undefined, MemorySource_Malloc):
                raise UnsupportedError(
                    f"{name} is MemorySource_DmaBuf or its protected form; accepted: MemorySource_Undefined,"
                    " MemorySource_Malloc"
                )
        idle = {
            "m_ProfilingOptions": self._wants_external_profile,
            "m_OutputNetworkDetailsMethod": properties.m_OutputNetworkDetailsMethod,
        }
        key, loaded = next(self._ids), _Loaded(network)
        loaded.profiler.EnableProfiling(properties.m_ProfilingEnabled)
        self._networks[key] = loaded
        return key, "\n".join(f"WARNING: the option {name} has no effect" for name, is_set in idle.items() if is_set)

    def UnloadNetwork(self, network_id: int) -> None:
        self._loaded(network_id)
        del self._networks[network_id]

    def GetInputTensorInfo(self, network_id: int, binding_id: int) -> TensorInfo:
        return TensorInfo(self._loaded(network_id).inputs.info(binding_id))

    def GetOutputTensorInfo(self, network_id: int, binding_id: int) -> TensorInfo:
        return TensorInfo(self._loaded(network_id).outputs.info(binding_id))

    def GetProfiler(self, network_id: int) -> IProfiler:
        return self._loaded(network_id).profiler

    @runtime_errors()
    def EnqueueWorkload(
        self,
        network_id: int,
        input_tensors: Sequence[tuple[int, BaseTensor]],
        output_tensors: Sequence[tuple[int, Tensor]],
    ) -> None:
        self._loaded(network_id).run(input_tensors, output_tensors)

    def _loaded(self, network_id: int) -> _Loaded:
        return look_up("network id", network_id, self._networks)
