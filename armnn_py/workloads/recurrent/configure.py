"""A recurrent workload on CpuAcc: the formats of its weights, and one native step for each layer."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.conversions import in_float32
from armnn_py.lowering.reorder import reorder, reordered
from armnn_py.program import specs
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.dimensions import settle
from armnn_py.workloads import core
from armnn_py.workloads.core import ProgramBuilder, Slot
from armnn_py.workloads.elementwise import binary as elementwise_binary
from armnn_py.workloads.elementwise.activation import native_activation
from armnn_py.workloads.recurrent.descriptor import (
    RnnCell,
    RnnDescriptor,
    RnnDirection,
    Tensors,
    activations_of,
    by_name,
    in_data_order,
)
from armnn_py.workloads.recurrent.packed import RnnPackedFormat

_WEIGHTS = ("input_weights", "recurrent_weights", "projection")


def _packed_info(params: RnnDescriptor, name: str, info: TensorInfo, n: int = 0) -> TensorInfo:
    # A plain GRU's candidate has to wait for the reset gate.
    parts = (2, 1) if (params.cell, name) == (RnnCell.GRU, "recurrent_weights") else None
    layout = "ldio_p" if name == "projection" else "ldigo_p"
    format = RnnPackedFormat.for_weights(info.shape, info.data_type, layout, parts=parts, n=n, ldb=info.shape[2])
    return info.with_format(format)


def formats(params: RnnDescriptor, info: core.WorkloadInfo) -> core.WorkloadInfo:
    steps, batch = in_data_order(params, *info.inputs[0].shape[:2])

    def choose(name: str, tensor: TensorInfo) -> TensorInfo:
        if name not in _WEIGHTS or tensor.data_type not in (DataType.FLOAT32, DataType.INT8):
            return tensor.with_format(None)
        wanted = _packed_info(params, name, tensor, steps * batch if name == "input_weights" else batch)
        if isinstance(tensor.format, RnnPackedFormat) and tensor.format.parts != _format_of(wanted).parts:
            raise InvalidArgumentError(
                f"{name} has parts {tensor.format.parts}, so it was packed for another cell or role; "
                f"{params.cell.name} needs {_format_of(wanted).parts}"
            )
        return tensor if tensor.format.kind in ("blocked", "rnn_packed") else wanted

    names = ["data", *_WEIGHTS[:2], *(role.name.lower() for role in params.optional_inputs)]
    return core.WorkloadInfo(list(map(choose, names, info.inputs)), [y.with_format(None) for y in info.outputs])


def _format_of(info: TensorInfo) -> RnnPackedFormat:
    assert isinstance(info.format, RnnPackedFormat)
    return info.format


def _packed(program: ProgramBuilder, params: RnnDescriptor, name: str, weights: Slot, scales: Slot | None) -> Slot:
    info = _packed_info(params, name, TensorInfo(weights.info.shape, DataType.INT8 if scales else DataType.FLOAT32))
    if not scales or weights.info.data_type is DataType.INT8:
        return reordered(program, weights, info)
    scales = scales.viewed_as(TensorInfo((1,) * (5 - scales.info.rank) + scales.info.shape))
    return program.derive("quantized", [weights, scales], info, lambda p, given, y: reorder(p, given[0], y, given[1]))


def _in_panels(program: ProgramBuilder, per_gate: Slot) -> Slot:
    return reordered(program, per_gate, TensorInfo(per_gate.info.shape, format=f"abcD{_native.PANEL_WIDTH}d"))


def _spec(
    params: RnnDescriptor, given: Tensors[Slot], strides: tuple[specs.SequenceStrides, specs.SequenceStrides]
) -> specs.RnnSpec:
    def functions(direction: int) -> specs.CellFunctions:
        chosen = activations_of(params, direction)
        has_options = params.gate_clip or params.cell_clip or params.couple_gates
        # Gates, candidate and output; a vanilla cell's one function is its candidate's.
        gate, candidate, output = map(native_activation, (*chosen, chosen[0], chosen[0])[:3])
        clips = (bound or math.inf for bound in (params.gate_clip, params.cell_clip, params.projection_clip))
        gate_clip, cell_clip, projection_clip = clips
        is_usual = chosen == params.cell.usual_activations and not has_options
        return specs.CellFunctions(
            is_usual=is_usual,
            gate=gate,
            candidate=candidate,
            output=output,
            gate_clip=gate_clip,
            cell_clip=cell_clip,
            projection_clip=projection_clip,
            couple_gates=params.couple_gates,
        )

    steps, batch = in_data_order(params, *given.data.info.shape[:2])
    return specs.RnnSpec(
        cell=specs.RnnCell[params.cell.name],
        directions=[
            specs.RnnDirection(is_reversed=back, functions=functions(d))
            for d, back in enumerate(params.direction.reversals)
        ],
        steps=steps,
        batch=batch,
        input_size=given.data.info.shape[2],
        hidden_size=given.input_weights.info.shape[4],
        projection_size=given.projection.info.shape[3] if given.projection else 0,
        input=strides[0],
        output=strides[1],
        has_peephole=bool(given.peephole),
        has_initial_hidden=bool(given.initial_hidden),
        has_initial_cell=bool(given.initial_cell),
        has_lengths=bool(given.lengths),
        quantizes_state=params.quantize_state,
        row_grid=params.row_grid and specs.RowGrid[params.row_grid.name],
        grid=_grid(params) if given.weight_scales else None,
        has_channel_scales=bool(given.weight_scales and given.weight_scales.info.size > 1),
    )


def _strides(params: RnnDescriptor, sequence: Slot, direction: int) -> specs.SequenceStrides:
    _, inner, width = sequence.info.shape[-3:]
    step, row = in_data_order(params, inner * width, width)
    return specs.SequenceStrides(direction=direction, step=step, row=row)


def _layer_of(tensor: Slot | None, layer: int) -> Slot | None:
    """From where that layer's share starts."""
    if tensor is None:
        return None
    info = tensor.info
    nbytes = info.format.offset_compensation if isinstance(info.format, RnnPackedFormat) else info.nbytes
    return tensor.viewed_as(info, layer * nbytes // info.shape[0])


def _compensation(weights: Slot) -> Slot | None:
    if weights.info.data_type is not DataType.INT8:
        return None
    layers, directions, _, gates, hidden = weights.info.shape
    return weights.viewed_as(
        TensorInfo((layers, directions, gates, hidden)), _format_of(weights.info).offset_compensation
    )


def _add_layers(program: ProgramBuilder, params: RnnDescriptor, given: Tensors[Slot], outputs: Sequence[Slot]) -> None:
    """The data, states and outputs are float32."""
    layers, directions, state_size, _, hidden = given.recurrent_weights.info.shape
    w, u, projection = (
        (weights := getattr(given, name)) and _packed(program, params, name, weights, given.weight_scales)
        for name in _WEIGHTS
    )
    bias = given.bias or program.constant(np.zeros((layers, directions, params.cell.bias_gates, hidden), np.float32))
    peephole = given.peephole and _in_panels(program, given.peephole)
    stacked = [w, u, _in_panels(program, bias), peephole, projection, given.initial_hidden, given.initial_cell]
    absent = program.constant(np.zeros(1, np.float32))

    result, *states = outputs
    is_sum = params.direction is RnnDirection.BIDIRECTIONAL_SUM
    # Before the result, each direction has a sequence of its own.
    one_direction = TensorInfo((*result.info.shape[:2], state_size))
    source, source_strides = given.data, _strides(params, given.data, 0)
    for layer in range(layers):
        if layer == layers - 1 and not is_sum:
            target, strides = result, _strides(params, result, state_size)
        else:
            target = program.temporary(TensorInfo((directions, *one_direction.shape)))
            strides = _strides(params, target, one_direction.size)
        compensations = (_layer_of(_compensation(weights), layer) for weights in (w, u))
        reads = [source, *(_layer_of(x, layer) for x in stacked), given.lengths, given.weight_scales, *compensations]
        writes = [target, *(_layer_of(state, layer) or absent for state in states)]
        kernel = _spec(params, given, (source_strides, strides))
        program.add(kernel, [slot or absent for slot in reads], writes)
        source, source_strides = target, strides
    if is_sum:
        add = elementwise_binary.ElementwiseBinaryDescriptor(operation=elementwise_binary.BinaryOperation.ADD)
        halves = [source.viewed_as(one_direction, offset) for offset in (0, one_direction.nbytes)]
        elementwise_binary.OPERATOR.configure(add, halves, [result], program)


def _grid(params: RnnDescriptor, shifts: int = 1) -> specs.ByteGrid:
    return specs.ByteGrid(scale=params.data_scale or 1, shift=shifts * params.data_shift)


def _requantize(program: ProgramBuilder, grid: specs.ByteGrid, source: Slot, target: Slot | None = None) -> Slot:
    """Bytes to floats, or floats to bytes."""
    is_inverse = source.info.data_type is DataType.UINT8
    target = target or program.temporary(TensorInfo(source.info.shape, "float32" if is_inverse else "uint8"))
    program.add(specs.RnnQuantizeSpec(count=source.info.size, grid=grid, is_inverse=is_inverse), [source], [target])
    return target


def _add_int8(program: ProgramBuilder, params: RnnDescriptor, given: Tensors[Slot], outputs: Sequence[Slot]) -> None:
    given = dataclasses.replace(given, data=_requantize(program, _grid(params), given.data))
    if given.initial_hidden and given.initial_hidden.info.data_type is DataType.UINT8:
        given = dataclasses.replace(given, initial_hidden=_requantize(program, _grid(params), given.initial_hidden))
    floats = [
        y if y.info.data_type is DataType.FLOAT32 else program.temporary(TensorInfo(y.info.shape)) for y in outputs
    ]
    _add_layers(program, params, given, floats)
    # As in oneDNN, the bytes of a sum of two directions carry the shift twice.
    shifts = [2 if params.direction is RnnDirection.BIDIRECTIONAL_SUM else 1, 1, 1]
    for result, output, count in zip(floats, outputs, shifts):
        if result is not output:
            _requantize(program, _grid(params, count), result, output)


@in_float32
def configure(params: RnnDescriptor, inputs: Sequence[Slot], outputs: Sequence[Slot], program: ProgramBuilder) -> None:
    given = by_name(params, inputs)
    for name in (*_WEIGHTS, "bias", "peephole", "weight_scales"):
        if packed := getattr(given, name):
            settle(*packed.info.shape)
    (_add_int8 if given.weight_scales else _add_layers)(program, params, given, outputs)
