from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.workloads.instance_normalization import InstanceNormalizationDescriptor


@imports("InstanceNormalization")
def instance_normalization(node: Node, x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float = 1e-5) -> Tensor:
    return node.add(InstanceNormalizationDescriptor(eps=epsilon), x, scale, bias)
