"""What a file says about its inputs and outputs, for a model that cannot be loaded."""

from armnn_py.errors import ArmnnError
from armnn_py.importers.builder import described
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
    inputs = ((value.name, value) for value in graph.input if value.name not in weights)
    return described(inputs, declared_info), described(((y.name, y) for y in graph.output), declared_info)
