"""If, Loop and Scan."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError, ParseError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary
from armnn_py.importers.conditionals import either, truth
from armnn_py.importers.containers import Value, present
from armnn_py.importers.loops import Round, repeat
from armnn_py.importers.onnx.node import Node, Subgraph, imports
from armnn_py.importers.shapes import reshaped
from armnn_py.importers.slices import cut
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, equal
from armnn_py.workloads.core.checks import normalized_axes
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor


@imports("If")
def if_(node: Node, condition: Tensor, *, then_branch: Subgraph, else_branch: Subgraph) -> list[Any]:
    for body in (then_branch, else_branch):
        check_body(body, 0, node.output_count)
    is_true = _truth(node, condition)
    return either(node, is_true, lambda inner: then_branch.read(inner, []), lambda inner: else_branch.read(inner, []))


def _truth(node: Node, condition: Value) -> int:
    return truth(node, as_tensor(node, condition))


def check_body(body: Subgraph, inputs: int, outputs: int) -> None:
    if not isinstance(body, Subgraph):
        raise ParseError("an attribute that must be a graph is none")
    if (found := (len(body.input_ranks), len(body.output_types))) != (inputs, outputs):
        raise ParseError(f"a graph has {found[0]} input(s) and {found[1]} output(s); expected {inputs} and {outputs}")


@imports("Loop")
def loop(node: Node, count: Any = None, condition: Any = None, *initial: Any, body: Subgraph) -> list[Any]:
    """As in ONNX Runtime, the body can end the loop even if the node has no condition."""
    if None in initial or node.output_count < len(initial):
        raise ParseError("a carried value lacks its input or its output")
    check_body(body, 2 + len(initial), 1 + node.output_count)

    def one_round(inner: Node, number: int, carried: Sequence[Value]) -> Round:
        # A file may declare these two as vectors of one element.
        leading = [inner.tensor_of(number), Tensor.constant(np.array(True))]
        leading = [reshaped(inner, x, *[1] * rank) for x, rank in zip(leading, body.input_ranks)]
        goes_on, *results = body.read(inner, [*leading, *carried])
        return Round(results[: len(initial)], results[len(initial) :], _truth(inner, goes_on))

    most_rounds = count and node.number("the trip count", reshaped(node, as_tensor(node, count)))
    last, stacks = repeat(node, one_round, initial, most_rounds, _truth(node, condition) if condition else True)
    return [*last, *stacks]


def as_tensor(node: Node, value: Value) -> Tensor:
    if not isinstance(tensor := present(node, value), Tensor):
        raise InvalidArgumentError("an input is a sequence; expected a tensor")
    return tensor


@imports("Scan", since=9)
def scan(
    node: Node,
    *inputs: Tensor,
    body: Subgraph,
    num_scan_inputs: int,
    scan_input_axes: Sequence[int] | None = None,
    scan_input_directions: Sequence[int] | None = None,
    scan_output_axes: Sequence[int] | None = None,
    scan_output_directions: Sequence[int] | None = None,
) -> list[Any]:
    states = len(inputs) - num_scan_inputs
    if not 0 <= states < len(inputs) or states > node.output_count or None in inputs:
        raise ParseError(
            f"num_scan_inputs is {num_scan_inputs}, for {len(inputs)} inputs and {node.output_count} outputs"
        )
    check_body(body, len(inputs), node.output_count)
    scanned, stacked = inputs[states:], node.output_count - states
    given = _per_tensor("scan_input_axes", scan_input_axes, num_scan_inputs)
    axes = [normalized_axes([axis], x.info.rank)[0] for axis, x in zip(given, scanned)]
    backwards = _directions("scan_input_directions", scan_input_directions, num_scan_inputs)
    length, *others = lengths = tuple(x.info.shape[axis] for x, axis in zip(scanned, axes))
    require(all_of(*(equal(length, n) for n in others)), lambda: f"the scanned inputs have the lengths {lengths}")

    def one_round(inner: Node, number: int, carried: Sequence[Value]) -> Round:
        # The position is carried as data, so that no round has to be reshaped for its number.
        position = as_tensor(inner, carried[0])
        following = binary(BinaryOperation.ADD, inner, position, inner.tensor_of(1))
        positions = [
            binary(BinaryOperation.SUB, inner, inner.tensor_of(0), following) if back else position
            for back in backwards
        ]
        items = [inner.add(GatherDescriptor(axis=axis), x, at) for x, axis, at in zip(scanned, axes, positions)]
        results = body.read(inner, [*carried[1:], *items])
        return Round([following, *results[:states]], results[states:])

    (_, *last), stacks = repeat(node, one_round, [node.tensor_of(0), *inputs[:states]], length)
    places = _per_tensor("scan_output_axes", scan_output_axes, stacked)
    for y, axis, back in zip(stacks, places, _directions("scan_output_directions", scan_output_directions, stacked)):
        if y.shapes and (axis or back):
            raise UnsupportedError("an output whose rank varies can be stacked only forwards, on the first axis")
        last.append(y if y.shapes else first_axis_at(node, cut(node, y, {0: (None, None, -1 if back else 1)}), axis))
    return last


@imports("Scan")
def scan_with_batch(
    node: Node,
    sequence_lens: Tensor | None,
    *inputs: Tensor,
    body: Subgraph,
    num_scan_inputs: int,
    directions: Sequence[int] | None = None,
) -> list[Tensor]:
    if sequence_lens:
        raise UnsupportedError("sequence_lens is not supported")
    if None in inputs or not all(x.info.rank for x in inputs):
        raise InvalidArgumentError("every input must have an axis for the batch")
    batch, *others = batches = tuple(x.info.shape[0] for x in inputs)
    require(all_of(*(equal(batch, n) for n in others)), lambda: f"the inputs have batches of {batches}")

    def one_sample(inner: Node, number: int, carried: Sequence[Value]) -> Round:
        own = [inner.add(GatherDescriptor(axis=0), x, inner.tensor_of(number)) for x in inputs]
        return Round(
            [], scan(inner, *own, body=body, num_scan_inputs=num_scan_inputs, scan_input_directions=directions)
        )

    return repeat(node, one_sample, [], batch)[1]


def first_axis_at(node: Node, x: Tensor, axis: int) -> Tensor:
    order = list(range(1, x.info.rank))
    order.insert(normalized_axes([axis], x.info.rank)[0], 0)
    return x if order[0] == 0 else node.add(TransposeDescriptor(permutation=tuple(order)), x)


def _per_tensor(name: str, values: Sequence[int] | None, count: int) -> Sequence[int]:
    if values is not None and len(values) != count:
        raise InvalidArgumentError(f"{name} is {values}; expected {count} items")
    return values or [0] * count


def _directions(name: str, values: Sequence[int] | None, count: int) -> Sequence[int]:
    if not set(values or ()) <= {0, 1}:
        raise InvalidArgumentError(f"{name} is {values}; expected 0 or 1 for each")
    return _per_tensor(name, values, count)
