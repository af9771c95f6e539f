"""A recurrent workload's parameters, and its tensors by name."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from armnn_py.tensor import DataType
from armnn_py.workloads import core
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction
from armnn_py.workloads.quantization.round_to_grid import RowGrid

T = TypeVar("T")

_SIGMOID = ActivationDescriptor(function=ActivationFunction.SIGMOID)
_TANH = ActivationDescriptor(function=ActivationFunction.TANH)


class RnnCell(enum.Enum):
    """The gates of an LSTM are input, forget, candidate, output. Those of a GRU are update, reset, candidate.

    LBR_GRU, "linear before reset", applies the reset gate after the candidate's recurrent product, as PyTorch does.
    """

    VANILLA = enum.auto()
    LSTM = enum.auto()
    GRU = enum.auto()
    LBR_GRU = enum.auto()

    @property
    def gates(self) -> int:
        return {RnnCell.VANILLA: 1, RnnCell.LSTM: 4}.get(self, 3)

    @property
    def bias_gates(self) -> int:
        return self.gates + (self is RnnCell.LBR_GRU)

    @property
    def usual_activations(self) -> tuple[ActivationDescriptor, ...]:
        return {RnnCell.VANILLA: (_TANH,), RnnCell.LSTM: (_SIGMOID, _TANH, _TANH)}.get(self, (_SIGMOID, _TANH))


class RnnDirection(enum.Enum):
    LEFT2RIGHT = FORWARD = enum.auto()
    RIGHT2LEFT = REVERSE = enum.auto()
    BIDIRECTIONAL_CONCAT = BIDIRECTIONAL = enum.auto()
    BIDIRECTIONAL_SUM = enum.auto()

    @property
    def reversals(self) -> tuple[bool, ...]:
        """For each direction that is run, whether it starts at the last step."""
        return {RnnDirection.LEFT2RIGHT: (False,), RnnDirection.RIGHT2LEFT: (True,)}.get(self, (False, True))


class RnnInput(enum.Enum):
    """The inputs that a recurrent workload may have after its first three."""

    BIAS = enum.auto()
    INITIAL_HIDDEN = enum.auto()
    INITIAL_CELL = enum.auto()
    LENGTHS = enum.auto()
    PEEPHOLE = enum.auto()
    PROJECTION = enum.auto()
    WEIGHT_SCALES = enum.auto()


@dataclass(frozen=True, kw_only=True)
class RnnDescriptor(core.Descriptor):
    """`optional_inputs` names the inputs that follow the data and the two weights, in their order.

    `activations` replaces the cell's functions: one for VANILLA; the gates' and the candidate's for a GRU; those and
    the output's for an LSTM. Twice as many give each direction its own.

    The clips bound magnitudes: `gate_clip` of each gate's sum, `cell_clip` of an LSTM's cell state, and
    `projection_clip` of its projection. With `couple_gates`, an LSTM's forget gate is 1 minus its input gate.

    With `quantize_state`, a float LSTM's recurrent product reads the hidden state rounded to 256 levels, which at each
    step span 0 and the states of all running sequences. So a sequence's result depends on the rest of its batch.
    With a `row_grid`, that product and the projection read each sequence's vector rounded to a grid of its own, as in
    TFLite's hybrid LSTM.

    uint8 data selects int8 arithmetic, in which a value v is the byte `v·data_scale + data_shift`. The sequence and the
    hidden state then come out as uint8, unless `output_type` or `state_type` is FLOAT32.
    """

    cell: RnnCell
    direction: RnnDirection = RnnDirection.LEFT2RIGHT
    batch_major: bool = False
    optional_inputs: tuple[RnnInput, ...] = ()
    activations: tuple[ActivationDescriptor, ...] = ()
    gate_clip: float | None = None
    cell_clip: float | None = None
    projection_clip: float | None = None
    couple_gates: bool = False
    quantize_state: bool = False
    row_grid: RowGrid | None = None
    data_scale: float | None = None
    data_shift: float = 0.0
    output_type: DataType | None = None
    state_type: DataType | None = None


def activations_of(params: RnnDescriptor, direction: int) -> tuple[ActivationDescriptor, ...]:
    usual = params.cell.usual_activations
    return params.activations[direction * len(usual) :][: len(usual)] or params.activations or usual


@dataclass(frozen=True)
class Tensors(Generic[T]):
    """The inputs, as infos, slots or arrays."""

    data: T
    input_weights: T
    recurrent_weights: T
    bias: T | None = None
    initial_hidden: T | None = None
    initial_cell: T | None = None
    lengths: T | None = None
    peephole: T | None = None
    projection: T | None = None
    weight_scales: T | None = None


def by_name(params: RnnDescriptor, inputs: Sequence[T]) -> Tensors[T]:
    optional = {role.name.lower(): tensor for role, tensor in zip(params.optional_inputs, inputs[3:])}
    return Tensors(*inputs[:3], **optional)


def in_data_order(params: RnnDescriptor, step: T, row: T) -> tuple[T, T]:
    """Orders something about time and something about the batch as the data's axes are, or back."""
    return (row, step) if params.batch_major else (step, row)
