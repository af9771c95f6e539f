"""Attention, written out as graph/passes/fuse_attention.py finds it. Heads are (batch, heads, tokens, size)."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted, number
from armnn_py.importers.onnx.attention import SWAPPED
from armnn_py.importers.onnx.contrib.masks import score_offsets
from armnn_py.importers.onnx.contrib.operands import biased, fixed_width, refuse_if_set, widened
from armnn_py.importers.onnx.contrib.quantized import mat_mul_integer_to_float
from armnn_py.importers.onnx.contrib.registry import imports
from armnn_py.importers.onnx.indexing import gather
from armnn_py.importers.onnx.movement import concat, transpose
from armnn_py.importers.onnx.node import Node
from armnn_py.importers.onnx.products import mat_mul
from armnn_py.importers.shapes import reshaped, unsqueezed
from armnn_py.importers.slices import box
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal
from armnn_py.workloads.core.checks import check_rank, check_shape
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.normalization.softmax import SoftmaxDescriptor

_FILTER_VALUE = -10000.0


@dataclass(frozen=True)
class _Heads:
    """A tensor as it lies in memory, with its heads before or after its tokens."""

    values: Tensor
    has_tokens_first: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.info.transposed(self._order(0, 1, 2, 3)).shape

    def ordered(self, node: Node, *order: int) -> Tensor:
        """By a single transpose, which the fusion takes in."""
        permutation = self._order(*(order or range(4)))
        return self.values if permutation == (0, 1, 2, 3) else transpose(node, self.values, perm=permutation)

    def after(self, node: Node, past: Tensor | None) -> "_Heads":
        if past is None:
            return self
        check_rank("the past", past.info, 4, 4)
        return _Heads(concat(node, widened(node, "the past", past), self.ordered(node), axis=2))

    def _order(self, *order: int) -> tuple[int, ...]:
        return tuple(SWAPPED[axis] for axis in order) if self.has_tokens_first else order


def _split(node: Node, role: str, x: Tensor, count: int) -> _Heads:
    width = fixed_width(role, x)
    if not 0 < count <= width or width % count:
        raise InvalidArgumentError(f"num_heads is {count}; it must divide the {width} features of {role}")
    return _Heads(reshaped(node, x, (0,), (1,), count, width // count), has_tokens_first=True)


def _attended(
    node: Node,
    query: _Heads,
    key: _Heads,
    value: _Heads,
    mask: Tensor | None,
    bias: Tensor | None,
    filter_value: float,
    scale: float,
    is_causal: bool,
) -> Tensor:
    (batch, count, queries, size), keys, features = query.shape, key.shape[2], value.shape[3]
    for role, heads, width in (("the keys", key, size), ("the values", value, features)):
        check_shape(role, heads.values.info.with_shape(heads.shape), (batch, count, keys, width))
    scores = mat_mul(node, query.ordered(node), key.ordered(node, 0, 1, 3, 2))
    scores = binary(BinaryOperation.MUL, node, scores, number(scale or 1 / math.sqrt(size), scores))
    if offsets := score_offsets(node, (batch, count, queries, keys), mask, filter_value, is_causal, bias):
        scores = binary(BinaryOperation.ADD, node, scores, offsets)
    y = mat_mul(node, node.add(SoftmaxDescriptor(axis=-1), scores), value.ordered(node))
    return reshaped(node, transpose(node, y, perm=SWAPPED), (0,), (1,), count * features)


def _thirds(node: Node, role: str, x: Tensor, widths: Sequence[int]) -> list[Tensor]:
    """The shares of the query, the key and the value, along the last axis."""
    total = fixed_width(role, x)
    widths = widths or [total // 3] * 3
    if len(widths) != 3 or min(widths) < 1 or sum(widths) != total:
        raise InvalidArgumentError(f"{role} has {total} columns, which do not split into three parts of {widths}")
    bounds = itertools.pairwise(itertools.accumulate(widths, initial=0))
    return [box(node, x, {x.info.rank - 1: pair}) for pair in bounds]


@imports("MultiHeadAttention")
def multi_head_attention(
    node: Node,
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    bias: Tensor | None,
    mask: Tensor | None,
    attention_bias: Tensor | None,
    past_key: Tensor | None,
    past_value: Tensor | None,
    *,
    num_heads: int,
    mask_filter_value: float = _FILTER_VALUE,
    scale: float = 0,
    unidirectional: bool = False,
) -> list[Tensor]:
    if key is None or value is None:
        raise UnsupportedError("the keys and values are packed; only separate ones are supported")
    check_rank("the query", query.info, 3, 3)
    check_rank("the key", key.info, 3, 4)
    check_rank("the value", value.info, key.info.rank, key.info.rank)
    are_cached = key.info.rank == 4
    if bool(past_key) != bool(past_value) or (past_key and are_cached):
        raise InvalidArgumentError("expected both past_key and past_value or neither, and neither beside split heads")
    if past_key and node.output_count < 3:
        # ONNX Runtime then attends to something else than the past.
        raise UnsupportedError("there is a past, but there are no outputs for the present")
    given = {"the query": query, "the key": key, "the value": value}
    widths = [fixed_width(role, x) * (num_heads if x.info.rank == 4 else 1) for role, x in given.items()]
    biases = _thirds(node, "the bias", _vector(node, bias), widths) if bias else [None] * 3

    def heads(role: str, own_bias: Tensor | None) -> _Heads:
        x = widened(node, role, given[role])
        return _Heads(x) if x.info.rank == 4 else _split(node, role, biased(node, x, own_bias), num_heads)

    q, k, v = map(heads, given, biases)
    if unidirectional:
        queries, keys = q.shape[2], k.shape[2]
        require(equal(queries, keys), lambda: f"unidirectional is set, with {queries} queries and {keys} new keys")
    k, v = k.after(node, past_key), v.after(node, past_value)
    y = _attended(node, q, k, v, mask, attention_bias, mask_filter_value, scale, unidirectional)
    presents = [x.ordered(node) for x in (k, v)] if node.output_count > 1 else []
    return [converted(node, x, query.info.data_type) for x in (y, *presents)]


def _vector(node: Node, bias: Tensor) -> Tensor:
    check_rank("the bias", bias.info, 1, 1)
    return widened(node, "the bias", bias)


def _self_attention(
    node: Node,
    projected: Sequence[Tensor],
    mask: Tensor | None,
    past: Tensor | None,
    bias: Tensor | None,
    count: int,
    filter_value: float,
    scale: float,
    is_causal: bool,
) -> list[Tensor]:
    """The past and the present stack the keys on the values."""
    q, k, v = (_split(node, "a projection", x, count) for x in projected)
    if past:
        check_rank("the past", past.info, 5, 5)
        check_shape("the past", past.info, (2, *past.info.shape[1:]))
        halves = (gather(node, past, Tensor.constant(np.array(index, np.int64))) for index in range(2))
        k, v = (heads.after(node, half) for heads, half in zip((k, v), halves))
    y = _attended(node, q, k, v, mask, bias, filter_value, scale, is_causal)
    if node.output_count == 1 or k.shape[3] != v.shape[3]:
        return [y]
    return [y, concat(node, *(unsqueezed(node, x.ordered(node), axes=[0]) for x in (k, v)), axis=0)]


@imports("Attention")
def attention(
    node: Node,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    mask: Tensor | None,
    past: Tensor | None,
    attention_bias: Tensor | None,
    *,
    num_heads: int,
    do_rotary: int = 0,
    mask_filter_value: float = _FILTER_VALUE,
    past_present_share_buffer: int = 0,
    qkv_hidden_sizes: Sequence[int] = (),
    scale: float = 0,
    unidirectional: bool = False,
) -> list[Tensor]:
    refuse_if_set(do_rotary=do_rotary, past_present_share_buffer=past_present_share_buffer)
    check_rank("the input", x.info, 3, 3)
    check_rank("the weights", weights.info, 2, 2)
    data = widened(node, "the input", x)
    matrices = _thirds(node, "the weights", widened(node, "the weights", weights), qkv_hidden_sizes)
    biases = _thirds(node, "the bias", _vector(node, bias), qkv_hidden_sizes) if bias else [None] * 3
    projected = [biased(node, mat_mul(node, data, matrix), own) for matrix, own in zip(matrices, biases)]
    results = _self_attention(
        node, projected, mask, past, attention_bias, num_heads, mask_filter_value, scale, unidirectional
    )
    return [converted(node, y, x.info.data_type) for y in results]


@imports("QAttention")
def q_attention(
    node: Node,
    x: Tensor,
    weights: Tensor,
    bias: Tensor,
    x_scale: Tensor,
    weight_scale: Tensor,
    mask: Tensor | None,
    x_zero_point: Tensor | None,
    weight_zero_point: Tensor | None,
    past: Tensor | None,
    *,
    num_heads: int,
    do_rotary: int = 0,
    mask_filter_value: float = _FILTER_VALUE,
    past_present_share_buffer: int = 0,
    scale: float = 0,
    unidirectional: bool = False,
) -> list[Tensor]:
    refuse_if_set(do_rotary=do_rotary, past_present_share_buffer=past_present_share_buffer)
    check_rank("the input", x.info, 3, 3)
    check_rank("the weights", weights.info, 2, 2)
    product = mat_mul_integer_to_float(node, x, weights, x_scale, weight_scale, x_zero_point, weight_zero_point, bias)
    projected = _thirds(node, "the weights", converted(node, product, DataType.FLOAT32), ())
    results = _self_attention(node, projected, mask, past, None, num_heads, mask_filter_value, scale, unidirectional)
    return [converted(node, y, product.info.data_type) for y in results]
