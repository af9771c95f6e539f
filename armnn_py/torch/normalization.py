"""Layer normalization over the last `count` axes, and its gradients.

The operators' weight and bias may have leading axes too, which broadcast. That is how `vmap` gives each sample its own.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from armnn_py import ops
from armnn_py.errors import InvalidArgumentError
from armnn_py.torch.library import Operator, array_of, check_tensors, saved_for_jvp
from armnn_py.workloads.normalization.layer_normalization import check_eps

Three = tuple[Tensor, Tensor, Tensor]


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def layer_norm(
    input: Tensor,
    normalized_shape: int | Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """As `torch.nn.functional.layer_norm`."""
    affine = {name: x for name, x in (("weight", weight), ("bias", bias)) if x is not None}
    check_tensors(input=input, **affine)
    shape = tuple(normalized_shape) if isinstance(normalized_shape, Sequence) else (normalized_shape,)
    if not shape or tuple(input.shape[-len(shape) :]) != shape:
        raise InvalidArgumentError(f"normalized_shape is {shape}; expected the last sizes of {tuple(input.shape)}")
    for name, x in affine.items():
        if tuple(x.shape) != shape:
            raise InvalidArgumentError(f"{name} has shape {tuple(x.shape)}; expected {shape}")
    return LayerNorm.call(input, weight, bias, len(shape), float(eps))[0]


class LayerNorm(Operator):
    """Gives the result, the mean and the variance. The last two have no derivatives."""

    schema = "layer_norm(Tensor input, Tensor? weight, Tensor? bias, int count, float eps) -> (Tensor, Tensor, Tensor)"

    @staticmethod
    def empty(x: Tensor, weight: Tensor | None, bias: Tensor | None, count: int, eps: float) -> Three:
        _check(x, count, eps, weight=weight, bias=bias)
        mean = x.new_empty(x.shape[:-count], dtype=torch.float32)
        return x.new_empty(x.shape), mean, torch.empty_like(mean)

    @staticmethod
    def compute(results: Three, x: Tensor, weight: Tensor | None, bias: Tensor | None, count: int, eps: float) -> None:
        for [part], affine, outputs in _groups(count, [x], [weight, bias], results):
            ops.layer_norm_training(part, *affine, out=outputs, **_options(count, eps))

    @staticmethod
    def vmap(info: Any, axes: Any, x: Tensor, weight: Any, bias: Any, count: int, eps: float) -> tuple[Three, Any]:
        x = _batched(x, axes[0], info.batch_size)
        affine = (
            y if axis is None else _padded(y.movedim(axis, 0), x.ndim) for y, axis in zip((weight, bias), axes[1:])
        )
        return LayerNorm.call(x, *affine, count, eps), (0, 0, 0)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: Three) -> None:
        x, weight, bias, context.count, context.eps = inputs
        context.shapes = [None if y is None else y.shape for y in (weight, bias)]
        context.mark_non_differentiable(*output[1:])
        context.save_for_backward(x, weight, *output[1:])
        context.save_for_forward(x, weight)

    @staticmethod
    def backward(context: Any, gradient: Tensor, *unused: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight, mean, variance), count = context.saved_tensors, context.count
        shape = torch.broadcast_shapes(x.shape[-count:], *filter(None, context.shapes))
        scale = x.new_ones(shape) if weight is None else weight.expand(shape)
        of_x, *of_affine = LayerNormBackward.call(gradient, x, mean, variance, scale, count, context.eps)
        return (
            of_x,
            *(None if own is None else y.sum_to_size(own) for y, own in zip(of_affine, context.shapes)),
            None,
            None,
        )

    @staticmethod
    def jvp(context: Any, dx: Tensor, dweight: Any, dbias: Any, *unused: None) -> tuple[Tensor, None, None]:
        with saved_for_jvp(context) as (x, weight):
            return _Rows(x, context.count, context.eps).tangent(weight, dx, dweight, dbias).to(x.dtype), None, None


class LayerNormBackward(Operator):
    """Gives the gradients of the input, the weight and the bias. The statistics must be those of the input."""

    schema = (
        "layer_norm_backward(Tensor gradient, Tensor input, Tensor mean, Tensor variance, Tensor weight, int count,"
        " float eps) -> (Tensor, Tensor, Tensor)"
    )

    @staticmethod
    def empty(
        gradient: Tensor, x: Tensor, mean: Tensor, variance: Tensor, weight: Tensor, count: int, eps: float
    ) -> Three:
        _check(x, count, eps, weight=weight)
        of_weight = x.new_zeros(weight.shape, dtype=torch.float32)
        return x.new_empty(x.shape), of_weight, torch.zeros_like(of_weight)

    @staticmethod
    def compute(
        results: Three,
        gradient: Tensor,
        x: Tensor,
        mean: Tensor,
        variance: Tensor,
        weight: Tensor,
        count: int,
        eps: float,
    ) -> None:
        for [part, own, means, variances], [scale, *sums], outputs in _groups(
            count, [x, gradient, mean, variance], [weight, *results[1:]], results[:1]
        ):
            ops.layer_norm_backward(part, own, means, variances, scale, out=[*outputs, *sums], **_options(count, eps))

    @staticmethod
    def vmap(info: Any, axes: Any, *arguments: Any) -> tuple[Three, Any]:
        *tensors, weight = (_batched(x, axis, info.batch_size) for x, axis in zip(arguments[:5], axes))
        of_x, *sums = LayerNormBackward.call(*tensors, _padded(weight, tensors[0].ndim), *arguments[5:])
        return (of_x, *(y.reshape(weight.shape) for y in sums)), (0, 0, 0)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: Three) -> None:
        gradient, x, _, _, weight, context.count, context.eps = inputs
        context.save_for_backward(gradient, x, weight)
        context.save_for_forward(gradient, x, weight)

    @staticmethod
    def backward(context: Any, cx: Tensor, cweight: Tensor, cbias: Tensor) -> tuple[Tensor | None, ...]:
        gradient, x, weight = context.saved_tensors
        rows, gradient = _Rows(x, context.count, context.eps), gradient.float()
        of_x = rows.second(gradient * weight, cx) + rows.first(gradient * cweight)
        of_weight = (gradient * rows.first(cx)).sum_to_size(weight.shape)
        return rows.tangent(weight, cx, cweight, cbias), of_x, None, None, of_weight, None, None

    @staticmethod
    def jvp(
        context: Any, dgradient: Tensor, dx: Tensor, dmean: Any, dvariance: Any, dweight: Tensor, *unused: None
    ) -> Three:
        with saved_for_jvp(context) as (gradient, x, weight):
            rows, gradient, dgradient = _Rows(x, context.count, context.eps), gradient.float(), dgradient.float()
            of_x = rows.first(dgradient * weight + gradient * dweight) + rows.second(gradient * weight, dx)
            of_weight = dgradient * rows.normalized + gradient * rows.first(dx)
            return of_x.to(x.dtype), of_weight.sum_to_size(weight.shape), dgradient.sum_to_size(weight.shape).clone()


class _Rows:
    """The derivatives that no workload has, in PyTorch's own float32 operators."""

    def __init__(self, x: Tensor, count: int, eps: float) -> None:
        self._axes = tuple(range(-count, 0))
        centered = x.float() - self._mean(x.float())
        self._inverse = torch.rsqrt(self._mean(centered.square()) + eps)
        self.normalized = centered * self._inverse

    def first(self, a: Tensor) -> Tensor:
        """The derivative of `normalized` along `a`. The Jacobian is symmetric."""
        a = a.float()
        return self._inverse * (a - self._mean(a) - self.normalized * self._mean(a * self.normalized))

    def second(self, a: Tensor, b: Tensor) -> Tensor:
        """The derivative of `first(a)` along `b`."""
        normalized, along_b = self.normalized, self.first(b)
        terms = self.first(a) * self._mean(b * normalized) + along_b * self._mean(a * normalized)
        return -self._inverse * (terms + normalized * self._mean(a * along_b))

    def tangent(self, weight: Tensor | None, dx: Tensor, dweight: Tensor | None, dbias: Tensor | None) -> Tensor:
        """Of the layer's result."""
        result = self.first(dx) if weight is None else self.first(dx) * weight + self.normalized * dweight
        return result if dbias is None else result + dbias

    def _mean(self, x: Tensor) -> Tensor:
        return x.mean(self._axes, keepdim=True)


