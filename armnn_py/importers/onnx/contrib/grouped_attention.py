"""GroupQueryAttention: causal attention that turns its heads and keeps its own cache."""

import itertools
import math

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted, number
from armnn_py.importers.onnx.attention import SWAPPED, attended, key_bounds, split_heads
from armnn_py.importers.onnx.contrib.operands import fixed_width, refuse_if_set, zeros
from armnn_py.importers.onnx.contrib.registry import imports
from armnn_py.importers.onnx.contrib.rotary import rotated
from armnn_py.importers.onnx.node import Node
from armnn_py.importers.ranges import positions
from armnn_py.importers.shapes import flattened, reshaped, transposed
from armnn_py.importers.slices import box, cut
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal, maximum
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.cache_update import CacheUpdateDescriptor


def _heads(
    node: Node, query: Tensor, key: Tensor | None, value: Tensor | None, count: int, shared: int
) -> list[Tensor]:
    """Without a key and a value, the query holds all three."""
    if min(count, shared) < 1 or bool(key) != bool(value):
        raise InvalidArgumentError("expected at least one head of each kind, and both a key and a value or neither")
    if key and value:
        given = [("the query", query, count), ("the key", key, shared), ("the value", value, shared)]
        for role, x, _ in given:
            check_rank(role, x.info, 3, 3)
            check_shape(role, x.info, (*query.info.shape[:2], fixed_width(role, x)))
        return [split_heads(node, *each) for each in given]
    check_rank("the query", query.info, 3, 3)
    fixed_width("the query", query)
    ends = 0, count, count + shared, count + 2 * shared
    packed = split_heads(node, "the query", query, ends[-1])
    return [box(node, packed, {2: pair}) for pair in itertools.pairwise(ends)]


def _given_positions(node: Node, ids: Tensor, tokens: int, is_first: int) -> Tensor:
    """In a first prompt, all samples count up from the very first."""
    check_type("position_ids", ids.info, [DataType.INT64])
    check_rank("position_ids", ids.info, 2, 2)
    counted = binary(BinaryOperation.ADD, node, cut(node, ids, {0: (0, 1, 1), 1: (0, 1, 1)}), positions(node, tokens))
    return node.add(
        WhereDescriptor(), node.tensor_of(is_first, DataType.BOOL), counted, cut(node, ids, {1: (0, tokens, 1)})
    )


def _sinks(node: Node, given: Tensor | None, is_smooth: bool, count: int) -> Tensor | None:
    if given is None:
        return Tensor.constant(np.zeros((1, 1), np.float32)) if is_smooth else None
    check_shape("head_sink", given.info, (count,))
    return reshaped(node, given, count, 1, 1)


@imports("GroupQueryAttention")
def group_query_attention(
    node: Node,
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    past_key: Tensor | None,
    past_value: Tensor | None,
    last_positions: Tensor,
    total_length: Tensor,
    cos: Tensor | None,
    sin: Tensor | None,
    position_ids: Tensor | None,
    bias: Tensor | None,
    head_sink: Tensor | None,
    *,
    num_heads: int,
    kv_num_heads: int,
    causal: int = 1,
    do_rotary: bool = False,
    local_window_size: int = -1,
    qk_output: int = 0,
    rotary_interleaved: bool = False,
    scale: float = 0,
    sliding_window_cache: int = 0,
    smooth_softmax: int = -1,
    softcap: float = 0,
) -> list[Tensor]:
    refuse_if_set(qk_output=qk_output, sliding_window_cache=sliding_window_cache)
    if causal != 1 or local_window_size == 0:
        raise UnsupportedError(f"causal is {causal} and local_window_size {local_window_size}; supported: 1, and not 0")
    if bool(past_key) != bool(past_value) or (do_rotary and not (cos and sin)):
        raise InvalidArgumentError("expected both past_key and past_value or neither, and both tables for do_rotary")
    q, k, v = _heads(node, query, key, value, num_heads, kv_num_heads)
    batch, tokens, _, size = q.info.shape
    if size == 0:
        raise InvalidArgumentError("the heads are empty")
    check_type("seqlens_k", last_positions.info, [DataType.INT32])
    check_shape("seqlens_k", (last := flattened(node, last_positions)).info, (batch,))
    total = node.number("total_sequence_length", total_length)
    require(total >= tokens, lambda: f"total_sequence_length is {total}; expected at least the {tokens} new tokens")

    # A first prompt ignores the past, and its shorter samples are padded on the right.
    is_first, last = equal(tokens, total), converted(node, last, DataType.INT64)
    ends = binary(BinaryOperation.ADD, node, last, number(1, last))
    starts = binary(BinaryOperation.SUB, node, ends, node.tensor_of(tokens))
    starts = binary(BinaryOperation.MUL, node, starts, node.tensor_of(1 - is_first))
    own = binary(BinaryOperation.ADD, node, reshaped(node, starts, (0,), 1), positions(node, tokens))
    if do_rotary and cos and sin:
        ids = _given_positions(node, position_ids, tokens, is_first) if position_ids else own
        q, k = (rotated(node, x, cos, sin, ids, 2, rotary_interleaved) for x in (q, k))

    def cached(past: Tensor | None, new: Tensor) -> Tensor:
        past = past or zeros(node, (batch, kv_num_heads, 0, new.info.shape[3]), new.info.data_type)
        check_rank("the past", past.info, 4, 4)
        params = CacheUpdateDescriptor(axis=2, length=maximum(past.info.shape[2], total))
        return node.add(params, past, transposed(node, new, *SWAPPED), starts)

    k, v = cached(past_key, k), cached(past_value, v)
    if bias:
        check_rank("attention_bias", bias.info, 4, 4)
        bias = cut(node, bias, {3: (0, total, 1)})
    before = local_window_size - 1 if local_window_size > 0 else -1
    bounds = key_bounds(node, reshaped(node, own, (0,), 1, (1,), 1), reshaped(node, ends, (0,), 1, 1, 1), before, 0)
    sinks = _sinks(node, head_sink, smooth_softmax == 1, num_heads)
    fields = {"scale": scale or 1 / math.sqrt(size), "cap": max(softcap, 0), "keys": total if bias else None}
    return [attended(node, q, k, v, bias, bounds, sinks, True, **fields), k, v]
