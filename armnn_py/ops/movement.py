from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, tensor
from armnn_py.tensor import Array
from armnn_py.workloads.pad import PadDescriptor
from armnn_py.workloads.transpose import TransposeDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["pad", "transpose"]


def pad(x: ArrayLike, padding: Any, mode: Any = "constant", *, value: float = 0, **options: Unpack[Options]) -> Array:
    """`padding` has a (before, after) pair for every axis, and `mode` is a `PaddingMode`."""
    return call(PadDescriptor(padding=padding, mode=mode, value=value), [tensor("x", x)], **options)


def transpose(x: ArrayLike, permutation: Any = None, **options: Unpack[Options]) -> Array:
    """`numpy.transpose`, into contiguous memory."""
    return call(TransposeDescriptor(permutation=permutation), [tensor("x", x)], **options)
