"""Turns an optimised graph into one program, which serves all sizes."""

import dataclasses
from collections.abc import Mapping, Sequence

from armnn_py import _native
from armnn_py.errors import ArmnnError, InvalidArgumentError, in_layer
from armnn_py.graph.control import Branch, Control, Deferred, ReadSizes, Repeat, Sizes
from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.optimizer import Optimizer
from armnn_py.planning.checks import Checks
from armnn_py.planning.late import add_deferred, add_late
from armnn_py.planning.runner import Runner
from armnn_py.program import Program, ProgramBuilder, Slot, specs
from armnn_py.program.constants import DerivedConstants
from armnn_py.program.recipe import Recipe, Work
from armnn_py.program.steps import Label
from armnn_py.system.limits import MemoryBudget
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.conditions import Condition
from armnn_py.tensor.dimensions import Unsettled, equal, is_known, variable
from armnn_py.workloads.core import Descriptor, WorkloadInfo

_SIZE_TYPES = {
    DataType.INT32: specs.ElementType.INT32,
    DataType.INT64: specs.ElementType.INT64,
    DataType.BOOL: specs.ElementType.BOOLEAN,
}


@dataclasses.dataclass(frozen=True)
class Planner:
    """What all of one model's programs share."""

    target: _native.Target
    optimizer: Optimizer
    budget: MemoryBudget
    derived: DerivedConstants = dataclasses.field(default_factory=DerivedConstants)

    def recipe(self, graph: Graph) -> Recipe:
        """It empties the graph's list of layers as it goes, so that each weight can be freed once it is packed."""
        with _native.StandardFloatMode(), self.budget.applied():
            program = ProgramBuilder(self.target, self.derived)
            inputs = [program.input(x.info, name) for name, x in graph.inputs.items()]
            updated = {name: list(graph.inputs).index(source) for name, source in graph.updates.items()}
            outputs = {
                name: program.output(
                    y.info.with_shape(y.info.shape), name, graph.ranks.get(name), updated.get(name, -1)
                )
                for name, y in graph.outputs.items()
            }
            writer = _Writer(self, program, Checks(program), graph, inputs)
            writer.add_layers(outputs)
            writer.copy_outputs(outputs)
            return program.recipe(name_steps=True, definitions=graph.definitions)

    def runner(self, graph: Graph) -> Runner:
        recipe = self.recipe(graph)
        with self.budget.applied():
            return Runner(Program(recipe, self.target), graph)


