"""Adds one of two branches, or both where only a run can tell which is taken."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from armnn_py.errors import ArmnnError, InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.graph.refusals import faults_in, refusal
from armnn_py.importers.containers import branch
from armnn_py.importers.node import Node
from armnn_py.importers.shapes import reshaped
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal, is_known
from armnn_py.workloads.core.checks import check_type

N = TypeVar("N", bound=Node)


def truth(node: Node, condition: Tensor) -> int:
    check_type("the condition", info := condition.info, [DataType.BOOL])
    require(equal(info.size, 1), lambda: f"the condition has shape {info.shape}; expected one element")
    return node.number("the condition", condition if is_known(info.size) else reshaped(node, condition))


def either(
    node: N, is_true: int, then: Callable[[N], Sequence[Any]], otherwise: Callable[[N], Sequence[Any]]
) -> list[Any]:
    """Each function adds its branch's layers with the node that it is given, and returns the results."""
    if is_known(is_true):
        return list((then if is_true else otherwise)(node))
    ways, errors = [], []
    for holds, read in ((is_true, then), (equal(is_true, 0), otherwise)):
        try:
            ways.append((holds, network := node.network.inner(), read(node.within(network))))
        except ArmnnError as error:
            errors.append(error)
            # A branch whose shapes do not fit is an error only if it is taken.
            require(equal(holds, 0), error.__str__)
    if not ways or not all(isinstance(error, InvalidArgumentError) for error in errors):
        raise refusal([f for error in errors for f in error.faults or faults_in(error, "a branch of", node.name)])
    return branch(node, ways)
