"""Collects the steps of one workload, or of a whole model, into a recipe."""

import contextlib
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

import numpy as np

from armnn_py import _native
from armnn_py.program import specs
from armnn_py.program.constants import DerivedConstants, new_constant
from armnn_py.program.program import Program
from armnn_py.program.recipe import NUMPY, PythonFunction, Recipe, SizedFunction, Work
from armnn_py.program.slots import Slot, Storage
from armnn_py.program.steps import CallBack, Compute, Jump, Label, Part, Port, ReadSizes, Step, write_recipe
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import Condition
from armnn_py.tensor.dimensions import is_known, maybe, surely, unnumbered


class ProgramBuilder:
    """`target` computes the constants that are derived meanwhile. Those have the same bits on every target.

    Sizes may be open. A step whose outputs are all empty is skipped, at whatever sizes that is so.
    """

    def __init__(self, target: _native.Target, derived: DerivedConstants | None = None) -> None:
        self.target = target
        self._derived = derived or DerivedConstants()
        self._inputs: dict[Storage, Port] = {}
        self._outputs: dict[Storage, Port] = {}
        self._parts = [Part(Work(""))]
        # What the workload's steps depend on, and what `only_if` has added to that.
        self._has_outputs, self._only_if = 1, list[int]()
        self._forwarded: list[Storage] = []

    def input(self, info: TensorInfo, name: str | None = None) -> Slot:
        """Each open size must be a variable of its own."""
        return _port("input", self._inputs, info, name, info.rank)

    def output(self, info: TensorInfo, name: str | None = None, rank: int | None = None, updates: int = -1) -> Slot:
        """With a `rank`, the caller's array has only the last so many axes. The others must be of size 1.

        It may be the very buffer of the input whose number is `updates`.
        """
        return _port("output", self._outputs, info, name, info.rank if rank is None else rank, updates)

    def temporary(self, info: TensorInfo, is_shared: bool = False) -> Slot:
        """One that `is_shared` is written by each of several branches, and so is never forwarded."""
        return Slot(info, Storage(info.nbytes, is_temporary=True, may_forward=not is_shared))

    def constant(self, array: Array, info: TensorInfo | None = None) -> Slot:
        return Slot(info or TensorInfo(array.shape, array.dtype, constant=True), Storage(array.nbytes, constant=array))

    def filled(self, info: TensorInfo, value: float) -> Slot:
        """A tensor that has this value in every element."""
        if is_known(*info.shape):
            return self.constant(np.full(info.shape, value, info.data_type.dtype))
        self.fill(result := self.temporary(info), value)
        return result

    def fill(self, target: Slot, value: float) -> None:
        element = np.full(1, value, target.info.data_type.dtype)
        shape = [target.info.size]
        copy = specs.StridedCopySpec(element_bytes=element.itemsize, shape=shape, input_strides=[0], output_strides=[1])
        self.add(copy, [self.constant(element)], [target])

    def begin(self, work: Work, inputs: Sequence[Slot] = (), outputs: Sequence[Slot] = ()) -> None:
        """The steps that follow belong to this workload."""
        self._parts.append(Part(work, [x.info for x in inputs], outputs))
        self._has_outputs, self._forwarded = sum(y.info.size for y in outputs) if outputs else 1, []

    def abandon(self) -> None:
        """Takes back the latest workload."""
        abandoned = self._parts.pop()
        self._parts.append(Part(Work(""), conditions=abandoned.conditions))
        for storage in self._forwarded:
            storage.forwarded = None

    @contextlib.contextmanager
    def only_if(self, condition: int) -> Iterator[None]:
        """The steps that are added meanwhile run only at sizes where this holds."""
        self._only_if.append(condition)
        try:
            yield
        finally:
            self._only_if.pop()

    def check(self, conditions: Sequence[Condition]) -> None:
        """Between two workloads. A run that gets here is refused unless these hold."""
        if conditions:
            self._parts.append(Part(Work(""), conditions=list(conditions)))

    def add(self, spec: specs.Spec, inputs: Sequence[Slot], outputs: Sequence[Slot], in_place: int = 0) -> None:
        """The first output may take over the memory of one of the first `in_place` inputs."""
        self._add(Compute(spec, in_place), inputs, outputs)

    def add_python(
        self, function: PythonFunction, inputs: Sequence[Slot], outputs: Sequence[Slot], kernel: str = NUMPY
    ) -> None:
        """`function(inputs, outputs)` gets the slots as arrays. `kernel` is what profiles call it."""
        self.add_sized_python(lambda sources, targets, sizes: function(sources, targets), inputs, outputs, kernel)

    def add_sized_python(
        self, function: SizedFunction, inputs: Sequence[Slot], outputs: Sequence[Slot], kernel: str
    ) -> None:
        """As `add_python`, for a function that also asks what the open sizes are."""
        self._add(CallBack(function, kernel), inputs, outputs)

    def _add(self, action: Compute | CallBack, inputs: Sequence[Slot], outputs: Sequence[Slot]) -> None:
        needs = [self._has_outputs, sum(y.info.size for y in outputs) if outputs else 1, *self._only_if]
        if all(map(maybe, needs)):
            self._parts[-1].steps.append(
                Step(action, inputs, outputs, [x for x in dict.fromkeys(needs) if not surely(x)])
            )

    def read_sizes(self, source: Slot, variables: Sequence[int]) -> None:
        """Between two workloads. The variables take the values of these integers or bools."""
        self._parts.append(Part(Work(""), steps=[Step(ReadSizes(variables), [source], [], [])]))

    def place(self, label: Label) -> None:
        self._parts.append(Part(Work(""), labels=[label]))

    def jump(self, label: Label, condition: int = 1, values: Mapping[int, int] | None = None) -> None:
        """Between two workloads. If it is taken, the variables that are the keys of `values` take those."""
        step = Step(Jump(label, values or {}), [], [], [] if surely(condition) else [condition])
        self._parts.append(Part(Work(""), steps=[step]))

    def assign(self, values: Mapping[int, int]) -> None:
        """Between two workloads. Gives variables these values, all at once."""
        if values:
            self.jump(label := Label(), values=values)
            self.place(label)

    def copy_bytes(self, source: Slot, target: Slot, in_place: int = 0) -> None:
        """Fills `target` with the bytes that start at `source`."""
        copy = specs.StridedCopySpec(element_bytes=1, shape=[target.info.nbytes], input_strides=[1], output_strides=[1])
        self.add(copy, [source], [target], in_place)

    def forward(self, source: Slot, target: Slot) -> None:
        """As `copy_bytes`, but at no cost if `target` is a view of a whole temporary."""
        storage = target.storage
        if storage.may_forward and target.info.nbytes == storage.nbytes and all(map(surely, self._only_if)):
            storage.forwarded = source.viewed_as(source.info)
            self._forwarded.append(storage)
        else:
            self.copy_bytes(source, target)

    def derive(
        self,
        key: Hashable,
        sources: Sequence[Slot],
        info: TensorInfo,
        emit: Callable[["ProgramBuilder", Sequence[Slot], Slot], None],
    ) -> Slot:
        """A tensor that the steps of `emit(program, sources, target)` compute, such as packed weights.

        From constants it is computed now, and shared by all layers that name the same `key`; else at each execution.
        """
        constants = [source.storage.constant for source in sources if source.storage.constant is not None]
        sizes = [*info.shape, *(size for source in sources for size in (source.offset_bytes, *source.info.shape))]
        if len(constants) < len(sources) or not is_known(*sizes):
            target = self.temporary(info)
            emit(self, sources, target)
            return target

        def make() -> Array:
            emit(builder := ProgramBuilder(self.target), sources, builder.output(info))
            return new_constant(info, lambda result: builder.compute([result]))

        key = (key, info, *((source.offset_bytes, source.info) for source in sources))
        return self.constant(self._derived.get(key, constants, make), info)

    def compute(self, outputs: list[Array]) -> None:
        """Runs the steps at once, unseen by profilers. They read only constants."""
        self.finish().run([], outputs, profiled=False)

    def finish(self, in_place: int = 0, name_steps: bool = False) -> Program:
        return Program(self.recipe(in_place, name_steps), self.target)

    def recipe(
        self, in_place: int = 0, name_steps: bool = False, definitions: Mapping[int, int] | None = None
    ) -> Recipe:
        """`in_place` is as in `add`, for the caller's buffers. `name_steps` puts the layer in front of errors.

        `definitions` has the variables that stand for expressions.
        """
        return write_recipe(self._parts, self._inputs, self._outputs, in_place, name_steps, definitions or {})


def _port(
    role: str, ports: dict[Storage, Port], info: TensorInfo, name: str | None, rank: int, updates: int = -1
) -> Slot:
    label, expected = f"{role} {len(ports) if name is None else name!r}", str(info.shape) if role == "input" else ""
    ports[storage := Storage(info.nbytes)] = Port(label, info.nbytes, info.shape, rank, unnumbered(expected), updates)
    return Slot(info, storage)
