"""Turns the pairs of a head's elements by angles that tell its position. Only importers and passes make it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.conversions import in_float32
from armnn_py.lowering.strided import broadcast_strides
from armnn_py.program import specs
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import broadcast, require
from armnn_py.tensor.dimensions import shapes_equal
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import NARROW_FLOATS, check_rank, check_shape, check_type


@dataclass(frozen=True, kw_only=True)
class RotaryEmbeddingDescriptor(core.Descriptor):
    """A pair (a, b) of the last axis becomes `(a * cos - b * sin, b * cos + a * sin)`. What lies behind is copied.

    The pairs are elements i and `i + pairs`, or neighbours if `interleaved`. The inputs are the heads, the cosines and
    the sines. The tables broadcast over the other axes, and have an entry for each pair or with `full_tables` for each
    of its elements.
    """

    pairs: int
    interleaved: bool = False
    full_tables: bool = False


def infer(params: RotaryEmbeddingDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    x, cos, sin = inputs
    for role, info in zip(("the input", "the table of cosines", "the table of sines"), inputs):
        check_type(role, info, NARROW_FLOATS)
        check_rank(role, info, max(x.rank, 1), min(x.rank, MAX_RANK))
    if params.pairs < 1 or (params.interleaved and params.full_tables):
        raise InvalidArgumentError(f"{params} has no pairs, or full tables for interleaved ones")
    require(2 * params.pairs <= x.shape[-1], lambda: f"{params.pairs} pairs do not fit in the heads of {x.shape}")
    for role, info in (("the table of cosines", cos), ("the table of sines", sin)):
        check_shape(role, info, (*cos.shape[:-1], params.pairs * (1 + params.full_tables)))
    require(
        shapes_equal(broadcast(x.shape[:-1], cos.shape[:-1]), x.shape[:-1]),
        lambda: f"the tables have shape {cos.shape}, which is more than the input's {x.shape}",
    )
    return [x.with_shape(x.shape)]


@in_float32
def configure(
    params: RotaryEmbeddingDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    *shape, head_size = inputs[0].info.shape
    kernel = specs.RotatePairsSpec(
        shape=shape,
        table_strides=broadcast_strides(inputs[1].info.shape)[:-1],
        head_size=head_size,
        pairs=params.pairs,
        is_interleaved=params.interleaved,
        has_full_tables=params.full_tables,
    )
    program.add(kernel, inputs, outputs)


def reference(params: RotaryEmbeddingDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    (x, cos, sin), numbers = inputs, np.arange(params.pairs)
    firsts, seconds = (2 * numbers, 2 * numbers + 1) if params.interleaved else (numbers, numbers + params.pairs)
    a, b, y, later = x[..., firsts], x[..., seconds], x.copy(), seconds if params.full_tables else numbers
    y[..., firsts] = a * cos[..., numbers] - b * sin[..., numbers]
    y[..., seconds] = b * cos[..., later] + a * sin[..., later]
    return [y]


OPERATOR = core.Operator(
    name="RotaryEmbedding",
    descriptor=RotaryEmbeddingDescriptor,
    input_counts=[3],
    infer=infer,
    configure=configure,
    reference=reference,
    operations=lambda params, info: 3 * info.outputs[0].size,
)


class NeonRotaryEmbeddingWorkload(core.NeonWorkload, operator=OPERATOR):
    """RotaryEmbedding on CpuAcc."""


class RefRotaryEmbeddingWorkload(core.RefWorkload, operator=OPERATOR):
    """RotaryEmbedding on CpuRef."""
