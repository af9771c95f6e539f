"""Interpolation at computed places: arithmetic on the coordinates, a gather for each tap, and a blend."""

from collections.abc import Sequence

from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted, number, unary
from armnn_py.importers.onnx.elementwise import clip
from armnn_py.importers.onnx.node import Node
from armnn_py.tensor import DataType
from armnn_py.tensor.dimensions import maximum
from armnn_py.workloads.core.checks import FLOATS, check_type
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.gather_nd import GatherNdDescriptor

# A place along one axis, and its weight if there is more than one.
Tap = tuple[Tensor, Tensor | None]
# The free parameter of Keys' cubic, as ONNX and PyTorch set it.
_A = -0.75


def check_floats(role: str, x: Tensor) -> None:
    check_type(role, x.info, FLOATS)


def working_type(*tensors: Tensor) -> DataType:
    return DataType.FLOAT64 if any(x.info.data_type is DataType.FLOAT64 for x in tensors) else DataType.FLOAT32


def as_tensor(node: Node, x: Tensor | float, like: Tensor) -> Tensor:
    """A size may be open."""
    if isinstance(x, float):
        return number(x, like)
    return x if isinstance(x, Tensor) else converted(node, node.tensor_of(x), like.info.data_type)


def calculate(node: Node, operation: str, *operands: Tensor | float) -> Tensor:
    """Numbers take the type of the first tensor."""
    like = next(x for x in operands if isinstance(x, Tensor))
    return binary(BinaryOperation[operation], node, *(as_tensor(node, x, like) for x in operands))


def nearest_taps(node: Node, position: Tensor) -> list[Tap]:
    return [(unary(ActivationFunction.ROUND, node, position), None)]


def linear_taps(node: Node, position: Tensor) -> list[Tap]:
    low = unary(ActivationFunction.FLOOR, node, position)
    fraction = calculate(node, "SUB", position, low)
    return [(low, calculate(node, "SUB", 1, fraction)), (calculate(node, "ADD", low, 1), fraction)]


def cubic_taps(node: Node, position: Tensor) -> list[Tap]:
    low = unary(ActivationFunction.FLOOR, node, position)
    past = calculate(node, "SUB", position, low)
    ahead = calculate(node, "SUB", 1, past)

    def near(distance: Tensor) -> Tensor:
        slope = calculate(node, "SUB", calculate(node, "MUL", distance, _A + 2), _A + 3)
        return calculate(node, "ADD", calculate(node, "MUL", slope, distance, distance), 1)

    weights = (
        calculate(node, "MUL", past, _A, ahead, ahead),
        near(past),
        near(ahead),
        calculate(node, "MUL", ahead, _A, past, past),
    )
    return [(calculate(node, "ADD", low, step) if step else low, weight) for step, weight in enumerate(weights, -1)]


def index_inside(node: Node, position: Tensor, size: int, padding_mode: str, align_corners: int = 0) -> Tensor:
    """Brings a whole position inside the axis, which for "zeros" has one zero added at each end."""
    if padding_mode == "zeros":
        position, size = calculate(node, "ADD", position, 1), size + 2
    if padding_mode == "reflection":
        period = maximum(2 * size - 2, 1) if align_corners else 2 * size
        position = calculate(node, "MODULO", position, period)
        mirrored = calculate(node, "SUB", period if align_corners else period - 1, position)
        position = calculate(node, "MINIMUM", position, mirrored)
    return converted(
        node, clip(node, position, *(as_tensor(node, end, position) for end in (0, size - 1))), DataType.INT32
    )


def blend(node: Node, pixels: Tensor, axes: Sequence[Sequence[Tap]], chosen: Sequence[Tensor] = ()) -> Tensor:
    """`pixels` has its channels last, and the taps have a last axis of size 1."""
    if not axes:
        return node.add(GatherNdDescriptor(batch_dims=1), pixels, node.add(ConcatDescriptor(axis=-1), *chosen))
    terms = [(blend(node, pixels, axes[1:], [*chosen, index]), weight) for index, weight in axes[0]]
    return calculate(node, "ADD", *(calculate(node, "MUL", x, weight) if weight else x for x, weight in terms))
