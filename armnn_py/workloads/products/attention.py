"""`softmax(scale · query @ key + mask) @ value`. Only fusion makes this workload, and it is not exported."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.strided import broadcast_strides
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import broadcast
from armnn_py.tensor.dimensions import Shape
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_type
from armnn_py.workloads.products import batch_mat_mul


@dataclass(frozen=True, kw_only=True)
class AttentionDescriptor(core.Descriptor):
    """The query, key and value are first transposed by `input_orders`, and the result by `output_order`, at no cost.

    The last axis of the query and of the result stays last. That of the key and of the value is among the last two.

    With `zero_for_nan`, weights that are NaN count as 0. Those of a query are, where all of its scores are −inf, or one
    is NaN or +inf.
    """

    scale: float
    input_orders: tuple[tuple[int, ...], ...]
    output_order: tuple[int, ...]
    zero_for_nan: bool = False


def _shapes(params: AttentionDescriptor, inputs: Sequence[TensorInfo]) -> tuple[Shape, Shape]:
    """Those of the scores and of the result, before it is transposed."""
    query, key, value = (info.transposed(order) for info, order in zip(inputs, params.input_orders))
    plain = batch_mat_mul.BatchMatMulDescriptor()
    scores = batch_mat_mul.infer(plain, [query, key])[0]
    for mask in inputs[3:]:
        scores = scores.with_shape(broadcast(scores.shape, mask.shape))
    return scores.shape, batch_mat_mul.infer(plain, [scores, value])[0].shape


def infer(params: AttentionDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    for index, info in enumerate(inputs):
        check_type(f"input {index}", info, [DataType.FLOAT32])
    return [TensorInfo(_shapes(params, inputs)[1]).transposed(params.output_order)]


def configure(
    params: AttentionDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    scores, result = _shapes(params, [slot.info for slot in inputs])
    rank = len(result)

    def strides(slot: core.Slot, order: Sequence[int]) -> list[int]:
        held = broadcast_strides(slot.info.shape)
        return [0] * (rank - len(order)) + [held[axis] for axis in order]

    undone = [params.output_order.index(axis) for axis in range(rank)]
    query, key, value = map(strides, inputs, params.input_orders)
    kernel = specs.AttentionSpec(
        batch_shape=result[:-2],
        query_strides=query,
        key_strides=key,
        value_strides=value,
        mask_strides=strides(inputs[3], range(inputs[3].info.rank)) if len(inputs) > 3 else [0] * rank,
        output_strides=strides(outputs[0], undone),
        queries=result[-2],
        depth=inputs[0].info.shape[-1],
        keys=scores[-1],
        features=result[-1],
        scale=params.scale,
        has_mask=len(inputs) > 3,
        zero_for_nan=params.zero_for_nan,
    )
    program.add(kernel, inputs, outputs)


def reference(params: AttentionDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    query, key, value = (tensor.transpose(order) for tensor, order in zip(inputs, params.input_orders))
    scores = sum(inputs[3:], params.scale * query @ key)
    weights = np.exp(scores - scores.max(-1, keepdims=True, initial=-np.inf))
    weights /= weights.sum(-1, keepdims=True)
    if params.zero_for_nan:
        weights[np.isnan(weights)] = 0
    return [(weights @ value).transpose(params.output_order)]


OPERATOR = core.Operator(
    name="Attention",
    descriptor=AttentionDescriptor,
    input_counts=[3, 4],
    infer=infer,
    configure=configure,
    reference=reference,
)


class NeonAttentionWorkload(core.NeonWorkload, operator=OPERATOR):
    """Attention on CpuAcc."""


class RefAttentionWorkload(core.RefWorkload, operator=OPERATOR):
    """Attention on CpuRef."""
