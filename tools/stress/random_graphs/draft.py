"""A graph under construction. ONNX's own schemas say whether a node is valid, and what it gives."""

import math
import random
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import onnx
from onnx import helper, numpy_helper

from armnn_py.tensor import Array

Item = TypeVar("Item")
FLOATS = ("float32",) * 12 + ("float16",)
INTEGERS = ("int32", "int64", "int32", "int64", "int8", "uint8", "int16", "uint16", "uint32", "uint64")
NUMBERS = FLOATS * 2 + INTEGERS
ALL_TYPES = (*NUMBERS, "bool", "bool")
# Most are small or odd, and some lie around a vector's length.
_SIZES, _LARGE_SIZES = (*[1, 2, 3, 4] * 3, 5, 6, 7, 8, 9, 16, 17, 33), (16, 19, 24, 32, 47, 64, 130)
_NEWEST_OPSET = min(29, onnx.defs.onnx_opset_version())
_SPECIALS = (np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-40, -1e-45, 6e-8)


class Misfit(Exception):
    """The node would not be valid here."""


class Value(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: str

    @property
    def rank(self) -> int:
        return len(self.shape)


Recipe = Callable[["Draft"], object]
RECIPES: dict[Recipe, float] = {}


def recipe(weight: float = 1) -> Callable[[Recipe], Recipe]:
    """Registers a function that adds a node, or a few that a pass should recognise."""

    def register(function: Recipe) -> Recipe:
        RECIPES[function] = weight
        return function

    return register


def declared(name: str, shape: Iterable[int | str | None] | None, dtype: object) -> onnx.ValueInfoProto:
    element_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))  # type: ignore[call-overload]
    return helper.make_tensor_value_info(name, element_type, None if shape is None else list(shape))


