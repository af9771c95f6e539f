"""Tile: repeats a tensor along its axes. Along an axis of size 1, that is broadcasting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.strided import read_strided
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, dense_strides
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import per_axis

__all__ = ["NeonTileWorkload", "RefTileWorkload", "TileDescriptor", "TileQueueDescriptor"]


@dataclass(frozen=True, kw_only=True)
class TileDescriptor(core.Descriptor):
    """`multiples` has a count for every axis."""

    multiples: tuple[int, ...]


def infer(params: TileDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    are_counts = all_of(*(count >= 0 for count in per_axis("multiples", params.multiples, data.rank)))
    require(are_counts, lambda: f"multiples is {params.multiples}; expected counts of 0 or more")
    return [data.with_shape(size * count for size, count in zip(data.shape, params.multiples))]


def configure(
    params: TileDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    shape = inputs[0].info.shape
    sizes = [size for pair in zip(params.multiples, shape) for size in pair]
    strides = [stride for dense in dense_strides(shape) for stride in (0, dense)]
    read_strided(program, inputs[0], sizes, strides, outputs[0])


def relayout(params: TileDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout:
    return core.Relayout(TileDescriptor(multiples=tuple(params.multiples[axis] for axis in order)), [order], order)


OPERATOR = core.Operator(
    name="Tile",
    descriptor=TileDescriptor,
    manual=core.Manual(types="all", covers="Any count along each axis. A single value fills a tensor", ops="tile"),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=lambda params, inputs, info: [np.tile(inputs[0], params.multiples)],
    relayout=relayout,
    takes_float64=True,
    takes_storage_types=True,
)


class TileQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, of any type. Outputs: the result."""


class NeonTileWorkload(core.NeonWorkload, operator=OPERATOR):
    """Tile on CpuAcc."""


class RefTileWorkload(core.RefWorkload, operator=OPERATOR):
    """Tile on CpuRef."""
