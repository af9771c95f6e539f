"""Products and windows of the types that have no packed kernels: float64, and integers of 32 or 64 bits."""

import math
from collections.abc import Sequence

from armnn_py.lowering.conversions import element_type
from armnn_py.lowering.convolve import Axis
from armnn_py.lowering.remap import remap
from armnn_py.lowering.strided import broadcast_strides, read_strided, transposed
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.conditions import broadcast
from armnn_py.tensor.dimensions import Shape, dense_strides

PLAIN_TYPES = (DataType.FLOAT64, DataType.INT32, DataType.UINT32, DataType.INT64, DataType.UINT64)


def multiply(program: ProgramBuilder, x: Slot, left: Shape, y: Slot, right: Shape, target: Slot) -> None:
    """Takes `x` in the shape (..., rows, depth) and `y` in (..., depth, columns). Their leading axes broadcast."""
    batch = broadcast(left[:-2], right[:-2])
    left_strides, right_strides = (
        broadcast_strides((1,) * (len(batch) + 2 - len(shape)) + shape[:-2]) for shape in (left, right)
    )
    kernel = specs.PlainMatMulSpec(
        type=element_type(x.info.data_type),
        batch_shape=batch,
        left_strides=left_strides,
        right_strides=right_strides,
        rows=left[-2],
        depth=right[-2],
        columns=right[-1],
    )
    program.add(kernel, [x, y], [target])


def unfolded(
    program: ProgramBuilder, data: Slot, axes: Sequence[Axis], outputs: Sequence[int], groups: int, fill: float = 0
) -> Slot:
    """Writes out each window of channels-last data: the result is (groups, windows, taps, a group's channels)."""
    batch, *_, channels = data.info.shape
    padded = program.temporary(data.info.with_shape((batch, *(axis.source.size for axis in axes), channels)))
    remap(program, data, [None, *(axis.source for axis in axes)], padded, fill)
    sample_stride, *strides, _ = dense_strides(padded.info.shape)
    kernel, members = [axis.kernel for axis in axes], channels // groups
    result = program.temporary(data.info.with_shape((groups, batch * math.prod(outputs), math.prod(kernel), members)))
    between_windows = [stride * axis.stride for stride, axis in zip(strides, axes)]
    between_taps = [stride * axis.dilation for stride, axis in zip(strides, axes)]
    steps = [members, sample_stride, *between_windows, *between_taps, 1]
    read_strided(program, padded, (groups, batch, *outputs, *kernel, members), steps, result)
    return result


def convolved(
    program: ProgramBuilder, data: Slot, weights: Slot, axes: Sequence[Axis], outputs: Sequence[int], groups: int
) -> Slot:
    """The data, the weights and the result are channels-last. `outputs` are the result's spatial sizes."""
    filters, depth = weights.info.shape[0], math.prod(weights.info.shape[1:])
    patches = unfolded(program, data, axes, outputs, groups)
    grouped = weights.viewed_as(weights.info.with_shape((groups, filters // groups, depth)))
    matrices, windows = transposed(program, grouped, (0, 2, 1)), patches.info.shape[1]
    sums = program.temporary(TensorInfo((groups, windows, filters // groups), data.info.data_type))
    multiply(program, patches, (groups, windows, depth), matrices, matrices.info.shape, sums)
    return transposed(program, sums, (1, 0, 2)).viewed_as(sums.info.with_shape((data.info.shape[0], *outputs, filters)))
