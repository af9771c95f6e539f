"""Turns a loop that steps an LSTM, a GRU or a plain recurrent cell over a sequence into one recurrent layer."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.matcher import Match, Pattern, Value, binary, layer
from armnn_py.graph.matcher.match import Search, Wiring
from armnn_py.importers.affine import Affine, affine_of, unreshaped
from armnn_py.importers.node import Node
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor import DataType
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.elementwise.activation import ActivationDescriptor
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.recurrent.rnn import RnnCell, RnnDescriptor, RnnInput


class Step(NamedTuple):
    """One round of a loop."""

    graph: Graph
    number: int
    carried: Sequence[tuple[Tensor, Tensor]]  # before and after it
    stacked: Sequence[Tensor]


class _Cell(NamedTuple):
    kind: RnnCell
    gates: Sequence[Affine]  # each reads the step's data and the hidden state
    activations: tuple[ActivationDescriptor, ...]
    states: Sequence[tuple[Tensor, Tensor]]  # the hidden one first
    last_bias: Sequence[Affine] = ()


_sums = [Value() for _ in range(4)]
_first, _second, _third, _fourth = (layer(ActivationDescriptor, total) for total in _sums)
_hidden, _cell, _from_data, _from_hidden = (Value() for _ in range(4))

_new_cell = _second * _cell + _first * _third
_squashed = layer(ActivationDescriptor, _new_cell)
_LSTM = _fourth * _squashed

_candidate = layer(ActivationDescriptor, _from_data + _second * _from_hidden)
_gated = _second * _hidden
_LBR_GRU, _GRU = (_first * _hidden + binary(BinaryOperation.SUB, 1, _first) * new for new in (_candidate, _third))


def as_recurrent_layer(
    node: Node, step: Step, initial: Sequence[Tensor], rounds: int
) -> tuple[list[Tensor], list[Tensor]] | None:
    """The last carried values and the stacks, as `repeat` gives them. None if the loop does anything else."""
    finder = _Finder(step)
    for cell, sequence in finder.cells():
        if sequence.info.shape[0] == rounds and finder.explains_all(cell):
            given = dict(zip((before for before, _ in step.carried), initial))
            y, *last = _added(node, cell, sequence, [given[before] for before, _ in cell.states])
            final = {after: value for (_, after), value in zip(cell.states, last)}
            results = []
            for before, after in step.carried:
                value = reshaped(node, final[finder.source(after)], *before.info.shape)
                if not (is_known(rounds) and rounds):
                    value = node.add(WhereDescriptor(), node.tensor_of(rounds > 0, DataType.BOOL), value, given[before])
                results.append(value)
            return results, [y] * len(step.stacked)
    return None


def _added(node: Node, cell: _Cell, sequence: Tensor, initial: Sequence[Tensor]) -> list[Tensor]:
    hidden = cell.states[0][0]
    [data] = {source for gate in cell.gates for source in gate.weights} - {hidden}
    weights = (np.stack([gate.matrix(source).T for gate in cell.gates], axis=1) for source in (data, hidden))
    bias = np.stack([gate.bias for gate in (*cell.gates, *cell.last_bias)])
    params = RnnDescriptor(
        cell=cell.kind,
        optional_inputs=(RnnInput.BIAS, RnnInput.INITIAL_HIDDEN, RnnInput.INITIAL_CELL)[: 1 + len(initial)],
        activations=() if cell.activations == cell.kind.usual_activations else cell.activations,
    )
    constants = (Tensor.constant(array[None, None]) for array in (*weights, bias))
    return node.add_with_outputs(params, sequence, *constants, *(reshaped(node, x, 1, 1, (0,), (1,)) for x in initial))


class _Finder:
    def __init__(self, step: Step) -> None:
        self._step, self._wiring = step, Wiring(step.graph, quantized_too=False, float64_too=False)
        self._producers, self._after = self._wiring.producers, dict(step.carried)

    def source(self, tensor: Tensor) -> Tensor:
        return unreshaped(self._producers, tensor)

    def cells(self) -> Iterator[tuple[_Cell, Tensor]]:
        """Each with the sequence that its data is a row of."""
        for hidden, new in self._step.carried:
            if hidden.info.rank != 2 or hidden.info.data_type is not DataType.FLOAT32 or new not in self._producers:
                continue
            for cell in (*self._lstms(hidden, new), *self._grus(hidden, new), *self._plain(hidden, new)):
                sources = {source for gate in cell.gates for source in gate.weights} - {hidden}
                shapes = {x.info.shape for pair in cell.states for x in pair}
                shapes |= {gate.shape for gate in (*cell.gates, *cell.last_bias)}
                if len(sources) == 1 and len(shapes) == 1 and (sequence := self._sequence_of(*sources)):
                    yield cell, sequence

    def explains_all(self, cell: _Cell) -> bool:
        """Beside its states, the loop may keep only copies of them, and stack only the hidden one."""
        results = [after for _, after in cell.states]
        return all(self.source(y) is results[0] for y in self._step.stacked) and all(
            self.source(after) in results and before.info.shape == after.info.shape
            for before, after in self._step.carried
        )

    def _sequence_of(self, row: Tensor) -> Tensor | None:
        gather = self._producers.get(row)
        if not gather or gather.params != GatherDescriptor(axis=0):
            return None
        sequence, index = gather.inputs
        is_fixed = sequence not in self._producers and sequence not in self._after
        is_this_row = index.info.rank == 0 and index.symbols is not None and index.symbols.item() == self._step.number
        return sequence if is_fixed and is_this_row else None

    def _matches(self, pattern: Pattern[Any], result: Tensor) -> Iterator[Match]:
        last: Layer = self._producers[result]
        search = Search(self._wiring, last, None)
        return (search for _ in search.find(pattern, result, last))

    def _affine(self, match: Match, *parts: Pattern[Any]) -> list[Affine]:
        return [affine_of(self._producers, match[part]) for part in parts]

    def _plain(self, hidden: Tensor, new: Tensor) -> Iterator[_Cell]:
        for match in self._matches(_first, new):
            yield _Cell(RnnCell.VANILLA, self._affine(match, _sums[0]), (match.params(_first),), [(hidden, new)])

    def _lstms(self, hidden: Tensor, new: Tensor) -> Iterator[_Cell]:
        for match in self._matches(_LSTM, new):
            gate, forget, candidate, output, squash = map(match.params, (_first, _second, _third, _fourth, _squashed))
            if gate == forget == output and self._after.get(match[_cell]) is match[_new_cell]:
                states = [(hidden, new), (match[_cell], match[_new_cell])]
                yield _Cell(RnnCell.LSTM, self._affine(match, *_sums), (gate, candidate, squash), states)

    def _grus(self, hidden: Tensor, new: Tensor) -> Iterator[_Cell]:
        for match in self._matches(_LBR_GRU, new):
            update, reset, direct, recurrent = self._affine(match, *_sums[:2], _from_data, _from_hidden)
            is_apart = hidden not in direct.weights and [*recurrent.weights] == [hidden]
            if is_apart and match[_hidden] is hidden and match.params(_first) == match.params(_second):
                gates = [update, reset, direct._replace(weights=direct.weights | recurrent.weights)]
                activations = match.params(_first), match.params(_candidate)
                yield _Cell(RnnCell.LBR_GRU, gates, activations, [(hidden, new)], [recurrent])
        for match in self._matches(_GRU, new):
            update, candidate = self._affine(match, _sums[0], _sums[2])
            for product in (x for x in candidate.weights if x in self._producers and hidden not in candidate.weights):
                for gated in self._matches(_gated, product):
                    if match[_hidden] is gated[_hidden] is hidden and match.params(_first) == gated.params(_second):
                        weights = {hidden if x is product else x: w for x, w in candidate.weights.items()}
                        gates = [update, *self._affine(gated, _sums[1]), candidate._replace(weights=weights)]
                        yield _Cell(RnnCell.GRU, gates, (match.params(_first), match.params(_third)), [(hidden, new)])
