"""A recipe that is ready to run on one target. Python takes part in a run only for its own steps, and to profile."""

import functools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from armnn_py import _native
from armnn_py.errors import ArmnnError, in_layer
from armnn_py.program import profiling
from armnn_py.program.recipe import NUMPY, Recipe, Section
from armnn_py.program.slots import Place, tensor_in
from armnn_py.system.limits import current_limit
from armnn_py.tensor import Array
from armnn_py.tensor.dimensions import Shape, Substitution

Driver = Callable[["_native.Run"], None]
_ALL = 2**62


class Described(NamedTuple):
    """A workload, at the sizes of one run."""

    section: Section
    kernel: str  # the instruction set and the variants that were picked for its steps
    uses_numpy: bool
    arena_bytes: int


class Program:
    def __init__(self, recipe: Recipe, target: _native.Target) -> None:
        self.native = _native.Program(recipe.native, target, current_limit())
        # Without the native recipe, which holds weights that the program has packed and let go.
        self.python_steps, self._sections, self._variables = recipe.python_steps, recipe.sections, recipe.variables
        self._isa, self._last_sizing_step = target.isa.name, recipe.last_sizing_step

    def run(
        self,
        inputs: list[Array],
        outputs: list[Array],
        scratch: Array | None = None,
        profiled: bool = True,
        shapes: Sequence[Shape] = (),
    ) -> None:
        """A program with open sizes needs the `shapes` of all its inputs."""
        self.native.execute(inputs, outputs, scratch, self.driver(profiled), shapes)

    def driver(self, profiled: bool = True) -> Driver | None:
        """What the native run needs of Python, if anything."""
        if profiling.active and profiled and not profiling.this_thread.is_in_workload:
            return self._profile
        return self._run_python_steps if self.python_steps else None

    def describer(self, found: list[Described]) -> Driver:
        """Lists the workloads that a run goes through, and computes no more than their sizes depend on."""

        def describe(run: _native.Run) -> None:
            listed = set()
            for section in self.sections_of(run):
                for number in section.steps:
                    run.advance(1, self._python_step(run)) if number < self._last_sizing_step else run.skip()
                if section.work.workload and id(section) not in listed:
                    listed.add(id(section))  # A loop's are listed for its first round.
                    found.append(self.described(run, section))

        return describe

    def described(self, run: _native.Run, section: Section) -> Described:
        kernels = [self.python_steps[n].kernel for n in section.steps if n in self.python_steps]
        return Described(section.at(self._sizes(run)), self._kernel(run, section), NUMPY in kernels, run.scratch_size)

    def watcher(self, observe: Callable[[Section, list[tuple[Place, Array]]], None]) -> Driver:
        """Tells of each section once it has run, with its results and where they lie."""

        def watch(run: _native.Run) -> None:
            for section in self.sections_of(run):
                run.advance(len(section.steps), self._python_step(run))
                sizes = self._sizes(run)
                places = [x._replace(offset_bytes=sizes(x.offset_bytes)) for x in section.results]
                observe(section, list(zip(places, _views(run, places, sizes))))

        return watch

    def python_layers(self) -> list[str]:
        """The names of those that have a Python step."""
        found = (x.work.layer for x in self._sections if not self.python_steps.keys().isdisjoint(x.steps))
        return list(dict.fromkeys(found))

    def _run_python_steps(self, run: _native.Run) -> None:
        run.advance(_ALL, self._python_step(run))

    def _profile(self, run: _native.Run) -> None:
        with profiling.observed_run():
            for section in self.sections_of(run):
                start_ns = time.perf_counter_ns()
                with profiling.workload(section):
                    run.advance(len(section.steps), self._python_step(run))
                times = start_ns, time.perf_counter_ns() - start_ns
                if section.work.workload and not section.work.is_late:
                    sizes = self._sizes(run)
                    results = functools.partial(_views, run, section.results, sizes)
                    profiling.report(section.at(sizes), self._kernel(run, section), times, results)

    def sections_of(self, run: _native.Run) -> Iterator[Section]:
        """In the order that the run reaches them. The caller passes each one's steps."""
        number = 0
        while number < len(self._sections):
            section = self._sections[number]
            run.prepare()
            yield section
            has_jumped = section.jumps_to is not None and run.position == self._sections[section.jumps_to].steps.start
            number = section.jumps_to if has_jumped and section.jumps_to is not None else number + 1
        run.advance(0, None)

    def _python_step(self, run: _native.Run) -> Callable[[int], None]:
        def call(number: int) -> None:
            step, sizes = self.python_steps[number], self._sizes(run)
            try:
                with _native.StandardFloatMode():
                    step.function(_views(run, step.inputs, sizes), _views(run, step.outputs, sizes), sizes)
            except ArmnnError as error:
                raise in_layer(step.layer, error) from None

        return call

    def _sizes(self, run: _native.Run) -> Substitution:
        return Substitution(lambda variable: run.variable(self._variables[variable]))

    def _kernel(self, run: _native.Run, section: Section) -> str:
        variants = {n: f"{self._isa}:{variant}" for n in section.steps if (variant := run.variant(n))}
        names = (self.python_steps[n].kernel if n in self.python_steps else variants.get(n) for n in section.steps)
        return "+".join(dict.fromkeys(filter(None, names))) or "none"


def _views(run: _native.Run, places: Sequence[Place], sizes: Substitution) -> list[Array]:
    return [tensor_in(run.memory(buffer), sizes(offset), info.at(sizes)) for buffer, offset, info in places]
