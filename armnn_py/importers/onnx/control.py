"""If."""

from armnn_py.errors import ArmnnError, InvalidArgumentError, ParseError
from armnn_py.graph.graph import Tensor
from armnn_py.graph.refusals import faults_in, refusal
from armnn_py.importers.onnx.node import Node, Subgraph, imports
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal, is_known
from armnn_py.workloads.core.checks import check_type


@imports("If")
def if_(node: Node, condition: Tensor, *, then_branch: Subgraph, else_branch: Subgraph) -> list[Tensor]:
    check_type("the condition", info := condition.info, [DataType.BOOL])
    if not isinstance(then_branch, Subgraph) or not isinstance(else_branch, Subgraph):
        raise ParseError("then_branch and else_branch must be graphs")
    require(equal(info.size, 1), lambda: f"the condition has shape {info.shape}; expected one element")
    is_true = node.number("the condition", condition if is_known(info.size) else reshaped(node, condition))
    if is_known(is_true):
        return (then_branch if is_true else else_branch).read(node.network)

    ways, errors = [], []
    for holds, branch in ((is_true, then_branch), (equal(is_true, 0), else_branch)):
        try:
            ways.append((holds, network := node.network.inner(), branch.read(network)))
        except ArmnnError as error:
            errors.append(error)
            # A branch whose shapes do not fit is an error only if it is taken.
            require(equal(holds, 0), error.__str__)
    if not ways or not all(isinstance(error, InvalidArgumentError) for error in errors):
        raise refusal([f for error in errors for f in error.faults or faults_in(error, "a branch of", node.name)])
    if any(len(outputs) != node.output_count for *_, outputs in ways):
        raise ParseError(f"each branch must have the node's {node.output_count} output(s)")
    return node.network.add_branch(node.name, ways)
