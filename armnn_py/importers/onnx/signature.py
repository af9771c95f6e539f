"""What a file says about its inputs and outputs, for a model that cannot be loaded."""

import contextlib
from collections.abc import Iterable

import onnx

from armnn_py.errors import ArmnnError
from armnn_py.importers.onnx.parsing import parse
from armnn_py.importers.onnx.stored import declared_info
from armnn_py.tensor import TensorInfo


def declared_signature(content: bytes) -> tuple[dict[str, TensorInfo], dict[str, TensorInfo]]:
    """The inputs and the outputs, without those whose type or rank no `TensorInfo` can describe."""
    try:
        graph = parse(content).graph
    except ArmnnError:
        return {}, {}
    weights = {stored.name for stored in graph.initializer}
    return _infos(value for value in graph.input if value.name not in weights), _infos(graph.output)


def _infos(values: Iterable[onnx.ValueInfoProto]) -> dict[str, TensorInfo]:
    infos = {}
    for value in values:
        with contextlib.suppress(ArmnnError):
            infos[value.name] = declared_info(value)
    return infos
