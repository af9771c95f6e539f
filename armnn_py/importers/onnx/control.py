"""If. A plan holds only the branch that is taken."""

import copy
from collections.abc import Mapping, Sequence

from armnn_py.errors import ArmnnError, InvalidArgumentError, ParseError
from armnn_py.graph import Network
from armnn_py.graph.deferred import DeferredDescriptor, NotKnownYet
from armnn_py.graph.graph import Graph, Tensor
from armnn_py.graph.refusals import faults_in, refusal
from armnn_py.importers.node import RankNotKnown
from armnn_py.importers.onnx.node import Node, Subgraph, imports
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.dimensions import unknown
from armnn_py.workloads.core.checks import check_type


def _is_true(condition: Tensor) -> bool:
    if condition.value is None:
        raise NotKnownYet("the condition", condition)
    if condition.value.size != 1:
        raise InvalidArgumentError(f"the condition has shape {condition.value.shape}; expected one element")
    return bool(condition.value.item())


def _graph_of(branch: Subgraph, condition: Tensor, captured: Mapping[str, Tensor]) -> Graph | ArmnnError:
    network = Network()
    network.add_input_like(condition)
    try:
        outputs = branch.read(network, {name: network.add_input_like(x) for name, x in captured.items()})
        return network.graph_of(outputs)
    except ArmnnError as error:
        return copy.copy(error)  # without the traceback, which holds the network
    except RankNotKnown:
        raise RankNotKnown("the condition", condition) from None


def _either(infos: Sequence[TensorInfo], condition: Tensor) -> TensorInfo:
    first, last = infos[0], infos[-1]
    if first.data_type is not last.data_type:
        raise ParseError(f"an output is {first} in one branch and {last} in the other")
    if first.rank != last.rank:
        raise RankNotKnown("the condition", condition)
    return first.with_shape(size if size == other else unknown() for size, other in zip(first.shape, last.shape))


@imports("If")
def if_(node: Node, condition: Tensor, *, then_branch: Subgraph, else_branch: Subgraph) -> list[Tensor]:
    check_type("the condition", condition.info, [DataType.BOOL])
    if not isinstance(then_branch, Subgraph) or not isinstance(else_branch, Subgraph):
        raise ParseError("then_branch and else_branch must be graphs")
    if condition.value is not None:
        taken = then_branch if _is_true(condition) else else_branch
        return taken.read(node.network, taken.captured)

    captured = {**then_branch.captured, **else_branch.captured}
    branches = [_graph_of(branch, condition, captured) for branch in (else_branch, then_branch)]
    graphs = tuple(branch for branch in branches if isinstance(branch, Graph))
    errors = [branch for branch in branches if isinstance(branch, ArmnnError)]
    # A branch whose shapes do not fit is an error only if it is taken.
    if not graphs or not all(isinstance(error, InvalidArgumentError) for error in errors):
        raise refusal([f for error in errors for f in error.faults or faults_in(error, "a branch of", node.name)])
    if any(len(graph.outputs) != node.output_count for graph in graphs):
        raise ParseError(f"each branch must have the node's {node.output_count} output(s)")

    def choose(tensors: Sequence[Tensor]) -> Graph:
        branch = branches[_is_true(tensors[0])]
        if isinstance(branch, ArmnnError):
            raise InvalidArgumentError(str(branch))
        return branch

    alternatives = zip(*([tensor.info for tensor in graph.outputs.values()] for graph in graphs))
    outputs = tuple(_either(infos, condition) for infos in alternatives)
    params = DeferredDescriptor(expand=choose, outputs=outputs, branches=graphs)
    return node.add_with_outputs(params, condition, *captured.values())
