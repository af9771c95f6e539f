from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, call_all, floats
from armnn_py.tensor import Array
from armnn_py.workloads.normalization.softmax import SoftmaxDescriptor
from armnn_py.workloads.reductions.arg_min_max import ArgMinMaxDescriptor, ArgMinMaxFunction
from armnn_py.workloads.reductions.cumulative_sum import CumulativeSumDescriptor
from armnn_py.workloads.reductions.pooling import PoolingDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor
from armnn_py.workloads.reductions.top_k import TopKDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["arg_max", "arg_min", "cumulative_sum", "log_softmax", "pool", "reduce", "softmax", "top_k"]


def reduce(
    x: ArrayLike, operation: Any, axes: Any = None, *, keep_dims: bool = False, **options: Unpack[Options]
) -> Array:
    """`operation` is a `ReduceOperation` or its name. Without `axes`, it reduces all."""
    return call(ReduceDescriptor(operation=operation, axes=axes, keep_dims=keep_dims), [floats("x", x)], **options)


def arg_min(
    x: ArrayLike, axis: int = -1, *, keep_dims: bool = False, last: bool = False, **options: Unpack[Options]
) -> Array:
    """The int64 index of the first, or the `last`, of the smallest values. NaN counts as the smallest."""
    params = ArgMinMaxDescriptor(function=ArgMinMaxFunction.MIN, axis=axis, keep_dims=keep_dims, last=last)
    return call(params, [floats("x", x)], **options)


def arg_max(
    x: ArrayLike, axis: int = -1, *, keep_dims: bool = False, last: bool = False, **options: Unpack[Options]
) -> Array:
    """The int64 index of the first, or the `last`, of the largest values. NaN counts as the largest."""
    return call(ArgMinMaxDescriptor(axis=axis, keep_dims=keep_dims, last=last), [floats("x", x)], **options)


def top_k(
    x: ArrayLike,
    k: int,
    axis: int = -1,
    *,
    largest: bool = True,
    out: Sequence[Array] | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> tuple[Array, ...]:
    """The `k` largest or smallest values in order, and their int64 indices. `out` is one array for each."""
    params = TopKDescriptor(k=k, axis=axis, largest=largest)
    return tuple(call_all(params, [floats("x", x)], out, threads=threads, isa=isa))


def cumulative_sum(
    x: ArrayLike, axis: int = -1, *, exclusive: bool = False, reverse: bool = False, **options: Unpack[Options]
) -> Array:
    """Running sums. An `exclusive` one leaves out the element itself, and a `reverse` one starts from the end."""
    return call(CumulativeSumDescriptor(axis=axis, exclusive=exclusive, reverse=reverse), [floats("x", x)], **options)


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
    short_input: Any = "refused",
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
        short_input=short_input,
        data_layout=data_layout,
    )
    return call(params, [floats("x", x)], **options)
