"""The custom operators that are supported, and how each stores its options."""

import struct
from collections.abc import Callable, Mapping
from typing import Any

from armnn_py.errors import ParseError


def _numbers_by_name(data: bytes) -> dict[str, Any]:
    """Of a flexbuffer's map. Nothing nested is followed, so a damaged one cannot lead in circles."""
    from flatbuffers import flexbuffers

    entries = flexbuffers.GetRoot(data).AsMap
    pairs = zip(entries.Keys, entries.Values)
    return {key.AsKey: value.Value for key, value in pairs if value.IsNumeric or value.IsBool}


def _window(data: bytes) -> dict[str, Any]:
    """A C struct, whose paddings count from 1."""
    padding, stride_w, stride_h = struct.unpack_from("<3i", data)
    return {"padding": padding - 1, "stride_w": stride_w, "stride_h": stride_h}


CUSTOM_OPERATORS: Mapping[str, Callable[[bytes], dict[str, Any]]] = {
    "TFLite_Detection_PostProcess": _numbers_by_name,
    "Convolution2DTransposeBias": _window,
}


def custom_options(operator: str, data: bytes) -> dict[str, Any]:
    try:
        return CUSTOM_OPERATORS[operator](data) if operator in CUSTOM_OPERATORS else {}
    except (LookupError, OverflowError, TypeError, ValueError, struct.error):
        raise ParseError(f"this TFLite model is damaged: the options of {operator} cannot be read") from None
