"""A network, optimised for its back ends and ready to run."""

import dataclasses
import difflib
import functools
import pickle
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, cast

from numpy.typing import ArrayLike

import armnn_py
from armnn_py import _native, profiling
from armnn_py.backends import WorkloadFactory, workload_factory
from armnn_py.errors import ArmnnError, InvalidArgumentError, UnsupportedError, with_context
from armnn_py.graph import passes
from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.network import Network
from armnn_py.graph.optimizer import Optimizer
from armnn_py.graph.origin import BuiltInCode
from armnn_py.graph.packing import pack_weights
from armnn_py.graph.passes.forbid_winograd import forbid_winograd
from armnn_py.graph.plan import Plan, Planner
from armnn_py.graph.state import port, zeros
from armnn_py.limits import MemoryBudget, out_of_memory
from armnn_py.target import make_target
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conform import conform
from armnn_py.tensor.dimensions import Shape, is_known, shapes_differ
from armnn_py.tensor.handle import empty, memory_for
from armnn_py.workloads.core.arena import ArenaPool

_CACHED_PLANS = 32
_LARGEST_SETTING = 16  # elements


class Model:
    """Runs a network. Several threads may call `run` at once.

    Each layer goes to the first of `backends` that supports it; a fallback is logged as a warning.
    `max_memory` bounds the bytes of the constants and of one run; by default it is the machine's or cgroup's.
    Without `winograd`, convolutions run directly: see docs/convolution.md.
    `inputs` and `outputs` map names to infos, in the model's order.
    """

    def __init__(
        self,
        network: Network,
        threads: int | None = None,
        isa: str | None = None,
        backends: Sequence[str | WorkloadFactory] = ("CpuAcc",),
        *,
        max_memory: int | None = None,
        winograd: bool = True,
    ) -> None:
        if not isinstance(network, Network):
            raise InvalidArgumentError(f"the network is a {type(network).__name__}; expected a Network, or use load")
        if not isinstance(backends, (list, tuple)) or not backends:
            raise InvalidArgumentError(f"backends is {backends!r}; expected a list such as ['CpuAcc', 'CpuRef']")
        target = make_target(isa, threads)
        self.isa, self.threads = target.isa.name, target.threads
        graph = network._graph()
        self.inputs: Mapping[str, TensorInfo] = MappingProxyType({name: x.info for name, x in graph.inputs.items()})
        self._accepted_inputs = [*self.inputs, *sorted(network._ignored_inputs)]
        inferred = {name: y.info for name, y in graph.outputs.items()}
        self.outputs: Mapping[str, TensorInfo] = MappingProxyType(inferred | network._described)
        rewrites = passes.OPTIMIZATIONS if winograd else [forbid_winograd, *passes.OPTIMIZATIONS]
        optimize = Optimizer([workload_factory(backend) for backend in backends], rewrites)
        self._optimizer, self._budget = optimize, MemoryBudget(max_memory)
        with self._budget.applied():
            self._graph = optimize(graph)
            self._graph.check_memory()
        self._planner = Planner(target, optimize, self._budget)
        self._plan = functools.lru_cache(_CACHED_PLANS)(functools.partial(_checked_plan, self._graph, self._planner))
        self._arenas = ArenaPool()
        # For the shapes of the latest run: it spares a small model most of the time that `run` would take.
        self._latest_plan: Plan | None = None
        self._shortcut: _native.Shortcut | None = None
        self._states = {name: state.before.info for name, state in network._states.items()}
        self._carrier: Model | None = None
        if self._states:
            opened = network._with_open_states()
            self._carrier = Model(opened, threads, isa, backends, max_memory=max_memory, winograd=winograd)
        self._origin = network._origin or BuiltInCode(graph)
        # As they were given, so that another machine makes its own choice for what was left open.
        self._options: dict[str, Any] = {"threads": threads, "isa": isa, "backends": optimize.backends}
        self._options |= {"max_memory": max_memory, "winograd": winograd}

    def __reduce__(self) -> tuple[Callable[[str, bytes], "Model"], tuple[str, bytes]]:
        """A pickle holds what the model was made from. The receiver optimises it and packs it for its own CPU."""
        return _unpickled, (armnn_py.__version__, pickle.dumps((self._origin, self._options)))

    def new_state(self) -> dict[str, Array]:
        """The model's state tensors by name, at zero, for `run` to carry on. Empty for a model that has none."""
        return {name: zeros(info) for name, info in self._states.items()}

    def run(
        self,
        inputs: Mapping[str, ArrayLike],
        out: Mapping[str, Array] | None = None,
        state: dict[str, Array] | None = None,
    ) -> dict[str, Array]:
        """The outputs by name: new arrays, except for those that `out` has a contiguous array for.

        State tensors start from zero, or from `state`, whose arrays a run that succeeds replaces with new ones.
        """
        if state is not None:
            return self._run_from(state, inputs, out)
        if (shortcut := self._shortcut) and not profiling.active:
            try:
                if (outputs := shortcut.run(inputs, out)) is not None:
                    return outputs
            except (InvalidArgumentError, MemoryError):
                pass  # The long way gives the better message.
        try:
            return self._plan_and_run(inputs, out)
        except MemoryError as error:
            raise out_of_memory(error) from error

    def _plan_and_run(self, inputs: Mapping[str, ArrayLike], out: Mapping[str, Array] | None) -> dict[str, Array]:
        plans, arrays = self._prepare(inputs)
        plan = plans[-1]
        if plan is not self._latest_plan:
            self._latest_plan, self._shortcut = plan, self._shortcut_to(plans, arrays)
        results = [empty(info) for info in plan.outputs] if out is None else self._destinations(out, plan.outputs)
        try:
            return dict(zip(self.outputs, self._execute(plan, arrays, results)))
        except InvalidArgumentError as error:
            if not str(error).startswith("output "):
                raise
            # The native checks of `out` know the buffers only by number.
            names = {"input": list(self.inputs), "output": list(self.outputs)}
            message = re.sub(r"(input|output) (\d+)", lambda m: f"{m[1]} {names[m[1]][int(m[2])]!r}", str(error))
            raise InvalidArgumentError(message) from None

    def _run_from(
        self, state: dict[str, Array], inputs: Mapping[str, ArrayLike], out: Mapping[str, Array] | None
    ) -> dict[str, Array]:
        if not isinstance(state, dict):
            raise InvalidArgumentError(f"the state is a {type(state).__name__}; expected the dict from new_state")
        check_names("state", state, self._states, required=self._states)
        if self._carrier is None:
            return self.run(inputs, out)
        check_names("input", inputs, self.inputs, required=self.inputs)
        check_names("output", {} if out is None else out, self.outputs, required=())
        outputs = self._carrier.run({**inputs, **{port(name): array for name, array in state.items()}}, out)
        state.update({name: outputs.pop(port(name)) for name in self._states})
        return outputs

    def _prepare(self, inputs: Mapping[str, ArrayLike]) -> tuple[list[Plan], list[Array]]:
        """The plans that these inputs lead through, and what the last one reads. All before it have been run."""
        if (type(inputs) is not dict and not isinstance(inputs, Mapping)) or inputs.keys() != self.inputs.keys():
            check_names("input", inputs, self._accepted_inputs, required=self.inputs)
        arrays = []
        try:
            for name, info in self.inputs.items():
                arrays.append(conform(inputs[name], info.data_type))
        except ArmnnError as error:
            raise with_context(f"input {name!r}", error) from None
        plans = [self._plan(*[array.shape for array in arrays])]
        while (plan := plans[-1]).tail is not None:
            results = self._execute(plan, arrays, [empty(info) for info in plan.outputs])
            plans.append(self._planner.continuation(plan, results[0].tobytes()))
            arrays += results
        return plans, arrays

    def _also_output(self, tensors: Mapping[str, Tensor]) -> None:
        """Before the first run, makes outputs of tensors of the optimised graph. That changes no layer."""
        self._graph = dataclasses.replace(self._graph, outputs={**self._graph.outputs, **tensors})
        self.outputs = MappingProxyType({name: y.info for name, y in self._graph.outputs.items()})
        self._plan = functools.lru_cache(1)(functools.partial(_checked_plan, self._graph, self._planner))

    def _pack_weights(self) -> None:
        """Before the first run. It saves memory once the network is gone."""
        with self._budget.applied(), _native.StandardFloatMode():
            pack_weights(cast(list[Layer], self._graph.layers))

    def _shortcut_to(self, plans: list[Plan], arrays: list[Array]) -> _native.Shortcut | None:
        """Where only settings such as a sample rate led to the last plan, it serves for as long as they stay."""
        *earlier, plan = plans
        settings = {n: arrays[n] for before in earlier for n in before.read_inputs if n < len(self.inputs)}
        if plan.program.native is None or any(array.size > _LARGEST_SETTING for array in settings.values()):
            return None
        inputs, outputs = (
            [(name, info.shape, info.data_type.dtype) for name, info in zip(names, infos)]
            for names, infos in ((self.inputs, [x.info for x in plan.inputs]), (self.outputs, plan.outputs))
        )
        contents, handed_on = {n: array.tobytes() for n, array in settings.items()}, arrays[len(inputs) :]
        return _native.Shortcut(plan.program.native, inputs, outputs, contents, handed_on, self._arenas.idle)

    def _execute(self, plan: Plan, inputs: list[Array], outputs: list[Array]) -> list[Array]:
        arena = self._arenas.borrow(plan.program.scratch_size)
        plan.program.run(inputs, outputs, arena)
        self._arenas.give_back(arena)
        return outputs

    def _destinations(self, out: Mapping[str, Array], infos: Sequence[TensorInfo]) -> list[Array]:
        if type(out) is not dict or out.keys() != self.outputs.keys():
            check_names("output", out, self.outputs, required=())
        arrays = []
        try:
            for name, info in zip(self.outputs, infos):
                arrays.append(memory_for(info, out[name]) if name in out else empty(info))
        except ArmnnError as error:
            raise with_context(f"output {name!r}", error) from None
        return arrays


def _unpickled(version: str, content: bytes) -> Model:
    """Every release keeps this name and signature, so that it can refuse the pickles of the others."""
    if version != armnn_py.__version__:
        raise UnsupportedError(
            f"the model was pickled by armnn_py {version}, and this is {armnn_py.__version__}, whose bits may differ;"
            " install one version everywhere, or load the model's file"
        )
    origin, options = pickle.loads(content)
    with MemoryBudget(options["max_memory"]).applied():
        network = origin.network()
    return Model(network, **options)


def check_names(role: str, given: object, known: Collection[str], required: Collection[str]) -> None:
    listing = f"the model's {role}s are {', '.join(map(repr, known)) or 'none'}"
    if not isinstance(given, Mapping):
        raise InvalidArgumentError(f"the {role}s came as a {type(given).__name__}; expected a dict by name: {listing}")
    for name in given:
        if name not in known:
            hint = "".join(f" (did you mean {near!r}?)" for near in difflib.get_close_matches(str(name), known, 1))
            raise InvalidArgumentError(f"there is no {role} {name!r}{hint}; {listing}")
    for name in required:
        if name not in given:
            raise InvalidArgumentError(f"{role} {name!r} is missing; {listing}")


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
