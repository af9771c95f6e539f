from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, floats
from armnn_py.tensor import Array
from armnn_py.workloads.pooling import PoolingDescriptor
from armnn_py.workloads.reduce import ReduceDescriptor
from armnn_py.workloads.softmax import SoftmaxDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["log_softmax", "pool", "reduce", "softmax"]


def reduce(
    x: ArrayLike, operation: Any, axes: Any = None, *, keep_dims: bool = False, **options: Unpack[Options]
) -> Array:
    """`operation` is a `ReduceOperation` or its name. Without `axes`, it reduces all."""
    return call(ReduceDescriptor(operation=operation, axes=axes, keep_dims=keep_dims), [floats("x", x)], **options)


def softmax(x: ArrayLike, axis: Any = -1, *, beta: float = 1.0, **options: Unpack[Options]) -> Array:
    """`exp(beta · x) / sum(exp(beta · x))`, summed over one axis or several."""
    return call(SoftmaxDescriptor(axis=axis, beta=beta), [floats("x", x)], **options)


def log_softmax(x: ArrayLike, axis: Any = -1, *, beta: float = 1.0, **options: Unpack[Options]) -> Array:
    """The logarithm of `softmax`, which stays finite where that underflows."""
    return call(SoftmaxDescriptor(axis=axis, beta=beta, logarithm=True), [floats("x", x)], **options)


def pool(
    x: ArrayLike,
    algorithm: Any,
    kernel: Any = None,
    *,
    strides: Any = 1,
    dilations: Any = 1,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = False,
    data_layout: Any = "NCHW",
    **options: Unpack[Options],
) -> Array:
    """See `PoolingDescriptor`. Without a kernel, it pools each whole plane."""
    params = PoolingDescriptor(
        algorithm=algorithm,
        kernel=kernel,
        strides=strides,
        dilations=dilations,
        padding=padding,
        ceil_mode=ceil_mode,
        count_include_pad=count_include_pad,
        data_layout=data_layout,
    )
    return call(params, [floats("x", x)], **options)
