"""A tensor's memory. Nothing here copies or converts."""

import dataclasses
from typing import Any

import numpy as np

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor.data_type import Array
from armnn_py.tensor.info import TensorInfo


class TensorHandle:
    """Wraps a buffer without copying it, and keeps it alive.

    The buffer is a NumPy array or offers DLPack or the buffer protocol. Without `info`, it describes itself.
    `TensorHandle(info=info)` has no buffer until `bind` gives it one.
    """

    __slots__ = ("_array", "_info")

    def __init__(self, buffer: object = None, info: TensorInfo | None = None, *, constant: bool = False) -> None:
        if info is None:
            buffer = array = _as_array(buffer)
            info = TensorInfo(array.shape, array.dtype)
        elif not isinstance(info, TensorInfo):
            raise InvalidArgumentError(f"info is a {type(info).__name__}; expected a TensorInfo")
        self._info = dataclasses.replace(info, constant=True) if constant else info
        self._array: Array | None = None
        self.bind(buffer)

    @classmethod
    def allocate(cls, info: TensorInfo) -> "TensorHandle":
        """A handle with a buffer of its own: zeros, aligned to 64 bytes."""
        array = empty(info)
        array.fill(0)
        return cls(array, info)

    @property
    def info(self) -> TensorInfo:
        return self._info

    def bind(self, buffer: object) -> None:
        """Takes another buffer of the same info, or none. Workloads that use the handle need no new configure."""
        self._array = None if buffer is None else memory_for(self._info, buffer)

    def to_numpy(self) -> Array:
        """The tensor as an array that shares its memory."""
        if self._array is None:
            raise InvalidArgumentError("the handle has no buffer; bind one")
        return self._array

    def __repr__(self) -> str:
        return f"TensorHandle({self._info!r}{', no buffer' if self._array is None else ''})"


def empty(info: TensorInfo) -> Array:
    return _native.aligned_empty(info.shape, info.data_type.dtype)


def memory_for(info: TensorInfo, buffer: object) -> Array:
    """A handle's or buffer's memory, if it is exactly what `info` describes."""
    if isinstance(buffer, TensorHandle):
        if buffer.info.with_shape(buffer.info.shape) != info.with_shape(info.shape):
            raise InvalidArgumentError(f"the handle is {buffer.info}; expected {info}")
        return buffer.to_numpy()
    array = _as_array(buffer)
    if array.shape != info.shape or array.dtype != info.data_type.dtype:
        raise InvalidArgumentError(f"the buffer is {array.dtype} {array.shape}; expected {info}")
    flags = array.flags
    if not flags.c_contiguous:
        raise InvalidArgumentError("the array is not contiguous; copy it with numpy.ascontiguousarray")
    if array.itemsize > 1 and not flags.aligned:
        raise InvalidArgumentError(f"the array's address is no multiple of {array.itemsize}; copy it")
    return array


def _as_array(buffer: Any) -> Array:
    if type(buffer) is np.ndarray:
        return buffer
    if isinstance(buffer, np.ndarray):
        return buffer.view(np.ndarray)
    try:
        return np.from_dlpack(buffer) if hasattr(buffer, "__dlpack__") else np.asarray(memoryview(buffer))
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        kind = type(buffer).__name__
        raise InvalidArgumentError(f"a {kind} cannot be used without a copy ({error}); pass an array") from None
