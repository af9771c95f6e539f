"""Finds a softmax, or its logarithm, that is written out as maximum, difference, exponential and sum."""

import dataclasses

from armnn_py.graph.matcher import Match, Rewritten, Value, clue, fusion, reduce, shared, unary
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.normalization.softmax import SoftmaxDescriptor
from armnn_py.workloads.reductions.reduce import ReduceOperation

_x = Value()
_peak = reduce(ReduceOperation.MAX, _x).having(
    "name its axes and keep them", lambda params: params.axes and params.keep_dims
)
_shifted = _x - _peak
_exponential = clue(unary(ActivationFunction.EXP, _shifted))
_sum = reduce(ReduceOperation.SUM, _exponential).having("keep its axes", lambda params: params.keep_dims)
_total = _sum.where(
    "sum over the axes of the maximum", lambda match: match.params(_sum).axes == match.params(_peak).axes
)
_logarithm = _shifted - unary(ActivationFunction.LOG, _total)


@fusion("softmax", shared(_exponential / _total | _logarithm), float64_too=True)
def fuse_softmax(match: Match) -> Rewritten:
    params = SoftmaxDescriptor(axis=match.params(_peak).axes, logarithm=_logarithm in match)
    return [dataclasses.replace(match.last, params=params, inputs=[match[_x]])]
