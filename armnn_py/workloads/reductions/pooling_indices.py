"""PoolingIndices: where the maximum of each window lies."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import UnsupportedError
from armnn_py.lowering.conversions import convert, element_type
from armnn_py.program import specs
from armnn_py.tensor import Array, DataLayout, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.reductions import pooling


@dataclass(frozen=True, kw_only=True)
class PoolingIndicesDescriptor(core.Descriptor):
    """An index is the position in the flattened input of a window's first maximum, or of its first NaN. It is -1 for a
    window that holds only padding. With `column_major`, the spatial axes are flattened in reverse order.
    """

    windows: pooling.PoolingDescriptor
    column_major: bool = False


def infer(params: PoolingIndicesDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    if (params.windows.algorithm, params.windows.data_layout) != (pooling.PoolingAlgorithm.MAX, DataLayout.NCHW):
        raise UnsupportedError("only MAX with channels first has indices")
    return [TensorInfo(pooling.infer(params.windows, inputs)[0].shape, DataType.INT64)]


def configure(
    params: PoolingIndicesDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    [data], (batch, channels, *sizes) = inputs, outputs[0].info.shape
    if data.info.data_type.itemsize < 4:
        convert(program, inputs[0], data := program.temporary(TensorInfo(data.info.shape)))
    kernel = specs.PoolingIndicesSpec(
        type=element_type(data.info.data_type),
        windows=pooling.native_windows(
            batch * channels, pooling.axes_with_outputs(params.windows, data.info), sizes, 1
        ),
        column_major=params.column_major,
    )
    program.add(kernel, [data], outputs)


def reference(params: PoolingIndicesDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [x], axes = inputs, pooling.axes_of(params.windows, info.inputs[0])
    batch, channels, *sizes = x.shape
    within = np.arange(math.prod(sizes)).reshape(sizes, order="F" if params.column_major else "C")
    starts = np.arange(batch * channels).reshape(batch, channels) * within.size
    result = np.full(info.outputs[0].shape, -1)
    for window in np.ndindex(result.shape[2:]):
        spans = (range(i * a.stride - a.before, a.size, a.dilation)[: a.kernel] for i, a in zip(window, axes))
        if taps := [tap for tap in itertools.product(*spans) if min(tap) >= 0]:
            places = tuple(np.transpose(taps))
            result[(..., *window)] = starts + within[places][x[(..., *places)].argmax(-1)]
    return [result]


OPERATOR = core.Operator(
    name="PoolingIndices",
    descriptor=PoolingIndicesDescriptor,
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    takes_float64=True,
)


class NeonPoolingIndicesWorkload(core.NeonWorkload, operator=OPERATOR):
    """PoolingIndices on CpuAcc."""


class RefPoolingIndicesWorkload(core.RefWorkload, operator=OPERATOR):
    """PoolingIndices on CpuRef."""
