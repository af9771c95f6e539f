"""RNN, LSTM and GRU. Their weights are rearranged by layers, which fold away wherever the weights are constant."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor import DataType
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.core.checks import check_rank, check_shape
from armnn_py.workloads.elementwise.activation import ActivationDescriptor
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.reorder import ReorderDescriptor
from armnn_py.workloads.movement.reshape import kept
from armnn_py.workloads.movement.transpose import TransposeDescriptor
from armnn_py.workloads.recurrent.rnn import RnnCell, RnnDescriptor, RnnDirection, RnnInput

_DIRECTIONS = {
    "forward": RnnDirection.LEFT2RIGHT,
    "reverse": RnnDirection.RIGHT2LEFT,
    "bidirectional": RnnDirection.BIDIRECTIONAL_CONCAT,
}

# Our function, and how many of alpha and beta it takes. Our defaults are those of the operators of the same names.
_ACTIVATIONS: dict[str, tuple[Any, int]] = {
    "relu": ("relu", 0),
    "tanh": ("tanh", 0),
    "sigmoid": ("sigmoid", 0),
    "affine": ("linear", 2),
    "leakyrelu": ("leaky_relu", 1),
    "thresholdedrelu": ("thresholded_relu", 1),
    "scaledtanh": ("tanh", 2),
    "hardsigmoid": ("hard_sigmoid", 2),
    "elu": ("elu", 1),
    "softsign": ("softsign", 0),
    "softplus": ("softplus", 0),
}


def activations_named(
    names: Sequence[str], alphas: Sequence[float], betas: Sequence[float]
) -> tuple[ActivationDescriptor, ...]:
    """Each function that takes an alpha or a beta consumes the next one."""
    values, result = {"a": iter(alphas), "b": iter(betas)}, []
    for name in names:
        if name.lower() not in _ACTIVATIONS:
            raise UnsupportedError(f"activations has {name!r}; accepted, in any case: {', '.join(_ACTIVATIONS)}")
        function, count = _ACTIVATIONS[name.lower()]
        a, b = (next(values[key], None) if key in "ab"[:count] else None for key in "ab")
        result.append(ActivationDescriptor(function=function, a=a, b=b))
    return tuple(result)


def _transposed(node: Node, x: Tensor, *order: int) -> Tensor:
    return node.add(TransposeDescriptor(permutation=order), x)


def _gates(node: Node, x: Tensor, hidden: int, order: Sequence[int]) -> Tensor:
    """Picks gates from (directions, gates · hidden, ...), as (1, directions, gates, hidden, ...)."""
    split = reshaped(node, x, 1, (0,), -1, hidden, *kept(range(2, x.info.rank)))
    return node.add(GatherDescriptor(axis=2), split, np.array(order, np.int64))


def _bias(node: Node, cell: RnnCell, both: Tensor, hidden: int, order: Sequence[int]) -> Tensor:
    if both.info.data_type.itemsize == 2:
        both = node.add(ReorderDescriptor(data_type=DataType.FLOAT32), both)
    # The candidate's recurrent bias goes inside the reset, so it stays apart.
    merged = order[:2] if cell is RnnCell.LBR_GRU else order
    halves = (_gates(node, both, hidden, [start + gate for gate in merged]) for start in (0, cell.gates))
    total = node.add(ElementwiseBinaryDescriptor(operation=BinaryOperation.ADD), *halves)
    if cell is not RnnCell.LBR_GRU:
        return total
    return node.add(ConcatDescriptor(axis=2), total, _gates(node, both, hidden, [2, 5]))


def recurrent(
    node: Node,
    cell: RnnCell,
    inputs: Sequence[Tensor | None],
    activations: tuple[ActivationDescriptor, ...],
    direction: str,
    hidden_size: int | None,
    layout: int,
    **fields: Any,
) -> list[Tensor]:
    # ONNX's checker has made sure of the first three.
    x, w, r = filter(None, inputs[:3])
    b, lengths, initial_h, initial_c, p = (inputs[i] if i < len(inputs) else None for i in range(3, 8))
    if direction not in _DIRECTIONS:
        raise InvalidArgumentError(f"direction is {direction!r}; accepted: {', '.join(_DIRECTIONS)}")
    if layout not in (0, 1):
        raise InvalidArgumentError(f"layout is {layout}; expected 0 or 1")
    check_rank("X", x.info, 3, 3)
    check_rank("R", r.info, 3, 3)
    hidden, count = r.info.shape[2] if hidden_size is None else hidden_size, len(_DIRECTIONS[direction].reversals)
    if not is_known(hidden):
        raise UnsupportedError("hidden_size is left out, and the shape of R varies; state one of them")
    if hidden < 1:
        raise InvalidArgumentError(f"hidden_size is {hidden}; expected at least 1")
    rows, batch = cell.gates * hidden, x.info.shape[1 - layout]
    state_shape = (batch, count, hidden) if layout else (count, batch, hidden)
    for name, tensor, shape in (
        ("W", w, (count, rows, x.info.shape[2])),
        ("R", r, (count, rows, hidden)),
        ("B", b, (count, 2 * rows)),
        ("initial_h", initial_h, state_shape),
        ("initial_c", initial_c, state_shape),
        ("P", p, (count, 3 * hidden)),
    ):
        if tensor:
            check_shape(name, tensor.info, shape)

    def swapped(state: Tensor) -> Tensor:
        return _transposed(node, state, 1, 0, 2) if layout else state

    # ONNX orders an LSTM's gates input, output, forget, candidate.
    order = [0, 2, 3, 1] if cell is RnnCell.LSTM else range(cell.gates)
    weights = [_transposed(node, _gates(node, matrix, hidden, order), 0, 1, 4, 2, 3) for matrix in (w, r)]
    optional = {
        RnnInput.BIAS: b and _bias(node, cell, b, hidden, order),
        RnnInput.INITIAL_HIDDEN: initial_h and reshaped(node, swapped(initial_h), 1, *kept(range(3))),
        RnnInput.INITIAL_CELL: initial_c and reshaped(node, swapped(initial_c), 1, *kept(range(3))),
        RnnInput.LENGTHS: lengths,
        RnnInput.PEEPHOLE: p and _gates(node, p, hidden, [0, 2, 1]),
    }
    params = RnnDescriptor(
        cell=cell,
        direction=_DIRECTIONS[direction],
        batch_major=bool(layout),
        optional_inputs=tuple(role for role, tensor in optional.items() if tensor),
        activations=activations,
        **fields,
    )
    y, *states = node.add_with_outputs(params, x, *weights, *optional.values())
    y = reshaped(node, y, (0,), (1,), count, hidden)
    states = [swapped(reshaped(node, state, *kept(range(1, 4)))) for state in states]
    return [y if layout else _transposed(node, y, 0, 2, 1, 3), *states]


@imports("RNN")
def rnn(
    node: Node,
    *inputs: Tensor | None,
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    activations: Sequence[str] = (),
    clip: float | None = None,
    direction: str = "forward",
    hidden_size: int | None = None,
    layout: int = 0,
) -> list[Tensor]:
    # The attribute's default names two functions, also for one direction, and exporters copy it.
    names = activations[:1] if len(activations) == 2 and direction != "bidirectional" else activations
    functions = activations_named(names, activation_alpha, activation_beta)
    return recurrent(node, RnnCell.VANILLA, inputs, functions, direction, hidden_size, layout, gate_clip=clip)


@imports("GRU")
def gru(
    node: Node,
    *inputs: Tensor | None,
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    activations: Sequence[str] = (),
    clip: float | None = None,
    direction: str = "forward",
    hidden_size: int | None = None,
    layout: int = 0,
    linear_before_reset: int = 0,
) -> list[Tensor]:
    cell = RnnCell.LBR_GRU if linear_before_reset else RnnCell.GRU
    functions = activations_named(activations, activation_alpha, activation_beta)
    return recurrent(node, cell, inputs, functions, direction, hidden_size, layout, gate_clip=clip)


@imports("LSTM")
def lstm(
    node: Node,
    *inputs: Tensor | None,
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    activations: Sequence[str] = (),
    clip: float | None = None,
    direction: str = "forward",
    hidden_size: int | None = None,
    input_forget: int = 0,
    layout: int = 0,
) -> list[Tensor]:
    functions = activations_named(activations, activation_alpha, activation_beta)
    fields: dict[str, Any] = {"gate_clip": clip, "couple_gates": bool(input_forget)}
    return recurrent(node, RnnCell.LSTM, inputs, functions, direction, hidden_size, layout, **fields)
