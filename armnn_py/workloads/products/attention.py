"""`softmax(scale · query @ key + mask) @ value`. Only importers and fusion make this workload."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from armnn_py.lowering.conversions import as_float32, convert, element_type
from armnn_py.lowering.strided import broadcast_strides
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import broadcast, require
from armnn_py.tensor.dimensions import Shape
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import NARROW_FLOATS, check_count, check_type
from armnn_py.workloads.products import batch_mat_mul

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class AttentionDescriptor(core.Descriptor):
    """The query, key and value are first transposed by `input_orders`, and the result by `output_order`, at no cost.

    The last axis of the query and of the result stays last. That of the key and of the value is among the last two.
    Optional inputs follow, which broadcast against the scores: a mask to add, the bounds, and the sinks.

    A query leaves out the keys at either end whose mask is the lowest float32 or −inf, unless that is all of them. One
    that has no keys gives zeros.
    """

    scale: float
    input_orders: tuple[tuple[int, ...], ...]
    output_order: tuple[int, ...]
    # So many neighbouring heads of the query share a head of the key and the value. That is their third last axis.
    groups: int = 1
    # Only so many of the keys and values count.
    keys: int | None = None
    # Unless it is 0, a score becomes `cap * tanh(score / cap)` before the mask is added.
    cap: float = 0
    # For each query, along a last axis: its first key, and the end of its keys.
    has_bounds: bool = False
    # One more score for each query, which has no value.
    has_sinks: bool = False
    # Weights that are NaN count as 0. Those of a query are, where all of its scores are −inf, or one is NaN or +inf.
    zero_for_nan: bool = False
    # A query whose mask is −inf throughout has no keys.
    zero_if_masked: bool = False


def _optional(params: AttentionDescriptor, inputs: Sequence[T]) -> list[T | None]:
    """The mask, the bounds and the sinks."""
    least = 3 + params.has_bounds + params.has_sinks
    check_count("inputs", len(inputs), [least, least + 1])
    given = iter(inputs[3:])
    return [
        next(given) if is_there else None for is_there in (len(inputs) > least, params.has_bounds, params.has_sinks)
    ]


def _as_used(params: AttentionDescriptor, role: str, shape: Shape, axis: int) -> TensorInfo:
    """The key or the value, with a head for each of the query's. Its keys lie along `axis`."""
    sizes = list(shape)
    if params.groups > 1:
        sizes[-3] *= params.groups
    if (keys := params.keys) is not None:
        require(keys <= sizes[axis], lambda: f"{role} has {shape[axis]} rows; expected at least {keys}")
        sizes[axis] = keys
    return TensorInfo(sizes)


def _shapes(params: AttentionDescriptor, inputs: Sequence[TensorInfo]) -> tuple[Shape, Shape]:
    """Those of the scores and of the result, before it is transposed."""
    query, key, value = (info.transposed(order).shape for info, order in zip(inputs, params.input_orders))
    (mask, bounds, sinks), plain = _optional(params, inputs), batch_mat_mul.BatchMatMulDescriptor()
    scores = batch_mat_mul.infer(plain, [TensorInfo(query), _as_used(params, "the key", key, -1)])[0].shape
    whole = broadcast(scores, *(x.shape for x in (mask, sinks) if x), *([(*bounds.shape[:-1], 1)] if bounds else []))
    return whole, batch_mat_mul.infer(plain, [TensorInfo(whole), _as_used(params, "the value", value, -2)])[0].shape


