from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.workloads.core.checks import check_rank
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor
from armnn_py.workloads.products.batch_mat_mul import BatchMatMulDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor


@imports("MatMul")
def mat_mul(node: Node, a: Tensor, b: Tensor) -> Tensor:
    return node.add(
        FullyConnectedDescriptor(transpose_weights=False) if b.info.rank == 2 else BatchMatMulDescriptor(), a, b
    )


@imports("Gemm")
def gemm(
    node: Node,
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    alpha: float = 1,
    beta: float = 1,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    def scaled(x: Tensor, factor: float) -> Tensor:
        return x if factor == 1 else node.add(ActivationDescriptor(function=ActivationFunction.LINEAR, a=factor), x)

    rank = a.info.rank
    if node.opset < 29:
        check_rank("A", a.info, 2, 2)
    if transA and rank > 1:
        a = node.add(TransposeDescriptor(permutation=(*range(rank - 2), rank - 1, rank - 2)), a)
    product = scaled(node.add(FullyConnectedDescriptor(transpose_weights=bool(transB)), a, b), alpha)
    if c is None or beta == 0:
        return product
    return node.add(ElementwiseBinaryDescriptor(operation=BinaryOperation.ADD), product, scaled(c, beta))
