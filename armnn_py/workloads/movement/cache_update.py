"""Writes new rows into a cache of keys or values. Only importers and passes make this workload."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require, same_shape
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_count, check_shape, check_type


@dataclass(frozen=True, kw_only=True)
class CacheUpdateDescriptor(core.Descriptor):
    """The inputs are the cache and the rows, which lie along `axis`; the result has `length` of them.

    Without `start`, a third input has one for each sample. The rows behind the new ones are zeros, or the cache's with
    `keeps_later_rows`. Where the output is the cache's own buffer, they are left as they are.
    """

    axis: int
    length: int
    start: int | None = None
    keeps_later_rows: bool = False


def infer(params: CacheUpdateDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    check_count("inputs", len(inputs), [2 + (params.start is None)])
    (cache, rows, *starts), axis = inputs, params.axis

    def message() -> str:
        return f"the new rows are {rows}; expected {cache}, apart from axis {axis}"

    is_alike = (rows.data_type, rows.quantization, rows.rank) == (cache.data_type, cache.quantization, cache.rank)
    require(is_alike and 0 < axis < cache.rank, message)
    before = same_shape(cache.shape[:axis], rows.shape[:axis], message)
    after = same_shape(cache.shape[axis + 1 :], rows.shape[axis + 1 :], message)
    for info in (cache, rows):
        require(info.shape[axis] <= params.length, lambda: f"{cache} and {rows} do not fit in {params.length} rows")
    for info in starts:
        check_type("the tensor of starts", info, [DataType.INT64])
        check_shape("the tensor of starts", info, before[:1])
    return [cache.with_shape((*before, params.length, *after))]


def configure(
    params: CacheUpdateDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    result, axis = outputs[0].info, params.axis
    kernel = specs.UpdateCacheSpec(
        samples=result.shape[0],
        heads=math.prod(result.shape[1:axis]),
        old_rows=inputs[0].info.shape[axis],
        new_rows=inputs[1].info.shape[axis],
        output_rows=params.length,
        row_bytes=math.prod(result.shape[axis + 1 :]) * result.data_type.itemsize,
        start=params.start,
        keeps_later_rows=params.keeps_later_rows,
    )
    program.add(kernel, inputs, outputs)


def reference(params: CacheUpdateDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    cache, rows = (np.moveaxis(x, params.axis, 1) for x in inputs[:2])
    result = np.zeros((len(cache), params.length, *cache.shape[2:]), cache.dtype)
    for sample, start in enumerate(inputs[2].tolist() if params.start is None else [params.start] * len(cache)):
        if not 0 <= start <= min(cache.shape[1], params.length - rows.shape[1]):
            raise InvalidArgumentError("a sample's new rows are out of range of the cache, or would leave a gap in it")
        kept = cache.shape[1] if params.keeps_later_rows else start
        result[sample, :kept] = cache[sample, :kept]
        result[sample, start : start + rows.shape[1]] = rows[sample]
    return [np.moveaxis(result, 1, params.axis)]


OPERATOR = core.Operator(
    name="CacheUpdate",
    descriptor=CacheUpdateDescriptor,
    input_counts=[2, 3],
    infer=infer,
    configure=configure,
    reference=reference,
    takes_float64=True,
    takes_storage_types=True,
)


class NeonCacheUpdateWorkload(core.NeonWorkload, operator=OPERATOR):
    """CacheUpdate on CpuAcc."""


class RefCacheUpdateWorkload(core.RefWorkload, operator=OPERATOR):
    """CacheUpdate on CpuRef."""
