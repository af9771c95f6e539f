"""QuantizedLstm: one step of the LSTM with uint8 data and weights. Its bits are those of TFLite's basic LSTM."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.lowering.expression import Value, arithmetic, cast, evaluate
from armnn_py.lowering.formulas import stored
from armnn_py.lowering.indexed import Indexing, gather
from armnn_py.lowering.strided import transposed
from armnn_py.tensor import Array, DataType, Quantization, TensorInfo
from armnn_py.tensor.dimensions import settle
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type
from armnn_py.workloads.movement import concat
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.quantization.checks import check_quantized, quantization_of
from armnn_py.workloads.quantization.fixed_point import (
    Multiplier,
    high_product,
    shifted_right,
    sigmoid_table,
    tanh_table,
)

__all__ = [
    "NeonQuantizedLstmWorkload",
    "QuantizedLstmDescriptor",
    "QuantizedLstmQueueDescriptor",
    "RefQuantizedLstmWorkload",
]

# Bits of fraction: of the data and the state, of the cell, of a gate's sum, and of a sigmoid or tanh.
_DATA_BITS, _CELL_BITS, _GATE_BITS, _UNIT_BITS = 7, 11, 12, 15
_DATA, _CELL = Quantization(2.0**-_DATA_BITS, 128), Quantization(2.0**-_CELL_BITS)
_INT16, _INT32 = DataType.INT16.limits, DataType.INT32.limits


@dataclass(frozen=True, kw_only=True)
class QuantizedLstmDescriptor(core.Descriptor):
    """There is nothing to set."""


def infer(params: QuantizedLstmDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, input_weights, recurrent_weights, bias, state, cell = inputs
    check_rank("data", data, 2, 2)
    check_rank("input_weights", input_weights, 3, 3)
    batch, (_, units, width) = data.shape[0], input_weights.shape
    for name, tensor, data_type, shape, quantization in (
        ("data", data, DataType.UINT8, (batch, width), _DATA),
        ("input_weights", input_weights, DataType.UINT8, (4, units, width), input_weights.quantization),
        ("recurrent_weights", recurrent_weights, DataType.UINT8, (4, units, units), input_weights.quantization),
        ("state", state, DataType.UINT8, (batch, units), _DATA),
        ("cell", cell, DataType.INT16, (batch, units), _CELL),
    ):
        check_shape(name, tensor, shape)
        check_quantized(name, tensor, [data_type])
        if tensor.quantization != quantization:
            raise UnsupportedError(f"{name} has {tensor.quantization}; accepted: {quantization}")
    check_shape("bias", bias, (4, units))
    check_type("bias", bias, [DataType.INT32])
    return [state.with_shape((batch, units)), cell.with_shape((batch, units))]


def _to_gates(weights: TensorInfo) -> tuple[int, int, int]:
    """A sum is shifted left, multiplied by a mantissa and shifted right. Both roundings take ties up."""
    factor = Multiplier.of(math.ldexp(np.float32(quantization_of(weights).scale), _GATE_BITS - _DATA_BITS))
    return max(int(factor.exponent), 0), int(factor.mantissa), max(-int(factor.exponent), 0)


class _FixedPoint:
    """The functions of fixed_point.py, as native expressions in int64."""

    def __init__(self, program: core.ProgramBuilder, shape: tuple[int, ...]) -> None:
        self._program, self._shape = program, shape
        # An expression has room for few inputs, so equal numbers are one.
        self.number = functools.cache(lambda value: Value.of(program.constant(np.array(value, np.int64))))

    def clamped(self, x: Value, low: int, high: int) -> Value:
        return arithmetic("minimum", arithmetic("maximum", x, self.number(low)), self.number(high))

    def ties_up(self, x: Value, count: int) -> Value:
        return arithmetic("shift_right", x + self.number(1 << count >> 1), self.number(count))

    def shifted_right(self, x: Value, count: int) -> Value:
        return self.ties_up(x + arithmetic("shift_right", x, self.number(63)), count)  # 1 less if it is negative

    def rescaled(self, x: Value, left: int, mantissa: int, right: int) -> Value:
        raised = self.clamped(x * self.number(1 << left), *_INT32)
        return self.ties_up(self.ties_up(raised * self.number(mantissa), 31), right)

    def looked_up(self, table: Array, x: Value) -> Value:
        """A negative index counts from the end, where the table has the negative numbers."""
        indices = stored(self._program, self.clamped(x, *_INT16), self._shape)
        found = self._program.temporary(TensorInfo(self._shape, DataType.INT16))
        gather(self._program, self._program.constant(table), Indexing(table.shape, 0), indices, found)
        return _wide(found)


def _wide(slot: core.Slot) -> Value:
    return cast(Value.of(slot), DataType.INT64)


def _sums(inputs: Sequence[core.Slot], program: core.ProgramBuilder) -> core.Slot:
    """In one dense layer, of the data beside the state. The result is (gates, batch, units)."""

    def side_by_side(left: core.Slot, right: core.Slot) -> core.Slot:
        info = left.info.with_shape((math.prod(left.info.shape[:-1]), left.info.shape[-1] + right.info.shape[-1]))
        join = ConcatDescriptor(axis=-1)
        return program.derive(
            join, [left, right], info, lambda p, parts, whole: concat.configure(join, parts, [whole], p)
        )

    data, input_weights, recurrent_weights, bias, state, _ = inputs
    settle(*input_weights.info.shape, *recurrent_weights.info.shape, *bias.info.shape)
    batch, (_, units, width) = data.info.shape[0], input_weights.info.shape
    data, state = (x.viewed_as(x.info.with_shape((batch, size))) for x, size in ((data, width), (state, units)))
    operands = [side_by_side(data, state), side_by_side(input_weights, recurrent_weights)]
    operands.append(bias.viewed_as(TensorInfo([4 * units], DataType.INT32, constant=bias.info.constant)))
    sums = program.temporary(TensorInfo((batch, 4 * units), DataType.INT32))
    core.NeonWorkload.by_descriptor[FullyConnectedDescriptor].emit(
        FullyConnectedDescriptor(), operands, [sums], program
    )
    return transposed(program, sums.viewed_as(sums.info.with_shape((batch, 4, units))), (1, 0, 2))


def configure(
    params: QuantizedLstmDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    (new_state, new_cell), sums = outputs, _sums(inputs, program)
    fixed, one_gate = _FixedPoint(program, new_cell.info.shape), sums.info.with_shape(new_cell.info.shape)
    sigmoid, tanh, factor = sigmoid_table(_GATE_BITS), tanh_table(_GATE_BITS), _to_gates(inputs[1].info)
    admit, keep, candidate, emit = (
        fixed.looked_up(table, fixed.rescaled(_wide(sums.viewed_as(one_gate, index * one_gate.nbytes)), *factor))
        for index, table in enumerate([sigmoid, sigmoid, tanh, sigmoid])
    )
    added = fixed.shifted_right(fixed.ties_up(admit * candidate, _UNIT_BITS), _UNIT_BITS - _CELL_BITS)
    cell = fixed.clamped(added + fixed.ties_up(keep * _wide(inputs[5].viewed_as(new_cell.info)), _UNIT_BITS), *_INT16)
    evaluate(program, cast(cell, DataType.INT16), new_cell)
    squashed = fixed.looked_up(tanh, _wide(new_cell) * fixed.number(1 << _GATE_BITS - _CELL_BITS))
    state = fixed.shifted_right(fixed.ties_up(emit * squashed, _UNIT_BITS), _UNIT_BITS - _DATA_BITS)
    evaluate(program, cast(fixed.clamped(state + fixed.number(_DATA.offset), 0, 255), DataType.UINT8), new_state)


def reference(params: QuantizedLstmDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    data, input_weights, recurrent_weights, bias, state, cell = (
        x.astype(np.int64) - (tensor.quantization.offset if tensor.quantization else 0)
        for x, tensor in zip(inputs, info.inputs)
    )
    sums = data @ input_weights.swapaxes(1, 2) + state @ recurrent_weights.swapaxes(1, 2) + bias[:, None]
    if np.any(sums != sums.astype(np.int32)):
        raise InvalidArgumentError("there is a sum which int32 cannot hold")
    left, mantissa, right = _to_gates(info.inputs[1])
    gates = (high_product(np.clip(sums << left, *_INT32), mantissa) + (1 << right >> 1)) >> right
    admit, keep, candidate, emit = np.clip(gates, *_INT16)
    sigmoid, tanh = sigmoid_table(_GATE_BITS), tanh_table(_GATE_BITS)
    added = shifted_right(high_product(sigmoid[admit], tanh[candidate], _UNIT_BITS), _UNIT_BITS - _CELL_BITS)
    cell = np.clip(added + high_product(sigmoid[keep], cell, _UNIT_BITS), *_INT16)
    squashed = tanh[np.clip(cell << _GATE_BITS - _CELL_BITS, *_INT16)]
    state = shifted_right(high_product(sigmoid[emit], squashed, _UNIT_BITS), _UNIT_BITS - _DATA_BITS)
    return [np.clip(state + _DATA.offset, 0, 255), cell]


OPERATOR = core.Operator(
    name="QuantizedLstm",
    descriptor=QuantizedLstmDescriptor,
    manual=core.Manual(
        types="quantised uint8", covers="[One step of an LSTM](recurrent.md#lstms-in-integers) with fixed scales"
    ),
    input_counts=[6],
    infer=infer,
    configure=configure,
    reference=reference,
    operations=lambda params, info: 2 * info.inputs[0].shape[0] * (info.inputs[1].size + info.inputs[2].size),
)


class QuantizedLstmQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs, with the gates in the order input, forget, candidate, output. Outputs: the new state and cell.

    data               uint8  (batch, width)       scale 1/128, offset 128
    input weights      uint8  (4, units, width)    any one scale and offset
    recurrent weights  uint8  (4, units, units)    those of the input weights
    bias               int32  (4, units)            no quantisation: it adds to the sums as they are
    state              uint8  (batch, units)       scale 1/128, offset 128
    cell               int16  (batch, units)       scale 1/2048
    """


class NeonQuantizedLstmWorkload(core.NeonWorkload, operator=OPERATOR):
    """QuantizedLstm on CpuAcc."""


class RefQuantizedLstmWorkload(core.RefWorkload, operator=OPERATOR):
    """QuantizedLstm on CpuRef."""
