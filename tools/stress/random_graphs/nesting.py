"""Puts a whole graph inside If, Loop or Scan, or behind sizes from the data. Its results must stay the same."""

import itertools
import random
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper

from armnn_py.tensor import Array

Arrays = Mapping[str, Array]
# The first in which Scan has no batch, and Compress takes a negative axis.
OLDEST_OPSET = 11


class _Nest:
    """A graph's nodes with the names that they read and give. Each method moves them inside something."""

    def __init__(self, model: onnx.ModelProto, inputs: Arrays, choices: random.Random) -> None:
        self.graph, self.inputs, self._choices, self._numbers = model.graph, dict(inputs), choices, itertools.count()
        self.nodes, self.reads = list(model.graph.node), list(inputs)
        self.results, self._arrays = [y.name for y in model.graph.output], list(inputs.values())
        self._types = [y.type.tensor_type.elem_type for y in model.graph.output]

    def names(self, count: int) -> list[str]:
        return [f"nest{next(self._numbers)}" for _ in range(count)]

    def _given(self, value: object) -> str:
        [name], array = self.names(1), np.asarray(value)
        self.inputs[name] = array
        self.graph.input.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
        )
        return name

    def _constant(self, value: object) -> str:
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name := self.names(1)[0]))
        return name

    def _body(self, inputs: Sequence[str], more: Sequence[onnx.NodeProto], outputs: Sequence[str]) -> onnx.GraphProto:
        reads, gives = ([onnx.ValueInfoProto(name=name) for name in side] for side in (inputs, outputs))
        return helper.make_graph([*self.nodes, *more], "body", reads, gives)

    def _node(self, op_type: str, inputs: Sequence[str], count: int = 1, **attributes: object) -> list[str]:
        self.nodes.append(helper.make_node(op_type, inputs, outputs := self.names(count), **attributes))  # type: ignore[arg-type]
        return outputs

    def in_branch(self) -> None:
        """The other branch gives other shapes."""
        others = self.names(len(self.results))
        zeros = (
            np.zeros([2] * self._choices.randrange(3), helper.tensor_dtype_to_np_dtype(kind)) for kind in self._types
        )
        fills = [helper.make_node("Identity", [self._constant(zero)], [name]) for zero, name in zip(zeros, others)]
        taken, self.nodes, is_then = self._body([], [], self.results), [], self._choices.random() < 0.5
        branches = [self._body([], fills, others), taken]
        sides = {"then_branch": branches[is_then], "else_branch": branches[not is_then]}
        self.results = self._node("If", [self._given(is_then)], len(self.results), **sides)

    def in_loop(self) -> None:
        """Each round starts from what the last one passed on, and its results replace those of the round before."""
        number, condition, goes_on, *passed = self.names(3 + len(self.reads))
        count, unused = self._choices.randint(1, 3), self.names(len(self.results))
        more = [helper.make_node("Less", [number, self._constant(count - 1)], [goes_on])]
        more += [helper.make_node("Identity", [x], [y]) for x, y in zip(self.reads, passed)]
        body = self._body([number, condition, *self.reads, *unused], more, [goes_on, *passed, *self.results])
        empty = [self._constant(np.zeros(0, helper.tensor_dtype_to_np_dtype(kind))) for kind in self._types]
        self.nodes, self.reads = [], self.names(len(self.reads))
        operands = [self._given(5), self._constant(True), *self.reads, *empty]
        self.results = self._node("Loop", operands, len(passed) + len(unused), body=body)[len(passed) :]

    def in_scan(self) -> None:
        """The inputs are its states, and the last row of each stack is taken."""
        step, *passed = self.names(1 + len(self.reads))
        more = [helper.make_node("Identity", [x], [y]) for x, y in zip(self.reads, passed)]
        body, count = self._body([*self.reads, step], more, [*passed, *self.results]), len(self.results)
        self.nodes, self.reads = [], self.names(len(self.reads))
        operands = [*self.reads, self._constant(np.zeros(2, np.float32))]
        stacks = self._node("Scan", operands, len(passed) + count, body=body, num_scan_inputs=1)[len(passed) :]
        self.results = [self._node("Gather", [y, self._constant(1)])[0] for y in stacks]

    def behind_data(self) -> None:
        """A mask that keeps everything makes one size of an input late."""
        for number, array in enumerate(self._arrays):
            if array.ndim and self._choices.random() < 0.5:
                axis, [outer] = self._choices.randrange(array.ndim), self.names(1)
                mask = self._given(np.ones(array.shape[axis], bool))
                self.nodes.insert(0, helper.make_node("Compress", [outer, mask], [self.reads[number]], axis=axis))
                self.reads[number] = outer


def nested(content: bytes, inputs: Arrays, choices: random.Random) -> tuple[bytes, dict[str, Array], str]:
    """The model, its inputs, and what was done to it."""
    model = onnx.load_model_from_string(content)
    nest, original = _Nest(model, inputs, choices), list(inputs)
    ways: list[Callable[[], None]] = [nest.in_branch, nest.in_loop, nest.in_scan, nest.behind_data]
    chosen = choices.choices(ways, k=choices.randint(1, 3))
    for way in chosen:
        way()
    renamed = dict(zip(original, nest.reads))
    for value in model.graph.input:
        value.name = renamed.get(value.name, value.name)
    del model.graph.node[:], model.graph.output[:]
    model.graph.node.extend(nest.nodes)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in nest.results)
    arrays = {renamed.get(name, name): array for name, array in nest.inputs.items()}
    return model.SerializeToString(), arrays, ", then ".join(way.__name__ for way in chosen)
