"""Nodes that take patches out of a picture, or put them back: DeformConv and Col2Im."""

import math
from collections.abc import Sequence

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted, number
from armnn_py.importers.onnx.convolution import check_kernel
from armnn_py.importers.onnx.movement import pairs
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.taps import Tap, blend, calculate, check_floats, index_inside, linear_taps, working_type
from armnn_py.importers.ranges import positions
from armnn_py.importers.shapes import broadcast_to, flattened, reshaped, sizes_in, transposed
from armnn_py.importers.slices import box
from armnn_py.lowering.index_walk import ScatterReduction
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, dense_strides, equal, floor_divide
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type
from armnn_py.workloads.core.window import WindowAxis, check_fits, window_axes
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.elements import ScatterElementsDescriptor
from armnn_py.workloads.movement.pad import PadDescriptor
from armnn_py.workloads.products.convolution import ConvolutionDescriptor


def _windows(
    sizes: Sequence[int], kernel: Sequence[int], strides: Sequence[int], dilations: Sequence[int], pads: Sequence[int]
) -> list[WindowAxis]:
    axes = window_axes(sizes, kernel, tuple(strides) or 1, tuple(dilations) or 1, pairs(pads) or 0)
    check_fits(axes, [False] * len(axes))
    return axes


def _lattice(node: Node, counts: Sequence[int], steps: Sequence[int], start: int = 0) -> Tensor:
    """A vector that has, for each place in a tensor of shape `counts`, the sum of its coordinates times `steps`."""
    result = node.tensor_of([start])
    for count, step in zip(counts, steps):
        column = reshaped(node, result, (0,), 1)
        result = flattened(node, binary(BinaryOperation.ADD, node, column, positions(node, count, step=step)))
    return result


def _tap_places(node: Node, axes: Sequence[WindowAxis], strides: Sequence[int], start: int = 0) -> Tensor:
    """(taps, windows): where each tap lies in a padded picture that has these strides."""
    taps = _lattice(node, [a.kernel for a in axes], [a.dilation * n for a, n in zip(axes, strides)], start)
    windows = _lattice(node, [a.outputs for a in axes], [a.stride * n for a, n in zip(axes, strides)])
    return binary(BinaryOperation.ADD, node, reshaped(node, taps, (0,), 1), windows)


@imports("Col2Im", since=18)
def col2im(
    node: Node,
    x: Tensor,
    image_shape: Tensor,
    block_shape: Tensor,
    *,
    dilations: Sequence[int] = (),
    pads: Sequence[int] = (),
    strides: Sequence[int] = (),
) -> Tensor:
    """Adds the columns into a padded picture, which has the samples and channels last."""
    check_rank("the input", x.info, 3, 3)
    sizes, kernel = sizes_in(node, "image_shape", image_shape), sizes_in(node, "block_shape", block_shape)
    require(
        len(sizes) > 0 and all_of(*(size >= 0 for size in sizes)),
        lambda: f"image_shape is {tuple(sizes)}; expected one or more sizes",
    )
    axes = _windows(sizes, kernel, strides, dilations, pads)
    batch, taps, windows = x.info.shape[0], math.prod(kernel), math.prod(a.outputs for a in axes)
    channels = floor_divide(x.info.shape[1], taps)
    check_shape("the input", x.info, (batch, channels * taps, windows), lambda: f"blocks of {tuple(kernel)}")
    padded = tuple(a.before + a.size + a.after for a in axes)
    columns = transposed(node, reshaped(node, x, batch * channels, taps * windows), 1, 0)
    zeros = broadcast_to(node, number(0, x), (math.prod(padded), batch * channels))
    places = flattened(node, _tap_places(node, axes, dense_strides(padded)))
    sums = node.add(ScatterElementsDescriptor(reduction=ScatterReduction.ADD), zeros, places, columns)
    inside = {axis: (a.before, a.before + a.size) for axis, a in enumerate(axes, 2)}
    return box(node, reshaped(node, transposed(node, sums, 1, 0), batch, channels, *padded), inside)


