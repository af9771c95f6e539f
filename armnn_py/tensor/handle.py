"""A tensor's memory. Nothing here copies or converts."""

import dataclasses
from typing import Any

import numpy as np

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError
from armnn_py.system.tracing import untraced
from armnn_py.tensor import dlpack
from armnn_py.tensor.blocked import BlockedFormat
from armnn_py.tensor.data_type import Array
from armnn_py.tensor.dimensions import is_known
from armnn_py.tensor.format import ROW_MAJOR
from armnn_py.tensor.info import TensorInfo


class TensorHandle:
    """Wraps a buffer without copying it, and keeps it alive.

    The buffer is a NumPy array or offers DLPack or the buffer protocol. Without `info`, it describes itself.
    `TensorHandle(info=info)` has no buffer until `bind` gives it one. If `info` names a format, the buffer is raw
    memory of the tensor's type or of bytes, or else an array of the tensor's shape whose strides are the format's.
    If `info` has open sizes, the buffer may have any there.
    """

    __slots__ = ("_info", "memory")

    @untraced
    def __init__(self, buffer: object = None, info: TensorInfo | None = None, *, constant: bool = False) -> None:
        if info is None and isinstance(buffer, TensorHandle):
            info = buffer.info
        elif info is None:
            if buffer is None or isinstance(buffer, TensorInfo):
                raise InvalidArgumentError(
                    "a handle needs a buffer or info=; TensorHandle.allocate(info) makes its own"
                )
            buffer = array = as_array(buffer)
            info = TensorInfo(array.shape, array.dtype)
        elif not isinstance(info, TensorInfo):
            raise InvalidArgumentError(f"info is a {type(info).__name__}; expected a TensorInfo")
        if info.format.kind == "any":
            raise InvalidArgumentError("no memory has format 'any'; ask the workload's choose_formats for a real one")
        self._info = dataclasses.replace(info, constant=True) if constant else info
        self.memory: Array | None = None  # as `memory_for` gives it
        self.bind(buffer)

    @classmethod
    @untraced
    def allocate(cls, info: TensorInfo) -> "TensorHandle":
        """A handle with a buffer of its own: zeros, aligned to 64 bytes."""
        handle = cls(info=info)
        array = empty(info)
        array.fill(0)
        handle.bind(array)
        return handle

    @property
    def info(self) -> TensorInfo:
        return self._info

    @untraced
    def bind(self, buffer: object) -> None:
        """Takes another buffer of the same info, or none. Workloads that use the handle need no new configure."""
        self.memory = None if buffer is None else memory_for(self._info, buffer)
        if self._info.constant and self.memory is not None and not is_known(*self._info.shape):
            self._info = dataclasses.replace(self._info, shape=self.memory.shape)  # A constant has one shape.

    @property
    def buffer(self) -> Array:
        """The memory as it lies, padding and compensation included: a flat array of the tensor's type."""
        return self.bound().reshape(-1)

    @untraced
    def to_numpy(self) -> Array:
        """The logical array. It shares the memory, unless blocks rule that out: then it is a read-only copy."""
        info = self._info
        if info.is_row_major:
            return self.bound()
        if not isinstance(info.format, BlockedFormat):
            raise InvalidArgumentError(f"{info} does not hold its elements one by one; `buffer` has what is stored")
        return info.format.read(self.bound(), info.shape)

    def bound(self) -> Array:
        if self.memory is None:
            raise InvalidArgumentError("the handle has no buffer; bind one")
        return self.memory

    @untraced
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False and not self._has_strides():
            raise InvalidArgumentError(f"{self._info} lies in blocks, so its array would be a copy")
        return np.array(self.to_numpy(), dtype, copy=copy)

    @untraced
    def __dlpack__(self, **options: Any) -> Any:
        """The logical tensor, in the handle's memory. It has the stored integers, if it is quantised."""
        if not (options.get("copy") or self._has_strides()):
            raise BufferError(f"{self._info} lies in blocks, which DLPack cannot describe; reorder it, or use `buffer`")
        return dlpack.to_dlpack(self.to_numpy(), **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CPU

    def _has_strides(self) -> bool:
        format = self._info.format
        return self._info.is_row_major or (isinstance(format, BlockedFormat) and all(len(x) < 2 for x in format.digits))

    def __repr__(self) -> str:
        return f"TensorHandle({self._info!r}{', no buffer' if self.memory is None else ''})"


def empty(info: TensorInfo) -> Array:
    if not is_known(*info.shape):
        raise InvalidArgumentError(f"the shape {info.shape} has sizes that are not known; give them with with_shape")
    shape = info.shape if info.is_row_major else (max(info.nbytes, info.size_in_bytes) // info.data_type.itemsize,)
    return _native.aligned_empty(shape, info.data_type.dtype)


def sized_info(handle: TensorHandle) -> TensorInfo:
    """With its buffer's sizes in place of open ones."""
    return handle.info if is_known(*handle.info.shape) else handle.info.with_shape(handle.bound().shape)


def memory_for(info: TensorInfo, buffer: object) -> Array:
    """A handle's or buffer's memory, if it is what `info` describes. It is flat unless the tensor is row-major."""
    if isinstance(buffer, TensorHandle):
        given = sized_info(buffer)
        same = (given.data_type, given.quantization) == (info.data_type, info.quantization)
        if not (same and info.admits(given.shape) and given.lies_like(info)):
            raise InvalidArgumentError(f"the handle is {given}; expected {info}")
        return buffer.bound()
    array = as_array(buffer)
    is_exact = (array.shape == info.shape or info.admits(array.shape)) and array.dtype == info.data_type.dtype
    if info.format is not ROW_MAJOR and not (is_exact and info.is_row_major):
        array = _raw_memory(info, _memory_under(info, array) if is_exact and info.rank > 1 else array)
    elif not is_exact:
        raise InvalidArgumentError(f"the buffer is {array.dtype} {array.shape}; expected {info}")
    flags = array.flags
    if not flags.c_contiguous:
        raise InvalidArgumentError("the array is not contiguous; copy it with numpy.ascontiguousarray")
    if array.itemsize > 1 and not flags.aligned:
        raise InvalidArgumentError(f"the array's address is no multiple of {array.itemsize}; copy it")
    return array


def _memory_under(info: TensorInfo, array: Array) -> Array:
    """An array of the tensor's own shape is the logical tensor, so its strides must be the format's."""
    if isinstance(info.format, BlockedFormat) and all(stride >= 0 for stride in array.strides):
        strides = [stride // array.itemsize for stride in array.strides]
        if info.has_format(strides) and all(stride % array.itemsize == 0 for stride in array.strides):
            as_integers = array.view(f"u{array.itemsize}")
            return np.lib.stride_tricks.as_strided(as_integers, info.buffer_shape, [array.itemsize]).view(array.dtype)
    raise InvalidArgumentError(
        f"the array has the shape of {info}, but other strides; reorder it, or flatten it if it is the raw memory"
    )


def _raw_memory(info: TensorInfo, array: Array) -> Array:
    dtype = info.data_type.dtype
    if array.dtype not in (dtype, np.uint8):
        raise InvalidArgumentError(f"the buffer is {array.dtype}; expected {info.data_type} or bytes")
    if not array.flags.c_contiguous:
        return _memory_under(info, array) if (array.shape, array.dtype) == (info.shape, dtype) else array
    if array.nbytes < info.nbytes:
        raise InvalidArgumentError(f"the buffer is too small: it has {array.nbytes} bytes; {info} needs {info.nbytes}")
    if array.ndim != 1 or array.dtype != dtype:
        array = array.reshape(-1).view(np.uint8)[: array.nbytes - array.nbytes % dtype.itemsize].view(dtype)
    return array[: info.size].reshape(info.shape) if info.is_row_major else array


def as_array(buffer: Any) -> Array:
    """The same memory, whoever offers it."""
    if type(buffer) is np.ndarray:
        return buffer
    if isinstance(buffer, np.ndarray):
        return buffer.view(np.ndarray)
    try:
        return dlpack.from_dlpack(buffer) if isinstance(buffer, dlpack.OffersDLPack) else np.asarray(memoryview(buffer))
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        kind = type(buffer).__name__
        raise InvalidArgumentError(f"a {kind} cannot be used without a copy ({error}); pass an array") from None
