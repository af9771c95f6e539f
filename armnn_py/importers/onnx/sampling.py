"""GridSample, as arithmetic on the coordinates, a gather for each corner, and a blend."""

from collections.abc import Sequence

import numpy as np

from armnn_py.errors import UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted, unary
from armnn_py.importers.onnx.elementwise import clip
from armnn_py.importers.onnx.indexing import sliced
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.shapes import sized
from armnn_py.tensor import DataType
from armnn_py.tensor.dimensions import maximum
from armnn_py.workloads.core.checks import check_rank, check_shape
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.gather_nd import GatherNdDescriptor
from armnn_py.workloads.movement.pad import PadDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor

# An index along one axis, and its weight if there is more than one.
_Tap = tuple[Tensor, Tensor | None]
_MODES = ("linear", "bilinear", "nearest")
_PADDING_MODES = ("zeros", "border", "reflection")


def _as_tensor(node: Node, x: Tensor | float) -> Tensor:
    """A size may be open."""
    if isinstance(x, float):
        return Tensor.constant(np.array(x, np.float32))
    return x if isinstance(x, Tensor) else converted(node, node.tensor_of(x), DataType.FLOAT32)


def _calculate(node: Node, operation: str, *operands: Tensor | float) -> Tensor:
    return binary(BinaryOperation[operation], node, *(_as_tensor(node, x) for x in operands))


def _index(node: Node, position: Tensor, size: int, padding_mode: str, align_corners: int) -> Tensor:
    """Brings a whole position inside the axis, which for "zeros" has one zero added at each end."""
    if padding_mode == "zeros":
        position, size = _calculate(node, "ADD", position, 1), size + 2
    if padding_mode == "reflection":
        period = maximum(2 * size - 2, 1) if align_corners else 2 * size
        position = _calculate(node, "MODULO", position, period)
        mirrored = _calculate(node, "SUB", period if align_corners else period - 1, position)
        position = _calculate(node, "MINIMUM", position, mirrored)
    return converted(node, clip(node, position, _as_tensor(node, 0), _as_tensor(node, size - 1)), DataType.INT32)


def _taps(node: Node, coordinate: Tensor, size: int, is_linear: bool, align_corners: int) -> list[_Tap]:
    half = _calculate(node, "MUL", size - bool(align_corners), 0.5)
    position = _calculate(node, "MUL", _calculate(node, "ADD", coordinate, 1), half)
    position = position if align_corners else _calculate(node, "SUB", position, 0.5)
    if not is_linear:
        return [(unary(ActivationFunction.ROUND, node, position), None)]
    low = unary(ActivationFunction.FLOOR, node, position)
    fraction = _calculate(node, "SUB", position, low)
    return [(low, _calculate(node, "SUB", 1, fraction)), (_calculate(node, "ADD", low, 1), fraction)]


def _blend(node: Node, pixels: Tensor, axes: Sequence[Sequence[_Tap]], chosen: Sequence[Tensor] = ()) -> Tensor:
    if not axes:
        return node.add(GatherNdDescriptor(batch_dims=1), pixels, node.add(ConcatDescriptor(axis=-1), *chosen))
    terms = [(_blend(node, pixels, axes[1:], [*chosen, index]), weight) for index, weight in axes[0]]
    return _calculate(node, "ADD", *(_calculate(node, "MUL", x, weight) if weight else x for x, weight in terms))


@imports("GridSample", since=16)
def grid_sample(
    node: Node, x: Tensor, grid: Tensor, *, align_corners: int = 0, mode: str = "linear", padding_mode: str = "zeros"
) -> Tensor:
    for name, value, supported in (("mode", mode, _MODES), ("padding_mode", padding_mode, _PADDING_MODES)):
        if value not in supported:
            raise UnsupportedError(f"{name} is {value!r}; supported: {', '.join(supported)}")
    rank, own_type = x.info.rank, x.info.data_type
    check_rank("the input", x.info, 3, 5)
    check_rank("the grid", grid.info, rank, rank)
    check_shape("the grid", grid.info, (x.info.shape[0], *grid.info.shape[1:-1], rank - 2))
    if {own_type, grid.info.data_type} - {DataType.FLOAT32, DataType.FLOAT16, DataType.BFLOAT16}:
        raise UnsupportedError(f"the input is {x.info} and the grid {grid.info}; supported: floats of up to 32 bits")
    sizes = x.info.shape[2:]
    x, grid = converted(node, x, DataType.FLOAT32), converted(node, grid, DataType.FLOAT32)
    grid = sized(node, grid, (x.info.shape[0], *grid.info.shape[1:-1], rank - 2))
    pixels = node.add(TransposeDescriptor(permutation=(0, *range(2, rank), 1)), x)
    if padding_mode == "zeros":
        pixels = node.add(PadDescriptor(padding=((0, 0), *[(1, 1)] * len(sizes), (0, 0))), pixels)
    axes = []
    # The grid has the coordinate of the last axis first.
    for column, size in zip(reversed(range(len(sizes))), sizes):
        taps = _taps(node, sliced(node, grid, [-1], [column], [column + 1]), size, mode != "nearest", align_corners)
        axes.append([(_index(node, position, size, padding_mode, align_corners), weight) for position, weight in taps])
    result = node.add(TransposeDescriptor(permutation=(0, rank - 1, *range(1, rank - 1))), _blend(node, pixels, axes))
    return converted(node, result, own_type)
