"""ONNX's own Attention, and what ONNX Runtime's forms share with it."""

import math
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, clamped, number
from armnn_py.importers.onnx.node import ByDefinition, Node, imports
from armnn_py.importers.ranges import positions
from armnn_py.importers.shapes import broadcast_to, reshaped, transposed
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import broadcast
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.core.checks import NARROW_FLOATS, check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.products.attention import AttentionDescriptor

# Between (batch, heads, tokens, size) and (batch, tokens, heads, size).
SWAPPED = (0, 2, 1, 3)
_PLAIN = (0, 1, 2, 3)
# No tensor has so many keys, and sums with this stay far within int64.
_WIDEST_WINDOW = 2**60


def split_heads(node: Node, role: str, x: Tensor, count: int) -> Tensor:
    """(batch, tokens, heads, size) of a tensor whose last size is known."""
    check_rank(role, x.info, 3, 3)
    if count < 1 or x.info.shape[2] % count:
        raise InvalidArgumentError(f"{role} has {x.info.shape[2]} features, which do not split into {count} heads")
    return reshaped(node, x, (0,), (1,), count, x.info.shape[2] // count)


def key_bounds(node: Node, own: Tensor, ends: Tensor, before: int, after: int) -> Tensor:
    """For queries at the positions `own`, which see so many keys on either side, or all for -1.

    None sees those from `ends` on. The tensors broadcast to (batch, 1, queries, 1).
    """

    def shifted(distance: int) -> Tensor:
        return binary(BinaryOperation.ADD, node, own, number(distance, own))

    first = shifted(-min(before, _WIDEST_WINDOW) if before >= 0 else -_WIDEST_WINDOW)
    end = clamped(node, shifted(min(after, _WIDEST_WINDOW) + 1 if after >= 0 else _WIDEST_WINDOW), None, ends)
    shape = broadcast(first.info.shape, end.info.shape)
    return node.add(ConcatDescriptor(axis=-1), *(broadcast_to(node, x, shape) for x in (first, end)))


def attended(
    node: Node,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    bounds: Tensor | None,
    sinks: Tensor | None,
    has_tokens_first: bool,
    **fields: Any,
) -> Tensor:
    """The key and the value have their heads first. If the query has not, the result has its heads joined."""
    order = SWAPPED if has_tokens_first else _PLAIN
    (batch, heads, _, size), shared = query.info.transposed(order).shape, key.info.shape[1]
    if shared < 1 or heads < 1 or heads % shared:
        raise InvalidArgumentError(f"the query has {heads} heads; expected a multiple of the key's {shared}")
    check_shape("the key", key.info, (batch, shared, key.info.shape[2], size))
    check_shape("the value", value.info, (batch, shared, key.info.shape[2], value.info.shape[3]))
    params = AttentionDescriptor(
        input_orders=(order, (0, 1, 3, 2), _PLAIN),
        output_order=order,
        groups=heads // shared,
        has_bounds=bool(bounds),
        has_sinks=bool(sinks),
        **fields,
    )
    y = node.add(params, query, key, value, mask, bounds, sinks)
    return reshaped(node, y, (0,), (1,), (2, 3)) if has_tokens_first else y


def _added(node: Node, mask: Tensor) -> Tensor:
    check_rank("attn_mask", mask.info, 1, 4)
    if mask.info.data_type is not DataType.BOOL:
        return mask
    return node.add(WhereDescriptor(), mask, np.zeros((), np.float32), np.array(-np.inf, np.float32))


@imports("Attention", since=23)
def attention(
    node: Node,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    lengths: Tensor | None = None,
    *,
    is_causal: int = 0,
    kv_num_heads: int = 0,
    left_window_size: int = -1,
    q_num_heads: int = 0,
    qk_matmul_output_mode: int = 0,
    right_window_size: int = -1,
    scale: float | None = None,
    softcap: float = 0,
    softmax_precision: int = 1,
) -> list[Tensor]:
    check_rank("Q", query.info, 3, 4)
    is_joined, given = query.info.rank == 3, {"Q": query, "K": key, "V": value}
    for role, x in given.items():
        check_rank(role, x.info, query.info.rank, query.info.rank)
    sizes = [x.info.shape[2] for x in given.values()] if is_joined else [*query.info.shape[1::2], key.info.shape[1]]
    is_float = query.info.data_type in NARROW_FLOATS and len({x.info.data_type for x in given.values()}) == 1
    # The fourth output is all the scores.
    if not (is_float and is_known(*sizes) and all(sizes)) or node.output_count > 3 or softmax_precision != 1:
        raise ByDefinition
    if bool(past_key) != bool(past_value) or (past_key and lengths) or min(left_window_size, right_window_size) < -1:
        raise InvalidArgumentError("expected both pasts or neither, none beside nonpad_kv_seqlen, and windows from -1")
    if is_joined:
        query = split_heads(node, "Q", query, q_num_heads)
        key, value = (transposed(node, split_heads(node, role, given[role], kv_num_heads), *SWAPPED) for role in "KV")
    if past_key and past_value:
        key, value = (node.add(ConcatDescriptor(axis=2), *pair) for pair in ((past_key, key), (past_value, value)))

    queries, after, bounds = query.info.shape[1 if is_joined else 2], 0 if is_causal else right_window_size, None
    if lengths:
        check_type("nonpad_kv_seqlen", lengths.info, [DataType.INT64])
        check_shape("nonpad_kv_seqlen", lengths.info, query.info.shape[:1])
        ends = reshaped(node, lengths, (0,), 1, 1, 1)
        own = binary(BinaryOperation.ADD, node, ends, positions(node, queries, -queries, axes_after=1))
        bounds = key_bounds(node, own, ends, left_window_size, after)
    elif max(left_window_size, after) >= 0:
        own = positions(node, queries, past_key.info.shape[2] if past_key else 0, axes_after=1)
        bounds = key_bounds(node, own, number(_WIDEST_WINDOW, own), left_window_size, after)
    mask = mask and _added(node, mask)
    fields = {
        "scale": 1 / math.sqrt(query.info.shape[3]) if scale is None else scale,
        "cap": max(softcap, 0),
        # A shorter mask hides the keys behind it.
        "keys": mask.info.shape[-1] if mask else None,
    }
    return [attended(node, query, key, value, mask, bounds, None, is_joined, zero_if_masked=True, **fields), key, value]
