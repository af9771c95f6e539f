"""SVDF: a dense layer whose outputs are remembered for some steps, and then filtered over time."""

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, clamped, converted, number
from armnn_py.importers.shapes import reshaped, unsqueezed
from armnn_py.importers.slices import box
from armnn_py.importers.tflite import hybrid
from armnn_py.importers.tflite.elementwise import FUSED, activated, fused_activation
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.dimensions import settle
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.quantization.checks import check_quantized, quantization_of
from armnn_py.workloads.quantization.fixed_point import Multiplier
from armnn_py.workloads.reductions.reduce import ReduceDescriptor


@imports("SVDF", updates=[4])
def svdf(
    node: Node,
    x: Tensor,
    feature_weights: Tensor,
    time_weights: Tensor,
    bias: Tensor | None,
    state: Tensor,
    *,
    rank: int,
    fused_activation_function: int = 0,
    asymmetric_quantize_inputs: bool = False,
) -> list[Tensor]:
    """The state has each filter's last results, the oldest first. `rank` filters add up to one output."""
    check_rank("the input", x.info, 2, 2)
    check_rank("the time weights tensor", time_weights.info, 2, 2)
    filters, memory = time_weights.info.shape
    node.expect(x.info, state.info)
    settle(filters, memory)
    if rank < 1 or filters % rank or memory < 1:
        raise InvalidArgumentError(f"rank is {rank}, for {filters} filters of {memory} steps; expected a divisor")
    check_shape("the feature weights tensor", feature_weights.info, (filters, x.info.shape[1]))
    batch, _ = check_shape("the state", state.info, (x.info.shape[0], filters * memory))
    if bias:
        check_type("the bias", bias.info, [DataType.INT32 if x.info.quantization else DataType.FLOAT32])
        check_shape("the bias", bias.info, (filters // rank,))

    def remembered(features: Tensor) -> Tensor:
        earlier = box(node, reshaped(node, node.relabelled(state), batch, filters, memory), {2: (1, memory)})
        return node.add(ConcatDescriptor(axis=2), earlier, unsqueezed(node, features, axes=[2]))

    def filtered(steps: Tensor, weights: Tensor) -> Tensor:
        products = reshaped(
            node, binary(BinaryOperation.MUL, node, steps, weights), batch, filters // rank, rank * memory
        )
        sums = node.add(ReduceDescriptor(axes=2), products)
        return binary(BinaryOperation.ADD, node, sums, converted(node, bias, sums.info.data_type)) if bias else sums

    if x.info.quantization:
        into_state, into_result = _factors(node, x, feature_weights, time_weights, state, fused_activation_function)
        sums = node.add(FullyConnectedDescriptor(), x, feature_weights, like=TensorInfo((), DataType.INT32))
        steps = remembered(_rescaled(node, sums, into_state, state.info))
        wide = (converted(node, node.relabelled(operand), DataType.INT64) for operand in (steps, time_weights))
        y = _rescaled(node, filtered(*wide), into_result, node.result)
    else:
        operands = hybrid.operands(node, x, feature_weights, asymmetric_quantize_inputs)
        steps = remembered(node.add(FullyConnectedDescriptor(), *operands))
        y = filtered(steps, hybrid.float_weights(node, time_weights))
        y = activated(node, y, fused_activation(fused_activation_function))
    return [y, reshaped(node, steps, *state.info.shape)]


def _factors(
    node: Node, x: Tensor, feature_weights: Tensor, time_weights: Tensor, state: Tensor, activation: int
) -> tuple[float, float]:
    """From the first product's sums to the state, and from the second's to the result."""
    node.refuse_negative_scales()
    # LiteRT demands RELU and then applies none, so files say that whatever they mean.
    if activation not in (FUSED["NONE"], FUSED["RELU"]):
        raise UnsupportedError("a quantised SVDF has no activation")
    for role, info in (("the input", x.info), ("the result", node.result)):
        check_quantized(role, info, [DataType.INT8])
    for role, tensor in (
        ("the feature weights", feature_weights),
        ("the time weights", time_weights),
        ("the state", state),
    ):
        check_quantized(f"the tensor of {role}", tensor.info, [DataType.INT8, DataType.INT16])
        if quantization_of(tensor.info).offset:
            raise UnsupportedError(f"the tensor of {role} has a zero point other than 0")
    given, features, times, kept, result = (
        quantization_of(info).scale
        for info in (x.info, feature_weights.info, time_weights.info, state.info, node.result)
    )
    return given * features / kept, kept * times / result


def _rescaled(node: Node, sums: Tensor, factor: float, like: TensorInfo) -> Tensor:
    """`Multiplier.times` as layers, to the integers of `like`."""
    mantissa, exponent = map(int, Multiplier.of(factor))
    x = converted(node, sums, DataType.INT64)

    def apply(operation: str, value: Tensor, amount: int) -> Tensor:
        return binary(BinaryOperation[operation], node, value, number(amount, value))

    def within(data_type: DataType, value: Tensor) -> Tensor:
        return clamped(node, value, *(number(limit, value) for limit in data_type.limits))

    x = within(DataType.INT32, apply("MUL", within(DataType.INT32, x), 2 ** max(exponent, 0)))
    x = apply("SHIFT_RIGHT", apply("ADD", apply("MUL", x, mantissa), 2**30), 31)
    if exponent < 0:
        # One less below zero, so that ties go away from it.
        x = binary(BinaryOperation.ADD, node, x, apply("SHIFT_RIGHT", x, 63))
        x = apply("SHIFT_RIGHT", apply("ADD", x, 2 ** (-exponent - 1)), -exponent)
    return converted(node, within(like.data_type, apply("ADD", x, quantization_of(like).offset)), like.data_type)
