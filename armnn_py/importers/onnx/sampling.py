"""Nodes that sample a picture at places that the model computes: GridSample and RoiAlign."""

from armnn_py.errors import UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import converted
from armnn_py.importers.onnx.indexing import sliced
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.taps import (
    as_tensor,
    blend,
    calculate,
    check_floats,
    cubic_taps,
    index_inside,
    linear_taps,
    nearest_taps,
    working_type,
)
from armnn_py.importers.shapes import sized, transposed
from armnn_py.workloads.core.checks import check_rank, check_shape
from armnn_py.workloads.movement.pad import PadDescriptor
from armnn_py.workloads.resampling.roi_align import RoiAlignDescriptor

_TAPS = {
    "linear": linear_taps,
    "bilinear": linear_taps,
    "nearest": nearest_taps,
    "cubic": cubic_taps,
    "bicubic": cubic_taps,
}


def _check_choice(name: str, value: str, *supported: str) -> None:
    if value not in supported:
        raise UnsupportedError(f"{name} is {value!r}; supported: {', '.join(supported)}")


def _in_pixels(node: Node, coordinate: Tensor, size: int, align_corners: int) -> Tensor:
    half = calculate(node, "MUL", as_tensor(node, size - bool(align_corners), coordinate), 0.5)
    position = calculate(node, "MUL", calculate(node, "ADD", coordinate, 1), half)
    return position if align_corners else calculate(node, "SUB", position, 0.5)


@imports("GridSample", since=16)
def grid_sample(
    node: Node, x: Tensor, grid: Tensor, *, align_corners: int = 0, mode: str = "linear", padding_mode: str = "zeros"
) -> Tensor:
    _check_choice("mode", mode, *_TAPS)
    _check_choice("padding_mode", padding_mode, "zeros", "border", "reflection")
    rank, own_type = x.info.rank, x.info.data_type
    check_rank("the input", x.info, 3, 5)
    check_rank("the grid", grid.info, rank, rank)
    check_shape("the grid", grid.info, (x.info.shape[0], *grid.info.shape[1:-1], rank - 2))
    check_floats("the input", x)
    check_floats("the grid", grid)
    sizes = x.info.shape[2:]
    x, grid = converted(node, x, working_type(x, grid)), converted(node, grid, working_type(x, grid))
    grid = sized(node, grid, (x.info.shape[0], *grid.info.shape[1:-1], rank - 2))
    pixels = transposed(node, x, 0, *range(2, rank), 1)
    if padding_mode == "zeros":
        pixels = node.add(PadDescriptor(padding=((0, 0), *[(1, 1)] * len(sizes), (0, 0))), pixels)
    axes = []
    # The grid has the coordinate of the last axis first.
    for column, size in zip(reversed(range(len(sizes))), sizes):
        position = _in_pixels(node, sliced(node, grid, [-1], [column], [column + 1]), size, align_corners)
        taps = _TAPS[mode](node, position)
        axes.append([(index_inside(node, place, size, padding_mode, align_corners), weight) for place, weight in taps])
    return converted(node, transposed(node, blend(node, pixels, axes), 0, rank - 1, *range(1, rank - 1)), own_type)


@imports("RoiAlign", since=10)
def roi_align(
    node: Node,
    x: Tensor,
    regions: Tensor,
    batch_indices: Tensor,
    *,
    coordinate_transformation_mode: str = "half_pixel",
    mode: str = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
) -> Tensor:
    _check_choice("mode", mode, "avg", "max")
    _check_choice("coordinate_transformation_mode", coordinate_transformation_mode, "half_pixel", "output_half_pixel")
    check_rank("the input", x.info, 4, 4)
    params = RoiAlignDescriptor(
        height=output_height,
        width=output_width,
        samples=sampling_ratio,
        scale=spatial_scale,
        half_pixel=node.opset >= 16 and coordinate_transformation_mode == "half_pixel",
        is_max=mode == "max",
    )
    return transposed(node, node.add(params, transposed(node, x, 0, 2, 3, 1), regions, batch_indices), 0, 3, 1, 2)
