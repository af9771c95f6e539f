"""The parts that patterns are made of."""

import abc
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from armnn_py.graph.graph import Layer, Tensor
from armnn_py.graph.matcher.match import Match, Search, Ways, adding
from armnn_py.workloads.core import Descriptor
from armnn_py.workloads.core.operator import OPERATORS
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation

D = TypeVar("D", bound=Descriptor)

_COMMUTATIVE = {BinaryOperation[name] for name in ("ADD", "MUL", "MINIMUM", "MAXIMUM", "SQUARED_DIFFERENCE")}


class Pattern(abc.ABC, Generic[D]):
    """Stands for a tensor that a layer with a descriptor of type D makes. A number stands for that constant."""

    @abc.abstractmethod
    def ways(self, search: Search, tensor: Tensor, reader: Layer) -> Ways:
        """The ways in which this input of `reader` matches."""

    def may_end_in(self, params: Descriptor) -> bool:
        """A quick look, which spares most layers a search."""
        return True

    def where(self, need: str, holds: Callable[[Match], object]) -> "Pattern[D]":
        """A condition on this part, its operands, and the parts to its left."""
        return _Where(self, need, lambda match, tensor: holds(match))

    def having(self, need: str, holds: Callable[[D], object]) -> "Pattern[D]":
        """A condition on this layer's descriptor."""
        return self.where(need, lambda match: holds(match.params(self)))

    def giving(self, need: str, holds: Callable[[Tensor], object]) -> "Pattern[D]":
        """A condition on this part's tensor."""
        return _Where(self, need, lambda match, tensor: holds(tensor))

    def __or__(self, other: "Pattern[Any]") -> "Pattern[Any]":
        return _Either((self, other))

    def __add__(self, other: "Operand") -> "Binary":
        return binary(BinaryOperation.ADD, self, other)

    def __sub__(self, other: "Operand") -> "Binary":
        return binary(BinaryOperation.SUB, self, other)

    def __mul__(self, other: "Operand") -> "Binary":
        return binary(BinaryOperation.MUL, self, other)

    def __truediv__(self, other: "Operand") -> "Binary":
        return binary(BinaryOperation.DIV, self, other)

    def __rtruediv__(self, other: float) -> "Binary":
        return binary(BinaryOperation.DIV, other, self)

    def __pow__(self, other: "Operand") -> "Binary":
        return binary(BinaryOperation.POWER, self, other)


Operand = Pattern[Any] | float
Binary = Pattern[ElementwiseBinaryDescriptor]


class Value(Pattern[Any]):
    """Any tensor."""

    def ways(self, search: Search, tensor: Tensor, reader: Layer) -> Ways:
        return adding(search.operands, tensor)


def constant() -> Pattern[Any]:
    return Value().giving("read a constant", lambda tensor: tensor.is_constant)


def number_in(tensor: Tensor) -> float:
    """A single constant's value, or else NaN, which equals nothing."""
    return float(tensor.value.flat[0]) if tensor.info.size == 1 and tensor.value is not None else math.nan


def layer(kinds: type[D] | tuple[type[D], ...], *operands: Operand, commutes: bool = False) -> Pattern[D]:
    """A layer with one output. The operands are its leading inputs."""
    types = kinds if isinstance(kinds, tuple) else (kinds,)

    def names() -> list[str]:
        return sorted(operator.name for kind, operator in OPERATORS.items() if issubclass(kind, types))

    return _Layer(names, lambda params: isinstance(params, types), _patterns(operands), commutes)


def unary(function: ActivationFunction, operand: Operand) -> Pattern[ActivationDescriptor]:
    def is_it(params: Descriptor) -> bool:
        return isinstance(params, ActivationDescriptor) and params.function is function

    return _Layer(lambda: [function.name], is_it, _patterns([operand]))


def binary(operation: BinaryOperation, left: Operand, right: Operand, *, activated_too: bool = False) -> Binary:
    def is_it(params: Descriptor) -> bool:
        return isinstance(params, ElementwiseBinaryDescriptor) and params.operation is operation

    part = _Layer(lambda: [operation.name], is_it, _patterns([left, right]), operation in _COMMUTATIVE)
    return part if activated_too else part.having("have no activation", lambda params: not params.activation)


def reduce(operation: ReduceOperation, operand: Operand) -> Pattern[ReduceDescriptor]:
    def is_it(params: Descriptor) -> bool:
        return isinstance(params, ReduceDescriptor) and params.operation is operation

    return _Layer(lambda: [f"Reduce {operation.name}"], is_it, _patterns([operand]))


