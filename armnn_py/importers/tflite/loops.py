"""WHILE. One that counts its rounds is read as a scan, and as one recurrent layer if it steps a usual cell."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence

from armnn_py.errors import ParseError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.cells import Step, as_recurrent_layer
from armnn_py.importers.conditionals import truth
from armnn_py.importers.containers import Value
from armnn_py.importers.loops import Round, repeat
from armnn_py.importers.node import Node
from armnn_py.importers.shapes import reshaped
from armnn_py.importers.tflite.control import as_tensor, called, with_variables, without_variables
from armnn_py.importers.tflite.counting import Counting, counting_of, written_row
from armnn_py.importers.tflite.node import Handle, Operand, SteeringNode, imports
from armnn_py.tensor.dimensions import variable


@imports("WHILE", steers=True)
def while_(
    node: SteeringNode, *inputs: Operand, cond_subgraph_index: int, body_subgraph_index: int
) -> Sequence[Operand]:
    condition, body = map(node.subgraphs.file.subgraph, (cond_subgraph_index, body_subgraph_index))
    if {len(side) for side in (condition.inputs, body.inputs, body.outputs)} | {node.output_count} != {len(inputs)}:
        raise ParseError(f"it has {len(inputs)} input(s), and its outputs or those of its subgraphs are not as many")
    values = with_variables(node, inputs)
    fixed = {place for place, (x, y) in enumerate(zip(body.inputs, body.outputs)) if x == y}
    changing = [place for place, x in enumerate(values) if place not in fixed and not isinstance(x, Handle)]
    loop = _Loop(node, cond_subgraph_index, body_subgraph_index, values, changing)
    counting = counting_of(node, condition, body, inputs, fixed)
    return without_variables(node, loop.given(loop.counted(counting) if counting else loop.for_as_long_as_asked()))


@dataclasses.dataclass(frozen=True)
class _Loop:
    """Its values go by their places: the node's inputs, and then the variables."""

    node: SteeringNode
    condition: int
    body: int
    first: Sequence[Operand]
    changing: Sequence[int]

    def given(self, changed: Mapping[int, Value]) -> list[Operand]:
        return [x if isinstance(x := changed.get(place), Tensor) else first for place, first in enumerate(self.first)]

    def _round(self, inner: Node, changed: Mapping[int, Value]) -> dict[int, Tensor]:
        results = called(self.node, self.body, inner, self.given(changed), self.node.output_count)
        if any(isinstance(x, Handle) and x != y for x, y in zip(self.first, results)):
            raise UnsupportedError("a handle stands for another variable after a round")
        return {place: as_tensor(results[place]) for place in self.changing}

    def _goes_on(self, inner: Node, changed: Mapping[int, Value]) -> int:
        values = self.given(changed)
        answer, *variables = called(self.node, self.condition, inner, values, 1)
        if variables != values[self.node.output_count :]:
            raise UnsupportedError("the condition assigns to a variable")
        return truth(inner, as_tensor(answer))

    def _initial(self, places: Sequence[int]) -> list[Tensor]:
        return [as_tensor(self.first[place]) for place in places]

    def for_as_long_as_asked(self) -> Mapping[int, Value]:
        def one_round(inner: Node, number: int, carried: Sequence[Value]) -> Round:
            results = self._round(inner, dict(zip(self.changing, carried)))
            return Round(list(results.values()), goes_on=self._goes_on(inner, results))

        last, _ = repeat(self.node, one_round, self._initial(self.changing), None, self._goes_on(self.node, {}))
        return dict(zip(self.changing, last))

    def counted(self, counting: Counting) -> Mapping[int, Value]:
        """A round is read once on trial, to see what it does with each value."""
        trial, number = self.node.within(self.node.network.inner()), variable(is_late=True)
        places = [place for place in self.changing if place not in counting.starts]
        before = {
            place: trial.network.add_stand_in(Tensor(x.info.with_shape(x.info.shape)))
            for place, x in zip(places, self._initial(places))
        }
        with trial.network.noting(f"node {trial.name!r}"):
            after = self._round(trial, {**before, **counting.counters(trial, number)})
        graph = trial.network.graph_to({str(place): after[place] for place in places})
        places = [place for place in places if after[place] is not before[place]]
        rows = {
            place: row
            for place in places
            if before[place].info.shape[:1] == (counting.rounds,)
            and (row := written_row(graph, before[place], after[place], number, alone=True))
        }
        carried = [place for place in places if place not in rows]
        step = Step(graph, number, [(before[place], after[place]) for place in carried], list(rows.values()))
        last, stacks = as_recurrent_layer(self.node, step, self._initial(carried), counting.rounds) or repeat(
            self.node,
            functools.partial(self._scan, counting, carried, list(rows)),
            self._initial(carried),
            counting.rounds,
        )
        filled = {place: reshaped(self.node, y, *before[place].info.shape) for place, y in zip(rows, stacks)}
        return {**dict(zip(carried, last)), **filled, **counting.counters(self.node, counting.rounds)}

    def _scan(
        self,
        counting: Counting,
        carried: Sequence[int],
        filled: Sequence[int],
        inner: Node,
        number: int,
        values: Sequence[Value],
    ) -> Round:
        """The rows are stacked, so that no round copies the tensors that they go into."""
        after = self._round(inner, {**dict(zip(carried, values)), **counting.counters(inner, number)})
        graph = inner.network.graph_to({})
        rows = [written_row(graph, x, after[place], number) for place, x in zip(filled, self._initial(filled))]
        if None in rows:
            raise UnsupportedError("a row that the loop writes changes its shape")
        return Round([after[place] for place in carried], list(filter(None, rows)))
