from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, floats
from armnn_py.tensor import Array
from armnn_py.workloads.convolution import ConvolutionDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["convolution"]


def convolution(
    x: ArrayLike,
    weights: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    strides: Any = 1,
    dilations: Any = 1,
    padding: Any = 0,
    padding_mode: Any = "constant",
    groups: int = 1,
    data_layout: Any = "NCHW",
    activation: Any = None,
    **options: Unpack[Options],
) -> Array:
    """See `ConvolutionDescriptor`. The weights are packed at each call; a workload or a model packs them once."""
    params = ConvolutionDescriptor(
        strides=strides,
        dilations=dilations,
        padding=padding,
        padding_mode=padding_mode,
        groups=groups,
        data_layout=data_layout,
        activation=activation,
    )
    data = floats("x", x)
    inputs = [data, floats("weights", weights, like=data), *([] if bias is None else [floats("bias", bias)])]
    return call(params, inputs, **options)
