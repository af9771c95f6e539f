from collections.abc import Sequence
from typing import Any

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.movement import pairs
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.tensor.dimensions import shapes_differ
from armnn_py.workloads.convolution import ConvolutionDescriptor


def window_fields(
    auto_pad: str, pads: Sequence[int], strides: Sequence[int], dilations: Sequence[int]
) -> dict[str, Any]:
    """The descriptor fields for the attributes that convolution and pooling share."""
    if auto_pad in ("NOTSET", ""):
        return {"padding": pairs(pads) or 0, "strides": strides or 1, "dilations": dilations or 1}
    if any(pads):
        raise InvalidArgumentError(f"pads is {pads}, although auto_pad is {auto_pad}")
    return {"padding": auto_pad, "strides": strides or 1, "dilations": dilations or 1}


@imports("Conv")
def conv(
    node: Node,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Sequence[int] = (),
    group: int = 1,
    kernel_shape: Sequence[int] = (),
    pads: Sequence[int] = (),
    strides: Sequence[int] = (),
) -> Tensor:
    if kernel_shape and shapes_differ(kernel_shape, weights.info.shape[2:]):
        raise InvalidArgumentError(f"kernel_shape is {kernel_shape}, but the weights have shape {weights.info.shape}")
    params = ConvolutionDescriptor(groups=group, **window_fields(auto_pad, pads, strides, dilations))
    return node.add(params, x, weights, bias)
