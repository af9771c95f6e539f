"""The parsers, and the network that they give."""

import os
from collections.abc import Mapping

import armnn_py
from armnn_py import InvalidArgumentError, UnsupportedError
from armnn_py.graph.definition import Definition
from armnn_py.model.loading import read_model
from armnn_py.model.origin import Origin
from armnn_py.pyarmnn.errors import check_kind, look_up, runtime_errors
from armnn_py.pyarmnn.options import TfLiteParserOptions
from armnn_py.pyarmnn.tensor_info import TensorInfo
from armnn_py.pyarmnn.tensors import Binding

__all__ = ["IDeserializer", "INetwork", "IOnnxParser", "ITfLiteParser"]


class Ports:
    """A model's inputs or outputs. The binding ids of the outputs follow those of the inputs."""

    def __init__(self, role: str, infos: Mapping[str, armnn_py.TensorInfo], first_id: int) -> None:
        self._role, self._names = role, dict(enumerate(infos, start=first_id))
        self.bindings = {name: (key, TensorInfo.of(infos[name])) for key, name in self._names.items()}

    def binding(self, name: str) -> Binding:
        """With an info that the script may change."""
        key, info = look_up(self._role, name, self.bindings)
        return key, TensorInfo(info)

    def name(self, key: int) -> str:
        return look_up(f"{self._role} binding id", key, self._names)

    def info(self, key: int) -> TensorInfo:
        return self.bindings[self.name(key)][1]


class INetwork:
    def __init__(self, origin: Origin, definition: Definition, signature_name: str | None) -> None:
        self.signature_name = signature_name
        self.origin, self.definition, signature = origin, definition, definition.signature
        self.inputs = Ports("input", signature.inputs, 0)
        self.outputs = Ports("output", signature.outputs, len(signature.inputs))


class _Parser:
    _parsed: INetwork | None = None

    @runtime_errors()
    def CreateNetworkFromBinaryFile(self, path: str | os.PathLike[str], signature: str | None = None) -> INetwork:
        """A TFLite file with several signatures needs `signature`, which PyArmNN lacks. That one is then subgraph 0."""
        check_kind("signature", signature, str, type(None))
        self._parsed = INetwork(*read_model(path, signature=signature), signature)
        return self._parsed

    @runtime_errors()
    def _subgraph(self, index: int = 0) -> INetwork:
        if self._parsed is None:
            raise InvalidArgumentError("the parser has read no model; call CreateNetworkFromBinaryFile first")
        if index != 0:
            raise InvalidArgumentError(f"the subgraph is {index!r}; expected 0")
        return self._parsed


class ITfLiteParser(_Parser):
    def __init__(self, options: TfLiteParserOptions | None = None) -> None:
        """No option changes anything: shapes are always inferred, and a file with an unknown operator is refused."""
        check_kind("the options", options, TfLiteParserOptions, type(None))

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


@runtime_errors()
def IDeserializer() -> None:
    raise UnsupportedError(
        "IDeserializer: .armnn files cannot be read; parse the TFLite or ONNX file that one came from"
    )
