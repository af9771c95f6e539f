"""QLstm: TFLite's LSTM in integers, with int8 data and weights and a 16-bit cell state, over a sequence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.lowering.reorder import reordered
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, Quantization, TensorInfo
from armnn_py.tensor.conditions import either, require
from armnn_py.tensor.dimensions import all_of, equal, settle, surely
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_count, check_rank, check_shape, check_type
from armnn_py.workloads.quantization.checks import check_quantized, quantization_of
from armnn_py.workloads.quantization.fixed_point import (
    Multiplier,
    inverse_root,
    shifted_right,
    sigmoid_table,
    tanh_table,
)

__all__ = ["NeonQLstmWorkload", "QLstmDescriptor", "QLstmQueueDescriptor", "RefQLstmWorkload"]

T = TypeVar("T")
_GATE_FRACTION_BITS = 12


@dataclass(frozen=True, kw_only=True)
class QLstmDescriptor(core.Descriptor):
    """`gate_scales` turns layer normalisation on: each gate's sum has that scale before it.

    `hidden_scale` and `hidden_offset` quantise what the output gate lets through, before any projection.
    """

    hidden_scale: float
    hidden_offset: int = 0
    batch_major: bool = False
    peephole: bool = False
    gate_scales: tuple[float, ...] = ()
    projection: bool = False
    cell_clip: float | None = None
    projection_clip: float | None = None


@dataclass(frozen=True)
class _Tensors(Generic[T]):
    data: T
    input_weights: T
    recurrent_weights: T
    bias: T
    state: T
    cell: T
    peephole: T | None = None
    norm_weights: T | None = None
    projection: T | None = None
    projection_bias: T | None = None


def _by_name(params: QLstmDescriptor, inputs: Sequence[T]) -> _Tensors[T]:
    names = ["peephole"] * params.peephole + ["norm_weights"] * bool(params.gate_scales)
    names += ["projection", "projection_bias"] * params.projection
    check_count("inputs", len(inputs), [6 + len(names)])
    return _Tensors(*inputs[:6], **dict(zip(names, inputs[6:])))


def _cell_fraction_bits(cell: TensorInfo) -> int:
    scale = quantization_of(cell).scale
    for bits in range(9, 16):
        if abs(scale * 2**bits - 1) < 7e-4:
            return bits
    raise UnsupportedError(f"the cell state has the scale {scale}; accepted: a power of two from 2^-15 to 2^-9")


def infer(params: QLstmDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    given = _by_name(params, inputs)
    check_rank("the data", given.data, 3, 3)
    check_rank("the recurrent weights tensor", given.recurrent_weights, 3, 3)
    (gates, units, state), width = given.recurrent_weights.shape, given.data.shape[2]
    batch = given.data.shape[not params.batch_major]
    for name, data_type, shape, axes in (
        ("data", DataType.INT8, given.data.shape, []),
        ("input_weights", DataType.INT8, (gates, units, width), [0]),
        ("recurrent_weights", DataType.INT8, (gates, units, state if params.projection else units), [0]),
        ("bias", DataType.INT32, (gates, units), []),
        ("state", DataType.INT8, (batch, state), []),
        ("cell", DataType.INT16, (batch, units), []),
        ("peephole", DataType.INT16, (gates - 1, units), [0]),
        ("norm_weights", DataType.INT16, (gates, units), [0]),
        ("projection", DataType.INT8, (state, units), []),
        ("projection_bias", DataType.INT32, (state,), []),
    ):
        if tensor := getattr(given, name):
            check_shape(name, tensor, shape)
            if data_type is DataType.INT32:
                check_type(name, tensor, [data_type])
                continue
            check_quantized(name, tensor, [data_type], axes)
            if name not in ("data", "state") and any(tensor.quantization.offsets):
                raise UnsupportedError(f"{name} has the offsets {tensor.quantization.offsets}; accepted: 0")
    require(
        all_of(gates >= 3, gates <= 4, not params.gate_scales or equal(gates, len(params.gate_scales))),
        lambda: f"there are {gates} gates and {len(params.gate_scales)} gate_scales; expected 3 or 4",
    )
    width = either(width, given.input_weights.shape[2])
    if any(surely(size < 1) or surely(size > _native.MAX_INT8_DEPTH) for size in (units, state, width)):
        raise UnsupportedError(f"the sizes are {(width, units, state)}; accepted: 1 to {_native.MAX_INT8_DEPTH}")
    for scale in (params.hidden_scale, *params.gate_scales):
        check_quantized("an intermediate result", TensorInfo((), DataType.INT8, quantization=Quantization(scale)))
    if abs(params.hidden_offset) > 128:
        raise InvalidArgumentError(f"hidden_offset is {params.hidden_offset}; expected -128 to 128")
    for field in ("cell_clip", "projection_clip"):
        if (bound := getattr(params, field)) is not None and not bound > 0:
            raise InvalidArgumentError(f"{field} is {bound}; expected None, or a bound above 0")
    _cell_fraction_bits(given.cell)
    states = given.state.with_shape((batch, state)), given.cell.with_shape((batch, units))
    return [given.state.with_shape((*given.data.shape[:2], state)), *states]


class _Gate(NamedTuple):
    from_input: Multiplier
    from_state: Multiplier
    from_cell: Multiplier | None
    from_norm: Multiplier | None
    flat_variance: int


class _Numbers(NamedTuple):
    gates: Sequence[_Gate]
    to_hidden: Multiplier
    to_state: Multiplier | None
    cell_bounds: tuple[int, int]
    state_bounds: tuple[int, int]


@np.errstate(all="ignore")
def _numbers(params: QLstmDescriptor, given: _Tensors[TensorInfo]) -> _Numbers:
    """Which of these products are float32, and their order, is TFLite's choice and sets bits."""

    def scale(info: TensorInfo, gate: int = 0) -> np.float32:
        return np.float32(quantization_of(info).scales[gate if quantization_of(info).axis == 0 else 0])

    def bounds(clip: float | None, info: TensorInfo) -> tuple[int, int]:
        limit = np.iinfo(info.data_type.dtype).max
        steps = int(min(float(np.float32(clip or 0) / scale(info)), limit))
        return (-steps, steps) if steps else (-limit - 1, limit)

    gates, count = [], given.recurrent_weights.shape[0]
    for gate, unit in enumerate(map(np.float32, params.gate_scales or [2.0**-_GATE_FRACTION_BITS] * count)):
        from_cell, from_norm, flat_variance = None, None, 1
        if given.peephole and gate != count - 2:
            product = math.ldexp(scale(given.peephole, min(gate, count - 2)), -_cell_fraction_bits(given.cell))
            from_cell = Multiplier.of(np.float32(product / float(unit)))
        if given.norm_weights:
            from_norm = Multiplier.of(math.ldexp(scale(given.norm_weights, gate), _GATE_FRACTION_BITS))
            flat_variance = int(np.clip(10000 * scale(given.norm_weights, gate), 1, 2**30))
        from_input = Multiplier.of(scale(given.input_weights, gate) * scale(given.data) / unit)
        from_state = Multiplier.of(scale(given.recurrent_weights, gate) * scale(given.state) / unit)
        gates.append(_Gate(from_input, from_state, from_cell, from_norm, flat_variance))
    hidden = np.float32(params.hidden_scale)
    return _Numbers(
        gates,
        Multiplier.of(np.float32(2.0**-30 / float(hidden))),
        Multiplier.of(scale(given.projection) * hidden / scale(given.state)) if given.projection else None,
        bounds(params.cell_clip, given.cell),
        bounds(params.projection_clip, given.state),
    )


