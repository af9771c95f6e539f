from collections.abc import Sequence
from typing import Any

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.movement import pairs
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal, shapes_equal
from armnn_py.workloads.core.checks import check_rank
from armnn_py.workloads.movement.reshape import ReshapeDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.products.transpose_convolution import TransposeConvolutionDescriptor


def window_fields(
    auto_pad: str, pads: Sequence[int], strides: Sequence[int], dilations: Sequence[int]
) -> dict[str, Any]:
    """The descriptor fields for the attributes that convolution and pooling share."""
    if auto_pad in ("NOTSET", ""):
        return {"padding": pairs(pads) or 0, "strides": strides or 1, "dilations": dilations or 1}
    if any(pads):
        raise InvalidArgumentError(f"pads is {pads}, although auto_pad is {auto_pad}")
    return {"padding": auto_pad, "strides": strides or 1, "dilations": dilations or 1}


def check_kernel(kernel_shape: Sequence[int], weights: Tensor) -> None:
    check_rank("the weights tensor", weights.info, 3, 5)
    require(
        not kernel_shape or shapes_equal(kernel_shape, weights.info.shape[2:]),
        lambda: f"kernel_shape is {kernel_shape}, but the weights have shape {weights.info.shape}",
    )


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
    check_kernel(kernel_shape, weights)
    params = ConvolutionDescriptor(groups=group, **window_fields(auto_pad, pads, strides, dilations))
    return node.add(params, x, weights, bias)


def _outputs_first(node: Node, weights: Tensor, groups: int) -> Tensor:
    """ONNX has (inputs, outputs of a group, ...), and the workload (outputs, inputs of a group, ...)."""
    check_rank("the weights", weights.info, 3, 5)
    inputs, group_outputs, *kernel = weights.info.shape
    divides = groups > 0 and equal(inputs % groups, 0)
    require(divides, lambda: f"group is {groups}; it must divide the {inputs} input channels")
    grouped = node.add(ReshapeDescriptor(shape=(groups, inputs // groups, group_outputs, *kernel)), weights)
    swapped = node.add(TransposeDescriptor(permutation=(0, 2, 1, *range(3, grouped.info.rank))), grouped)
    return node.add(ReshapeDescriptor(shape=(groups * group_outputs, inputs // groups, *kernel)), swapped)


@imports("ConvTranspose")
def conv_transpose(
    node: Node,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Sequence[int] = (),
    group: int = 1,
    kernel_shape: Sequence[int] = (),
    output_padding: Sequence[int] = (),
    output_shape: Sequence[int] = (),
    pads: Sequence[int] = (),
    strides: Sequence[int] = (),
) -> Tensor:
    check_kernel(kernel_shape, weights)
    fields = window_fields(auto_pad, pads, strides, dilations)
    fields["output_padding"] = output_padding or 0
    if output_shape:
        # ONNX then ignores pads. Some exporters put the batch and the channels in front.
        fields["padding"] = auto_pad if auto_pad == "SAME_UPPER" else "SAME_LOWER"
        fields["output_sizes"] = output_shape[2:] if len(output_shape) == x.info.rank else output_shape
    params = TransposeConvolutionDescriptor(groups=group, **fields)
    return node.add(params, x, _outputs_first(node, weights, group), bias)