def infer(params: AttentionDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    mask, bounds, sinks = _optional(params, inputs)
    floats = {"the query": inputs[0], "the key": inputs[1], "the mask": mask, "the tensor of sinks": sinks}
    for role, info in floats.items():
        if info:
            check_type(role, info, NARROW_FLOATS)
    check_type("the value", inputs[2], [inputs[1].data_type])
    if bounds:
        check_type("the tensor of bounds", bounds, [DataType.INT64])
    return [inputs[0].with_shape(_shapes(params, inputs)[1]).transposed(params.output_order)]


def configure(
    params: AttentionDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    scores, result = _shapes(params, [slot.info for slot in inputs])
    rank, groups, [output] = len(result), params.groups, outputs

    def strides(slot: core.Slot | None, order: Sequence[int] = (), is_shared: bool = False) -> list[int]:
        """With groups, the axis of the heads becomes two."""
        if slot is None:
            return []
        held = broadcast_strides(slot.info.shape)
        own = [0] * (rank - len(held)) + [held[axis] for axis in order or range(len(held))]
        if groups > 1:
            own[-3:-2] = [own[-3], 0] if is_shared else [own[-3] * groups, own[-3]]
        return own

    (query, key, value), (mask, bounds, sinks) = inputs[:3], _optional(params, inputs)
    query_order, key_order, value_order = params.input_orders
    # The kernel widens 16-bit keys and values as it goes, if their heads are dense.
    if (key_order[-2], value_order[-1]) != (key.info.rank - 1, value.info.rank - 1):
        key, value = as_float32(program, key), as_float32(program, value)
    wide = output if output.info.data_type is DataType.FLOAT32 else program.temporary(TensorInfo(output.info.shape))
    kernel = specs.AttentionSpec(
        batch_shape=result[:-2] if groups == 1 else (*result[:-3], result[-3] // groups, groups),
        query_strides=strides(query, query_order),
        key_strides=strides(key, key_order, is_shared=True),
        value_strides=strides(value, value_order, is_shared=True),
        mask_strides=strides(mask),
        bounds_strides=strides(bounds),
        sink_strides=strides(sinks),
        output_strides=strides(output, [params.output_order.index(axis) for axis in range(rank)]),
        queries=result[-2],
        depth=query.info.shape[-1],
        keys=scores[-1],
        features=result[-1],
        cache_type=element_type(key.info.data_type),
        scale=params.scale,
        cap=params.cap,
        zero_for_nan=params.zero_for_nan,
        zero_if_masked=params.zero_if_masked,
    )
    query, *others = (as_float32(program, slot) for slot in (query, *inputs[3:]))
    program.add(kernel, [query, key, value, *others], [wide])
    if wide is not output:
        convert(program, wide, output)


def _attended(params: AttentionDescriptor, mask: Array, bounds: Array | None) -> Array:
    """Which keys each query has."""
    numbers = np.arange(mask.shape[-1])
    inside = np.ones(mask.shape, bool)
    if bounds is not None:
        inside = inside & (bounds[..., :1] <= numbers) & (numbers < bounds[..., 1:])
    seen = inside & ~(mask <= np.finfo(np.float32).min)
    between = np.logical_or.accumulate(seen, -1) & np.logical_or.accumulate(seen[..., ::-1], -1)[..., ::-1]
    has_keys = (inside & (mask != -np.inf)).any(-1, keepdims=True) | (not params.zero_if_masked)
    return np.where(seen.any(-1, keepdims=True), between, inside & has_keys)


def reference(params: AttentionDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    query, key, value = (tensor.transpose(order) for tensor, order in zip(inputs, params.input_orders))
    key, value, (mask, bounds, sinks) = key[..., : params.keys], value[..., : params.keys, :], _optional(params, inputs)
    if params.groups > 1:
        key, value = (x.repeat(params.groups, -3) for x in (key, value))
    scores = params.scale * query @ key
    scores = params.cap * np.tanh(scores / params.cap) if params.cap else scores
    mask = np.zeros(scores.shape) + (0 if mask is None else mask)
    attended, sink = _attended(params, mask, bounds), -np.inf if sinks is None else sinks
    scores = np.where(attended, scores + mask, -np.inf)
    peaks = np.maximum(scores.max(-1, keepdims=True, initial=-np.inf), sink)
    weights = np.exp(scores - peaks)
    weights /= weights.sum(-1, keepdims=True) + np.exp(sink - peaks)
    weights = np.where(attended & ~(np.isnan(weights) & params.zero_for_nan), weights, 0)
    if np.isfinite(value).all():
        return [(weights @ value).transpose(params.output_order)]
    terms = np.where(attended[..., None], weights[..., None] * value[..., None, :, :], 0)
    return [terms.sum(-2).transpose(params.output_order)]


OPERATOR = core.Operator(
    name="Attention",
    descriptor=AttentionDescriptor,
    input_counts=range(3, 7),
    infer=infer,
    configure=configure,
    reference=reference,
)


class NeonAttentionWorkload(core.NeonWorkload, operator=OPERATOR):
    """Attention on CpuAcc."""


class RefAttentionWorkload(core.RefWorkload, operator=OPERATOR):
    """Attention on CpuRef."""
