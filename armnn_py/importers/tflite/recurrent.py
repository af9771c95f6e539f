"""The LSTM over a sequence, and over one step. Its weights are rearranged by layers, which fold away at load."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from armnn_py.errors import InvalidArgumentError, ParseError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.shapes import reshaped, unsqueezed
from armnn_py.importers.slices import cut
from armnn_py.importers.tflite.elementwise import ACTIVATIONS, FUSED, binary, fused_activation
from armnn_py.importers.tflite.hybrid import float_weights, on_byte_grid
from armnn_py.importers.tflite.movement import pack
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.tensor import DataType, Quantization, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal, settle
from armnn_py.workloads.core.checks import check_rank, check_shape
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.reshape import kept
from armnn_py.workloads.movement.transpose import TransposeDescriptor
from armnn_py.workloads.normalization.layer_normalization import LayerNormalizationDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.products.headroom import may_wrap
from armnn_py.workloads.quantization.checks import check_quantized, quantization_of
from armnn_py.workloads.recurrent.quantized_lstm import QLstmDescriptor
from armnn_py.workloads.recurrent.rnn import RnnCell, RnnDescriptor, RnnInput, RowGrid

_STATES = (18, 19)
_SIGMOID = ACTIVATIONS["LOGISTIC"]
MOST_UNROLLED_STEPS = 4096


class Gate(NamedTuple):
    input_weights: Tensor
    recurrent_weights: Tensor
    bias: Tensor
    peephole: Tensor | None
    norm_weights: Tensor | None


@dataclasses.dataclass(frozen=True)
class Lstm:
    # Input, forget, candidate, output. Without the first, it is 1 minus the second.
    gates: Sequence[Gate]
    projection: Tensor | None
    projection_bias: Tensor | None
    hidden: Tensor
    cell: Tensor
    activation: ActivationDescriptor
    cell_clip: float | None
    projection_clip: float | None
    time_major: bool
    # Of a hybrid LSTM: what each of its products reads is rounded to this.
    grid: RowGrid | None = None


def _read(inputs: Sequence[Tensor | None], activation: int, cell_clip: float, proj_clip: float, major: bool) -> Lstm:
    """The inputs after the data."""
    if len(inputs) not in (19, 23):
        raise ParseError(f"it has {len(inputs) + 1} inputs; expected 20 or 24")
    projection, projection_bias, hidden, cell = inputs[15:19]
    peepholes, norms = [*inputs[8:10], None, inputs[10]], inputs[19:] or [None] * 4
    columns = list(zip(inputs[0:4], inputs[4:8], inputs[11:15], peepholes, norms))
    gates = [Gate(w, r, b, peephole, norm) for w, r, b, peephole, norm in columns if w and r and b]
    if not hidden or not cell or len(gates) != 3 + any(columns[0]):
        raise ParseError("a state, or some of a gate's weights and bias, is left out")
    peeping = [*gates[:-2], gates[-1]]
    if len({not gate.peephole for gate in peeping}) > 1 or len({not gate.norm_weights for gate in gates}) > 1:
        raise ParseError("only some gates have a peephole, or weights for layer normalisation")
    if not (cell_clip >= 0 and proj_clip >= 0):
        raise InvalidArgumentError(f"cell_clip is {cell_clip} and proj_clip is {proj_clip}; expected at least 0")
    function = ACTIVATIONS["TANH"] if activation == FUSED["TANH"] else fused_activation(activation)
    return Lstm(
        gates,
        projection,
        projection and projection_bias,
        hidden,
        cell,
        function or ActivationDescriptor(function=ActivationFunction.LINEAR, a=1, b=0),
        cell_clip or None,
        (proj_clip or None) if projection else None,
        major,
    )


@imports("UNIDIRECTIONAL_SEQUENCE_LSTM", updates=_STATES)
def sequence_lstm(
    node: Node,
    x: Tensor,
    *inputs: Tensor | None,
    fused_activation_function: int,
    cell_clip: float,
    proj_clip: float,
    time_major: bool,
    asymmetric_quantize_inputs: bool,
) -> list[Tensor]:
    lstm = _read(inputs, fused_activation_function, cell_clip, proj_clip, time_major)
    _expect(node, x, lstm)
    return _over_steps(node, x, lstm, asymmetric_quantize_inputs)


@imports("LSTM", updates=_STATES)
def one_step(
    node: Node,
    x: Tensor,
    *inputs: Tensor | None,
    fused_activation_function: int,
    cell_clip: float,
    proj_clip: float,
    asymmetric_quantize_inputs: bool,
) -> list[Tensor]:
    lstm = _read(inputs, fused_activation_function, cell_clip, proj_clip, major=True)
    _expect(node, x, lstm)
    y, *states = _over_steps(node, unsqueezed(node, x, axes=[0]), lstm, asymmetric_quantize_inputs)
    return [reshaped(node, y, *kept([1, 2])), *states]


def _expect(node: Node, x: Tensor, lstm: Lstm) -> None:
    weights = lstm.gates[0].recurrent_weights.info
    check_rank("the recurrent weights tensor", weights, 2, 2)
    node.expect(x.info.with_shape((*x.info.shape[:-1], weights.shape[1])), lstm.hidden.info, lstm.cell.info)


def _as_rows(node: Node, role: str, state: Tensor, batch: int, size: int) -> Tensor:
    fits = equal(state.info.size, batch * size)
    require(fits, lambda: f"{role} has shape {state.info.shape}; expected {(batch, size)}")
    return reshaped(node, state, -1, size)


def _over_steps(node: Node, x: Tensor, lstm: Lstm, is_asymmetric: bool) -> list[Tensor]:
    check_rank("the input", x.info, 3, 3)
    batch, (units, width) = x.info.shape[lstm.time_major], lstm.gates[0].recurrent_weights.info.shape
    settle(units, width)
    hidden = _as_rows(node, "the hidden state", lstm.hidden, batch, width)
    cell = _as_rows(node, "the cell state", lstm.cell, batch, units)
    if lstm.gates[0].input_weights.info.quantization and not x.info.quantization:
        lstm = dataclasses.replace(lstm, grid=RowGrid.ASYMMETRIC if is_asymmetric else RowGrid.SYMMETRIC)
    add_layers = _in_integers if x.info.quantization else _in_floats
    y, *states = add_layers(node, x, dataclasses.replace(lstm, hidden=hidden, cell=cell))
    return [y, *(reshaped(node, new, *old.info.shape) for new, old in zip(states, (lstm.hidden, lstm.cell)))]


def _gate_by_gate(node: Node, role: str, tensors: Sequence[Tensor | None]) -> Tensor | None:
    """One constant of those that are there, in which each keeps its scale."""
    if not (present := [tensor for tensor in tensors if tensor]):
        return None
    stacked = pack(node, *map(node.relabelled, present))
    if stacked.info.data_type is DataType.INT32:
        return stacked
    for tensor in present:
        check_quantized(role, tensor.info, [DataType.INT8, DataType.INT16])
    scales, offsets = zip(*((q.scale, q.offset) for q in (quantization_of(tensor.info) for tensor in present)))
    return node.relabelled(stacked, dataclasses.replace(stacked.info, quantization=Quantization(scales, offsets, 0)))


def _check_sums(node: Node, data: TensorInfo, weights: Tensor, bias: Tensor | None) -> None:
    """Without a bias, no size that the layer accepts takes a sum beyond int32."""
    if bias is None:
        return
    check_quantized("the input", data)
    check_quantized("a weights tensor", weights.info)
    check_rank("a weights tensor", weights.info, 2, 2)
    check_shape("a bias", bias.info, weights.info.shape[:1])
    if may_wrap(data, weights.info, weights.value, [1], node.constant("a bias", bias)):
        raise UnsupportedError("a bias is so large that a sum could leave int32")


def _in_integers(node: Node, x: Tensor, lstm: Lstm) -> list[Tensor]:
    node.refuse_negative_scales()
    if lstm.activation != ACTIVATIONS["TANH"]:
        raise UnsupportedError("a quantised LSTM has no activation but TANH")
    if len(node.intermediates) != 5:
        raise UnsupportedError(f"a quantised LSTM has {len(node.intermediates)} intermediate tensors; supported: 5")
    weights, recurrent, bias, peephole, norm = (
        _gate_by_gate(node, role, tensors) for role, tensors in zip(Gate._fields, zip(*lstm.gates))
    )
    for gate in lstm.gates:
        _check_sums(node, x.info, gate.input_weights, None if norm else gate.bias)
    wanted = node.intermediates[4 - len(lstm.gates) if norm else 4 :]
    if not all(wanted):
        raise ParseError("an intermediate tensor has no scale")
    *gates, hidden = filter(None, wanted)
    params = QLstmDescriptor(
        hidden_scale=hidden.scale,
        # Before a projection, LiteRT takes the zero point with the other sign.
        hidden_offset=-hidden.offset if lstm.projection else hidden.offset,
        batch_major=not lstm.time_major,
        peephole=bool(peephole),
        gate_scales=tuple(gate.scale for gate in gates),
        projection=bool(lstm.projection),
        cell_clip=lstm.cell_clip,
        projection_clip=lstm.projection_clip,
    )
    no_bias = Tensor.constant(np.zeros(lstm.hidden.info.shape[1], np.int32))
    projection = [lstm.projection, lstm.projection_bias or no_bias] if lstm.projection else []
    if lstm.projection:
        gated = TensorInfo((), DataType.INT8, quantization=Quantization(hidden.scale, params.hidden_offset))
        _check_sums(node, gated, lstm.projection, lstm.projection_bias)
    states = lstm.hidden, lstm.cell
    return node.add_with_outputs(params, x, weights, recurrent, bias, *states, peephole, norm, *projection)


def _on_grid(node: Node, x: Tensor, lstm: Lstm) -> Tensor:
    return on_byte_grid(node, x, [-1], lstm.grid is RowGrid.ASYMMETRIC) if lstm.grid else x


def _in_floats(node: Node, x: Tensor, lstm: Lstm) -> list[Tensor]:
    x = _on_grid(node, x, lstm)
    gates = [Gate._make(tensor and float_weights(node, tensor) for tensor in gate) for gate in lstm.gates]
    lstm = dataclasses.replace(lstm, gates=gates, projection=lstm.projection and float_weights(node, lstm.projection))
    has_projection_bias = lstm.projection_bias and node.constant("the projection's bias", lstm.projection_bias).any()
    return (
        _step_by_step(node, x, lstm) if gates[0].norm_weights or has_projection_bias else _as_one_layer(node, x, lstm)
    )


def _as_one_layer(node: Node, x: Tensor, lstm: Lstm) -> list[Tensor]:
    def stacked(tensors: Sequence[Tensor | None], *order: int) -> Tensor:
        joined = pack(node, *filter(None, tensors))
        return unsqueezed(node, node.add(TransposeDescriptor(permutation=order), joined), axes=[0, 1])

    gates = list(lstm.gates)
    if len(gates) == 3:
        # 1 - sigmoid(z) is sigmoid(-z).
        gates.insert(0, Gate._make(tensor and node.add(ACTIVATIONS["NEG"], tensor) for tensor in gates[0]))
    input_weights, recurrent_weights, biases, peepholes, _ = zip(*gates)
    projection = lstm.projection and node.add(TransposeDescriptor(permutation=(1, 0)), lstm.projection)
    optional = {
        RnnInput.BIAS: stacked(biases, 0, 1),
        RnnInput.INITIAL_HIDDEN: unsqueezed(node, lstm.hidden, axes=[0, 1]),
        RnnInput.INITIAL_CELL: unsqueezed(node, lstm.cell, axes=[0, 1]),
        RnnInput.PEEPHOLE: peepholes[0] and stacked(peepholes, 0, 1),
        RnnInput.PROJECTION: projection and unsqueezed(node, projection, axes=[0, 1]),
    }
    params = RnnDescriptor(
        cell=RnnCell.LSTM,
        batch_major=not lstm.time_major,
        optional_inputs=tuple(role for role, tensor in optional.items() if tensor),
        activations=() if lstm.activation == ACTIVATIONS["TANH"] else (_SIGMOID, lstm.activation, lstm.activation),
        cell_clip=lstm.cell_clip,
        projection_clip=lstm.projection_clip,
        row_grid=lstm.grid,
    )
    weights = stacked(input_weights, 2, 0, 1), stacked(recurrent_weights, 2, 0, 1)
    return node.add_with_outputs(params, x, *weights, *optional.values())


def _step_by_step(node: Node, x: Tensor, lstm: Lstm) -> list[Tensor]:
    """Layers for each step, as the recurrent workload neither normalises its gates nor adds to its projection."""
    add, subtract, multiply = (functools.partial(binary, BinaryOperation[name], node) for name in ("ADD", "SUB", "MUL"))

    def clipped(value: Tensor, bound: float | None) -> Tensor:
        function = ActivationFunction.BOUNDED_RELU
        return node.add(ActivationDescriptor(function=function, a=bound, b=-bound), value) if bound else value

    def opening(gate: Gate, function: ActivationDescriptor) -> Tensor:
        total = node.add(FullyConnectedDescriptor(), row, gate.input_weights, None if gate.norm_weights else gate.bias)
        total = add(total, node.add(FullyConnectedDescriptor(), previous, gate.recurrent_weights))
        total = add(total, multiply(cell, gate.peephole)) if gate.peephole else total
        if gate.norm_weights:
            normalize = LayerNormalizationDescriptor(eps=1e-8, use_scale=True, use_shift=True)
            total = node.add(normalize, total, gate.norm_weights, gate.bias)
        return node.add(function, total)

    time, hidden, cell, outputs = int(not lstm.time_major), lstm.hidden, lstm.cell, []
    settle(steps := x.info.shape[time])
    check_shape("the hidden state", hidden.info, (x.info.shape[1 - time], hidden.info.shape[1]))
    if not 0 < steps <= MOST_UNROLLED_STEPS:
        raise InvalidArgumentError(f"the input has {steps} steps; this LSTM takes 1 to {MOST_UNROLLED_STEPS}")
    for step in range(steps):
        row = reshaped(node, cut(node, x, {time: (step, step + 1, 1)}), *kept([1 - time, 2]))
        previous = _on_grid(node, hidden, lstm)
        forget = opening(lstm.gates[-3], _SIGMOID)
        one = Tensor.constant(np.ones((), np.float32))
        admit = opening(lstm.gates[0], _SIGMOID) if len(lstm.gates) == 4 else subtract(one, forget)
        cell = add(multiply(cell, forget), multiply(admit, opening(lstm.gates[-2], lstm.activation)))
        cell = clipped(cell, lstm.cell_clip)
        hidden = multiply(opening(lstm.gates[-1], _SIGMOID), node.add(lstm.activation, cell))
        if lstm.projection:
            hidden = node.add(
                FullyConnectedDescriptor(), _on_grid(node, hidden, lstm), lstm.projection, lstm.projection_bias
            )
            hidden = clipped(hidden, lstm.projection_clip)
        outputs.append(hidden)
    return [pack(node, *outputs, axis=time), hidden, cell]