class Draft:
    def __init__(self, seed: int, is_large: bool) -> None:
        self.random, self._numbers = random.Random(seed), np.random.default_rng(seed)
        self.opset = self.one_of(9, 10, 11, 12, 13, 14, 16, 17, 18, 19, 20, 21, 21, 22, 23, 23, 24, 24, _NEWEST_OPSET)
        self.is_large, self._has_specials, self._has_open_sizes = is_large, self.chance(0.3), self.chance(0.4)
        self._most_elements = 40_000 if is_large else 1500
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: dict[str, Array] = {}
        self.constants: dict[str, Array] = {}
        self.outputs: list[str] = []
        self.declarations: dict[str, onnx.ValueInfoProto] = {}
        self._pool: list[Value] = []

    def chance(self, probability: float = 0.5) -> bool:
        return self.random.random() < probability

    def one_of(self, *items: Item) -> Item:
        if not items:
            raise Misfit
        return self.random.choice(items)

    def numbers(self, count: int, lowest: int, highest: int) -> list[int]:
        return [self.random.randint(lowest, highest) for _ in range(count)]

    def sometimes(self, **attributes: object) -> dict[str, Any]:
        return {name: value for name, value in attributes.items() if self.chance()}

    def axis(self, rank: int) -> int:
        return int(self.one_of(*range(-rank if self.opset >= 11 else 0, rank)))

    def axes(self, rank: int) -> list[int]:
        chosen = self.random.sample(range(rank), self.one_of(*range(1, rank + 1)))
        return [axis - rank * (self.opset >= 11 and self.chance(0.3)) for axis in chosen]

    def size(self) -> int:
        return (
            self.one_of(16, 19, 24, 32, 47, 64, 130)
            if self.is_large
            else self.one_of(*[1, 2, 3, 4] * 3, 5, 6, 7, 8, 9, 16, 17, 33)
        )

    def shape(self, rank: int) -> list[int]:
        sizes = [0 if self.chance(0.015) else self.size() for _ in range(rank)]
        while math.prod(sizes) > self._most_elements // 2:
            axis = self.random.randrange(rank)
            sizes[axis] = sizes[axis] // 3 + 1
        return sizes

    def array(self, shape: Sequence[int], dtype: str, low: float = -2, high: float = 2) -> Array:
        """Uniform floats, or integers from `low` up to but without `high`."""
        if math.prod(shape) > 2 * self._most_elements:
            raise Misfit
        values = self._numbers.random(tuple(shape)) * (high - low) + low
        return np.array(values if dtype in FLOATS else np.floor(values).astype(np.int64)).astype(dtype)

    def data(self, shape: Sequence[int], dtype: str) -> Array:
        """With ties, the ends of an integer type, and in some graphs NaN, infinities, zeros and denormals."""
        if dtype == "bool":
            return self.array(shape, dtype, 0, 2)
        if dtype in INTEGERS:
            limits = np.iinfo(dtype)
            values, rare = self.array(shape, dtype, max(limits.min, -9), 10), np.array([limits.min, limits.max], dtype)
        else:
            values = self.array(shape, dtype) if self.chance(0.8) else np.rint(self.array(shape, dtype) * 3) / 2
            values, rare = np.array(values), np.array(_SPECIALS).astype(dtype)
        if self._has_specials and values.size:
            for _ in range(self.one_of(1, 2, 3, 8)):
                values.flat[self.random.randrange(values.size)] = self.one_of(*rare)
        return values

    def given(self, array: Array, as_input: float = 0.15) -> Value:
        """A constant, or with that probability an input."""
        name, is_input = f"t{len(self.declarations)}", self.chance(as_input)
        (self.inputs if is_input else self.constants)[name] = array
        self.declarations[name] = declared(name, array.shape, array.dtype)
        return Value(name, array.shape, array.dtype.name)

    def pick(self, types: Sequence[str] = FLOATS, ranks: Sequence[int] = range(6)) -> Value:
        """Mostly the latest result that fits, else an earlier tensor or a new one."""
        fitting = [value for value in self._pool if value.dtype in types and value.rank in ranks]
        if fitting and self.chance(0.92):
            return fitting[-1] if self.chance(0.7) else self.one_of(*fitting)
        rank = 4 if 4 in ranks and self.chance(0.3) else self.one_of(*ranks)
        self._pool.append(self.given(self.data(self.shape(rank), self.one_of(*types)), as_input=0.92))
        return self._pool[-1]

    def like(self, shape: Sequence[int], dtype: str) -> Value:
        fitting = [value for value in self._pool if (value.shape, value.dtype) == (tuple(shape), dtype)]
        return self.one_of(*fitting) if fitting and self.chance(0.6) else self.given(self.data(shape, dtype), 0.3)

    def broadcasting(self, shape: Sequence[int], may_grow: bool = True) -> list[int]:
        if self.chance(0.4):
            return list(shape)
        sizes = [1 if self.chance() else self.one_of(1, 3) if size == 1 and may_grow else size for size in shape]
        return sizes[self.random.randint(0, len(sizes)) :] if self.chance() else sizes

    def add(self, op_type: str, *inputs: Value | Array | None, **named: Any) -> Value:
        return self.add_with_outputs(1, op_type, *inputs, **named)[0]

    def add_with_outputs(self, count: int, op_type: str, *inputs: Value | Array | None, **named: Any) -> list[Value]:
        """Each keyword is an attribute or an input, whichever this opset makes it."""
        if not onnx.defs.has(op_type, self.opset):
            raise Misfit
        schema = onnx.defs.get_schema(op_type, self.opset)
        operands = [*inputs, *(named.pop(formal.name, None) for formal in schema.inputs[len(inputs) :])]
        while operands and operands[-1] is None:
            operands.pop()
        sources = [
            "" if x is None else (x if isinstance(x, Value) else self.given(np.asarray(x))).name for x in operands
        ]
        attributes = {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in named.items()}
        names = [f"t{len(self.declarations) + index}" for index in range(count)]
        known = {**self.inputs, **self.constants}
        parameters = {name: numpy_helper.from_array(known[name]) for name in sources if name in known}
        try:
            node = helper.make_node(op_type, sources, names, **attributes)
            types = {name: value.type for name, value in self.declarations.items() if name in names_read(node)}
            found = onnx.shape_inference.infer_node_outputs(schema, node, types, parameters, None, self._opsets())
        except (ValueError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
            raise Misfit from None
        return self._record(node, [found.get(name, onnx.TypeProto()) for name in names])

    def _name_of(self, operand: Value | Array | None) -> str:
        if operand is None:
            return ""
        return (operand if isinstance(operand, Value) else self.given(np.asarray(operand))).name

    def _record(self, node: onnx.NodeProto, types: Sequence[onnx.TypeProto]) -> list[Value]:
        results = []
        for name, found in zip(node.output, (proto.tensor_type for proto in types)):
            shape = tuple(size.dim_value if size.HasField("dim_value") else -1 for size in found.shape.dim)
            if not found.HasField("shape") or len(shape) > 7 or math.prod(shape) > self._most_elements:
                raise Misfit
            results.append(Value(name, shape, helper.tensor_dtype_to_np_dtype(found.elem_type).name))
        self.nodes.append(node)
        self.declarations.update({name: helper.make_value_info(name, proto) for name, proto in zip(node.output, types)})
        self._pool += [value for value in results if min(value.shape, default=0) >= 0]
        return results

    def finish(self) -> None:
        """Chooses the outputs, which leaves some nodes dead, and opens some of the inputs' sizes."""
        read = {name for node in self.nodes for name in names_read(node)}
        results = [name for node in self.nodes for name in node.output]
        self.outputs = [name for name in results[:-1] if self.chance(0.08 if name in read else 0.85)] + results[-1:]
        self.inputs = {name: array for name, array in self.inputs.items() if name in read}
        for name, array in self.inputs.items():
            if self._has_open_sizes and array.dtype != np.int64:
                sizes = (self.one_of(size, size, None, f"n{size}") for size in array.shape)
                self.declarations[name] = declared(name, sizes, array.dtype)

    def model(self) -> bytes:
        return self.model_of(self.nodes, self.outputs)

    def model_of(
        self, nodes: Sequence[onnx.NodeProto], outputs: Iterable[str], inputs: Mapping[str, Array] | None = None
    ) -> bytes:
        """With the graph's own inputs, unless others are given."""
        read: Container[str] = {name for node in nodes for name in names_read(node)}
        graph = helper.make_graph(
            nodes,
            "random",
            [self.declarations[name] for name in self.inputs]
            if inputs is None
            else [declared(name, array.shape, array.dtype) for name, array in inputs.items()],
            [self.declarations[name] for name in outputs],
            [numpy_helper.from_array(array, name) for name, array in self.constants.items() if name in read],
        )
        return bytes(helper.make_model(graph, ir_version=10, opset_imports=self._opsets()).SerializeToString())

    def _opsets(self) -> list[onnx.OperatorSetIdProto]:
        return [helper.make_opsetid("", self.opset)]


def names_read(node: onnx.NodeProto) -> list[str]:
    inner = (name for attribute in node.attribute for child in attribute.g.node for name in child.input)
    return [name for name in (*node.input, *inner) if name]
