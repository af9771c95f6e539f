"""Makes one layer of product, scale, mask, softmax and product, with the transposes of the heads around them."""

import dataclasses
import math
from typing import Any

from armnn_py.graph.graph import Tensor
from armnn_py.graph.matcher import Match, Pattern, Rewritten, Unmet, Value, clue, fusion, layer, number_in
from armnn_py.tensor import DataType
from armnn_py.workloads.core import Order
from armnn_py.workloads.elementwise.comparison import ComparisonDescriptor, ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor, order_of
from armnn_py.workloads.normalization.softmax import SoftmaxDescriptor
from armnn_py.workloads.products.attention import AttentionDescriptor
from armnn_py.workloads.products.batch_mat_mul import BatchMatMulDescriptor


def _alone(part: Pattern[Any]) -> Pattern[Any]:
    return part.where("have no other reader", lambda match: len(match.readers(part)) == 1)


class _Scaled:
    """A part that may be multiplied or divided by a number."""

    def __init__(self, part: Pattern[Any]) -> None:
        self._number = Value().giving("scale by one moderate number", lambda x: 1e-10 < abs(number_in(x)) < 1e10)
        self._quotient = part / self._number
        scaled = (part * self._number | self._quotient).where(
            "keep its input's rank", lambda match: match[self._number].info.rank <= match[part].info.rank
        )
        self.pattern = _alone(scaled) | part

    def factor(self, match: Match) -> float:
        number = number_in(match[self._number]) if self._number in match else 1.0
        return 1 / number if self._quotient in match else number


class _Heads:
    """A tensor that may be transposed, if that leaves its dense axis among the last `dense_axes`."""

    def __init__(self, dense_axes: int) -> None:
        self.source = Value()
        self._transpose = layer(TransposeDescriptor, self.source)
        transposed = self._transpose.where(
            "keep the last axis near the end",
            lambda match: match[self.source].info.rank - 1 in self.order(match)[-dense_axes:],
        )
        self.pattern = _alone(transposed) | self.source

    def order(self, match: Match) -> Order:
        rank = match[self.source].info.rank
        return order_of(match.params(self._transpose), rank) if self._transpose in match else tuple(range(rank))


def _product(left: Pattern[Any], right: Pattern[Any]) -> Pattern[BatchMatMulDescriptor]:
    return (
        layer(BatchMatMulDescriptor, left, right)
        .having("be a plain product", lambda params: params == BatchMatMulDescriptor())
        .where("multiply matrices", lambda match: min(match[left].info.rank, match[right].info.rank) >= 2)
    )


def _has_depth(match: Match) -> bool:
    depth = match[_query.pattern].info.shape[-1]
    return isinstance(depth, int) and depth > 0


def _keeps_scores(match: Match) -> bool:
    sizes = zip(match[_scores].info.shape[-2:], match[_masked].info.shape[-2:])
    return all(after == 1 for before, after in sizes if before == 1)


def _is_over_keys(match: Match) -> bool:
    last = match[_softmax].info.rank - 1
    return match.params(_softmax) in [SoftmaxDescriptor(axis=axis) for axis in (-1, last, (-1,), (last,))]


def _is_plus_zero(tensor: Tensor) -> bool:
    return number_in(tensor) == 0 and math.copysign(1, number_in(tensor)) > 0


_query, _key, _value, _mask = _Heads(1), _Heads(2), _Heads(2), Value()
_scaled_query, _scaled_key = _Scaled(_query.pattern), _Scaled(_key.pattern)
_scores = _product(_scaled_query.pattern, _scaled_key.pattern).where("have heads of a fixed size", _has_depth)
_scaled = _Scaled(_scores)
_masked = (_scaled.pattern + _mask).where("not stretch a single row or column of scores", _keeps_scores)
_softmax = clue(layer(SoftmaxDescriptor, _masked | _scaled.pattern)).where(
    "be a plain softmax over the last axis", _is_over_keys
)
# PyTorch's exporter writes this, so that a query whose keys are all masked gives zeros.
_is_nan = layer(ComparisonDescriptor, _softmax, _softmax).having(
    "look for NaN", lambda params: params.operation is ComparisonOperation.NOT_EQUAL
)
_zero = Value().giving("put 0 for NaN", _is_plus_zero)
_guarded = layer(WhereDescriptor, _is_nan, _zero, _softmax).where(
    "keep its input's rank", lambda match: match[_zero].info.rank <= match[_softmax].info.rank
)
_attention = _product(_guarded | _softmax, _value.pattern).giving(
    "work in float32 or float16", lambda y: y.info.data_type in (DataType.FLOAT32, DataType.FLOAT16)
)


@fusion("attention", _attention)
def fuse_attention(match: Match) -> Rewritten:
    params = AttentionDescriptor(
        scale=_scaled.factor(match) * _scaled_query.factor(match) * _scaled_key.factor(match),
        input_orders=tuple(heads.order(match) for heads in (_query, _key, _value)),
        output_order=tuple(range(match[_attention].info.rank)),
        zero_for_nan=_guarded in match,
    )
    inputs = [match[part] for part in (_query.source, _key.source, _value.source, _mask) if part in match]
    return [dataclasses.replace(match.last, params=params, inputs=inputs)]


_fused = layer(AttentionDescriptor)
_reordered = layer(TransposeDescriptor, _fused)


@fusion("attention-order", _reordered, grows=True)
def fuse_attention_order(match: Match) -> Rewritten:
    params = match.params(_fused)
    order = tuple(params.output_order[axis] for axis in order_of(match.params(_reordered), match[_fused].info.rank))
    if order[-1] != len(order) - 1:
        return Unmet(match.last, "keep the last axis last")
    params = dataclasses.replace(params, output_order=order)
    return [dataclasses.replace(match.layer(_fused), params=params, outputs=match.last.outputs)]
