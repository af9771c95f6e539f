"""Finds GELU, SiLU and hard swish where they are written out: x times a gate that depends on x alone.

Exporters order the factors and terms in many ways, so the arithmetic is multiplied out and compared as a polynomial.
"""

import dataclasses
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.tensor import DataType
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction, arguments_of
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor

# Coefficients, by the powers of x and of the gate.
Polynomial = Mapping[tuple[int, int], float]
Producers = Mapping[Tensor, Layer]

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


def fuse_gated_activations(graph: Graph) -> Graph:
    """Only the last layer is replaced, so whatever else reads the steps before it still finds them."""
    producers = {y: layer for y, layer in graph.producers().items() if layer.is_fusible}
    return graph.with_layers([_fused(layer, producers) or layer for layer in graph.layers])


def _fused(last: Layer, producers: Producers) -> Layer | None:
    result = last.outputs[0]
    tolerance = _TOLERANCES.get(result.info.data_type)
    if _operation(producers.get(result)) not in _PRODUCTS or tolerance is None:
        return None
    for gated in _sources(result, producers):
        gate = producers.get(gated)
        if not gate or not isinstance(gate.params, ActivationDescriptor) or gate.params.function not in _GATES:
            continue
        for x in _sources(gate.inputs[0], producers):
            gate_input = _expanded(gate.inputs[0], {x: _X}, producers)
            product = gate_input and _expanded(result, {x: _X, gated: {(0, 1): 1}}, producers)
            params = gate_input and product and _activation(gate.params, gate_input, product, tolerance)
            # A constant of one element may still have added axes.
            if params and x.info.rank == result.info.rank:
                return dataclasses.replace(last, params=params, inputs=[x])
    return None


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


def _operation(layer: Layer | None) -> BinaryOperation | None:
    """The layer's operation, if it is plain arithmetic."""
    params = layer.params if layer else None
    is_plain = isinstance(params, ElementwiseBinaryDescriptor) and params.activation is None
    return params.operation if is_plain and params.operation in _ARITHMETIC else None  # type: ignore[union-attr]


def _sources(tensor: Tensor, producers: Producers) -> Iterator[Tensor]:
    """The tensor and those that arithmetic makes it from, nearest first."""
    level = [tensor]
    for _ in range(_REACH + 1):
        yield from level
        makers = (producers[y] for y in level if _operation(producers.get(y)))
        level = list(dict.fromkeys(x for layer in makers for x in layer.inputs if x.value is None))


def _expanded(
    tensor: Tensor, unknowns: Mapping[Tensor, Polynomial], producers: Producers, reach: int = _REACH
) -> Polynomial | None:
    """The tensor as a polynomial in the unknowns, if it is one."""
    if tensor in unknowns:
        return unknowns[tensor]
    if tensor.value is not None:
        number = float(tensor.value.item()) if tensor.value.size == 1 else math.nan
        return {(0, 0): number} if math.isfinite(number) else None
    operation = _operation(producers.get(tensor))
    if operation is None or reach == 0:
        return None
    left, right = (_expanded(x, unknowns, producers, reach - 1) for x in producers[tensor].inputs)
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
