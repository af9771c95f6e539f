"""What a file says about its inputs and outputs, for a model that cannot be loaded."""

import contextlib
from collections.abc import Iterable

import onnx
from google.protobuf.message import DecodeError

from armnn_py.errors import ArmnnError
from armnn_py.importers.onnx.graph import data_type_of
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.dimensions import named, unknown


def declared_signature(content: bytes) -> tuple[dict[str, TensorInfo], dict[str, TensorInfo]]:
    """The inputs and the outputs, without those whose type or rank no `TensorInfo` can describe."""
    try:
        graph = onnx.load_model_from_string(content).graph
    except DecodeError:
        return {}, {}
    weights = {stored.name for stored in graph.initializer}
    return _infos(value for value in graph.input if value.name not in weights), _infos(graph.output)


def _infos(values: Iterable[onnx.ValueInfoProto]) -> dict[str, TensorInfo]:
    infos = {}
    for value in values:
        declared = value.type.tensor_type
        if declared.HasField("shape"):
            with contextlib.suppress(ArmnnError):
                infos[value.name] = TensorInfo(map(_size, declared.shape.dim), data_type_of(declared.elem_type))
    return infos


def _size(size: onnx.TensorShapeProto.Dimension) -> int:
    if size.HasField("dim_value") and size.dim_value >= 0:
        return size.dim_value
    return named(size.dim_param) if size.dim_param.strip("?") else unknown()
