"""Pooling, and the padding of windows."""

import functools

from armnn_py.graph.graph import Tensor
from armnn_py.importers.tflite.elementwise import activated, fused_activation
from armnn_py.importers.tflite.flatbuffer import names_of
from armnn_py.importers.tflite.node import Node, chosen, imports
from armnn_py.tensor import DataLayout
from armnn_py.workloads.core.window import AutoPadding
from armnn_py.workloads.reductions.pooling import PoolingAlgorithm, PoolingDescriptor, ShortInput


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


for _algorithm in (PoolingAlgorithm.MAX, PoolingAlgorithm.AVERAGE, PoolingAlgorithm.L2):
    imports(f"{_algorithm.name}_POOL_2D")(functools.partial(pool, _algorithm))
