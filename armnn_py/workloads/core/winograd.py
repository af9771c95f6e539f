"""When a convolution runs by Winograd's method, and its weights for that."""

import math
from collections.abc import Sequence

import numpy as np

from armnn_py import _native
from armnn_py.tensor import Array, DataLayout, TensorInfo
from armnn_py.tensor.winograd import WinogradFormat
from armnn_py.workloads.core.program_builder import ProgramBuilder, Slot
from armnn_py.workloads.core.remap import OUTSIDE, remap
from armnn_py.workloads.core.reorder import reordered
from armnn_py.workloads.core.steps import transposed
from armnn_py.workloads.core.window import WindowAxis


def is_plain(axes: Sequence[WindowAxis]) -> bool:
    """Only such a layer can be forced to use Winograd, or be given weights in a Winograd format."""
    return [(axis.kernel, axis.stride, axis.dilation) for axis in axes] == [(3, 1, 1)] * 2


def _plane(axes: Sequence[WindowAxis]) -> list[WindowAxis]:
    """The axes as `convolve` hands them on: without those of one position, but at least two."""
    real = [axis for axis in axes if axis.size + axis.before + axis.after != 1 or axis.size != 1]
    return [WindowAxis(size=1, kernel=1, stride=1, dilation=1, before=0, after=0)] * (2 - len(real)) + real


def _unfolded_taps(axis: WindowAxis) -> Array:
    """The kernel's own tap, for each of three taps and each copy of the input: see cpp/operators/unfolded_input.hpp."""
    if axis.kernel == 1:
        # The last point of a tile is the last tap alone, so the last row of points is the transform along the row.
        return np.array([[OUTSIDE], [OUTSIDE], [0]])
    starts = [tap for tap in range(axis.kernel) if tap // axis.stride % 3 == 0]
    taps = np.add.outer(np.arange(3) * axis.stride, starts)
    return np.where(taps < axis.kernel, taps, OUTSIDE)


def _whole_panels(channels: int) -> int:
    return channels + -channels % _native.PANEL_WIDTH


def cheapest_tile(axes: Sequence[WindowAxis], inputs: int, outputs: int) -> int:
    """The side of the tile for a layer of one group, or 0 if direct is cheaper.

    The costs are cycles on a nominal core. They were checked against timings of random layers on AVX-512 and AVX2,
    and are constants since the choice sets bits.
    """
    axes = _plane(axes)
    if len(axes) > 2 or axes[0].kernel == 2 or axes[1].kernel < 3:
        return 0

    def product(rows: int, weights: int) -> int:
        # Weights beyond the second-level cache come at about one a cycle.
        return max(rows * weights // 24, weights * 3 // 4 if weights > 200_000 else 0)

    pixels, taps = math.prod(axis.outputs for axis in axes), math.prod(axis.kernel for axis in axes)
    costs = {0: product(pixels, taps * inputs * min(_whole_panels(outputs), outputs + 2))}
    copies = math.prod(_unfolded_taps(axis).shape[1] for axis in axes)
    depth, width = inputs * copies, _whole_panels(outputs)
    moved = _whole_panels(depth) + width + (copies > 1) * copies * (inputs + 3) * axes[1].dilation
    for tile in (2, 4) if axes[0].kernel > 1 else (4,):
        sides = [tile if axis.kernel > 1 else 1 for axis in axes]
        tiles = math.prod(axis.dilation * -(-axis.outputs // (axis.dilation * side)) for axis, side in zip(axes, sides))
        points = math.prod(side + 2 for side in sides if side > 1)
        costs[tile] = product(tiles, points * depth * width) + points * (tiles * moved // 4 + 80)
    return min(costs, key=costs.__getitem__)


def winograd_format(tile: int, outputs: int, inputs: int) -> WinogradFormat:
    """For each point of a tile, one matrix in panels."""
    padded, width = _whole_panels(outputs), _native.PANEL_WIDTH
    if tile == 2:
        return WinogradFormat("aaOio", oc=padded, ic=inputs, oc_block=width)
    return WinogradFormat(
        "OBaaIBOIio", oc=padded, ic=inputs, oc_block=width, oc2_block=padded // width, ic2_block=inputs
    )


def winograd_weights(
    program: ProgramBuilder, weights: Slot, layout: DataLayout, axes: Sequence[WindowAxis], tile: int
) -> Slot:
    if is_plain(axes):
        return _transformed(program, weights, layout, tile)
    filters, channels, _ = layout.split(weights.info.shape)
    down, across = _plane(axes)
    rows, columns = _unfolded_taps(down), _unfolded_taps(across)
    depth = rows.shape[1] * columns.shape[1] * channels
    points = TensorInfo((tile + 2 if down.kernel > 1 else 1, tile + 2, _whole_panels(filters), depth))

    def pack(program: ProgramBuilder, sources: Sequence[Slot], target: Slot) -> None:
        ohwi = transposed(program, sources[0], layout.order_to(DataLayout.NHWC, weights.info.rank))
        ohwi = ohwi.viewed_as(TensorInfo((filters, down.kernel, across.kernel, channels)))
        taps = program.temporary(TensorInfo((filters, rows.size, columns.size, channels)))
        remap(program, ohwi, [None, rows.ravel(), columns.ravel()], taps)
        apart = taps.viewed_as(TensorInfo((filters, *rows.shape, *columns.shape, channels)))
        unfolded = transposed(program, apart, (0, 1, 3, 2, 4, 5)).viewed_as(TensorInfo((filters, 3, 3, depth)))
        square = _transformed(program, unfolded, DataLayout.NHWC, tile)
        program.forward(square.viewed_as(points, square.info.size_in_bytes - points.nbytes), target)

    return program.derive(("unfolded", layout, down.kernel, down.stride, across.stride), [weights], points, pack)


def _transformed(program: ProgramBuilder, weights: Slot, layout: DataLayout, tile: int) -> Slot:
    oihw = weights.info.permute_axes((0, 2, 3, 1)) if layout is DataLayout.NHWC else weights.info
    packed = TensorInfo(oihw.shape, format=winograd_format(tile, *oihw.shape[:2]))
    return reordered(program, weights.viewed_as(oihw), packed)
