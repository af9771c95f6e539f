"""Turns a graph into programs, for one set of input shapes."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py import _native
from armnn_py.errors import ArmnnError, in_layer
from armnn_py.graph.graph import Graph, Tensor
from armnn_py.graph.optimizer import Optimizer
from armnn_py.planning.specialize import specialize
from armnn_py.program import Program, ProgramBuilder, Slot
from armnn_py.program.constants import DerivedConstants
from armnn_py.program.recipe import Recipe, Work
from armnn_py.system.limits import MemoryBudget, check_room
from armnn_py.tensor import TensorInfo

_CACHED_CONTINUATIONS = 256


@dataclass(frozen=True, eq=False)
class Plan:
    """With a `tail`, the plan ends early, where planning needed a value: its first output."""

    program: Program
    outputs: Sequence[TensorInfo]
    inputs: Sequence[Tensor]
    tail: Graph | None
    read_inputs: frozenset[int]  # the numbers of those whose contents the outputs depend on


class Planner:
    """Makes one model's plans, which share its packed weights."""

    def __init__(self, target: _native.Target, optimizer: Optimizer, budget: MemoryBudget) -> None:
        self.target, self.optimizer, self.budget, self.derived = target, optimizer, budget, DerivedConstants()
        # Neither refers to the planner, so that a model's memory is freed without a garbage collection.
        self.plan = functools.partial(_plan, target, optimizer, budget, self.derived)
        # The plan that follows another, given the bytes of the value. It reads that one's inputs, then its outputs.
        self.continuation = functools.lru_cache(_CACHED_CONTINUATIONS)(functools.partial(_continuation, self.plan))


def _continuation(plan: Callable[[Graph, Sequence[Tensor]], Plan], before: Plan, content: bytes) -> Plan:
    assert before.tail is not None
    info, *others = before.outputs
    value = np.frombuffer(content, info.data_type.dtype).reshape(info.shape)
    return plan(before.tail, [*before.inputs, Tensor(info, value), *map(Tensor, others)])


def _plan(
    target: _native.Target,
    optimizer: Optimizer,
    budget: MemoryBudget,
    derived: DerivedConstants,
    graph: Graph,
    inputs: Sequence[Tensor],
) -> Plan:
    with _native.StandardFloatMode(), budget.applied():
        head, tail = specialize(graph, inputs, optimizer)
        head.check_memory()
        program = Program(recipe_for(head, ProgramBuilder(target, derived)), target, derived)
        check_room("a run", program.scratch_size + sum(y.info.nbytes for y in head.outputs.values()))
    readers = head.reader_counts()
    read_inputs = frozenset(number for number, tensor in enumerate(inputs) if tensor in readers)
    return Plan(program, [y.info.with_shape(y.info.shape) for y in head.outputs.values()], inputs, tail, read_inputs)


def recipe_for(graph: Graph, program: ProgramBuilder) -> Recipe:
    """Of a graph with real sizes."""
    given = [(tensor, program.input(tensor.info, name)) for name, tensor in graph.inputs.items()]
    slots = {tensor: slot for tensor, slot in given if tensor.value is None}
    results = [(name, y, program.output(y.info.with_shape(y.info.shape), name)) for name, y in graph.outputs.items()]
    # A layer writes straight into the caller's array.
    destinations = {tensor: slot for _, tensor, slot in results}

    def slot_of(tensor: Tensor) -> Slot:
        if tensor.value is not None and tensor not in slots:
            slots[tensor] = program.constant(tensor.value, tensor.info)
        return slots[tensor]

    for layer in graph.layers:
        outputs = [destinations.get(tensor) or program.temporary(tensor.info) for tensor in layer.outputs]
        slots.update(zip(layer.outputs, outputs))
        try:
            workload, inputs = layer.backend.workloads[type(layer.params)], list(map(slot_of, layer.inputs))
            workload.add_to(program, layer.params, inputs, outputs, layer.name, layer.backend.name)
        except ArmnnError as error:
            raise in_layer(str(layer), error) from None
    for name, tensor, slot in results:
        if slot_of(tensor) is not slot:
            program.begin(Work("CopyMemGenericWorkload", name), outputs=[slot])
            program.forward(slot_of(tensor), slot)
    return program.recipe(name_steps=True)
