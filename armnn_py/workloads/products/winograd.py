"""When a convolution runs by Winograd's method, and its weights for that."""

import math
from collections.abc import Sequence

import numpy as np

from armnn_py import _native
from armnn_py.lowering.convolve import Winograd
from armnn_py.lowering.panels import panels
from armnn_py.lowering.remap import OUTSIDE, listed, remap
from armnn_py.lowering.reorder import reordered
from armnn_py.lowering.strided import transpose, transposed
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import Array, DataLayout, TensorInfo
from armnn_py.tensor.dimensions import Order, Substitution, settle, shapes_equal
from armnn_py.tensor.winograd import WinogradFormat, weight_transform
from armnn_py.workloads.core.window import WindowAxis
from armnn_py.workloads.elementwise.activation import native_activation
from armnn_py.workloads.reductions import reduce

_NOMINAL_SIZE = 256


def is_plain(axes: Sequence[WindowAxis]) -> bool:
    """Only such a layer can be forced to use Winograd, or be given weights in a Winograd format."""
    return shapes_equal([step for axis in axes for step in (axis.kernel, axis.stride, axis.dilation)], [3, 1, 1] * 2)


def _plane(axes: Sequence[WindowAxis]) -> list[WindowAxis]:
    """The axes as `convolve` hands them on: without those of one position, but at least two."""
    real = [axis for axis in axes if not (axis.size == 1 and axis.before == axis.after == 0)]
    return [WindowAxis(size=1, kernel=1, stride=1, dilation=1, before=0, after=0)] * (2 - len(real)) + real


def _unfolded_taps(axis: WindowAxis) -> Array:
    """The kernel's own tap, for each copy of the input and each of its taps: see unfolded_input.hpp in cpp."""
    starts = [tap for tap in range(axis.kernel) if tap // axis.stride % 3 == 0]
    taps = np.add.outer(starts, np.arange(3 if axis.kernel > 1 else 1) * axis.stride)
    return np.where(taps < axis.kernel, taps, OUTSIDE)


def _tap_table(down: WindowAxis, across: WindowAxis) -> Array:
    """The same for a plane: a row for each copy."""
    rows, columns = _unfolded_taps(down)[:, None, :, None], _unfolded_taps(across)[None, :, None, :]
    table = np.where((rows == OUTSIDE) | (columns == OUTSIDE), OUTSIDE, rows * across.kernel + columns)
    return table.reshape(math.prod(table.shape[:2]), -1)


def _whole_panels(channels: int) -> int:
    return channels + -channels % _native.PANEL_WIDTH


def nominal(size: int) -> int:
    return Substitution(lambda variable: _NOMINAL_SIZE)(size)


def _nominal(axis: WindowAxis) -> WindowAxis:
    """With a number for each open size. Deep layers so keep their proportion to the picture."""
    known = WindowAxis(*map(nominal, axis))
    return known if known.outputs > 0 else known._replace(size=_NOMINAL_SIZE + known.span, before=0, after=0)


def cheapest_tile(axes: Sequence[WindowAxis], inputs: int, outputs: int) -> int:
    """The side of the tile for a layer of one group, or 0 if direct is cheaper.

    The costs are cycles on a nominal core. They were checked against timings of random layers on AVX-512 and AVX2,
    and are constants since the choice sets bits.
    """
    axes = list(map(_nominal, _plane(axes)))
    if len(axes) > 2 or axes[0].kernel == 2 or axes[1].kernel < 3:
        return 0

    def product(rows: int, weights: int) -> int:
        # Weights beyond the second-level cache come at about one a cycle.
        return max(rows * weights // 24, weights * 3 // 4 if weights > 200_000 else 0)

    pixels, taps = math.prod(axis.outputs for axis in axes), math.prod(axis.kernel for axis in axes)
    costs = {0: product(pixels, taps * inputs * min(_whole_panels(outputs), outputs + 2))}
    copies = math.prod(len(_unfolded_taps(axis)) for axis in axes)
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
    settle(*weights.info.shape)
    filters, channels, _ = layout.split(weights.info.shape)
    if is_plain(axes):
        oihw = weights.info.permute_axes((0, 2, 3, 1)) if layout is DataLayout.NHWC else weights.info
        packed = TensorInfo(oihw.shape, format=winograd_format(tile, filters, channels))
        return reordered(program, weights.viewed_as(oihw), packed)

    down, across = _plane(axes)
    table = _tap_table(down, across)
    g = weight_transform(tile + 2)
    transform = (np.kron(g, g) if down.kernel > 1 else g).astype(np.float32)
    points, taps = transform.shape
    copies = len(table)
    info = TensorInfo((points, _whole_panels(filters) * copies * channels))

    def pack(program: ProgramBuilder, sources: Sequence[Slot], target: Slot) -> None:
        def moved(source: Slot, order: Order) -> Slot:
            result = program.temporary(source.info.transposed(order))
            transpose(program, source, order, result)
            return result

        ohwi = moved(sources[0], layout.order_to(DataLayout.NHWC, weights.info.rank))
        picked = program.temporary(TensorInfo((filters, table.size, channels)))
        remap(
            program,
            ohwi.viewed_as(TensorInfo((filters, down.kernel * across.kernel, channels))),
            [None, listed(down.kernel * across.kernel, table.ravel())],
            picked,
        )
        taps_last = moved(picked.viewed_as(TensorInfo((filters * copies, taps, channels))), (0, 2, 1))
        # With the taps innermost, these panels are also those of a matrix that has one row for each tap.
        by_tap = panels(program, taps_last, 1, filters, copies * channels * taps, by_columns=True)
        product = specs.MatMulSpec(rows=points, depth=taps, columns=info.shape[1], activation=native_activation(None))
        program.add(product, [program.constant(transform), by_tap], [target])

    return program.derive(("unfolded", layout, down.kernel, down.stride, across.stride), [weights], info, pack)


def winograd_extras(
    program: ProgramBuilder, weights: Slot, layout: DataLayout, axes: Sequence[WindowAxis], tile: int
) -> Winograd:
    """What finds the tiles that Winograd would get wrong, and computes them directly."""
    _, channels, _ = layout.split(weights.info.shape)
    if isinstance(weights.info.format, WinogradFormat):
        # Gains would take a pass over the weights at each execution, which is what packing them is to save.
        return Winograd(tile, 0, [program.constant(np.ones((9, channels), np.float32))])
    down, across = _plane(axes)
    table = _tap_table(down, across).T

    def sum_magnitudes(program: ProgramBuilder, sources: Sequence[Slot], target: Slot) -> None:
        sums = program.temporary(TensorInfo((1, *weights.info.shape[1:])))
        reduce.configure(reduce.ReduceDescriptor(operation=reduce.ReduceOperation.L1, axes=0), sources, [sums], program)
        by_tap = transposed(program, sums, layout.order_to(DataLayout.NHWC, sums.info.rank))
        taps = down.kernel * across.kernel
        remap(program, by_tap.viewed_as(TensorInfo((taps, channels))), [listed(taps, table.ravel())], target)

    key = ("gains", layout, down.kernel, down.stride, across.stride)
    gains = program.derive(key, [weights], TensorInfo((table.size, channels)), sum_magnitudes)
    return Winograd(tile, channels if layout is DataLayout.NHWC else 1, [gains, weights])