def _tables(cell: TensorInfo) -> list[Array]:
    return [sigmoid_table(_GATE_FRACTION_BITS), tanh_table(_GATE_FRACTION_BITS), tanh_table(_cell_fraction_bits(cell))]


def configure(
    params: QLstmDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    def native(factor: Multiplier) -> specs.FixedFactor:
        return specs.FixedFactor(mantissa=int(factor.mantissa), exponent=int(factor.exponent))

    def packed(weights: core.Slot) -> core.Slot:
        settle(*weights.info.shape)
        matrix = TensorInfo((math.prod(weights.info.shape[:-1]), weights.info.shape[-1]), DataType.INT8)
        return reordered(program, weights.viewed_as(matrix), matrix.with_format("AB16a4b"))

    slots, given = _by_name(params, inputs), _by_name(params, [slot.info for slot in inputs])
    numbers, state_offset = _numbers(params, given), quantization_of(given.state).offset
    layer = specs.QuantizedLstmSpec(
        steps=given.data.shape[params.batch_major],
        batch=given.state.shape[0],
        input_size=given.data.shape[2],
        units=given.cell.shape[1],
        state_size=given.state.shape[1],
        batch_major=params.batch_major,
        gates=[
            specs.QuantizedGate(
                from_input=native(x),
                from_state=native(state),
                from_cell=cell and native(cell),
                from_norm=norm and native(norm),
                flat_variance=variance,
            )
            for x, state, cell, norm, variance in numbers.gates
        ],
        input_offset=quantization_of(given.data).offset,
        state_offset=state_offset,
        cell_fraction_bits=_cell_fraction_bits(given.cell),
        cell_low=numbers.cell_bounds[0],
        cell_high=numbers.cell_bounds[1],
        hidden=specs.LstmBytes(factor=native(numbers.to_hidden), offset=params.hidden_offset, low=-128, high=127),
        projection=numbers.to_state
        and specs.LstmBytes(
            factor=native(numbers.to_state),
            offset=state_offset,
            low=numbers.state_bounds[0],
            high=numbers.state_bounds[1],
        ),
    )
    optional = [
        slots.peephole,
        slots.norm_weights,
        slots.projection and packed(slots.projection),
        slots.projection_bias,
    ]
    operands = [slots.data, packed(slots.input_weights), packed(slots.recurrent_weights), *inputs[3:6]]
    operands += [slot or program.constant(np.empty(0, np.int32)) for slot in optional]
    program.add(layer, [*operands, *map(program.constant, _tables(given.cell))], outputs)


def _int16(x: Array) -> Array:
    return np.clip(x, -(2**15), 2**15 - 1)


def _peep(factor: Multiplier, products: Array) -> Array:
    """TFLite rounds ties up in whole blocks of 16 units, and away from zero in the rest."""
    in_blocks, right = np.arange(products.shape[1]) < products.shape[1] & -16, max(-int(factor.exponent), 0)
    ties_up = (factor.doubled(right).times(products) + (1 << right >> 1)) >> right
    return np.where(in_blocks, ties_up, factor.times(products))


def _normalized(x: Array, weights: Array, bias: Array, factor: Multiplier, flat_variance: int) -> Array:
    total, count = x.sum(1, keepdims=True), x.shape[1]
    mean = np.sign(total) * (abs(total) * 1024 // count)
    variance = (np.square(x).sum(1, keepdims=True) * (2**20 // count) - mean**2) >> 20
    unit = inverse_root(np.where(variance < 1, flat_variance, variance)).times(1024 * x - mean)
    return _int16(factor.times(shifted_right(unit * weights + bias, 10).astype(np.int32)))


def reference(params: QLstmDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    given, infos = _by_name(params, [x.astype(np.int64) for x in inputs]), _by_name(params, info.inputs)
    numbers, offset = _numbers(params, infos), quantization_of(infos.state).offset
    sigmoid, tanh, tanh_of_cell = (table.astype(np.int64) for table in _tables(infos.cell))
    data = (given.data.swapaxes(0, 1) if params.batch_major else given.data) - quantization_of(infos.data).offset
    state, cell, count = given.state, given.cell, len(numbers.gates)
    sequence = np.empty((len(data), *state.shape), np.int64)

    def opening(index: int, row: Array) -> Array:
        gate, bias = numbers.gates[index], given.bias[index]
        sums = row @ given.input_weights[index].T + (0 if gate.from_norm else bias)
        total = _int16(gate.from_input.times(sums.astype(np.int32)))
        total = _int16(total + gate.from_state.times((state - offset) @ given.recurrent_weights[index].T))
        if gate.from_cell and given.peephole is not None:
            total = _int16(total + _peep(gate.from_cell, cell * given.peephole[index]))
        if gate.from_norm and given.norm_weights is not None:
            total = _normalized(total, given.norm_weights[index], bias, gate.from_norm, gate.flat_variance)
        return total

    for step, row in enumerate(data):
        keep = sigmoid[opening(count - 3, row)]
        admit = sigmoid[opening(0, row)] if count == 4 else 2**15 - 1 - keep
        added = shifted_right(admit * tanh[opening(-2, row)], 30 - _cell_fraction_bits(infos.cell))
        cell = np.clip(shifted_right(keep * cell, 15) + added, *numbers.cell_bounds)
        hidden = numbers.to_hidden.times(sigmoid[opening(-1, row)] * tanh_of_cell[cell])
        state = np.clip(hidden + params.hidden_offset, -128, 127)
        if numbers.to_state and given.projection is not None:
            sums = (state - params.hidden_offset) @ given.projection.T + given.projection_bias
            state = np.clip(numbers.to_state.times(sums.astype(np.int32)) + offset, *numbers.state_bounds)
        sequence[step] = state
    return [sequence.swapaxes(0, 1) if params.batch_major else sequence, state, cell]


def operations(params: QLstmDescriptor, info: core.WorkloadInfo) -> int:
    given = _by_name(params, info.inputs)
    weights = filter(None, (given.input_weights, given.recurrent_weights, given.projection))
    return 2 * math.prod(given.data.shape[:2]) * sum(matrix.size for matrix in weights)


OPERATOR = core.Operator(
    name="QLstm",
    descriptor=QLstmDescriptor,
    manual=core.Manual(
        types="quantised int8",
        covers="[An LSTM in integers](recurrent.md#lstms-in-integers) over a sequence; coupled gates, peepholes, layer "
        "normalisation, projection, clips",
    ),
    input_counts=range(6, 11),
    infer=infer,
    configure=configure,
    reference=reference,
    takes_per_channel=True,
    operations=operations,
)


class QLstmQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs, with the gates in the order input, forget, candidate, output. A missing first is 1 minus the second.

        data               int8   (steps, batch, width), or the batch first
        input weights      int8   (gates, units, width)     one scale, or one for each gate, as for all below
        recurrent weights  int8   (gates, units, state)
        bias               int32  (gates, units)
        state              int8   (batch, state)
        cell               int16  (batch, units)            its scale is a power of two
        peephole           int16  (gates - 1, units)        optional; the candidate has none
        norm weights       int16  (gates, units)            optional
        projection         int8   (state, units)            optional, with an int32 bias (state,)

    Outputs: the state after each step, and the last state and cell.
    """


class NeonQLstmWorkload(core.NeonWorkload, operator=OPERATOR):
    """QLstm on CpuAcc."""


class RefQLstmWorkload(core.RefWorkload, operator=OPERATOR):
    """QLstm on CpuRef."""
