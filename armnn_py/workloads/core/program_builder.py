"""Collects the steps of one workload, or of a whole model, and places their temporaries in one arena."""

import weakref
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from armnn_py import _native
from armnn_py.limits import check_room, hold
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.handle import empty
from armnn_py.workloads.core.arena import ArenaLayout, ArenaPool
from armnn_py.workloads.core.descriptor import Descriptor
from armnn_py.workloads.core.program import Place, Program, PythonFunction, PythonStep, Section, Stretch, joined


@dataclass(eq=False)
class Storage:
    nbytes: int
    is_temporary: bool = False
    constant: Array | None = None
    buffer: int = 0
    offset_bytes: int = 0
    # A temporary that turned out to need no memory: its bytes are those that start at this slot.
    forwarded: "Slot | None" = None


@dataclass(eq=False)
class Slot:
    """A tensor's place in the program being built."""

    info: TensorInfo
    _storage: Storage
    _offset_bytes: int = 0

    @property
    def storage(self) -> Storage:
        source = self._storage.forwarded
        return source.storage if source else self._storage

    @property
    def offset_bytes(self) -> int:
        source = self._storage.forwarded
        return self._offset_bytes + (source.offset_bytes if source else 0)

    @property
    def value(self) -> Array | None:
        """The contents, if they are constant."""
        constant = self.storage.constant
        return None if constant is None else Place(0, self.offset_bytes, self.info).view([constant])

    def viewed_as(self, info: TensorInfo, offset_bytes: int = 0) -> "Slot":
        return Slot(info, self.storage, self.offset_bytes + offset_bytes)

    def place(self) -> Place:
        return Place(self.storage.buffer, self.storage.offset_bytes + self.offset_bytes, self.info)


@dataclass
class _Step:
    action: _native.Operator | PythonFunction
    inputs: Sequence[Slot]
    outputs: Sequence[Slot]
    in_place: int = 0
    scratch_offset: int = 0
    python_kernel: str = ""


@dataclass
class _Section:
    workload: str
    layer: str
    params: Descriptor | None
    inputs: Sequence[Slot]
    outputs: Sequence[Slot]
    count_operations: Callable[[Section], int]
    steps: list[_Step] = field(default_factory=list)


class PackedConstants:
    """Packed constants, by how they were made and from what. An entry lives as long as all its sources do."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Array, list[weakref.ref[Array]]]] = {}

    def get(self, key: Hashable, sources: Sequence[Array], pack: Callable[[], Array]) -> Array:
        key = (key, *map(id, sources))
        if key not in self._entries:
            # Held weakly, or the entries would outlive their model until a garbage collection.
            owner = weakref.ref(self)

            def forget(_: object) -> None:
                if cache := owner():
                    cache._entries.pop(key, None)

            self._entries[key] = pack(), [weakref.ref(source, forget) for source in sources]
        return self._entries[key][0]


class ProgramBuilder:
    def __init__(self, target: _native.Target, packed: PackedConstants | None = None) -> None:
        self.target = target
        self._packed = packed or PackedConstants()
        self._inputs: list[Storage] = []
        self._outputs: list[Storage] = []
        self._sections: list[_Section] = []

    def input(self, info: TensorInfo) -> Slot:
        self._inputs.append(Storage(info.nbytes))
        return Slot(info, self._inputs[-1])

    def output(self, info: TensorInfo) -> Slot:
        self._outputs.append(Storage(info.nbytes))
        return Slot(info, self._outputs[-1])

    def temporary(self, info: TensorInfo) -> Slot:
        return Slot(info, Storage(info.nbytes, is_temporary=True))

    def constant(self, array: Array, info: TensorInfo | None = None) -> Slot:
        return Slot(info or TensorInfo(array.shape, array.dtype, constant=True), Storage(array.nbytes, constant=array))

    def begin(
        self,
        workload: str,
        layer: str = "",
        params: Descriptor | None = None,
        inputs: Sequence[Slot] = (),
        outputs: Sequence[Slot] = (),
        count_operations: Callable[[Section], int] = lambda section: 0,
    ) -> None:
        """The steps that follow belong to this workload."""
        self._sections.append(_Section(workload, layer, params, inputs, outputs, count_operations))

    def add(
        self, operator: _native.Operator, inputs: Sequence[Slot], outputs: Sequence[Slot], in_place: int = 0
    ) -> None:
        """The first output may take over the memory of one of the first `in_place` inputs."""
        self._sections[-1].steps.append(_Step(operator, inputs, outputs, in_place))

    def add_python(
        self, function: PythonFunction, inputs: Sequence[Slot], outputs: Sequence[Slot], kernel: str = "numpy"
    ) -> None:
        """`function(inputs, outputs)` gets the slots as arrays. `kernel` is what profiles call it."""
        self._sections[-1].steps.append(_Step(function, inputs, outputs, python_kernel=kernel))

    def forward(self, source: Slot, target: Slot) -> None:
        """Gives `target` the bytes that start at `source`: at no cost, if it is a view of a whole temporary."""
        if target.storage.is_temporary and target.info.nbytes == target.storage.nbytes:
            target.storage.forwarded = source.viewed_as(source.info)
        elif target.info.nbytes > 0:
            self.add(_native.StridedCopy(self.target, 1, [target.info.nbytes], [1], [1]), [source], [target])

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

        def pack() -> Array:
            check_room("a packed constant", info.nbytes)
            builder, result = ProgramBuilder(self.target), empty(info)
            hold(result)
            builder.begin("")
            emit(builder, sources, builder.output(info))
            program = builder.finish()
            program.run([], [result], ArenaPool().borrow(program.scratch_size), profiled=False)
            return result

        key = (key, info, *((source.offset_bytes, source.info) for source in sources))
        return self.constant(self._packed.get(key, constants, pack), info)

    def finish(self, in_place: int = 0, name_steps: bool = False) -> Program:
        """`in_place` is as in `add`, for the caller's buffers. `name_steps` puts the layer in front of errors."""
        steps = [step for section in self._sections for step in section.steps]
        scratch_bytes = _place_temporaries(steps)
        used = dict.fromkeys(slot.storage for step in steps for slot in step.inputs)
        constants = {storage: storage.constant for storage in used if storage.constant is not None}
        for number, storage in enumerate([*self._inputs, *self._outputs, *constants], start=1):
            storage.buffer = number

        native_steps: list[Any] = []
        step_names, sections = [], []
        for section, results in zip(self._sections, _results(self._sections)):
            context = f"layer {section.layer!r} ({section.workload})" if name_steps else ""
            stretches: list[Stretch] = []
            variants = []
            for step in section.steps:
                inputs, outputs = ([slot.place() for slot in slots] for slots in (step.inputs, step.outputs))
                if isinstance(step.action, _native.Operator):
                    stretches.append(range(len(native_steps), len(native_steps) + 1))
                    native_steps.append((step.action, _operands(inputs), _operands(outputs), step.scratch_offset))
                    step_names.append(context and f"{context}: ")
                    variants.append(f"{self.target.isa.name}:{step.action.variant}")
                else:
                    stretches.append(PythonStep(step.action, inputs, outputs, context))
                    variants.append(step.python_kernel)
            kernel = "+".join(dict.fromkeys(variants)) or "none"
            reads, writes = ([slot.info for slot in slots] for slots in (section.inputs, section.outputs))
            header = section.workload, section.layer, kernel, joined(stretches)
            sections.append(Section(*header, section.params, reads, writes, section.count_operations, results))

        input_bytes, output_bytes = ([storage.nbytes for storage in side] for side in (self._inputs, self._outputs))
        arrays = list(constants.values())
        native = _native.Program(scratch_bytes, input_bytes, output_bytes, arrays, native_steps, step_names, in_place)
        return Program(native, arrays, sections)


