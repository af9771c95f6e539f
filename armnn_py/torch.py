"""Layer normalization and resampling for PyTorch, with gradients from the backward workloads. Needs the extra `torch`.

Tensors are on the CPU, in float32, float16 or bfloat16. A contiguous one is never copied. The threads are as many as
PyTorch's own. There are no second derivatives.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from armnn_py import ops
from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.tensor import Array, DataType
from armnn_py.workloads.resampling.descriptor import ResamplingDescriptor, axes_of

__all__ = ["layer_norm", "resample"]


def layer_norm(
    input: Tensor,
    normalized_shape: int | Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """As `torch.nn.functional.layer_norm`."""
    _check(input=input, **{name: x for name, x in (("weight", weight), ("bias", bias)) if x is not None})
    shape = (normalized_shape,) if isinstance(normalized_shape, int) else tuple(normalized_shape)
    if not shape or tuple(input.shape[-len(shape) :]) != shape:
        raise InvalidArgumentError(f"normalized_shape is {shape}; expected the last sizes of {tuple(input.shape)}")
    return _LayerNorm.apply(input, weight, bias, -len(shape), eps)


def resample(input: Tensor, **fields: Any) -> Tensor:
    """As `ops.resample`, with the fields of `ResamplingDescriptor`.

    The default convention is PyTorch's "nearest-exact", or its linear modes without `align_corners`.
    """
    _check(input=input)
    return _Resample.apply(input, fields)


class _LayerNorm(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor | None, bias: Tensor | None, axis: int, eps: float) -> Tensor:
        context.options = {"axis": axis, "eps": eps, "threads": torch.get_num_threads()}
        y, *context.statistics = ops.layer_norm_training(*map(_array, (x, weight, bias)), **context.options)
        context.save_for_backward(x, weight)
        return _tensor(y)

    @staticmethod
    @once_differentiable  # type: ignore[untyped-decorator]
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (mean, variance) = map(_array, context.saved_tensors), context.statistics
        gradients = ops.layer_norm_backward(x, _array(gradient), mean, variance, weight, **context.options)
        return *(_tensor(y) if needed else None for y, needed in zip(gradients, context.needs_input_grad)), None, None


class _Resample(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, x: Tensor, fields: dict[str, Any]) -> Tensor:
        params, threads = ResamplingDescriptor(**fields), torch.get_num_threads()
        y = ops.resample(_array(x), **fields, threads=threads)
        source_sizes = [x.shape[axis] for axis in axes_of(params, x.ndim)]
        context.fields = fields | {"source_sizes": source_sizes, "threads": threads}
        return _tensor(y)

    @staticmethod
    @once_differentiable  # type: ignore[untyped-decorator]
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _tensor(ops.resample_backward(_array(gradient), **context.fields)), None


def _check(**tensors: Tensor) -> None:
    for name, x in tensors.items():
        if not isinstance(x, Tensor):
            raise InvalidArgumentError(f"{name} is a {type(x).__name__}; expected a torch.Tensor")
        if x.device.type != "cpu" or x.dtype not in (torch.float32, torch.float16, torch.bfloat16):
            raise UnsupportedError(
                f"{name} is {x.dtype} on {x.device}; accepted: float32, float16, bfloat16 on the CPU"
            )


def _array(x: Tensor | None) -> Any:
    """NumPy takes no bfloat16 from PyTorch, so its bits cross as integers."""
    if x is not None and x.dtype is torch.bfloat16:
        return _array(x.detach().view(torch.int16)).view(DataType.BFLOAT16.dtype)
    return None if x is None else x.numpy(force=True)


def _tensor(array: Array) -> Tensor:
    if array.dtype == DataType.BFLOAT16.dtype:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
