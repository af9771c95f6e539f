"""Reorder: `output[x] = convert(scale · input[x])` for each logical index, between any two formats and types."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.reorder import check_reorder, reorder, reordered
from armnn_py.tensor import Array, BlockedFormat, DataType, TensorInfo, WinogradFormat
from armnn_py.tensor.blocked import masked_axes
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import Shape, equal
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_shape, check_type
from armnn_py.workloads.movement import quantized_reorder as quantized

__all__ = ["NeonReorderWorkload", "RefReorderWorkload", "ReorderDescriptor", "ReorderQueueDescriptor"]


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReorderDescriptor(core.Descriptor):
    """Bit d of `mask` says that the scales vary along axis d; they are row-major over those axes.

    The output's info chooses the format and the type. A network, which has none, takes the type from `data_type`.
    """

    mask: int = 0
    data_type: DataType | None = None


def _scales_shape(params: ReorderDescriptor, shape: Shape) -> Shape:
    axes = masked_axes("mask", params.mask, len(shape))
    return tuple(size if axis in axes else 1 for axis, size in enumerate(shape))


def infer(params: ReorderDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, *scales = inputs
    count = math.prod(_scales_shape(params, data.shape))
    if scales:
        check_type("the scales", scales[0], [DataType.FLOAT32])
    found = scales[0].size if scales else 0
    if scales or params.mask:
        require(
            equal(found, count),
            lambda: f"the number of scales is {found}; mask {params.mask} on the shape {data.shape} takes {count}",
        )
    data_type = params.data_type or data.data_type
    is_move = data_type is data.data_type and not scales
    return [TensorInfo(data.shape, data_type, quantization=data.quantization if is_move else None)]


def check_outputs(params: ReorderDescriptor, info: core.WorkloadInfo, inferred: Sequence[TensorInfo]) -> None:
    (data, *scales), [output] = info.inputs, info.outputs
    check_shape("the output", output, data.shape)
    if params.data_type not in (None, output.data_type):
        raise InvalidArgumentError(f"the output is {output}, but data_type is {params.data_type}")
    check_reorder(data, output, params.mask if scales else None)
    quantized.check_tensors(info)


def formats(params: ReorderDescriptor, info: core.WorkloadInfo) -> core.WorkloadInfo:
    data, output = (x.with_format(None) if x.format.kind == "any" else x for x in (info.inputs[0], info.outputs[0]))
    return core.WorkloadInfo([data, *(scales.with_format(None) for scales in info.inputs[1:])], [output])


def configure(
    params: ReorderDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    data, *scales = inputs
    spread = scales[0].viewed_as(TensorInfo(_scales_shape(params, data.info.shape))) if scales else None
    info = core.WorkloadInfo([slot.info for slot in inputs], [outputs[0].info])
    if quantized.checks_values(info):
        checked = spread or reordered(program, data, TensorInfo(data.info.shape))
        quantized.add_check(program, info, checked)
    if quantized.converts_values(info):
        quantized.convert(program, data, outputs[0])
    else:
        reorder(program, data, outputs[0], spread)


def reference(params: ReorderDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    x, *given = inputs
    source, target, format = info.inputs[0].data_type, info.outputs[0].data_type, info.outputs[0].format
    scales = given[0].reshape(_scales_shape(params, x.shape)) if given else None
    if quantized.checks_values(info):
        quantized.check_values(info, x if scales is None else scales)
    if quantized.converts_values(info):
        x = quantized.converted(x, info.inputs[0], info.outputs[0])
        if info.outputs[0].quantization:
            return [x]
    if isinstance(format, WinogradFormat):
        return [x.astype(np.float64) * (1 if scales is None else scales)]
    if isinstance(format, BlockedFormat) and format.scale_adjust:
        scales = np.asarray(format.scale_adjust * (1 if scales is None else scales))
    if scales is None and source is target:
        return [x]
    # Which way a tie rounds depends on the product being one float32 multiplication.
    working = np.float64 if DataType.FLOAT64 in (source, target) else np.float32
    if scales is not None or source.is_float or target.is_float:
        x = np.asarray(np.multiply(x, 1 if scales is None else scales.astype(np.float32), dtype=working), np.float64)
    if target is DataType.BFLOAT16:
        return [np.where(abs(x) < 2.0**-126, x * 0, x)]
    return [_saturated(x, target) if target.dtype.kind in "iu" else x]


def _saturated(x: Array, target: DataType) -> Array:
    lowest, highest = np.iinfo(target.dtype).min, np.iinfo(target.dtype).max
    if x.dtype.kind == "f":
        x = np.nan_to_num(np.rint(x))
        highest = 2**31 - 128 if target is DataType.INT32 else highest
    # float64 holds every 32-bit bound, and Python's own numbers compare exactly with the wider ones.
    exact = np.asarray(x, object if target.itemsize == 8 else np.float64)
    return np.asarray(np.clip(exact, lowest, highest)).astype(target.dtype)


OPERATOR = core.Operator(
    name="Reorder",
    descriptor=ReorderDescriptor,
    manual=core.Manual(
        types="all",
        covers="Between any two [memory formats](memory-formats.md) and types; scales by mask; int8 compensation; "
        "Winograd weights",
        ops="reorder",
    ),
    input_counts=[1, 2],
    infer=infer,
    configure=configure,
    reference=reference,
    check_outputs=check_outputs,
    formats=formats,
    takes_per_channel=True,
)


class ReorderQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, and optionally float32 scales. Outputs: the result."""


class NeonReorderWorkload(core.NeonWorkload, operator=OPERATOR):
    """Reorder on CpuAcc."""


class RefReorderWorkload(core.RefWorkload, operator=OPERATOR):
    """Reorder on CpuRef."""
