"""The checks of a recurrent workload, and its outputs."""

from collections.abc import Sequence

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import Shape, any_of, equal, maybe, surely
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.activation import check_activation
from armnn_py.workloads.recurrent.descriptor import (
    RnnCell,
    RnnDescriptor,
    RnnDirection,
    RnnInput,
    Tensors,
    by_name,
    in_data_order,
)

_LSTM_INPUTS = (RnnInput.INITIAL_CELL, RnnInput.PEEPHOLE, RnnInput.PROJECTION)
_BYTES_OR_FLOATS = (DataType.UINT8, DataType.FLOAT32)


def infer(params: RnnDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    _check_parameters(params, len(inputs))
    given = by_name(params, inputs)
    check_type("the data", given.data, [*FLOATS, DataType.UINT8])
    types = _int8_types(params, given) if given.data.data_type is DataType.UINT8 else _element_types(params, given)
    if given.lengths:
        check_type("lengths", given.lengths, [DataType.INT32])
    return [TensorInfo(shape, data_type) for shape, data_type in zip(_output_shapes(params, given), types)]


def _check_parameters(params: RnnDescriptor, input_count: int) -> None:
    names = [role.name for role in params.optional_inputs]
    if len(set(names)) < len(names):
        raise InvalidArgumentError(f"optional_inputs is {names}; expected each name at most once")
    if input_count != 3 + len(names):
        raise InvalidArgumentError(
            f"the number of inputs is {input_count}; expected {3 + len(names)}: the data, two weights, and "
            f"optional_inputs, which is {names}"
        )
    if params.cell is not RnnCell.LSTM:
        lstm_only = [role.name.lower() for role in params.optional_inputs if role in _LSTM_INPUTS]
        lstm_only += [
            field for field in ("cell_clip", "couple_gates", "quantize_state", "row_grid") if getattr(params, field)
        ]
        if lstm_only:
            raise InvalidArgumentError(f"{lstm_only[0]} is given, but the cell is {params.cell.name}; it needs an LSTM")
    if params.quantize_state and {RnnInput.PROJECTION, RnnInput.WEIGHT_SCALES} & {*params.optional_inputs}:
        raise UnsupportedError("quantize_state is set; it is for float data, without a projection")
    if params.row_grid and (params.quantize_state or RnnInput.WEIGHT_SCALES in params.optional_inputs):
        raise UnsupportedError("row_grid is set; it is for float data, without quantize_state")
    if params.projection_clip is not None and RnnInput.PROJECTION not in params.optional_inputs:
        raise InvalidArgumentError(f"projection_clip is {params.projection_clip}, but there is no projection")
    for field in ("gate_clip", "cell_clip", "projection_clip"):
        if (bound := getattr(params, field)) is not None and not bound >= 1e-30:
            raise InvalidArgumentError(f"{field} is {bound}; expected None, or a bound of at least 1e-30")

    each = len(params.cell.usual_activations)
    accepted = sorted({0, each, each * len(params.direction.reversals)})
    if len(params.activations) not in accepted:
        raise InvalidArgumentError(
            f"activations has {len(params.activations)} item(s); for {params.cell.name} and {params.direction.name}, "
            f"expected {' or '.join(map(str, accepted))}"
        )
    for activation in params.activations:
        check_activation(activation)


def _check_types(given: Tensors[TensorInfo], names: Sequence[str], accepted: Sequence[DataType]) -> None:
    for name in names:
        if tensor := getattr(given, name):
            check_type(name, tensor, accepted)


def _element_types(params: RnnDescriptor, given: Tensors[TensorInfo]) -> list[DataType]:
    own = given.data.data_type
    if params.data_scale is not None or params.data_shift or given.weight_scales:
        raise InvalidArgumentError(f"data_scale, data_shift and weight_scales need uint8 data; the data is {own}")
    for field in ("output_type", "state_type"):
        if getattr(params, field) not in (None, own):
            raise InvalidArgumentError(f"{field} is {getattr(params, field)}; for {own} data, expected None or {own}")
    _check_types(given, ["initial_hidden", "initial_cell"], [own])
    weights = ["input_weights", "recurrent_weights", "bias", "peephole", "projection"]
    _check_types(given, weights, [own, DataType.FLOAT32])
    return [own] * 3


def _int8_types(params: RnnDescriptor, given: Tensors[TensorInfo]) -> list[DataType]:
    if params.data_scale is None or not 1e-30 <= params.data_scale <= 1e30:
        raise InvalidArgumentError(f"data_scale is {params.data_scale}; uint8 data needs one from 1e-30 to 1e30")
    if not 0 <= params.data_shift <= 255:
        raise InvalidArgumentError(f"data_shift is {params.data_shift}; expected 0 to 255")
    if given.weight_scales is None:
        raise InvalidArgumentError("weight_scales is missing; uint8 data needs it")
    if given.projection:
        raise UnsupportedError("a projection is not supported with uint8 data; use floats")
    _check_types(given, ["input_weights", "recurrent_weights"], [DataType.INT8, DataType.FLOAT32])
    _check_types(given, ["initial_hidden"], _BYTES_OR_FLOATS)
    _check_types(given, ["bias", "initial_cell", "peephole", "weight_scales"], [DataType.FLOAT32])
    for field in ("output_type", "state_type"):
        if getattr(params, field) not in (None, *_BYTES_OR_FLOATS):
            raise InvalidArgumentError(f"{field} is {getattr(params, field)}; expected None, uint8 or float32")
    is_sum = params.direction is RnnDirection.BIDIRECTIONAL_SUM
    if is_sum and params.output_type is not DataType.FLOAT32 and 2 * params.data_shift >= 255:
        raise InvalidArgumentError(
            f"data_shift is {params.data_shift}, and the bytes of BIDIRECTIONAL_SUM carry the shift twice, which leaves"
            " none for a sum above zero; set output_type to float32"
        )
    state_type = params.state_type or (given.initial_hidden or given.data).data_type
    return [params.output_type or DataType.UINT8, state_type, DataType.FLOAT32]


def _check_size(name: str, size: int, is_int8: bool) -> None:
    require(size > 0, lambda: f"the {name} is 0; expected at least 1")
    if is_int8 and surely(size > _native.MAX_INT8_DEPTH):
        raise UnsupportedError(f"the {name} is {size}; int8 sums are exact up to {_native.MAX_INT8_DEPTH}")


def _output_shapes(params: RnnDescriptor, given: Tensors[TensorInfo]) -> list[Shape]:
    check_rank("the data", given.data, 3, 3)
    check_rank("input_weights", given.input_weights, 5, 5)
    if given.projection:
        check_rank("projection", given.projection, 4, 4)
    steps, batch = in_data_order(params, *given.data.shape[:2])
    layers, hidden = given.input_weights.shape[0], given.input_weights.shape[4]
    width, state = given.data.shape[2], given.projection.shape[3] if given.projection else hidden
    stack, gates = (layers, len(params.direction.reversals)), params.cell.gates

    scales = given.weight_scales
    has_one_scale = scales is not None and scales.rank < 2 and maybe(equal(scales.size, 1))
    shapes = {
        name: check_shape(f"{name} ({axes}), for {params.cell.name} and {params.direction.name},", tensor, shape)
        for name, axes, shape in (
            ("input_weights", "layers, directions, input, gates, hidden", (*stack, width, gates, hidden)),
            ("recurrent_weights", "layers, directions, state, gates, hidden", (*stack, state, gates, hidden)),
            ("bias", "layers, directions, gates, hidden", (*stack, params.cell.bias_gates, hidden)),
            ("initial_hidden", "layers, directions, batch, state", (*stack, batch, state)),
            ("initial_cell", "layers, directions, batch, hidden", (*stack, batch, hidden)),
            ("lengths", "batch", (batch,)),
            ("peephole", "layers, directions, 3, hidden", (*stack, 3, hidden)),
            ("projection", "layers, directions, hidden, state", (*stack, hidden, state)),
            ("weight_scales", "gates, hidden", (1,) * scales.rank if scales and has_one_scale else (gates, hidden)),
        )
        if (tensor := getattr(given, name))
    }
    width = shapes["input_weights"][2]
    for name, size in (("number of layers", layers), ("input size", width), ("hidden size", hidden), ("state", state)):
        _check_size(name, size, is_int8=bool(scales))
    require(
        any_of(layers < 2, equal(width, state)),
        lambda: (
            f"the input size is {width} and the state's is {state}; {layers} layers in one workload need them equal"
        ),
    )
    copies = 2 if params.direction is RnnDirection.BIDIRECTIONAL_CONCAT else 1
    results = [(*in_data_order(params, steps, batch), copies * state), (*stack, batch, state), (*stack, batch, hidden)]
    return results[: 3 if params.cell is RnnCell.LSTM else 2]
