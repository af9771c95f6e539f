from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, layer_inputs
from armnn_py.tensor import Array
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.products.transpose_convolution import TransposeConvolutionDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["convolution", "transpose_convolution"]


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
    algorithm: Any = "auto",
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
        algorithm=algorithm,
        activation=activation,
    )
    return call(params, layer_inputs(x, weights, bias), **options)


def transpose_convolution(
    x: ArrayLike,
    weights: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    strides: Any = 1,
    dilations: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    output_sizes: Any = None,
    groups: int = 1,
    data_layout: Any = "NCHW",
    activation: Any = None,
    **options: Unpack[Options],
) -> Array:
    """See `TransposeConvolutionDescriptor`."""
    params = TransposeConvolutionDescriptor(
        strides=strides,
        dilations=dilations,
        padding=padding,
        output_padding=output_padding,
        output_sizes=output_sizes,
        groups=groups,
        data_layout=data_layout,
        activation=activation,
    )
    return call(params, layer_inputs(x, weights, bias), **options)
