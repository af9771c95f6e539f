"""Pooling and resizing."""

import functools

import numpy as np
import tflite
from numpy.typing import ArrayLike

from armnn_py.graph.graph import Tensor
from armnn_py.importers.shapes import resized
from armnn_py.importers.tflite.elementwise import activated, binary, converted, fused_activation
from armnn_py.importers.tflite.node import Node, chosen, imports
from armnn_py.limits import check_table
from armnn_py.tensor import DataLayout, DataType
from armnn_py.tensor.dimensions import Shape
from armnn_py.workloads.core.checks import check_rank
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.core.window import AutoPadding
from armnn_py.workloads.elementwise_binary import BinaryOperation
from armnn_py.workloads.gather import GatherDescriptor
from armnn_py.workloads.pooling import PoolingAlgorithm, PoolingDescriptor
from armnn_py.workloads.resampling import ResamplingConvention, ResamplingDescriptor, ResamplingMethod


def auto_padding(padding: int) -> AutoPadding:
    return chosen("padding", padding, {tflite.Padding.SAME: AutoPadding.SAME, tflite.Padding.VALID: AutoPadding.VALID})


def pool(
    algorithm: PoolingAlgorithm,
    node: Node,
    x: Tensor,
    *,
    padding: int,
    stride_h: int,
    stride_w: int,
    filter_height: int,
    filter_width: int,
    fused_activation_function: int,
) -> Tensor:
    params = PoolingDescriptor(
        algorithm=algorithm,
        kernel=(filter_height, filter_width),
        strides=(stride_h, stride_w),
        padding=auto_padding(padding),
        data_layout=DataLayout.NHWC,
    )
    # LiteRT pools the stored integers, whatever scale the file gives the result.
    pooled = node.add_result(params, node.relabelled(x, node.result))
    return activated(node, pooled, fused_activation(fused_activation_function))


def resize(
    method: ResamplingMethod,
    node: Node,
    x: Tensor,
    size: Tensor,
    *,
    align_corners: bool = False,
    half_pixel_centers: bool = False,
) -> Tensor:
    check_rank("the input", x.info, 4, 4)
    node.expect(resized(x, (1, 2)))
    sizes = tuple(node.integers("size", size))
    params = ResamplingDescriptor(
        method=method,
        sizes=sizes,
        convention=ResamplingConvention.TFLITE,
        align_corners=align_corners,
        half_pixel_centers=half_pixel_centers,
        data_layout=DataLayout.NHWC,
    )
    if method is ResamplingMethod.NEAREST or x.info.data_type is not DataType.INT8:
        return node.add(params, x)
    [resampled] = operator_of(params).outputs_for(params, [x.info])
    return _bilinear_in_integers(node, params, x, resampled.shape)


def _bilinear_in_integers(node: Node, params: ResamplingDescriptor, x: Tensor, shape: Shape) -> Tensor:
    """For int8, LiteRT's coordinates have 10 bits of fraction, which can move a result by several steps."""

    def apply(operation: str, left: Tensor, right: Tensor | ArrayLike) -> Tensor:
        operand = right if isinstance(right, Tensor) else Tensor.constant(np.asarray(right).astype(np.int32))
        return binary(BinaryOperation[operation], node, left, operand)

    values = node.relabelled(x)
    for axis in (2, 1):
        before, after = node.shape("the input", x)[axis], shape[axis]
        check_table(after)
        corner = params.align_corners and after > 1
        step = ((before - corner) * 1024 + (after - corner) // 2) // (after - corner)
        places = np.arange(after) * step + (step // 2 - 512 if params.half_pixel_centers else 0)
        share = (places & 1023).reshape(-1, *[1] * (3 - axis))
        low, high = (
            converted(node, node.add(GatherDescriptor(axis=axis), values, indices.clip(0, before - 1)), DataType.INT32)
            for indices in (places >> 10, (places >> 10) + 1)
        )
        values = apply("ADD", apply("MUL", low, 1024 - share), apply("MUL", high, share))
    # Ties go away from zero.
    nudged = apply("ADD", apply("ADD", values, apply("SHIFT_RIGHT", values, 31)), 1 << 19)
    return converted(node, apply("SHIFT_RIGHT", nudged, 20), DataType.INT8)


for _algorithm in (PoolingAlgorithm.MAX, PoolingAlgorithm.AVERAGE, PoolingAlgorithm.L2):
    imports(f"{_algorithm.name}_POOL_2D")(functools.partial(pool, _algorithm))
imports("RESIZE_BILINEAR")(functools.partial(resize, ResamplingMethod.LINEAR))
imports("RESIZE_NEAREST_NEIGHBOR")(functools.partial(resize, ResamplingMethod.NEAREST))
