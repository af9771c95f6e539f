"""Collects the steps of one workload, or of a whole model, into a recipe."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from armnn_py import _native
from armnn_py.program import specs
from armnn_py.program.arenas import new_arena
from armnn_py.program.constants import DerivedConstants, new_constant
from armnn_py.program.program import Program
from armnn_py.program.recipe import NUMPY, PythonFunction, PythonStep, Recipe, Section, Work
from armnn_py.program.slots import Place, Slot, Storage
from armnn_py.system.limits import check_room
from armnn_py.tensor import Array, TensorInfo


class _Step(NamedTuple):
    action: specs.Spec | PythonFunction
    inputs: Sequence[Slot]
    outputs: Sequence[Slot]
    in_place: int = 0
    python_kernel: str = ""


class _Section(NamedTuple):
    work: Work
    inputs: Sequence[Slot]
    outputs: Sequence[Slot]
    steps: list[_Step]


class ProgramBuilder:
    """`target` computes the constants that are derived meanwhile. Those have the same bits on every target."""

    def __init__(self, target: _native.Target, derived: DerivedConstants | None = None) -> None:
        self.target = target
        self._derived = derived or DerivedConstants()
        # With what messages call them.
        self._inputs: dict[Storage, str] = {}
        self._outputs: dict[Storage, str] = {}
        self._sections = [_Section(Work(""), (), (), [])]

    def input(self, info: TensorInfo, name: str | None = None) -> Slot:
        return _port("input", self._inputs, info, name)

    def output(self, info: TensorInfo, name: str | None = None) -> Slot:
        return _port("output", self._outputs, info, name)

    def temporary(self, info: TensorInfo) -> Slot:
        return Slot(info, Storage(info.nbytes, is_temporary=True))

    def constant(self, array: Array, info: TensorInfo | None = None) -> Slot:
        return Slot(info or TensorInfo(array.shape, array.dtype, constant=True), Storage(array.nbytes, constant=array))

    def begin(self, work: Work, inputs: Sequence[Slot] = (), outputs: Sequence[Slot] = ()) -> None:
        """The steps that follow belong to this workload."""
        self._sections.append(_Section(work, inputs, outputs, []))

    def add(self, spec: specs.Spec, inputs: Sequence[Slot], outputs: Sequence[Slot], in_place: int = 0) -> None:
        """The first output may take over the memory of one of the first `in_place` inputs."""
        self._sections[-1].steps.append(_Step(spec, inputs, outputs, in_place))

    def add_python(
        self, function: PythonFunction, inputs: Sequence[Slot], outputs: Sequence[Slot], kernel: str = NUMPY
    ) -> None:
        """`function(inputs, outputs)` gets the slots as arrays. `kernel` is what profiles call it."""
        self._sections[-1].steps.append(_Step(function, inputs, outputs, python_kernel=kernel))

    def copy_bytes(self, source: Slot, target: Slot, in_place: int = 0) -> None:
        """Fills `target` with the bytes that start at `source`."""
        copy = specs.StridedCopySpec(element_bytes=1, shape=[target.info.nbytes], input_strides=[1], output_strides=[1])
        self.add(copy, [source], [target], in_place)

    def forward(self, source: Slot, target: Slot) -> None:
        """As `copy_bytes`, but at no cost if `target` is a view of a whole temporary."""
        if target.storage.is_temporary and target.info.nbytes == target.storage.nbytes:
            target.storage.forwarded = source.viewed_as(source.info)
        elif target.info.nbytes > 0:
            self.copy_bytes(source, target)

    def derive(
        self,
        key: Hashable,
        sources: Sequence[Slot],
        info: TensorInfo,
        emit: Callable[["ProgramBuilder", Sequence[Slot], Slot], None],
    ) -> Slot:
        """A tensor that the steps of `emit(program, sources, target)` compute, such as packed weights.

        From constants it is computed now, and shared by all plans that name the same `key`; else at each execution.
        """
        constants = [source.storage.constant for source in sources if source.storage.constant is not None]
        if len(constants) < len(sources):
            target = self.temporary(info)
            emit(self, sources, target)
            return target

        def make() -> Array:
            builder, result = ProgramBuilder(self.target), new_constant(info)
            emit(builder, sources, builder.output(info))
            builder.compute([result])
            return result

        key = (key, info, *((source.offset_bytes, source.info) for source in sources))
        return self.constant(self._derived.get(key, constants, make), info)

    def compute(self, outputs: list[Array]) -> None:
        """Runs the steps at once, unseen by profilers. They read only constants."""
        program = self.finish()
        check_room("the working memory", program.scratch_size)
        program.run([], outputs, new_arena(program.scratch_size), profiled=False)

    def finish(self, in_place: int = 0, name_steps: bool = False) -> Program:
        return Program(self.recipe(in_place, name_steps), self.target, self._derived)

    def recipe(self, in_place: int = 0, name_steps: bool = False) -> Recipe:
        """`in_place` is as in `add`, for the caller's buffers. `name_steps` puts the layer in front of errors."""
        used = dict.fromkeys(
            slot.storage for part in self._sections for step in part.steps for slot in (*step.inputs, *step.outputs)
        )
        constants = {storage: storage.constant for storage in used if storage.constant is not None}
        temporaries = [storage for storage in used if storage.is_temporary]
        numbers = {storage: n for n, storage in enumerate([*self._inputs, *self._outputs, *constants, *temporaries])}
        last_reader = {x.storage: part for part in self._sections for step in part.steps for x in step.inputs}

        def operands(slots: Sequence[Slot]) -> list[tuple[int, int]]:
            return [(numbers[slot.storage], slot.offset_bytes) for slot in slots]

        def places(slots: Sequence[Slot]) -> list[Place]:
            return [Place(*operand, slot.info) for operand, slot in zip(operands(slots), slots)]

        steps: list[Any] = []
        python_steps, sections = {}, []
        still_read = {storage for storage in numbers if not storage.is_temporary or storage in last_reader}
        for part in self._sections:
            layer, first = f"layer {part.work.layer!r} ({part.work.workload})" if name_steps else "", len(steps)
            for action, inputs, outputs, sharers, kernel in part.steps:
                spec = action if isinstance(action, specs.Spec) else None
                if not isinstance(action, specs.Spec):
                    python_steps[len(steps)] = PythonStep(action, kernel, places(inputs), places(outputs), layer)
                steps.append((spec, operands(inputs), operands(outputs), sharers, layer))
                still_read -= {x.storage for x in inputs if x.storage.is_temporary and last_reader[x.storage] is part}
            # The memory of an output that nothing reads later may hold anything.
            results = places([y for y in part.outputs if y.storage in still_read])
            reads, writes = ([slot.info for slot in slots] for slots in (part.inputs, part.outputs))
            if part.steps or part.work.workload:
                sections.append(Section(part.work, range(first, len(steps)), reads, writes, results))

        native = _native.Recipe(
            inputs=[(label, storage.nbytes) for storage, label in self._inputs.items()],
            outputs=[(label, storage.nbytes) for storage, label in self._outputs.items()],
            constants=list(constants.values()),
            temporary_bytes=[storage.nbytes for storage in temporaries],
            steps=steps,
            in_place=in_place,
        )
        return Recipe(native, list(constants.values()), python_steps, sections)


def _port(role: str, ports: dict[Storage, str], info: TensorInfo, name: str | None) -> Slot:
    ports[storage := Storage(info.nbytes)] = f"{role} {len(ports) if name is None else name!r}"
    return Slot(info, storage)
