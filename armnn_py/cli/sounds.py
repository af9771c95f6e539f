"""Reads a WAV file, and turns its sound into a model's input."""

import struct
from typing import NamedTuple

import numpy as np

from armnn_py.cli import text
from armnn_py.errors import InvalidArgumentError, ParseError, UnsupportedError
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.dimensions import is_known

_INTEGERS, _FLOATS, _EXTENSIBLE = 1, 3, 0xFFFE
# What a program that writes to a pipe gives as the length.
_OPEN_LENGTHS = (0, 0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF)


class Sound(NamedTuple):
    samples: Array  # time × channels, from −1 to 1
    rate: int
    source: str


def is_wav(content: bytes) -> bool:
    return content[:4] == b"RIFF" and content[8:12] == b"WAVE"


def decode_wav(content: bytes, source: str) -> Sound:
    """Python's own module reads no floats, and before 3.12 not the header that most 24-bit files have."""
    try:
        chunks = _chunks(content)
        coding, channels, rate, _, frame, _ = struct.unpack_from("<HHIIHH", chunks[b"fmt "])
        if coding == _EXTENSIBLE:
            [coding] = struct.unpack_from("<H", chunks[b"fmt "], 24)
        samples = _samples(chunks[b"data"], coding, frame // channels).reshape(-1, channels)
    except UnsupportedError:
        raise
    except (KeyError, ValueError, ZeroDivisionError, struct.error):
        raise ParseError("this WAV file is damaged or cut short") from None
    if not samples.size:
        raise ParseError("this WAV file holds no sound")
    return Sound(samples, rate, source)


def _chunks(content: bytes) -> dict[bytes, bytes]:
    chunks: dict[bytes, bytes] = {}
    start = 12
    while b"data" not in chunks:
        name, length = struct.unpack_from("<4sI", content, start)
        if name == b"data" and length in _OPEN_LENGTHS:
            length = len(content) - start - 8
        chunks[name] = struct.unpack_from(f"{length}s", content, start + 8)[0]
        start += 8 + length + length % 2
    return chunks


def _samples(data: bytes, coding: int, width: int) -> Array:
    if coding == _FLOATS and width in (4, 8):
        return np.frombuffer(data, f"<f{width}").astype(np.float64)
    if coding != _INTEGERS or width > 4:
        raise UnsupportedError(f"this WAV file has the coding {coding}; save it with integer (PCM) or float samples")
    stored = np.frombuffer(data, np.uint8).reshape(-1, width)
    words = np.zeros((len(stored), 4), np.uint8)
    # Only samples of one byte are unsigned.
    words[:, -width:] = stored ^ 128 if width == 1 else stored
    return np.asarray(words.view("<i4") / 2**31)


def to_tensor(sound: Sound, info: TensorInfo) -> Array:
    """Time runs along the longest fixed axis, or else the last open one. An axis of 2 keeps stereo apart."""
    count, channels = sound.samples.shape
    long_axes = [axis for axis, size in enumerate(info.shape) if is_known(size) and size > 2]
    time_axes = long_axes or [axis for axis, size in enumerate(info.shape) if not is_known(size)][-1:]
    pairs = [axis for axis, size in enumerate(info.shape) if is_known(size) and size == 2]
    if len(time_axes) != 1 or len(pairs) > 1:
        raise InvalidArgumentError(f"{text.tensor(info)} is not the shape of a sound; give its features as .npy")
    if is_known(wanted := info.shape[time := time_axes[0]]) and wanted != count:
        raise InvalidArgumentError(
            f"{sound.source} has {count} samples at {sound.rate} Hz, and {text.tensor(info)} takes {wanted}"
        )
    if pairs and channels > 2:
        raise InvalidArgumentError(f"{sound.source} has {channels} channels, and {text.tensor(info)} takes 2")
    values = np.broadcast_to(sound.samples, (count, 2)) if pairs else sound.samples.mean(1)
    shape = [count if axis == time else 2 if axis in pairs else 1 for axis in range(info.rank)]
    return _in_type((values.T if pairs and pairs[0] < time else values).reshape(shape), info)


def _in_type(values: Array, info: TensorInfo) -> Array:
    if info.data_type.is_float:
        return values
    if info.quantization:
        levels = values / info.quantization.scale + info.quantization.offset
    elif info.data_type is DataType.INT16:
        levels = values * 2**15
    else:
        raise InvalidArgumentError(f"a sound enters as floats, int16 or quantised integers, not as {info.data_type}")
    return np.asarray(np.rint(np.nan_to_num(levels)).clip(*info.data_type.limits), info.data_type.dtype)
