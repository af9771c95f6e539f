"""Resizing."""

import functools

from armnn_py.graph.graph import Tensor
from armnn_py.importers.shapes import resized
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.tensor import DataLayout
from armnn_py.workloads.core import Rounding
from armnn_py.workloads.core.checks import check_rank
from armnn_py.workloads.resampling.resampling import ResamplingConvention, ResamplingDescriptor, ResamplingMethod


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


imports("RESIZE_BILINEAR")(functools.partial(resize, ResamplingMethod.LINEAR))
imports("RESIZE_NEAREST_NEIGHBOR")(functools.partial(resize, ResamplingMethod.NEAREST))
