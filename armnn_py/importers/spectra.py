"""The Fourier transform that the formats share."""

from armnn_py.graph.graph import Tensor
from armnn_py.importers.node import Node
from armnn_py.importers.shapes import transposed
from armnn_py.workloads.signals.fourier import FourierDescriptor


def transformed(node: Node, params: FourierDescriptor, x: Tensor, axis: int) -> Tensor:
    """Along any axis but the last, which holds the parts of a number."""
    order = list(range(x.info.rank))
    order[axis], order[-2] = order[-2], order[axis]
    return transposed(node, node.add(params, transposed(node, x, *order)), *order)
