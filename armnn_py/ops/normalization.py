from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, call_all, floats, tensor
from armnn_py.tensor import Array, DataType
from armnn_py.workloads.core.propagation import PropagationKind
from armnn_py.workloads.normalization.group_normalization import GroupNormalizationDescriptor
from armnn_py.workloads.normalization.layer_normalization import LayerNormalizationDescriptor
from armnn_py.workloads.normalization.local_response_normalization import LocalResponseNormalizationDescriptor
from armnn_py.workloads.normalization.lp_normalization import LpNormalizationDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "group_norm",
    "layer_norm",
    "layer_norm_backward",
    "layer_norm_training",
    "local_response_norm",
    "lp_norm",
    "rms_norm",
]


def _given(**arguments: ArrayLike | None) -> list[Array]:
    return [tensor(name, value, DataType.FLOAT32) for name, value in arguments.items() if value is not None]


def _forward(x: ArrayLike, scale: Any, shift: Any, **fields: Any) -> tuple[LayerNormalizationDescriptor, list[Array]]:
    params = LayerNormalizationDescriptor(use_scale=scale is not None, use_shift=shift is not None, **fields)
    return params, [floats("x", x), *_given(scale=scale, shift=shift)]


def layer_norm(
    x: ArrayLike,
    scale: ArrayLike | None = None,
    shift: ArrayLike | None = None,
    *,
    axis: int = -1,
    eps: float = 1e-5,
    **options: Unpack[Options],
) -> Array:
    """Normalizes over the axes from `axis` to the last, whose shape `scale` and `shift` have."""
    return call(*_forward(x, scale, shift, axis=axis, eps=eps), **options)


def rms_norm(
    x: ArrayLike, scale: ArrayLike | None = None, *, axis: int = -1, eps: float = 1e-5, **options: Unpack[Options]
) -> Array:
    """`x / sqrt(mean(x²) + eps) · scale`, over the axes from `axis` to the last."""
    return call(*_forward(x, scale, None, axis=axis, eps=eps, rms=True), **options)


def layer_norm_training(
    x: ArrayLike,
    scale: ArrayLike | None = None,
    shift: ArrayLike | None = None,
    *,
    axis: int = -1,
    eps: float = 1e-5,
    out: Sequence[Array] | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> tuple[Array, ...]:
    """`layer_norm`'s result, then the mean and the variance that `layer_norm_backward` takes. `out` lists all three."""
    params, inputs = _forward(x, scale, shift, axis=axis, eps=eps, propagation=PropagationKind.FORWARD_TRAINING)
    return tuple(call_all(params, inputs, out, threads=threads, isa=isa))


def layer_norm_backward(
    x: ArrayLike,
    gradient: ArrayLike,
    mean: ArrayLike,
    variance: ArrayLike,
    scale: ArrayLike | None = None,
    *,
    axis: int = -1,
    eps: float = 1e-5,
    out: Sequence[Array] | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> tuple[Array, ...]:
    """From the gradient of the result, those of x, the scale and the shift. `out` lists all three."""
    data = floats("x", x)
    params = LayerNormalizationDescriptor(
        propagation=PropagationKind.BACKWARD, axis=axis, eps=eps, use_scale=True, use_shift=True
    )
    # No gradient depends on the shift, so the scale stands in for it.
    [factors] = _given(scale=scale) or [np.ones(data.shape[params.axis :], np.float32)]
    inputs = [data, floats("gradient", gradient, like=data), *_given(mean=mean, variance=variance), factors, factors]
    return tuple(call_all(params, inputs, out, threads=threads, isa=isa))


def group_norm(
    x: ArrayLike,
    groups: int,
    gamma: ArrayLike | None = None,
    beta: ArrayLike | None = None,
    *,
    eps: float = 1e-5,
    data_layout: Any = "NCHW",
    activation: Any = None,
    **options: Unpack[Options],
) -> Array:
    """Normalizes each group of channels of each sample. `gamma` and `beta` have one value per channel."""
    params = GroupNormalizationDescriptor(groups=groups, eps=eps, data_layout=data_layout, activation=activation)
    affine = _given(gamma=gamma, beta=beta)
    if len(affine) == 1:
        affine = [np.ones_like(affine[0]), *affine] if gamma is None else [*affine, np.zeros_like(affine[0])]
    return call(params, [floats("x", x), *affine], **options)


def lp_norm(x: ArrayLike, p: int = 2, axis: Any = -1, *, eps: float = 0.0, **options: Unpack[Options]) -> Array:
    """`x / max(‖x‖, eps)`, with the L1 or L2 norm over one axis or several."""
    return call(LpNormalizationDescriptor(p=p, axis=axis, eps=eps), [floats("x", x)], **options)


def local_response_norm(
    x: ArrayLike,
    size: int,
    *,
    alpha: float = 1e-4,
    beta: float = 0.75,
    bias: float = 1.0,
    data_layout: Any = "NCHW",
    within_channel: bool = False,
    **options: Unpack[Options],
) -> Array:
    """`x / (bias + alpha · mean(x²))^beta`, with the mean over `size` neighbouring channels, or within a channel."""
    params = LocalResponseNormalizationDescriptor(
        size=size, alpha=alpha, beta=beta, bias=bias, data_layout=data_layout, within_channel=within_channel
    )
    return call(params, [floats("x", x)], **options)
