"""From bytes to ONNX's messages."""

import functools
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message

from armnn_py.errors import ParseError

_NEVER_READ = {"doc_string", "metadata_props", "producer_name", "producer_version", "denotation", "value_info"}

DAMAGED = "this is not an ONNX model, or it is damaged or cut short"


def parse(content: bytes) -> onnx.ModelProto:
    try:
        model = onnx.load_model_from_string(content)
    except (DecodeError, UnicodeDecodeError):
        raise ParseError(DAMAGED) from None
    _check_text(model)
    return model


@functools.cache
def _fields_with_text(kind: Any) -> list[tuple[str, bool]]:
    """Their names, and whether each is a message."""
    fields = (field for field in kind.DESCRIPTOR.fields if field.message_type or field.type == field.TYPE_STRING)
    return [(field.name, bool(field.message_type)) for field in fields if field.name not in _NEVER_READ]


def _check_text(message: Message) -> None:
    """Protobuf lets a string that is not UTF-8 through, as bytes."""
    kind: Any = type(message)
    for name, is_message in _fields_with_text(kind):
        value: Any = getattr(message, name)
        if isinstance(value, Message):
            value = [value] if message.HasField(name) else []
        items: Any = [value] if isinstance(value, (str, bytes)) else value
        for item in items:
            if is_message:
                _check_text(item)
            elif isinstance(item, bytes):
                raise ParseError(f"this ONNX model is damaged: the {name} {item[:80]!r} is not UTF-8 text")
