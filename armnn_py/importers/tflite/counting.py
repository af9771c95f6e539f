"""Finds what TensorFlow's `for` loops and tensor lists become: counters, and tensors filled a row in each round."""

from collections.abc import Container, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from armnn_py.graph.graph import Graph, Tensor
from armnn_py.graph.passes.remove_dead_layers import remove_dead_layers
from armnn_py.importers.node import Node
from armnn_py.importers.shapes import reshaped
from armnn_py.importers.tflite.file import StoredNode, Subgraph
from armnn_py.importers.tflite.node import Operand
from armnn_py.importers.tflite.stored import constant_of
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.dimensions import maximum, minimum
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.reshape import ReshapeDescriptor
from armnn_py.workloads.movement.slice import SliceDescriptor


class Counting(NamedTuple):
    rounds: int
    starts: Mapping[int, tuple[int, TensorInfo]]  # by their places, the values that each round adds 1 to

    def counters(self, node: Node, number: int) -> dict[int, Tensor]:
        """After so many rounds."""
        return {
            place: reshaped(node, node.tensor_of(start + number, info.data_type), *info.shape)
            for place, (start, info) in self.starts.items()
        }


def counting_of(
    node: Node, condition: Subgraph, body: Subgraph, inputs: Sequence[Operand], fixed: Container[int]
) -> Counting | None:
    """None, unless the condition only asks that counters are below limits which no round changes."""
    integers = {place: x for place, x in enumerate(inputs) if isinstance(x, Tensor) and _is_integer(x)}
    makers = _makers(body)
    counters = [place for place in integers if _adds_one(body, makers.get(body.outputs[place]), body.inputs[place])]
    places = {index: place for place, index in enumerate(condition.inputs)}
    bounds = []
    for test in _conjuncts(condition):
        if not test or test.operator != "LESS" or len(test.inputs) != 2:
            return None
        counter, other = (places.get(index) if index is not None else None for index in test.inputs)
        limit = integers.get(other) if other is not None and other in fixed else _constant(condition, test.inputs[1])
        if counter not in counters or limit is None:
            return None
        bounds.append((counter, limit))
    starts = {place: (node.number("a counter", integers[place]), integers[place].info) for place in counters}
    spans = (node.number("a limit", limit) - starts[counter][0] for counter, limit in bounds)
    return Counting(maximum(reduce(minimum, spans), 0), starts) if bounds else None


def _is_integer(x: Tensor) -> bool:
    return x.info.data_type in (DataType.INT32, DataType.INT64) and x.info.size == 1 and not x.shapes


def _makers(graph: Subgraph) -> dict[int, StoredNode]:
    return {node.outputs[0]: node for node in graph.nodes if len(node.outputs) == 1 and not node.is_custom}


def _constant(graph: Subgraph, index: int | None) -> Tensor | None:
    """Of one integer."""
    if index is None or index in graph.inputs or (stored := graph.tensors[index]).type not in ("INT32", "INT64"):
        return None
    return value if stored.data.size and _is_integer(value := constant_of(stored)) else None


def _adds_one(graph: Subgraph, maker: StoredNode | None, counter: int) -> bool:
    if not maker or maker.operator != "ADD" or maker.options.get("fused_activation_function"):
        return False
    others = [_constant(graph, index) for index in maker.inputs if index != counter]
    return len(maker.inputs) == 2 and [x and x.info.rank == 0 and x.value == 1 for x in others] == [True]


def _conjuncts(condition: Subgraph) -> list[StoredNode | None]:
    """The nodes whose results must all be true. Nothing, if the subgraph does anything else."""
    makers, found, used = _makers(condition), list[StoredNode | None](), 0
    for index in (wanted := list[int | None](condition.outputs)):
        maker = makers.pop(index, None) if index is not None else None
        used += 1
        if maker and maker.operator == "LOGICAL_AND":
            wanted += maker.inputs
        else:
            found.append(maker)
    return found if used == len(condition.nodes) and len(condition.outputs) == 1 else []


def written_row(graph: Graph, before: Tensor, after: Tensor, number: int, alone: bool = False) -> Tensor | None:
    """What `after` has in row `number`, if its other rows are those of `before`.

    With `alone`, the graph must need neither tensor for anything else.
    """
    producers = graph.producers()

    def is_slice(part: Tensor, begin: int | None, end: int | None) -> bool:
        shape, maker = part.info.shape, producers.get(part)
        if maker and isinstance(maker.params, ReshapeDescriptor):
            maker = producers.get(maker.inputs[0])
        wanted = SliceDescriptor(axes=(0,), begin=(begin,), end=(end,), strides=(1,))
        return bool(maker and maker.inputs[0] is before and maker.params == wanted and shape[1:] == rest)

    rest, joining = before.info.shape[1:], producers.get(after)
    if not joining or joining.params != ConcatDescriptor(axis=0) or len(joining.inputs) != 3:
        return None
    head, row, tail = joining.inputs
    if row.info.shape != (1, *rest) or not (is_slice(head, None, number) and is_slice(tail, number + 1, None)):
        return None
    if alone:
        results = list(graph.outputs.values())
        results[results.index(after)] = row
        rest_of_round = remove_dead_layers(Graph({}, {str(n): y for n, y in enumerate(results)}, graph.layers))
        if before in rest_of_round.reader_counts():
            return None
    return row
