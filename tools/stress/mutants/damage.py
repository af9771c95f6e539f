"""Damage to a file's bytes, and to its fields, which leaves a file that parses but makes no sense."""

import copy
import math
from collections.abc import Iterator, MutableSequence
from random import Random
from typing import Any

import flatbuffers
import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema
from google.protobuf.message import Message

_INTEGERS = [0, 1, -1, 2, 3, -2, 7, 64, 255, 1000, 2**16, 2**20, 2**24, 2**31 - 1, -(2**31), 2**31, 2**32, 2**40, 2**62]
_INTEGERS += [2**63 - 1, -(2**63)]
_FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 1e-45, 1e-20, 1e-6, 1e4, 1e9, 1e20, 3e38, -3e38, math.inf, -math.inf, math.nan]
_WORDS = [
    "",
    "?",
    "\n  [red]\x1b[2J",
    "SAME_UPPER",
    "VALID",
    "cubic",
    "nearest",
    "reflect",
    "wrap",
    "tf_crop_and_resize",
]
_WORDS += ["bidirectional", "...", "a,a->", "ai.onnx", "own"]
# Damage to these gets past the checks of form, and on to the planner and the kernels.
_ONNX_WEIGHTS = {"i": 12, "ints": 12, "f": 12, "s": 6, "raw_data": 12, "op_type": 3}
_OPERATORS = sorted({definition.name for definition in onnx.defs.get_all_schemas()})


def damage_bytes(content: bytes, choices: Random) -> bytes:
    data = bytearray(content)
    for _ in range(choices.choice([1, 1, 2, 4])):
        at, other = (choices.randrange(max(len(data), 1)) for _ in range(2))
        length = choices.choice([1, 2, 4, 8, 32])
        flipped = bytes(byte ^ 1 << choices.randrange(8) for byte in data[at : at + 1])
        number = (choices.choice(_INTEGERS) % 2**32).to_bytes(4, "little")
        start, end, replacement = choices.choice(
            [
                *[(at, at + 1, flipped), (at, at + 1, choices.randbytes(1))] * 3,
                *[(at - at % 4, at - at % 4 + 4, number)] * 2,
                (at, at + length, bytes(data[other : other + length])),
                (at, at + length * choices.randrange(2), choices.randbytes(choices.randrange(length))),
                (at, len(data), b""),
            ]
        )
        data[start:end] = replacement
    return bytes(data)


def _other(value: Any, choices: Random, words: list[str]) -> Any:
    """Another value of the same type."""
    if isinstance(value, (bool, np.bool_)):
        return not value
    if isinstance(value, (str, bytes)):
        word = choices.choice(words if choices.random() < 0.7 else _WORDS)
        return word.encode() if isinstance(value, bytes) else word
    if isinstance(value, (int, np.integer)):
        near = [int(value) + 1, int(value) - 1, -int(value), 2 * int(value), choices.randrange(24)]
        return choices.choice(near if choices.random() < 0.5 else _INTEGERS)
    return choices.choice(_FLOATS)


def _damage_list(items: MutableSequence[Any], choices: Random, words: list[str]) -> None:
    at = choices.randrange(len(items))
    if choices.random() < 0.7 and np.isscalar(items[at]):
        items[at] = _other(items[at], choices, words)
    elif choices.random() < 0.5:
        del items[at]
    else:
        items.insert(choices.randrange(len(items) + 1), copy.deepcopy(items[at]))


def _damaged_array(array: Any, choices: Random) -> Any:
    result, at = array.copy(), choices.randrange(array.size)
    with np.errstate(all="ignore"):
        result[at] = np.array(_other(array[at].item(), choices, [])).astype(array.dtype)
    return result


def _onnx_fields(message: Message) -> Iterator[tuple[Any, str]]:
    for field, value in message.ListFields():
        yield message, field.name
        if field.message_type:
            for child in [value] if isinstance(value, Message) else value:
                yield from _onnx_fields(child)


def damage_onnx_fields(content: bytes, choices: Random) -> bytes:
    model = onnx.load_model_from_string(content)
    words = [name for node in model.graph.node for name in (*node.input, *node.output)]
    for _ in range(choices.choice([1, 1, 1, 2])):
        fields = list(_onnx_fields(model))
        [(message, name)] = choices.choices(fields, [_ONNX_WEIGHTS.get(name, 1) for _, name in fields])
        value = getattr(message, name)
        try:
            if name == "raw_data" and value:
                array = np.frombuffer(value, onnx.helper.tensor_dtype_to_np_dtype(message.data_type))
                message.raw_data = _damaged_array(array, choices).tobytes()
            elif isinstance(value, Message):
                message.ClearField(name)
            elif np.isscalar(value):
                setattr(message, name, _other(value, choices, _OPERATORS if name == "op_type" else words))
            else:
                _damage_list(value, choices, words)
        except (KeyError, OverflowError, TypeError, ValueError):
            pass  # The field cannot hold that value.
    return bytes(model.SerializeToString())


def tflite_fields(content: bytes) -> Any:
    return schema.ModelT.InitFromPackedBuf(content)


def tflite_bytes(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _tflite_fields(table: Any) -> Iterator[tuple[Any, str]]:
    for name, value in vars(table).items():
        if value is not None and (not isinstance(value, (list, np.ndarray)) or len(value)):
            yield table, name
        for child in value if isinstance(value, list) else [value]:
            if hasattr(child, "Pack"):
                yield from _tflite_fields(child)


def damage_tflite_fields(content: bytes, choices: Random) -> bytes:
    model = tflite_fields(content)
    for _ in range(choices.choice([1, 2, 3])):
        table, name = choices.choice(list(_tflite_fields(model)))
        value = getattr(table, name)
        if name == "data" and len(value) % 4 == 0:
            value = _damaged_array(np.array(value, np.uint8).view(choices.choice(["i4", "f4"])), choices).view(np.uint8)
        elif isinstance(value, (list, np.ndarray)):
            _damage_list(value := list(value), choices, _WORDS)
        elif name == "builtinCode":
            value = choices.randrange(210)
            table.deprecatedBuiltinCode = min(value, 127)
        else:
            value = _other(value, choices, _WORDS) if np.isscalar(value) else None
        setattr(table, name, value)
    try:
        return tflite_bytes(model)
    except (OverflowError, TypeError):
        return content  # A field cannot hold its value.