def _check(x: Tensor, count: int, eps: float, **affine: Tensor | None) -> None:
    check_eps(eps)
    if not 1 <= count <= x.ndim:
        raise InvalidArgumentError(f"count is {count}; expected 1 to {x.ndim}")
    for name, y in affine.items():
        if y is None:
            continue
        fits = y.ndim <= x.ndim and y.shape[-count:] == x.shape[-count:]
        if not (fits and all(own == size or own == 1 for own, size in zip(y.shape[::-1], x.shape[::-1]))):
            raise InvalidArgumentError(f"{name} has shape {tuple(y.shape)}, which does not suit {tuple(x.shape)}")


def _options(count: int, eps: float) -> dict[str, Any]:
    return {"axis": -count, "eps": eps, "threads": torch.get_num_threads()}


def _batched(x: Tensor, axis: int | None, size: int) -> Tensor:
    return x.expand(size, *x.shape) if axis is None else x.movedim(axis, 0)


def _padded(x: Tensor, rank: int) -> Tensor:
    """With axes of size 1 after the first."""
    return x[(slice(None), *[None] * (rank - x.ndim))]


def _groups(
    count: int, inputs: Sequence[Tensor], affine: Sequence[Tensor | None], outputs: Sequence[Tensor]
) -> Iterator[tuple[list[Any], list[Any], list[Any]]]:
    """The three lists as arrays, for each group of rows with one weight and bias. The caller fills `outputs`."""
    reads, writes = list(map(array_of, inputs)), list(map(array_of, outputs))
    shared = [None if y is None else array_of(y) for y in affine]
    if all(y is None or y.ndim == count for y in shared):
        yield reads, shared, writes
        return
    rank = reads[0].ndim
    leading = np.broadcast_shapes((1,) * rank, *(y.shape for y in shared if y is not None))[:-count]
    for index in np.ndindex(leading):
        rows = tuple(slice(None) if size == 1 else slice(i, i + 1) for i, size in zip(index, leading))
        own = [None if y is None else y[_within(index, y.shape[:-count])] for y in shared]
        parts = [np.empty(y[rows].shape, y.dtype) for y in writes]
        yield [x[rows] for x in reads], own, parts
        for y, part in zip(writes, parts):
            y[rows] = part


def _within(index: tuple[int, ...], shape: tuple[int, ...]) -> tuple[int, ...]:
    """The index into a tensor that broadcasts."""
    return tuple(0 if size == 1 else i for i, size in zip(index[len(index) - len(shape) :], shape))
