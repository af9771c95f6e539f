"""Finds GELU, SiLU and hard swish where they are written out: x times a gate that depends on x alone.

Exporters order the factors and terms in many ways, so the arithmetic is multiplied out and compared as a polynomial.
"""

import dataclasses
import itertools
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from armnn_py.graph.graph import Tensor
from armnn_py.graph.matcher import Match, Rewritten, Unmet, Value, behind, fusion, layer, number_in, shared
from armnn_py.tensor import DataType
from armnn_py.workloads.core import Descriptor
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction, arguments_of
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor

# Coefficients, by the powers of x and of the gate.
Polynomial = Mapping[tuple[int, int], float]

# The most layers between x and the gate, or between the gate and the result.
_REACH = 6
# How exactly a file can state a constant.
_TOLERANCES = {DataType.FLOAT32: 1e-5, DataType.FLOAT16: 2e-3, DataType.BFLOAT16: 2e-2}


class _Formula(NamedTuple):
    function: ActivationFunction
    gate: ActivationFunction
    gate_arguments: Mapping[str, float]
    gate_input: Polynomial
    result: Polynomial


_F = ActivationFunction
_X: Polynomial = {(1, 0): 1}
_GATED: Polynomial = {(1, 1): 1}
_HALF_GATED: Polynomial = {(1, 0): 0.5, (1, 1): 0.5}
_SLOPE = math.sqrt(2 / math.pi)
_FORMULAS = [
    _Formula(_F.GELU, _F.ERF, {}, {(1, 0): math.sqrt(0.5)}, _HALF_GATED),
    _Formula(_F.GELU_TANH, _F.TANH, {"a": 1, "b": 1}, {(1, 0): _SLOPE, (3, 0): _SLOPE * 0.044715}, _HALF_GATED),
    _Formula(_F.HARD_SWISH, _F.HARD_SIGMOID, {"a": 1 / 6, "b": 0.5}, _X, _GATED),
    _Formula(_F.HARD_SWISH, _F.BOUNDED_RELU, {"a": 6, "b": 0}, {(1, 0): 1, (0, 0): 3}, {(1, 1): 1 / 6}),
]
_GATES = {_F.SIGMOID, *(formula.gate for formula in _FORMULAS)}
_PRODUCTS = (BinaryOperation.MUL, BinaryOperation.DIV)
_ARITHMETIC = (*_PRODUCTS, BinaryOperation.ADD, BinaryOperation.SUB, BinaryOperation.POWER)


def _operation(params: Descriptor) -> BinaryOperation | None:
    """The operation, if it is plain arithmetic."""
    if isinstance(params, ElementwiseBinaryDescriptor) and not params.activation and params.operation in _ARITHMETIC:
        return params.operation
    return None


def _polynomials(match: Match) -> tuple[Polynomial, Polynomial]:
    """The gate's input and the result, each empty unless it is a polynomial."""
    gate_input = _expanded(match.layer(_gate).inputs[0], {match[_x]: _X}, match)
    result = gate_input and _expanded(match.last.outputs[0], {match[_x]: _X, match[_gate]: {(0, 1): 1}}, match)
    return gate_input or {}, result or {}


_x = Value()
_gate = layer(ActivationDescriptor, behind(_operation, _x, _REACH)).having(
    "be a gate", lambda params: params.function in _GATES
)
_gated = (
    behind(_operation, _gate, _REACH)
    .having("be a product", lambda params: _operation(params) in _PRODUCTS)
    .giving("give floats", lambda tensor: tensor.info.data_type in _TOLERANCES)
    .where("multiply the gate by its own input", lambda match: (1, 1) in _polynomials(match)[1])
)


@fusion("gates", shared(_gated))
def fuse_gated_activations(match: Match) -> Rewritten:
    result = match[_gated].info
    if not (params := _activation(match.params(_gate), *_polynomials(match), _TOLERANCES[result.data_type])):
        return Unmet(match.last, "complete the formula of GELU, SiLU or hard swish, with its constants")
    # A constant of one element may still have added axes.
    if match[_x].info.rank != result.rank:
        return Unmet(match.last, "keep its input's rank")
    return [dataclasses.replace(match.last, params=params, inputs=[match[_x]])]


def _activation(
    gate: ActivationDescriptor, gate_input: Polynomial, result: Polynomial, tolerance: float
) -> ActivationDescriptor | None:
    def agree(found: Mapping[Any, float], wanted: Mapping[Any, float]) -> bool:
        return found.keys() == wanted.keys() and all(
            math.isclose(found[k], wanted[k], rel_tol=tolerance) for k in found
        )

    if gate.function is _F.SIGMOID and gate_input.keys() == _X.keys() and agree(result, _GATED):
        return ActivationDescriptor(function=_F.SILU, a=gate_input[1, 0])
    for formula in _FORMULAS:
        is_its_gate = formula.gate is gate.function and agree(arguments_of(gate), formula.gate_arguments)
        if is_its_gate and agree(gate_input, formula.gate_input) and agree(result, formula.result):
            return ActivationDescriptor(function=formula.function)
    return None


def _expanded(
    tensor: Tensor, unknowns: Mapping[Tensor, Polynomial], match: Match, reach: int = _REACH
) -> Polynomial | None:
    """The tensor as a polynomial in the unknowns, if it is one."""
    if tensor in unknowns:
        return unknowns[tensor]
    if tensor.value is not None:
        return {(0, 0): number} if math.isfinite(number := number_in(tensor)) else None
    maker = match.producer(tensor)
    if not maker or not (operation := _operation(maker.params)) or reach == 0:
        return None
    left, right = (_expanded(x, unknowns, match, reach - 1) for x in maker.inputs)
    if left is None or right is None:
        return None
    if operation is BinaryOperation.MUL:
        return _product(left, right)
    if operation in (BinaryOperation.ADD, BinaryOperation.SUB):
        sign = 1 if operation is BinaryOperation.ADD else -1
        return {powers: left.get(powers, 0) + sign * right.get(powers, 0) for powers in {*left, *right}}
    number = right[0, 0] if right.keys() == {(0, 0)} else 0
    if operation is BinaryOperation.DIV:
        return _product(left, {(0, 0): 1 / number}) if number else None
    return _product(*[left] * int(number)) if number in (2, 3) and len(left) == 1 else None


def _product(*factors: Polynomial) -> Polynomial:
    total: dict[tuple[int, int], float] = defaultdict(float)
    for terms in itertools.product(*(factor.items() for factor in factors)):
        total[sum(x for (x, _), _ in terms), sum(gate for (_, gate), _ in terms)] += math.prod(c for _, c in terms)
    return dict(total)
