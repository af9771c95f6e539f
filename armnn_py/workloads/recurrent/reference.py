"""The recurrent cells in NumPy."""

from collections.abc import Sequence

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor import Array, DataType
from armnn_py.workloads import core
from armnn_py.workloads.elementwise.activation import reference_activation
from armnn_py.workloads.quantization.round_to_grid import RowGrid, on_grid
from armnn_py.workloads.recurrent.descriptor import (
    RnnCell,
    RnnDescriptor,
    RnnDirection,
    Tensors,
    activations_of,
    by_name,
)


def _clip(x: Array, bound: float | None) -> Array:
    return x if bound is None else np.clip(x, -bound, bound)


def _bytes(params: RnnDescriptor, x: Array, shifts: int = 1) -> Array:
    return np.clip(np.rint(np.nan_to_num(x * (params.data_scale or 1) + shifts * params.data_shift)), 0, 255)


def _values(params: RnnDescriptor, x: Array) -> Array:
    return (x.astype(np.float64) - params.data_shift) / (params.data_scale or 1)


def _snapped(params: RnnDescriptor, x: Array) -> Array:
    return x if params.data_scale is None else _values(params, _bytes(params, x))


def _on_own_grid(x: Array) -> Array:
    low, high = x.min(initial=0), x.max(initial=0)
    if not (step := (high - low) / 255):
        return x
    zero = np.rint(-low / step)
    return np.asarray((np.clip(np.rint(x / step) + zero, 0, 255) - zero) * step)


def _on_row_grids(x: Array, grid: RowGrid | None) -> Array:
    return x if grid is None else on_grid(x, grid, 1)


def _real_weights(weights: Array, scales: Array | None) -> Array:
    if scales is None:
        return weights
    if weights.dtype != np.int8:
        weights = np.clip(np.rint(weights.astype(np.float32) * scales.astype(np.float32)), -128, 127)
    return np.asarray(weights / scales)


def _step(
    params: RnnDescriptor, given: Tensors[Array], at: tuple[int, int], sums: Array, u: Array, h: Array, c: Array
) -> tuple[Array, Array]:
    """The next hidden and cell states of the layer and direction `at`. `sums` is the input's share of each gate."""
    functions = activations_of(params, at[1])

    def activate(function: int, gate: int, term: Array) -> Array:
        return reference_activation(functions[function], _clip(sums[gate] + term, params.gate_clip))

    if params.cell is RnnCell.VANILLA:
        return activate(0, 0, h @ u[:, 0]), c
    if params.cell is RnnCell.LSTM:
        h = _on_own_grid(h) if params.quantize_state else _on_row_grids(h, params.row_grid)

        def gate(index: int, peephole: int, cell: Array) -> Array:
            peep = 0 if given.peephole is None else given.peephole[at][peephole] * cell
            return activate(0, index, h @ u[:, index] + peep)

        admit = gate(0, 0, c)
        keep = 1 - admit if params.couple_gates else gate(1, 1, c)
        c = _clip(keep * c + admit * activate(1, 2, h @ u[:, 2]), params.cell_clip)
        h = gate(3, 2, c) * reference_activation(functions[2], c)
        if given.projection is not None:
            h = _clip(_on_row_grids(h, params.row_grid) @ given.projection[at], params.projection_clip)
        return h, c
    update, reset = activate(0, 0, h @ u[:, 0]), activate(0, 1, h @ u[:, 1])
    if params.cell is RnnCell.GRU:
        recurrent = _snapped(params, reset * h) @ u[:, 2]
    else:
        recurrent = reset * (h @ u[:, 2] + (0 if given.bias is None else given.bias[at][3]))
    return update * h + (1 - update) * activate(1, 2, recurrent), c


def _check_values(given: Tensors[Array], lengths: Array, steps: int) -> None:
    if np.any(lengths < 0):
        raise InvalidArgumentError("lengths holds a negative value; expected 0 to the number of steps")
    if np.any(lengths > steps):
        raise InvalidArgumentError("lengths holds a value beyond the sequence; expected 0 to the number of steps")
    if given.weight_scales is not None and not np.all((given.weight_scales > 0) & np.isfinite(given.weight_scales)):
        raise InvalidArgumentError("weight_scales holds a value that is not finite and above 0")


def reference(params: RnnDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    given = by_name(params, inputs)
    data = _values(params, given.data.swapaxes(0, 1) if params.batch_major else given.data)
    steps, batch, _ = data.shape
    lengths = np.full(batch, steps) if given.lengths is None else given.lengths
    _check_values(given, lengths, steps)
    w, u = (_real_weights(x, given.weight_scales) for x in (given.input_weights, given.recurrent_weights))
    layers, directions, state_size, gates, hidden_size = u.shape

    hidden = np.zeros((layers, directions, batch, state_size)) if given.initial_hidden is None else given.initial_hidden
    hidden = _values(params, hidden) if hidden.dtype == np.uint8 else _snapped(params, hidden.copy())
    cell = np.zeros((*hidden.shape[:3], hidden_size)) if given.initial_cell is None else given.initial_cell.copy()
    sequences = []
    for direction, is_reversed in enumerate(params.direction.reversals):
        x = data
        for layer in range(layers):
            at, y = (layer, direction), np.zeros((steps, batch, state_size))
            bias = 0 if given.bias is None else given.bias[at][:gates, None]
            for time in range(steps)[:: -1 if is_reversed else 1]:
                rows = time < lengths
                sums = x[time, rows] @ w[at].swapaxes(0, 1) + bias
                h, cell[at][rows] = _step(params, given, at, sums, u[at], hidden[at][rows], cell[at][rows])
                y[time, rows] = hidden[at][rows] = _snapped(params, h)
            x = y
        sequences.append(x.swapaxes(0, 1) if params.batch_major else x)

    is_sum = params.direction is RnnDirection.BIDIRECTIONAL_SUM
    sequence = sequences[0] + sequences[1] if is_sum else np.concatenate(sequences, axis=2)
    if info.outputs[0].data_type is DataType.UINT8:
        sequence = _bytes(params, sequence, 1 + is_sum)
    if info.outputs[1].data_type is DataType.UINT8:
        hidden = _bytes(params, hidden)
    return [sequence, hidden, cell][: len(info.outputs)]
