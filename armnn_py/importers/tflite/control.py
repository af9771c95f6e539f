"""Nodes that call a subgraph once, and those that work on variables."""

import functools
from collections.abc import Sequence

from armnn_py.errors import ParseError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.conditionals import either, truth
from armnn_py.importers.node import Node
from armnn_py.importers.tflite.node import Handle, Operand, SteeringNode, imports


def called(node: SteeringNode, index: int, place: Node, values: Sequence[Operand], count: int) -> list[Operand]:
    """Adds a subgraph of `count` outputs to the network of `place`.

    The node's variables follow its inputs in `values`, and its outputs in the result.
    """
    inputs = len(values) - len(node.variables)
    before = dict(zip(node.variables, map(as_tensor, values[inputs:])))
    outputs, after = node.subgraphs.read(index, place.network, values[:inputs], before)
    if len(outputs) != count:
        raise ParseError(f"subgraph {index} has {len(outputs)} output(s); expected {count}")
    if added := after.keys() - before.keys():
        raise UnsupportedError(f"the variable {min(added)!r} gets its first value inside a subgraph")
    return [*outputs, *(after[name] for name in node.variables)]


def with_variables(node: SteeringNode, inputs: Sequence[Operand]) -> list[Operand]:
    return [*inputs, *node.variables.values()]


def without_variables(node: SteeringNode, values: Sequence[Operand]) -> Sequence[Operand]:
    """The node's outputs. Its variables take the values after those."""
    node.variables.update(zip(node.variables, map(as_tensor, values[node.output_count :])))
    return values[: node.output_count]


def as_tensor(value: Operand) -> Tensor:
    if isinstance(value, Handle):
        raise UnsupportedError(f"the handle of the variable {value.variable!r} stands where a tensor is needed")
    return value


@imports("IF", steers=True)
def if_(
    node: SteeringNode, condition: Operand, *inputs: Operand, then_subgraph_index: int, else_subgraph_index: int
) -> Sequence[Operand]:
    def branch(index: int, place: Node) -> list[Tensor]:
        return list(map(as_tensor, called(node, index, place, with_variables(node, inputs), node.output_count)))

    then, otherwise = (functools.partial(branch, index) for index in (then_subgraph_index, else_subgraph_index))
    return without_variables(node, either(node, truth(node, as_tensor(condition)), then, otherwise))


@imports("STABLEHLO_COMPOSITE", steers=True)
def composite(
    node: SteeringNode,
    *inputs: Operand,
    decomposition_subgraph_index: int,
    name: str | None = None,
    version: int = 0,
    composite_attributes: Sequence[int] = (),
    composite_attributes_format: int = 0,
) -> Sequence[Operand]:
    """The other options describe what the decomposition computes, for runtimes that have a kernel of that name."""
    values = called(node, decomposition_subgraph_index, node, with_variables(node, inputs), node.output_count)
    return without_variables(node, values)


@imports("CALL_ONCE", steers=True)
def call_once(node: SteeringNode, *, init_subgraph_index: int) -> Sequence[Operand]:
    if init_subgraph_index not in node.subgraphs.initializers:
        raise UnsupportedError("it comes after other work on variables or subgraphs")
    return []


def variable_name(container: str | None = None, shared_name: str | None = None) -> str:
    return "/".join(filter(None, [container, shared_name]))


@imports("VAR_HANDLE", steers=True)
def var_handle(node: SteeringNode, *, container: str | None = None, shared_name: str | None = None) -> list[Handle]:
    return [Handle(variable_name(container, shared_name))]


def _variable(handle: Operand) -> str:
    if not isinstance(handle, Handle):
        raise UnsupportedError("its first input does not come from VAR_HANDLE")
    return handle.variable


@imports("READ_VARIABLE", steers=True)
def read_variable(node: SteeringNode, handle: Operand) -> list[Tensor]:
    if (name := _variable(handle)) not in node.variables:
        raise UnsupportedError(f"the variable {name!r} is read before the file gives it a value")
    return [node.variables[name]]


@imports("ASSIGN_VARIABLE", steers=True)
def assign_variable(node: SteeringNode, handle: Operand, value: Operand) -> list[Tensor]:
    node.variables[_variable(handle)] = as_tensor(value)
    return []
