"""The plain recurrent layer, over a sequence and over one step."""

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary
from armnn_py.importers.shapes import squeezed, transposed, unsqueezed
from armnn_py.importers.slices import box
from armnn_py.importers.tflite import hybrid
from armnn_py.importers.tflite.elementwise import activated, fused_activation
from armnn_py.importers.tflite.movement import pack
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.importers.tflite.recurrent import MOST_UNROLLED_STEPS
from armnn_py.tensor import DataType
from armnn_py.tensor.dimensions import settle
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.recurrent.rnn import RnnCell, RnnDescriptor, RnnInput

_IDENTITY = ActivationDescriptor(function=ActivationFunction.LINEAR, a=1, b=0)


def _check(node: Node, x: Tensor, rank: int, batch_axis: int, weights: Tensor, state: Tensor) -> None:
    check_type("the input", x.info, [DataType.FLOAT32])
    check_rank("the input", x.info, rank, rank)
    check_rank("the weights tensor", weights.info, 2, 2)
    check_shape("the state", state.info, (x.info.shape[batch_axis], weights.info.shape[0]))
    node.expect(x.info.with_shape((*x.info.shape[:-1], weights.info.shape[0])), state.info)


@imports("RNN", updates=[4])
def one_step(
    node: Node,
    x: Tensor,
    weights: Tensor,
    recurrent_weights: Tensor,
    bias: Tensor,
    state: Tensor,
    *,
    fused_activation_function: int,
    asymmetric_quantize_inputs: bool,
) -> list[Tensor]:
    def product(data: Tensor, matrix: Tensor, addend: Tensor | None = None) -> Tensor:
        operands = hybrid.operands(node, data, matrix, asymmetric_quantize_inputs)
        return node.add(FullyConnectedDescriptor(), *operands, addend)

    _check(node, x, 2, 0, weights, state)
    check_shape("the recurrent weights tensor", recurrent_weights.info, (weights.info.shape[0],) * 2)
    total = binary(BinaryOperation.ADD, node, product(x, weights, bias), product(state, recurrent_weights))
    return [activated(node, total, fused_activation(fused_activation_function))] * 2


@imports("UNIDIRECTIONAL_SEQUENCE_RNN", updates=[4])
def sequence_rnn(
    node: Node,
    x: Tensor,
    weights: Tensor,
    recurrent_weights: Tensor,
    bias: Tensor,
    state: Tensor,
    *,
    time_major: bool,
    fused_activation_function: int,
    asymmetric_quantize_inputs: bool,
) -> list[Tensor]:
    """A hybrid one becomes layers for each step, since each step rounds its state."""
    time = int(not time_major)
    _check(node, x, 3, 1 - time, weights, state)
    if weights.info.quantization:
        settle(steps := x.info.shape[time])
        if not 0 < steps <= MOST_UNROLLED_STEPS:
            raise InvalidArgumentError(f"the input has {steps} steps; a hybrid RNN takes 1 to {MOST_UNROLLED_STEPS}")
        outputs = []
        for step in range(steps):
            row = squeezed(node, box(node, x, {time: (step, step + 1)}), axes=[time])
            y, state = one_step(
                node.within(node.network),
                *(row, weights, recurrent_weights, bias, state),
                fused_activation_function=fused_activation_function,
                asymmetric_quantize_inputs=asymmetric_quantize_inputs,
            )
            outputs.append(y)
        return [pack(node, *outputs, axis=time), state]
    params = RnnDescriptor(
        cell=RnnCell.VANILLA,
        batch_major=not time_major,
        optional_inputs=(RnnInput.BIAS, RnnInput.INITIAL_HIDDEN),
        activations=(fused_activation(fused_activation_function) or _IDENTITY,),
    )
    matrices = (unsqueezed(node, transposed(node, w, 1, 0), axes=[0, 1, 3]) for w in (weights, recurrent_weights))
    others = unsqueezed(node, bias, axes=[0, 1, 2]), unsqueezed(node, state, axes=[0, 1])
    y, last = node.add_with_outputs(params, x, *matrices, *others)
    return [y, squeezed(node, last, axes=[0, 1])]
