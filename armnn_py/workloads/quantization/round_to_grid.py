"""Rounds floats to the 8-bit grid that TFLite's hybrid layers fit to their data on each run."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.along_axes import map_rows
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import Axes, axes_of
from armnn_py.workloads.core.checks import check_type
from armnn_py.workloads.quantization.real_values import rounded


class RowGrid(enum.Enum):
    """The levels to which a vector is rounded: 255 over its largest magnitude, or 256 over its range and 0."""

    SYMMETRIC = enum.auto()
    ASYMMETRIC = enum.auto()


@dataclass(frozen=True, kw_only=True)
class RoundToGridDescriptor(core.Descriptor):
    """The elements along `axis` share a grid. If none spans them, as with an infinity, they stay as they are."""

    grid: RowGrid
    axis: Axes


def infer(params: RoundToGridDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    check_type("the input", data, [DataType.FLOAT32])
    axes_of(params.axis, data.rank)
    return [data.with_shape(data.shape)]


def configure(
    params: RoundToGridDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    def kernel(rows: int, length: int) -> specs.Spec:
        return specs.RoundRowsSpec(rows=rows, length=length, is_symmetric=params.grid is RowGrid.SYMMETRIC)

    map_rows(program, kernel, inputs, axes_of(params.axis, inputs[0].info.rank), outputs[0])


@np.errstate(all="ignore")
def on_grid(values: Array, grid: RowGrid, axis: Axes) -> Array:
    """Which of these numbers are float32 is TFLite's choice, and settles the ties."""
    x = values.astype(np.float32)
    low, high = (end(x, axis, keepdims=True, initial=0) for end in (np.min, np.max))
    if grid is RowGrid.SYMMETRIC:
        span = np.maximum(high, -low)
        step, inverse, zero = span / np.float32(127), np.float32(127) / span, np.zeros_like(span)
    else:
        span = high.astype(np.float64) - low
        below, above = -low / (span / 255), high / (span / 255)
        zero = rounded(np.where(128 + below < 127 + above, below - 128, 127 - above), core.Rounding.TFLITE)
        step, zero = (span / 255).astype(np.float32), zero.astype(np.float32)
        inverse = np.float32(1) / step
    levels = np.clip(rounded(x * inverse, core.Rounding.TFLITE) + zero, -128, 127)
    return np.where((span > 2.0**-118) & np.isfinite(span), (levels - zero) * step.astype(np.float64), values)


OPERATOR = core.Operator(
    name="RoundToGrid",
    descriptor=RoundToGridDescriptor,
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=lambda params, inputs, info: [on_grid(inputs[0], params.grid, params.axis)],
    in_place=1,
)


class NeonRoundToGridWorkload(core.NeonWorkload, operator=OPERATOR):
    """RoundToGrid on CpuAcc."""


class RefRoundToGridWorkload(core.RefWorkload, operator=OPERATOR):
    """RoundToGrid on CpuRef."""