def behind(passes: Callable[[Descriptor], object], part: Pattern[Any], most: int) -> Pattern[Any]:
    """The part, or what up to `most` layers of such descriptors make of it. The nearest is tried first."""
    return _Behind(passes, part, most)


def shared(part: Pattern[D]) -> Pattern[D]:
    """Others may read this part's tensors too. Its layers then stay for them."""
    return _Shared(part)


def clue(part: Pattern[D]) -> Pattern[D]:
    """Once this part's last layer is found, the model probably means the pattern, and so a miss is worth reporting."""
    return _Clue(part)


def _patterns(operands: Sequence[Operand]) -> list[Pattern[Any]]:
    return [operand if isinstance(operand, Pattern) else _number(operand) for operand in operands]


def _number(value: float) -> Pattern[Any]:
    return Value().giving(f"read the constant {value:g}", lambda tensor: number_in(tensor) == value)


@dataclass(frozen=True, eq=False, repr=False)
class _Layer(Pattern[Any]):
    names: Callable[[], Sequence[str]]  # asked only for a report, since it imports every operator
    is_it: Callable[[Descriptor], bool]
    operands: Sequence[Pattern[Any]]
    commutes: bool = False

    def may_end_in(self, params: Descriptor) -> bool:
        return self.is_it(params)

    def ways(self, search: Search, tensor: Tensor, reader: Layer) -> Ways:
        found = search.wiring.producers.get(tensor)
        if not found or not self.is_it(found.params) or len(found.outputs) > 1:
            search.fail(reader, "read the result of", self.names)
            return
        for _ in adding(search.layers, found):
            for inputs in (found.inputs, found.inputs[::-1]) if self.commutes else (found.inputs,):
                for _ in search.find_all(self.operands, inputs, found):
                    if search.wiring.may_rewrite(found):
                        yield
                    else:
                        search.fail(found, "not be quantised" if found.is_accelerated else "run on CpuAcc")


@dataclass(frozen=True, eq=False, repr=False)
class _Where(Pattern[D]):
    part: Pattern[D]
    need: str
    holds: Callable[[Match, Tensor], object]

    def may_end_in(self, params: Descriptor) -> bool:
        return self.part.may_end_in(params)

    def ways(self, search: Search, tensor: Tensor, reader: Layer) -> Ways:
        for _ in search.find(self.part, tensor, reader):
            if self.holds(search, tensor):
                yield from adding(search.conditions, self.need)
            else:
                maker = search.wiring.producers.get(tensor)
                search.fail(maker if maker and maker in search.layers else reader, self.need)


@dataclass(frozen=True, eq=False, repr=False)
class _Either(Pattern[Any]):
    parts: Sequence[Pattern[Any]]

    def may_end_in(self, params: Descriptor) -> bool:
        return any(part.may_end_in(params) for part in self.parts)

    def ways(self, search: Search, tensor: Tensor, reader: Layer) -> Ways:
        for part in self.parts:
            yield from search.find(part, tensor, reader)


@dataclass(frozen=True, eq=False, repr=False)
class _Behind(Pattern[Any]):
    passes: Callable[[Descriptor], object]
    part: Pattern[Any]
    most: int

    def ways(self, search: Search, tensor: Tensor, reader: Layer) -> Ways:
        paths: dict[Tensor, list[Layer]] = {tensor: []}
        for source in (queue := [tensor]):
            path = paths[source]
            for _ in adding(search.layers, *path):
                yield from search.find(self.part, source, path[-1] if path else reader)
            if len(path) < self.most and (found := search.producer(source)) and self.passes(found.params):
                further = {x: [*path, found] for x in found.inputs if not x.is_constant and x not in paths}
                paths |= further
                queue += further


@dataclass(frozen=True, eq=False, repr=False)
class _Shared(Pattern[D]):
    part: Pattern[D]

    def ways(self, search: Search, tensor: Tensor, reader: Layer) -> Ways:
        before = len(search.layers)
        for _ in search.find(self.part, tensor, reader):
            yield from adding(search.shared, *search.layers[before:])


@dataclass(frozen=True, eq=False, repr=False)
class _Clue(Pattern[D]):
    part: Pattern[D]

    def ways(self, search: Search, tensor: Tensor, reader: Layer) -> Ways:
        for _ in adding(search.clues, tensor):
            yield from search.find(self.part, tensor, reader)
