"""An ONNX model together with the weights that it keeps in other files."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import EncodeError, Message

from armnn_py.errors import UnsupportedError
from armnn_py.importers.onnx.external import location_of
from armnn_py.importers.onnx.parsing import parse
from armnn_py.importers.onnx.stored import array_of
from armnn_py.tensor import Array


def external_locations(content: bytes) -> list[str]:
    """Each once, as the model has them, unchecked."""
    return list(dict.fromkeys(map(location_of, _external_tensors(parse(content)))))


def external_weights(content: bytes, path: Path, check: Callable[[Path], None]) -> Iterator[Array]:
    """In the order of the file's fields. `check` is called with each file that is read."""
    return (_read(stored, path, check) for stored in _external_tensors(onnx.load_model_from_string(content)))


def with_weights_inside(content: bytes, path: Path, check: Callable[[Path], None]) -> bytes:
    model = onnx.load_model_from_string(content)
    outside = list(_external_tensors(model))
    for stored in outside:
        stored.CopyFrom(onnx.numpy_helper.from_array(_read(stored, path, check), stored.name))
    return serialized(model, f"{path} and its weights") if outside else content


def serialized(model: Any, role: str) -> bytes:
    try:
        return bytes(model.SerializeToString())
    except (EncodeError, ValueError):
        raise UnsupportedError(f"{role} are beyond the 2 GB that one ONNX file holds") from None


def _read(stored: onnx.TensorProto, path: Path, check: Callable[[Path], None]) -> Array:
    check(path.parent / location_of(stored))
    return array_of(stored, path)


def _external_tensors(message: Message) -> Iterator[onnx.TensorProto]:
    if isinstance(message, onnx.TensorProto):
        if onnx.external_data_helper.uses_external_data(message):
            yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if isinstance(value, Message) else value:
                yield from _external_tensors(child)