def _operands(places: Sequence[Place]) -> list[tuple[int, int]]:
    return [(place.buffer, place.offset_bytes) for place in places]


def _results(sections: Sequence[_Section]) -> list[list[Place]]:
    """Each section's outputs that the caller or a later step reads. The memory of any other may hold anything."""
    last_reader = {x.storage: n for n, section in enumerate(sections) for step in section.steps for x in step.inputs}
    return [
        [y.place() for y in section.outputs if y.storage.buffer or last_reader.get(y.storage, 0) > n]
        for n, section in enumerate(sections)
    ]


def _place_temporaries(steps: Sequence[_Step]) -> int:
    """Sets the offsets of temporaries and of each step's scratch, by their lifetimes. Returns the arena's size."""
    last_use = {slot.storage: step for step in steps for slot in (*step.inputs, *step.outputs)}
    arena = ArenaLayout()
    placed: set[Storage] = set()
    for step in steps:
        storages = dict.fromkeys(slot.storage for slot in (*step.inputs, *step.outputs) if slot.storage.is_temporary)
        dying = [storage for storage in storages if last_use[storage] is step]
        donor = _donor(step, dying) if step.in_place and step.outputs[0].storage not in placed else None
        if donor:
            step.outputs[0].storage.offset_bytes = donor.offset_bytes
            placed.add(step.outputs[0].storage)
            dying.remove(donor)
        for storage in storages:
            if storage not in placed:
                storage.offset_bytes = arena.take(storage.nbytes)
                placed.add(storage)
        if isinstance(step.action, _native.Operator):
            step.scratch_offset = arena.take(step.action.scratch_bytes)
            arena.release(step.scratch_offset, step.action.scratch_bytes)
        for storage in dying:
            arena.release(storage.offset_bytes, storage.nbytes)
    return arena.nbytes


def _donor(step: _Step, dying: Sequence[Storage]) -> Storage | None:
    """An input's storage that the first output can take over: read whole, in place, and never again."""
    output = step.outputs[0]
    if not output.storage.is_temporary or output.info.nbytes != output.storage.nbytes:
        return None
    for storage in dying:
        readers = [(index, slot) for index, slot in enumerate(step.inputs) if slot.storage is storage]
        fits = storage.nbytes == output.info.nbytes
        if fits and readers and all(i < step.in_place and slot.info.nbytes == storage.nbytes for i, slot in readers):
            return storage
    return None