class _Writer:
    """Adds the steps of a model's graph, or of a branch."""

    def __init__(
        self, planner: Planner, program: ProgramBuilder, checks: Checks, graph: Graph, inputs: Sequence[Slot]
    ) -> None:
        self._planner, self._program, self._checks, self._graph = planner, program, checks, graph
        self._slots = dict(zip(graph.inputs.values(), inputs))
        self._checked: set[tuple[Descriptor, WorkloadInfo]] = set()  # Models repeat their blocks.

    def add_layers(self, destinations: Mapping[str, Slot]) -> None:
        """A layer writes straight into the destination of an output, where that has one."""
        placed = {self._graph.outputs[name]: slot for name, slot in destinations.items()}
        self._graph.check_memory()
        self._checks.add(self._graph.conditions)
        layers = self._graph.layers
        layers.reverse()
        while layers:
            layer = layers.pop()
            is_shared = isinstance(layer.params, Branch)
            outputs = [placed.get(y) or self._program.temporary(y.info, is_shared) for y in layer.outputs]
            self._slots.update(zip(layer.outputs, outputs))
            try:
                self._add(layer, list(map(self._slot_of, layer.inputs)), outputs)
            except ArmnnError as error:
                if not (self._checks.is_in_branch and isinstance(error, InvalidArgumentError)):
                    raise in_layer(str(layer), error) from None
                # It is an error only if a run gets here.
                self._program.abandon()
                self._checks.add([Condition.of(False, str(layer), error.__str__)])

    def copy_outputs(self, destinations: Mapping[str, Slot]) -> None:
        """Fills those that no layer has written."""
        for name, slot in destinations.items():
            if (source := self._slot_of(self._graph.outputs[name])) is not slot:
                self._program.begin(Work("CopyMemGenericWorkload", name), outputs=[slot])
                self._program.copy_bytes(source, slot)

    def _slot_of(self, tensor: Tensor) -> Slot:
        return self._slots[tensor] if tensor.value is None else self._program.constant(tensor.value, tensor.info)

    def _add(self, layer: Layer, inputs: Sequence[Slot], outputs: Sequence[Slot]) -> None:
        program = self._program
        match params := layer.params:
            case Sizes():
                program.begin(Work("SizesWorkload", layer.name), outputs=outputs)
                spec = specs.WriteSizesSpec(type=_SIZE_TYPES[outputs[0].info.data_type], values=params.values)
                program.add(spec, [], outputs)
            case ReadSizes():
                program.read_sizes(inputs[0], params.variables)
            case Branch():
                self._add_branch(params, inputs, outputs)
            case Repeat():
                self._add_loop(params, inputs, outputs)
            case Deferred():
                add_deferred(program, layer, params, inputs, outputs, self._planner.runner, self._planner.optimizer)
            case _:
                self._add_workload(layer, inputs, outputs)
        if isinstance(params, Control) and params.variables:
            self._checks.have(params.variables)

    def _add_workload(self, layer: Layer, inputs: Sequence[Slot], outputs: Sequence[Slot]) -> None:
        workload = layer.backend.workloads[type(layer.params)]
        info = WorkloadInfo([x.info for x in inputs], [y.info for y in outputs])
        is_fixed = all(is_known(*x.shape) for x in (*info.inputs, *info.outputs)) and not layer.params.open_sizes()
        if is_fixed or layer.is_accelerated:
            try:
                with self._checks.noting(str(layer)):
                    workload.add_to(self._program, layer.params, inputs, outputs, layer.name, layer.backend.name)
                    # A fused layer may ask more of the sizes than those that it stands for did.
                    if not is_fixed and (layer.params, info) not in self._checked:
                        workload.check(layer.params, info)
                        self._checked.add((layer.params, info))
                return
            except Unsettled:
                self._program.abandon()
        add_late(self._program, layer, inputs, outputs, self._planner.runner, self._planner.optimizer)

    def _add_branch(self, params: Branch, inputs: Sequence[Slot], outputs: Sequence[Slot]) -> None:
        program, end = self._program, Label()
        for case in params.cases:
            after = Label()
            if case is not params.cases[-1]:
                program.jump(after, equal(case.condition, 0))
            results = zip(case.graph.outputs.items(), outputs)
            destinations = {name: slot.viewed_as(y.info.with_shape(y.info.shape)) for (name, y), slot in results}
            writer = _Writer(self._planner, program, self._checks.inner(), case.graph, inputs)
            # An output whose size is one of the layer's variables has no memory until that is set.
            writer.add_layers({} if case.values else destinations)
            program.assign(case.values)
            writer.copy_outputs(destinations)
            # Also after the last case, or conditions that no step of it follows would hold for all cases.
            program.jump(end)
            program.place(after)
        program.place(end)

    def _add_loop(self, params: Repeat, inputs: Sequence[Slot], outputs: Sequence[Slot]) -> None:
        program, head, end, count = self._program, Label(), Label(), len(outputs)
        # Where a carried tensor's bytes vary, its memory has a variable of its own, which is set ahead of the rest.
        rooms = {n: variable(is_late=True) for n, y in enumerate(outputs) if not is_known(y.info.nbytes)}
        states = [
            program.temporary(TensorInfo([rooms.get(n, y.info.nbytes)], DataType.UINT8), is_shared=True).viewed_as(
                y.info
            )
            for n, y in enumerate(outputs)
        ]

        def carry(sources: Sequence[Slot], offsets: Sequence[int], values: Mapping[int, int]) -> None:
            program.assign({**values, **{room: offsets[n] + sources[n].info.nbytes for n, room in rooms.items()}})
            for source, state, offset in zip(sources, states, offsets):
                program.begin(Work(""))
                program.copy_bytes(source, state.viewed_as(source.info, offset))

        carry(inputs[:count], [0] * count, params.first)
        program.place(head)
        program.jump(end, equal(params.goes_on, 0))
        checks = self._checks.inner()
        checks.have(params.variables)
        # A result has memory of its own until the round is over, since it may be another carried tensor.
        results = {name: program.temporary(y.info, is_shared=True) for name, y in params.body.outputs.items()}
        writer = _Writer(self._planner, program, checks, params.body, [*states, *inputs[count:]])
        writer.add_layers(results)
        writer.copy_outputs(results)
        carry(
            list(results.values()), [x.info.nbytes if appends else 0 for x, appends in zip(states, params.appends)], {}
        )
        program.jump(head, values=params.following)
        program.place(end)
        for state, output in zip(states, outputs):
            program.begin(Work(""))
            program.forward(state, output)
