"""Pad: adds elements before and after each axis."""

import dataclasses
import enum
from collections.abc import Sequence

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.remap import remap
from armnn_py.program import specs
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import any_of, maximum, minimum
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_holds, per_axis

__all__ = ["NeonPadWorkload", "PadDescriptor", "PadQueueDescriptor", "PaddingMode", "RefPadWorkload"]


class PaddingMode(enum.Enum):
    """The modes of `numpy.pad` with these names."""

    CONSTANT = enum.auto()
    REFLECT = enum.auto()
    SYMMETRIC = enum.auto()
    EDGE = enum.auto()
    WRAP = enum.auto()


@dataclasses.dataclass(frozen=True, kw_only=True)
class PadDescriptor(core.Descriptor):
    """`padding` has a (before, after) pair for every axis. A negative amount removes elements, before any are added.

    `value` is what CONSTANT adds. For a quantised tensor it is the real value, as in Arm NN.
    """

    padding: tuple[tuple[int, int], ...]
    mode: PaddingMode = PaddingMode.CONSTANT
    value: int | float = 0


def padded_size(size: int, before: int, after: int, mode: PaddingMode) -> int:
    kept = size + minimum(before, 0) + minimum(after, 0)
    if kept != size:
        require(kept >= 0, lambda: f"the padding {(before, after)} removes more than the axis's {size} elements")
    if mode is not PaddingMode.CONSTANT:
        can_repeat = any_of(kept > 0, maximum(before, after) <= 0)
        require(can_repeat, lambda: f"{mode.name} padding has nothing to repeat on an empty axis")
    return size + before + after


def padding_table(size: int, before: int, after: int, mode: PaddingMode) -> specs.IndexTable:
    return specs.IndexTable(
        input_size=size,
        size=size + before + after,
        start=-maximum(before, 0),
        step=1,
        spacing=1,
        first=maximum(-before, 0),
        kept=size + minimum(before, 0) + minimum(after, 0),
        mode=specs.PaddingMode[mode.name],
        list=None,
    )


def infer(params: PadDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    if data.data_type.is_float:
        if params.mode is PaddingMode.CONSTANT:
            check_holds("value", params.value, data.data_type)
    elif not data.quantization:
        lowest, highest = data.data_type.limits
        if not lowest <= params.value <= highest or params.value % 1:
            raise InvalidArgumentError(f"value is {params.value}, which {data.data_type} cannot hold")
    padding: Sequence[tuple[int, int]] = per_axis("padding", params.padding, data.rank)
    return [data.with_shape(padded_size(size, *pair, params.mode) for size, pair in zip(data.shape, padding))]


def configure(
    params: PadDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    axes = zip(inputs[0].info.shape, params.padding)
    tables = [padding_table(size, *pair, params.mode) for size, pair in axes]
    remap(program, inputs[0], tables, outputs[0], params.value)


def reference(params: PadDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [x] = inputs
    for axis, (before, after) in enumerate(params.padding):
        x = x.take(range(max(-before, 0), x.shape[axis] + min(after, 0)), axis)
    value = params.value
    if quantization := info.inputs[0].quantization:
        steps, limits = np.nan_to_num(value / quantization.scale), np.iinfo(x.dtype)
        value = np.clip(np.trunc(steps + np.copysign(0.5, steps)) + quantization.offset, limits.min, limits.max)
    fill = {"constant_values": np.array(value, x.dtype)} if params.mode is PaddingMode.CONSTANT else {}
    return [np.pad(x, np.maximum(params.padding, 0), params.mode.name.lower(), **fill) if x.ndim else x]  # type: ignore[call-overload]


def relayout(params: PadDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout:
    padding = tuple(params.padding[axis] for axis in order)
    return core.Relayout(dataclasses.replace(params, padding=padding), [order], order)


OPERATOR = core.Operator(
    name="Pad",
    descriptor=PadDescriptor,
    manual=core.Manual(
        types="all",
        covers="Constant, reflect, symmetric, edge, wrap; negative amounts crop; a quantised tensor is padded with "
        "the real `value`",
        ops="pad",
    ),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=relayout,
    takes_float64=True,
    takes_storage_types=True,
)


class PadQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the result."""


class NeonPadWorkload(core.NeonWorkload, operator=OPERATOR):
    """Pad on CpuAcc."""


class RefPadWorkload(core.RefWorkload, operator=OPERATOR):
    """Pad on CpuRef."""
