"""Walks over indices whose own position counts too, and the scatters that combine their updates with the data."""

import enum
import math
from collections.abc import Sequence

from armnn_py.lowering.conversions import element_type, in_float32
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.dimensions import dense_strides


class ScatterReduction(enum.Enum):
    """Updates are applied in order, so with REPLACE the last one wins. 16-bit floats are rounded once, at the end.

    Integers wrap around. MEAN counts the data as one term; that of integers is exact, and is rounded down.
    """

    REPLACE = enum.auto()
    ADD = enum.auto()
    MUL = enum.auto()
    MAX = enum.auto()
    MIN = enum.auto()
    MEAN = enum.auto()


def walk_of_elements(data: TensorInfo, indices: TensorInfo, axis: int) -> specs.IndexWalk:
    axis, strides = axis % data.rank, dense_strides(data.shape)
    steps = [0 if other == axis else strides[other] for other in range(indices.rank)]
    # The kernel is fastest on long rows.
    walked = [other for other, size in enumerate(indices.shape) if size != 1] or [0]
    return specs.IndexWalk(
        shape=[indices.shape[other] for other in walked],
        strides=[steps[other] for other in walked],
        picked_sizes=[data.shape[axis]],
        picked_strides=[strides[axis]],
        block=strides[indices.rank - 1],
        data_size=data.size,
        index_bytes=indices.data_type.itemsize,
    )


def walk_of_coordinates(data: TensorInfo, indices: TensorInfo) -> specs.IndexWalk:
    """The last axis of the indices holds coordinates for the leading axes of the data."""
    *leading, depth = indices.shape
    strides = dense_strides(data.shape)[:depth]
    return specs.IndexWalk(
        shape=[math.prod(leading)],
        strides=[0],
        picked_sizes=data.shape[:depth],
        picked_strides=strides,
        block=strides[-1],
        data_size=data.size,
        index_bytes=indices.data_type.itemsize,
    )


def scatter_along(
    program: ProgramBuilder, walk: specs.IndexWalk, reduction: ScatterReduction, inputs: Sequence[Slot], target: Slot
) -> None:
    """`inputs` are the data, the indices and the updates."""

    def emit(_: None, sources: Sequence[Slot], results: Sequence[Slot], program: ProgramBuilder) -> None:
        data, indices, updates = sources
        program.copy_bytes(data, results[0], in_place=1)
        kernel = specs.ScatterElementsSpec(
            walk=walk, type=element_type(data.info.data_type), reduction=specs.ScatterReduction[reduction.name]
        )
        with program.only_if(updates.info.size):
            program.add(kernel, [updates, indices], results)

    (emit if reduction is ScatterReduction.REPLACE else in_float32(emit))(None, inputs, [target], program)
