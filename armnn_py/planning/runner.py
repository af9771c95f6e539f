"""Runs an optimised graph on a user's arrays, by the plan for their shapes."""

import functools
from collections.abc import Mapping, Sequence

from numpy.typing import ArrayLike

from armnn_py import _native
from armnn_py.errors import ArmnnError, InvalidArgumentError, with_context
from armnn_py.graph.graph import Graph, Tensor
from armnn_py.planning.names import check_names
from armnn_py.planning.plan import Plan, Planner
from armnn_py.program import profiling
from armnn_py.program.arenas import ArenaPool
from armnn_py.system.limits import out_of_memory
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conform import conform
from armnn_py.tensor.dimensions import Shape, is_known, shapes_differ
from armnn_py.tensor.handle import empty, memory_for

_CACHED_PLANS = 32
_LARGEST_SETTING = 16  # elements


class Runner:
    """Several threads may use one at once."""

    def __init__(self, graph: Graph, planner: Planner, ignored_inputs: Sequence[str] = ()) -> None:
        self.graph, self.arenas = graph, ArenaPool()
        self._planner, self._accepted_inputs = planner, [*graph.inputs, *ignored_inputs]
        self._plan = functools.lru_cache(_CACHED_PLANS)(functools.partial(_checked_plan, graph, planner))
        # For the shapes of the latest run: it spares a small model most of the time that `run` would take.
        self._latest_plan: Plan | None = None
        self._shortcut: _native.Shortcut | None = None

    def run(self, inputs: Mapping[str, ArrayLike], out: Mapping[str, Array] | None = None) -> dict[str, Array]:
        try:
            shortcut = self._shortcut
            if shortcut and not profiling.active and (outputs := shortcut.run(inputs, out)) is not None:
                return outputs
            plans, arrays = self.prepare(inputs)
            plan = plans[-1]
            if plan is not self._latest_plan:
                self._latest_plan, self._shortcut = plan, self._shortcut_to(plans, arrays)
            results = self._destinations({} if out is None else out, plan.outputs)
            return dict(zip(self.graph.outputs, self._execute(plans, arrays, results)))
        except MemoryError as error:
            raise out_of_memory(error) from error

    def prepare(self, inputs: Mapping[str, ArrayLike]) -> tuple[list[Plan], list[Array]]:
        """The plans that these inputs lead through, and what the last one reads. All before it have been run."""
        declared = self.graph.inputs
        if (type(inputs) is not dict and not isinstance(inputs, Mapping)) or inputs.keys() != declared.keys():
            check_names("input", inputs, self._accepted_inputs, required=declared)
        arrays = []
        try:
            for name, tensor in declared.items():
                arrays.append(conform(inputs[name], tensor.info.data_type))
        except ArmnnError as error:
            raise with_context(f"input {name!r}", error) from None
        plans = [self._plan(*[array.shape for array in arrays])]
        while (plan := plans[-1]).tail is not None:
            results = self._execute(plans, arrays, [empty(info) for info in plan.outputs])
            plans.append(self._planner.continuation(plan, results[0].tobytes()))
            arrays += results
        return plans, arrays

    def _shortcut_to(self, plans: list[Plan], arrays: list[Array]) -> _native.Shortcut | None:
        """Where only settings such as a sample rate led to the last plan, it serves for as long as they stay."""
        (*earlier, plan), graph = plans, self.graph
        settings = {n: arrays[n] for before in earlier for n in before.read_inputs if n < len(graph.inputs)}
        if plan.program.python_steps or any(array.size > _LARGEST_SETTING for array in settings.values()):
            return None
        inputs, outputs = (
            [(name, info.shape, info.data_type.dtype) for name, info in zip(names, infos)]
            for names, infos in ((graph.inputs, [x.info for x in plan.inputs]), (graph.outputs, plan.outputs))
        )
        contents, handed_on = {n: array.tobytes() for n, array in settings.items()}, arrays[len(inputs) :]
        return _native.Shortcut(plan.program.native, inputs, outputs, contents, handed_on, self.arenas.idle)

    def _execute(self, plans: list[Plan], inputs: list[Array], outputs: list[Array]) -> list[Array]:
        """Runs the last of a run's plans so far."""
        program = plans[-1].program
        arena = self.arenas.borrow(program.scratch_size)
        program.run(inputs, outputs, arena, resumes=len(plans) > 1)
        self.arenas.give_back(arena)
        return outputs

    def _destinations(self, out: Mapping[str, Array], infos: Sequence[TensorInfo]) -> list[Array]:
        check_names("output", out, self.graph.outputs, required=())
        arrays = []
        try:
            for name, info in zip(self.graph.outputs, infos):
                arrays.append(memory_for(info, out[name]) if name in out else empty(info))
        except ArmnnError as error:
            raise with_context(f"output {name!r}", error) from None
        return arrays


def _checked_plan(graph: Graph, planner: Planner, *shapes: Shape) -> Plan:
    sizes: dict[int, int] = {}
    for (name, tensor), shape in zip(graph.inputs.items(), shapes):
        declared = tensor.info.shape
        if shapes_differ(shape, declared):
            raise InvalidArgumentError(f"input {name!r} has shape {shape}; expected {declared}")
        for symbol, size in zip(declared, shape):
            if not is_known(symbol) and sizes.setdefault(symbol, size) != size:
                raise InvalidArgumentError(
                    f"input {name!r} has shape {shape}; expected {declared}, where {symbol} is already {sizes[symbol]}"
                )
    return planner.plan(graph, [Tensor(x.info.with_shape(shape)) for x, shape in zip(graph.inputs.values(), shapes)])
