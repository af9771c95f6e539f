"""The ways into a TFLite file, and what their inputs and outputs are called."""

from armnn_py.errors import InvalidArgumentError, ParseError
from armnn_py.importers.builder import described
from armnn_py.importers.tflite.file import File, StoredSignature
from armnn_py.importers.tflite.reader import tensor_names
from armnn_py.importers.tflite.stored import resizable_info
from armnn_py.tensor import TensorInfo

Declared = tuple[dict[str, TensorInfo], dict[str, TensorInfo]]


def chosen_signature(file: File, name: str | None) -> StoredSignature:
    """Without a name it is the first subgraph, whose tensors go by their own names."""
    choices = ", ".join(map(repr, file.signatures))
    if name is None and len(file.signatures) > 1:
        raise InvalidArgumentError(f"the model has several signatures; choose one with signature=: {choices}")
    if name is not None and name not in file.signatures:
        raise InvalidArgumentError(f"signature is {name!r}; the model has {choices or 'none'}")
    signature = _first_subgraph(file) if name is None else file.signatures[name]
    graph = file.subgraph(signature.subgraph)
    if not signature.outputs:
        raise ParseError("this TFLite model has no graph with outputs")
    if sorted(signature.inputs.values()) != sorted({*graph.inputs}) or {*signature.outputs.values()} - {*graph.outputs}:
        raise ParseError(f"this TFLite model is damaged: signature {name!r} does not fit its subgraph")
    return signature


def _first_subgraph(file: File) -> StoredSignature:
    names = tensor_names(graph := file.subgraph(0))
    return StoredSignature(0, *({names[index]: index for index in side} for side in (graph.inputs, graph.outputs)))


def declared_signature(content: bytes, name: str | None = None) -> Declared:
    """The inputs and the outputs of a model that cannot be loaded, without those that no `TensorInfo` can describe."""
    return _declared(file := File(content), chosen_signature(file, name))


def declared_signatures(content: bytes) -> dict[str, Declared]:
    """In the order of their subgraphs."""
    file = File(content)
    names = sorted(file.signatures, key=lambda name: file.signatures[name].subgraph)
    return {name: _declared(file, chosen_signature(file, name)) for name in names}


def _declared(file: File, signature: StoredSignature) -> Declared:
    tensors = file.subgraph(signature.subgraph).tensors
    inputs, outputs = (
        described(((name, tensors[index]) for name, index in side.items()), resizable_info)
        for side in (signature.inputs, signature.outputs)
    )
    return inputs, outputs
