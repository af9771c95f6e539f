from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.workloads.normalization.instance_normalization import InstanceNormalizationDescriptor
from armnn_py.workloads.normalization.local_response_normalization import LocalResponseNormalizationDescriptor
from armnn_py.workloads.normalization.lp_normalization import LpNormalizationDescriptor


@imports("InstanceNormalization")
def instance_normalization(node: Node, x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float = 1e-5) -> Tensor:
    return node.add(InstanceNormalizationDescriptor(eps=epsilon), x, scale, bias)


@imports("LRN")
def local_response_normalization(
    node: Node, x: Tensor, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0
) -> Tensor:
    return node.add(LocalResponseNormalizationDescriptor(size=size, alpha=alpha, beta=beta, bias=bias), x)


@imports("LpNormalization")
def lp_normalization(node: Node, x: Tensor, *, axis: int = -1, p: int = 2) -> Tensor:
    return node.add(LpNormalizationDescriptor(p=p, axis=axis), x)
