"""Pooling and resizing."""

import functools

from armnn_py.graph.graph import Tensor
from armnn_py.importers.shapes import resized
from armnn_py.importers.tflite.elementwise import activated, fused_activation
from armnn_py.importers.tflite.flatbuffer import names_of
from armnn_py.importers.tflite.node import Node, chosen, imports
from armnn_py.tensor import DataLayout
from armnn_py.workloads.core import Rounding
from armnn_py.workloads.core.checks import check_rank
from armnn_py.workloads.core.window import AutoPadding
from armnn_py.workloads.reductions.pooling import PoolingAlgorithm, PoolingDescriptor, ShortInput
from armnn_py.workloads.resampling.resampling import ResamplingConvention, ResamplingDescriptor, ResamplingMethod


def auto_padding(padding: int) -> AutoPadding:
    return chosen("padding", padding, {number: AutoPadding[name] for number, name in names_of("Padding").items()})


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
        short_input=ShortInput.EMPTY,
        data_layout=DataLayout.NHWC,
    )
    # LiteRT pools the stored integers, whatever scale the file gives the result.
    pooled = node.add_result(params, node.relabelled(x, node.result))
    return activated(node, pooled, fused_activation(fused_activation_function, bool(x.info.quantization)))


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
    sizes = tuple(node.numbers("size", size))
    params = ResamplingDescriptor(
        method=method,
        sizes=sizes,
        convention=ResamplingConvention.TFLITE,
        align_corners=align_corners,
        half_pixel_centers=half_pixel_centers,
        data_layout=DataLayout.NHWC,
        rounding=Rounding.TFLITE,
    )
    return node.add(params, x)


for _algorithm in (PoolingAlgorithm.MAX, PoolingAlgorithm.AVERAGE, PoolingAlgorithm.L2):
    imports(f"{_algorithm.name}_POOL_2D")(functools.partial(pool, _algorithm))
imports("RESIZE_BILINEAR")(functools.partial(resize, ResamplingMethod.LINEAR))
imports("RESIZE_NEAREST_NEIGHBOR")(functools.partial(resize, ResamplingMethod.NEAREST))
