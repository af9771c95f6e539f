"""Products of bytes whose results are floats, and the operators that quantise their input as they run."""

from collections.abc import Sequence

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted, number
from armnn_py.importers.onnx.contrib.operands import biased, widened
from armnn_py.importers.onnx.contrib.registry import imports
from armnn_py.importers.onnx.integer_products import Operand, along_result, mat_mul_integer, requantized_product
from armnn_py.importers.onnx.movement import transpose
from armnn_py.importers.onnx.node import Node
from armnn_py.importers.onnx.quantized import dequantize_linear, dynamic_quantize_linear
from armnn_py.importers.onnx.recurrent import activations_named, recurrent
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import broadcast
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.quantization.checks import BYTES
from armnn_py.workloads.recurrent.rnn import RnnCell


def _in_floats(node: Node, sums: Tensor, a: Tensor, b: Tensor, a_scale: Tensor, b_scale: Tensor) -> Tensor:
    scales = along_result(node, a_scale, a, b, -1), along_result(node, b_scale, b, a, -2)
    step = binary(BinaryOperation.MUL, node, *(widened(node, "a scale", scale) for scale in scales))
    check_shape(
        "the scaled product", sums.info.with_shape(broadcast(sums.info.shape, step.info.shape)), sums.info.shape
    )
    return binary(BinaryOperation.MUL, node, converted(node, sums, DataType.FLOAT32), step)


@imports("MatMulIntegerToFloat")
def mat_mul_integer_to_float(
    node: Node,
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    a_zero_point: Tensor | None,
    b_zero_point: Tensor | None,
    bias: Tensor | None,
) -> Tensor:
    product = _in_floats(node, mat_mul_integer(node, a, b, a_zero_point, b_zero_point), a, b, a_scale, b_scale)
    return converted(node, biased(node, product, bias and widened(node, "the bias", bias)), a_scale.info.data_type)


@imports("DynamicQuantizeMatMul")
def dynamic_quantize_mat_mul(
    node: Node, a: Tensor, b: Tensor, b_scale: Tensor, b_zero_point: Tensor | None, bias: Tensor | None
) -> Tensor:
    stored, scale, zero_point = dynamic_quantize_linear(node, a)
    return mat_mul_integer_to_float(node, stored, b, scale, b_scale, zero_point, b_zero_point, bias)


@imports("QGemm")
def q_gemm(
    node: Node,
    a: Tensor,
    a_scale: Tensor,
    a_zero_point: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero_point: Tensor,
    c: Tensor | None,
    y_scale: Tensor | None,
    y_zero_point: Tensor | None,
    *,
    alpha: float = 1,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    for role, matrix in (("A", a), ("B", b)):
        check_rank(role, matrix.info, 2, 2)
    if bool(y_scale) != bool(y_zero_point):
        raise InvalidArgumentError("there is only one of y_scale and y_zero_point; expected both or neither")
    a, b = (transpose(node, x) if swaps else x for x, swaps in ((a, transA), (b, transB)))
    a_scale = widened(node, "a_scale", reshaped(node, a_scale))
    a_scale = binary(BinaryOperation.MUL, node, a_scale, number(alpha, a_scale))
    if c:
        check_type("C", c.info, [DataType.INT32])
        shape = (a.info.shape[0], b.info.shape[1])
        check_shape("the sum with C", c.info.with_shape(broadcast(shape, c.info.shape)), shape)
    if y_scale and y_zero_point:
        operands = Operand(a, a_scale, a_zero_point), Operand(b, b_scale, b_zero_point)
        return requantized_product(node, *operands, y_scale, y_zero_point, c)
    sums = mat_mul_integer(node, a, b, a_zero_point, b_zero_point)
    if c:
        sums = binary(BinaryOperation.ADD, node, *(converted(node, x, DataType.INT64) for x in (sums, c)))
    return _in_floats(node, sums, a, b, a_scale, b_scale)


def _lstm_weights(node: Node, role: str, stored: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    """As LSTM has them. There is a scale for each direction, or for each of its columns."""
    check_type(role, stored.info, BYTES)
    check_rank(role, stored.info, 3, 3)
    directions, _, columns = stored.info.shape
    check_shape(f"the scale of {role}", scale.info, (directions,) if scale.info.rank < 2 else (directions, columns))
    check_shape(f"the zero point of {role}", zero_point.info, scale.info.shape)
    check_type(f"the zero point of {role}", zero_point.info, [stored.info.data_type])
    offset, step = (reshaped(node, converted(node, x, DataType.FLOAT32), (0,), -1, 1) for x in (zero_point, scale))
    values = converted(node, transpose(node, stored, perm=(0, 2, 1)), DataType.FLOAT32)
    return binary(BinaryOperation.MUL, node, binary(BinaryOperation.SUB, node, values, offset), step)


@imports("DynamicQuantizeLSTM")
def dynamic_quantize_lstm(
    node: Node,
    x: Tensor,
    w: Tensor,
    r: Tensor,
    bias: Tensor | None,
    lengths: Tensor | None,
    initial_h: Tensor | None,
    initial_c: Tensor | None,
    peephole: Tensor | None,
    w_scale: Tensor,
    w_zero_point: Tensor,
    r_scale: Tensor,
    r_zero_point: Tensor,
    *,
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    activations: Sequence[str] = (),
    clip: float | None = None,
    direction: str = "forward",
    hidden_size: int | None = None,
    input_forget: int = 0,
) -> list[Tensor]:
    """The products are in floats, of the values that the bytes stand for."""
    data = dequantize_linear(node, *dynamic_quantize_linear(node, x))
    weights = _lstm_weights(node, "W", w, w_scale, w_zero_point), _lstm_weights(node, "R", r, r_scale, r_zero_point)
    return recurrent(
        node,
        RnnCell.LSTM,
        [data, *weights, bias, lengths, initial_h, initial_c, peephole],
        activations_named(activations, activation_alpha, activation_beta),
        direction,
        hidden_size,
        layout=0,
        gate_clip=clip,
        couple_gates=bool(input_forget),
        quantize_state=True,
    )
