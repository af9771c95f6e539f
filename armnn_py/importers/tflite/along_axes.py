"""Normalisations, extremes and running sums."""

import functools

from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import converted
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.tensor import DataLayout
from armnn_py.workloads.normalization.local_response_normalization import LocalResponseNormalizationDescriptor
from armnn_py.workloads.normalization.lp_normalization import LpNormalizationDescriptor
from armnn_py.workloads.reductions.arg_min_max import ArgMinMaxDescriptor, ArgMinMaxFunction
from armnn_py.workloads.reductions.cumulative_sum import CumulativeSumDescriptor
from armnn_py.workloads.reductions.top_k import TopKDescriptor


@imports("L2_NORMALIZATION")
def l2_normalization(node: Node, x: Tensor) -> Tensor:
    return node.add_result(LpNormalizationDescriptor(eps=1e-6), x)


@imports("LOCAL_RESPONSE_NORMALIZATION")
def local_response_normalization(
    node: Node, x: Tensor, *, radius: int, bias: float, alpha: float, beta: float
) -> Tensor:
    """Alpha multiplies the window's sum here, and its mean in the descriptor."""
    size = 2 * radius + 1
    params = LocalResponseNormalizationDescriptor(
        size=size, alpha=alpha * size, beta=beta, bias=bias, data_layout=DataLayout.NHWC
    )
    return node.add(params, x)


def arg_min_max(function: ArgMinMaxFunction, node: Node, x: Tensor, axis: Tensor, *, output_type: int = 0) -> Tensor:
    """The option only repeats the result's type."""
    node.expect_rank(x, x.info.rank - 1)
    indices = node.add(ArgMinMaxDescriptor(function=function, axis=node.integer("axis", axis)), node.relabelled(x))
    return converted(node, indices, node.result.data_type)


for _function in ArgMinMaxFunction:
    imports(f"ARG_{_function.name}")(functools.partial(arg_min_max, _function))


@imports("TOPK_V2")
def top_k(node: Node, x: Tensor, k: Tensor) -> list[Tensor]:
    values, indices = node.add_with_outputs(TopKDescriptor(k=node.number("k", k)), node.relabelled(x))
    return [values, converted(node, indices, node.results[-1].data_type)]


@imports("CUMSUM")
def cumsum(node: Node, x: Tensor, axis: Tensor, *, exclusive: bool = False, reverse: bool = False) -> Tensor:
    return node.add(CumulativeSumDescriptor(axis=node.integer("axis", axis), exclusive=exclusive, reverse=reverse), x)
