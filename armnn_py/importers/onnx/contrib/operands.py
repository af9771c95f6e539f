"""What the operators of this domain ask of their inputs."""

import numpy as np

from armnn_py.errors import UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, compare, converted, number
from armnn_py.importers.onnx.node import Node
from armnn_py.importers.shapes import repeated
from armnn_py.lowering.indexed import INDEX_TYPES
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, any_of, equal, is_known, shapes_equal
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor


def widened(node: Node, role: str, x: Tensor) -> Tensor:
    """ONNX Runtime does not round to 16 bits inside a node."""
    check_type(role, x.info, FLOATS)
    return converted(node, x, DataType.FLOAT32)


def biased(node: Node, x: Tensor, bias: Tensor | None) -> Tensor:
    """The bias has a value for each element of a row."""
    if bias is None:
        return x
    check_shape("the bias", bias.info, x.info.shape[-1:])
    return binary(BinaryOperation.ADD, node, x, bias)


def rows_of(node: Node, role: str, table: Tensor, ids: Tensor) -> Tensor:
    """A negative id is out of range, where Gather would count from the end."""
    check_rank(role, table.info, 2, 2)
    check_type(f"the ids for {role}", ids.info, INDEX_TYPES)
    is_negative = compare(ComparisonOperation.LESS, node, ids, number(0, ids))
    checked = node.add(WhereDescriptor(), is_negative, number(-(2**31), ids), ids)
    return node.add(GatherDescriptor(), table, checked)


def zeros(node: Node, shape: tuple[int, ...], data_type: DataType) -> Tensor:
    return repeated(node, Tensor.constant(np.zeros([1] * len(shape), data_type.dtype)), shape)


def check_serves_batch(role: str, own: Tensor, shape: tuple[int, ...]) -> None:
    """It has this shape, or that of one sample."""
    given = (1,) * (len(shape) - own.info.rank) + own.info.shape
    require(
        all_of(shapes_equal(given[1:], shape[1:]), any_of(equal(given[0], 1), equal(given[0], shape[0]))),
        lambda: f"{role} has shape {own.info.shape}; expected {shape}, or that for a batch of 1",
    )


def fixed_width(role: str, x: Tensor) -> int:
    if not is_known(width := x.info.shape[-1]):
        raise UnsupportedError(f"{role} has shape {x.info.shape}; its last size must be fixed")
    return width


def refuse_if_set(**attributes: int) -> None:
    for name, value in attributes.items():
        if value:
            raise UnsupportedError(f"{name} is {value}; only 0 is supported")
