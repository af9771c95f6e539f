from armnn_py.errors import UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, number
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.workloads.core.checks import check_rank
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.transpose import TransposeDescriptor
from armnn_py.workloads.products.batch_mat_mul import BatchMatMulDescriptor
from armnn_py.workloads.products.determinant import DeterminantDescriptor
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
        if factor == 1:
            return x
        if x.info.data_type.is_float:
            return node.add(ActivationDescriptor(function=ActivationFunction.LINEAR, a=factor), x)
        if not float(factor).is_integer():
            raise UnsupportedError(f"alpha or beta is {factor}; on integers, only whole ones are supported")
        return binary(BinaryOperation.MUL, node, x, number(factor, x))

    rank = a.info.rank
    if node.opset < 29:
        check_rank("A", a.info, 2, 2)
    if transA and rank > 1:
        a = node.add(TransposeDescriptor(permutation=(*range(rank - 2), rank - 1, rank - 2)), a)
    product = scaled(node.add(FullyConnectedDescriptor(transpose_weights=bool(transB)), a, b), alpha)
    if c is None or beta == 0:
        return product
    return binary(BinaryOperation.ADD, node, product, scaled(c, beta))


@imports("Det")
def determinant(node: Node, x: Tensor) -> Tensor:
    return node.add(DeterminantDescriptor(), x)
