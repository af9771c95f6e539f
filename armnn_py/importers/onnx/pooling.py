import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, clamped, converted, number, unary
from armnn_py.importers.onnx.convolution import window_fields
from armnn_py.importers.onnx.movement import pairs
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.ranges import positions
from armnn_py.importers.selection import require_within
from armnn_py.importers.shapes import broadcast_to, flattened, reshaped, sizes_in, squeezed
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type
from armnn_py.workloads.core.window import WindowAxis, window_axes
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.elements import ScatterElementsDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.pad import PadDescriptor
from armnn_py.workloads.reductions.pooling import (
    PoolingAlgorithm,
    PoolingDescriptor,
    ShortInput,
    axes_of,
    infer,
)
from armnn_py.workloads.reductions.pooling_indices import PoolingIndicesDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation


def _import_pooling(op_type: str, algorithm: PoolingAlgorithm) -> None:
    # ONNX's checker refuses the attributes that an operator lacks in the model's opset.
    @imports(op_type)
    def windowed(
        node: Node,
        x: Tensor,
        *,
        kernel_shape: Sequence[int],
        auto_pad: str = "NOTSET",
        ceil_mode: bool = False,
        count_include_pad: bool = False,
        dilations: Sequence[int] = (),
        pads: Sequence[int] = (),
        storage_order: bool = False,  # concerns only MaxPool's second output
        strides: Sequence[int] = (),
    ) -> list[Tensor]:
        if ceil_mode and count_include_pad and max(dilations, default=1) > 1:
            # ONNX's tests count the taps that hang over the padding, and ONNX Runtime does not.
            raise UnsupportedError("with dilations, ceil_mode and count_include_pad together, the divisor is ambiguous")
        params = PoolingDescriptor(
            algorithm=algorithm,
            kernel=tuple(kernel_shape),
            ceil_mode=ceil_mode,
            count_include_pad=count_include_pad,
            short_input=ShortInput.PADDED if node.opset < 19 and not ceil_mode else ShortInput.CLIPPED,
            **window_fields(auto_pad, pads, strides, dilations),
        )
        if node.output_count == 1:
            return [node.add(params, x)]
        return [node.add(params, x), node.add(PoolingIndicesDescriptor(windows=params, column_major=storage_order), x)]

    @imports(f"Global{op_type}")
    def whole_planes(node: Node, x: Tensor) -> Tensor:
        return node.add(PoolingDescriptor(algorithm=algorithm), x)


_import_pooling("MaxPool", PoolingAlgorithm.MAX)
_import_pooling("AveragePool", PoolingAlgorithm.AVERAGE)


@imports("MaxUnpool", since=9)
def max_unpool(
    node: Node,
    x: Tensor,
    indices: Tensor,
    output_shape: Tensor | None = None,
    *,
    kernel_shape: Sequence[int],
    pads: Sequence[int] = (),
    strides: Sequence[int] = (),
) -> Tensor:
    check_rank("the input", x.info, 3, MAX_RANK)
    check_type("the index tensor", indices.info, [DataType.INT64])
    check_shape("the index tensor", indices.info, x.info.shape)
    axes = window_axes(x.info.shape[2:], kernel_shape, tuple(strides) or 1, 1, pairs(pads) or 0)
    shape = (*x.info.shape[:2], *((a.size - 1) * a.stride + a.kernel - a.before - a.after for a in axes))
    if output_shape:
        check_shape("output_shape", output_shape.info, (len(shape),))
        shape = tuple(sizes_in(node, "output_shape", reshaped(node, output_shape, len(shape))))
    require(
        all_of(*(size >= 0 for size in shape)), lambda: f"the output has shape {shape}; expected sizes of 0 or more"
    )
    require_within(node, "the index tensor", indices, math.prod(shape) - 1)
    zeros = flattened(node, broadcast_to(node, number(0, x), shape))
    y = node.add(ScatterElementsDescriptor(), zeros, flattened(node, indices), flattened(node, x))
    return reshaped(node, y, *shape)


def _norms(node: Node, x: Tensor, p: float, **window: Any) -> Tensor:
    if not p > 0:
        raise InvalidArgumentError(f"p is {p}; expected a value above 0")
    params = PoolingDescriptor(algorithm=PoolingAlgorithm.L2_NORM, **window)
    if p == 2:
        return node.add(params, x)
    [output] = infer(params, [x.info])
    wide = converted(node, x, DataType.FLOAT32) if x.info.data_type.itemsize == 2 else x
    norms = unary(ActivationFunction.ABS, node, wide)
    if p == 1:
        norms = node.add(dataclasses.replace(params, algorithm=PoolingAlgorithm.SUM), norms)
    elif params.kernel is None:
        norms = _norm_along(node, norms, p, tuple(range(2, x.info.rank)))
    else:
        # The norm of a box is the norm of its lines' norms.
        for axis, along in enumerate(axes_of(params, x.info), 2):
            taps = _taps(node, norms, axis, along, output.shape[axis])
            norms = squeezed(node, _norm_along(node, taps, p, (axis + 1,)), axes=[axis + 1])
    return converted(node, norms, x.info.data_type)


def _taps(node: Node, x: Tensor, axis: int, window: WindowAxis, outputs: int) -> Tensor:
    """`axis` becomes two: the windows, and their taps. A tap outside the input reads a zero."""
    firsts = positions(node, outputs, -window.before, window.stride, axes_after=1)
    places = binary(BinaryOperation.ADD, node, firsts, positions(node, window.kernel, step=window.dilation))
    # Both ends of this range name the zero that is added.
    indices = clamped(node, places, node.tensor_of(-1), node.tensor_of(window.size))
    padded = node.add(PadDescriptor(padding=tuple((0, int(each == axis)) for each in range(x.info.rank))), x)
    return node.add(GatherDescriptor(axis=axis), padded, indices)


def _norm_along(node: Node, magnitudes: Tensor, p: float, axes: tuple[int, ...]) -> Tensor:
    """In units of the largest, so that no power overflows and none that matters vanishes."""

    def reduced(operation: ReduceOperation, x: Tensor) -> Tensor:
        return node.add(ReduceDescriptor(operation=operation, axes=axes, keep_dims=True), x)

    def raised(base: Tensor, exponent: float) -> Tensor:
        return binary(BinaryOperation.POWER, node, base, number(exponent, base))

    limits = np.finfo(magnitudes.info.data_type.dtype)
    bounds = (number(float(bound), magnitudes) for bound in (limits.smallest_subnormal, limits.max))
    unit = clamped(node, reduced(ReduceOperation.MAX, magnitudes), *bounds)
    sums = reduced(ReduceOperation.SUM, raised(binary(BinaryOperation.DIV, node, magnitudes, unit), p))
    return binary(BinaryOperation.MUL, node, raised(sums, 1 / p), unit)


@imports("LpPool")
def lp_pool(
    node: Node,
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    auto_pad: str = "NOTSET",
    ceil_mode: bool = False,
    dilations: Sequence[int] = (),
    p: int = 2,
    pads: Sequence[int] = (),
    strides: Sequence[int] = (),
) -> Tensor:
    window = window_fields(auto_pad, pads, strides, dilations)
    return _norms(node, x, p, kernel=tuple(kernel_shape), ceil_mode=ceil_mode, short_input=ShortInput.CLIPPED, **window)


@imports("GlobalLpPool")
def global_lp_pool(node: Node, x: Tensor, *, p: int = 2) -> Tensor:
    return _norms(node, x, p)