def _deformed_columns(
    node: Node, x: Tensor, offsets: Tensor, mask: Tensor | None, axes: Sequence[WindowAxis], groups: int
) -> Tensor:
    """(batch, windows, taps, groups, channels of a group). Each group has offsets of its own."""
    (batch, channels, *_), rank = x.info.shape, len(axes)
    taps, windows = math.prod(a.kernel for a in axes), math.prod(a.outputs for a in axes)

    def by_window(values: Tensor, each: int) -> Tensor:
        return transposed(node, reshaped(node, values, batch, groups, taps, each, windows), 0, 4, 2, 1, 3)

    pixels = transposed(node, x, 0, *range(2, rank + 2), 1)
    pixels = node.add(PadDescriptor(padding=((0, 0), *[(1, 1)] * rank, (0, 0))), pixels)
    # The groups join the last axis, so that one index picks both.
    pixels = reshaped(node, pixels, *pixels.info.shape[:-2], pixels.info.shape[-2] * groups, channels // groups)
    offsets, chosen = by_window(offsets, rank), list[list[Tap]]()
    for axis, window in enumerate(axes):
        regular = _tap_places(node, axes, [int(other == axis) for other in range(rank)], -window.before)
        regular = reshaped(node, transposed(node, converted(node, regular, x.info.data_type), 1, 0), (0,), (1,), 1, 1)
        neighbours = linear_taps(node, calculate(node, "ADD", box(node, offsets, {4: (axis, axis + 1)}), regular))
        chosen.append([(index_inside(node, place, window.size, "zeros"), weight) for place, weight in neighbours])
    if groups > 1:
        own = converted(node, positions(node, groups, axes_after=1), DataType.INT32)
        chosen[-1] = [
            (calculate(node, "ADD", calculate(node, "MUL", index, number(groups, own)), own), weight)
            for index, weight in chosen[-1]
        ]
    if mask:
        factors = by_window(mask, 1)
        chosen[0] = [(index, weight and calculate(node, "MUL", weight, factors)) for index, weight in chosen[0]]
    return blend(node, pixels, chosen)


@imports("DeformConv", since=19)
def deform_conv(
    node: Node,
    x: Tensor,
    weights: Tensor,
    offsets: Tensor,
    bias: Tensor | None = None,
    mask: Tensor | None = None,
    *,
    dilations: Sequence[int] = (),
    group: int = 1,
    kernel_shape: Sequence[int] = (),
    offset_group: int = 1,
    pads: Sequence[int] = (),
    strides: Sequence[int] = (),
) -> Tensor:
    """Samples the input at each tap of each window. What is left is a pointwise convolution."""
    check_kernel(kernel_shape, weights)
    check_rank("the input", x.info, weights.info.rank, weights.info.rank)
    check_floats("the input", x)
    for role, tensor in {"the weights tensor": weights, "offset": offsets, "the bias": bias, "the mask": mask}.items():
        if tensor:
            check_type(role, tensor.info, [x.info.data_type])
    if min(group, offset_group) < 1:
        raise InvalidArgumentError(f"group is {group} and offset_group {offset_group}; expected 1 or more")
    (batch, channels, *sizes), (filters, depth, *kernel) = x.info.shape, weights.info.shape
    require(
        all_of(equal(channels, depth * group), equal(channels % offset_group, 0)),
        lambda: f"the input has {channels} channels; expected {group} times {depth}, a multiple of {offset_group}",
    )
    axes = _windows(sizes, kernel, strides, dilations, pads)
    taps, outputs = math.prod(kernel), [a.outputs for a in axes]
    check_shape("offset", offsets.info, (batch, offset_group * taps * len(axes), *outputs))
    if mask:
        check_shape("the mask", mask.info, (batch, offset_group * taps, *outputs))

    def wide(tensor: Tensor) -> Tensor:
        return converted(node, tensor, working_type(x))

    columns = _deformed_columns(node, wide(x), wide(offsets), mask and wide(mask), axes, offset_group)
    columns = transposed(node, reshaped(node, columns, batch, math.prod(outputs), taps, group, depth), 0, 1, 3, 2, 4)
    columns = transposed(
        node, reshaped(node, columns, (0,), *outputs, (2, 3, 4)), 0, len(axes) + 1, *range(1, len(axes) + 1)
    )
    flat = transposed(node, reshaped(node, wide(weights), filters, depth, taps), 0, 2, 1)
    pointwise = reshaped(node, flat, (0,), (1, 2), *[1] * len(axes))
    y = node.add(ConvolutionDescriptor(groups=group), columns, pointwise, bias and wide(bias))
    return converted(node, y, x.info.data_type)
