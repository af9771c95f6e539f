"""A recipe that is ready to run on one target: native steps in one call, with any Python steps between them."""

import functools
import time
from collections.abc import Sequence

from armnn_py import _native
from armnn_py.errors import ArmnnError, in_layer
from armnn_py.program import profiling
from armnn_py.program.constants import DerivedConstants
from armnn_py.program.recipe import NUMPY, Recipe, Section
from armnn_py.program.slots import Place, tensor_in
from armnn_py.system.caching import cached_property
from armnn_py.tensor import Array


class Program:
    def __init__(self, recipe: Recipe, target: _native.Target, derived: DerivedConstants) -> None:
        self.native = _native.Program(recipe.native, target, derived.for_target)
        self.sections, self.python_steps = recipe.sections, recipe.python_steps
        self.scratch_size = self.native.scratch_size
        self._constants, self._isa, self._execute = recipe.constants, target.isa.name, self.native.execute
        self._step_count = recipe.sections[-1].steps.stop if recipe.sections else 0

    @cached_property
    def kernels(self) -> list[str]:
        """For each section, the instruction set and the variants that were picked for its steps."""
        names = [f"{self._isa}:{variant}" for variant in self.native.variants]
        for number, step in self.python_steps.items():
            names[number] = step.kernel
        return ["+".join(dict.fromkeys(names[n] for n in section.steps)) or "none" for section in self.sections]

    def uses_numpy(self, section: Section) -> bool:
        return any(self.python_steps[n].kernel == NUMPY for n in section.steps if n in self.python_steps)

    def run(
        self, inputs: list[Array], outputs: list[Array], scratch: Array, profiled: bool = True, resumes: bool = False
    ) -> None:
        """`resumes` tells profilers that an earlier program began this run."""
        profiled = profiled and bool(profiling.active) and not profiling.this_thread.is_in_workload
        if not (self.python_steps or profiled):
            self._execute(inputs, outputs, scratch, 0, self._step_count)
            return
        self._execute(inputs, outputs, scratch, 0, 0)  # only checks the buffers
        buffers = [*inputs, *outputs, *self._constants]
        arena = scratch[-scratch.ctypes.data % _native.CACHE_LINE :]

        def views(places: Sequence[Place]) -> list[Array]:
            return [
                tensor_in(buffers[buffer], offset, info)
                if buffer < len(buffers)
                else tensor_in(arena, self._temporary_offsets[buffer - len(buffers)] + offset, info)
                for buffer, offset, info in places
            ]

        def run_steps(steps: range) -> None:
            first = steps.start
            for number in filter(self.python_steps.__contains__, steps):
                if first < number:
                    self._execute(inputs, outputs, scratch, first, number)
                step, first = self.python_steps[number], number + 1
                try:
                    with _native.StandardFloatMode():
                        step.function(views(step.inputs), views(step.outputs))
                except ArmnnError as error:
                    raise in_layer(step.layer, error) from None
            if first < steps.stop:
                self._execute(inputs, outputs, scratch, first, steps.stop)

        if not profiled:
            run_steps(range(self._step_count))
            return
        with profiling.observed_run(resumes):
            for section, kernel in zip(self.sections, self.kernels):
                start_ns = time.perf_counter_ns()
                run_steps(section.steps)
                profiling.report(section, kernel, start_ns, functools.partial(views, section.results))

    @cached_property
    def _temporary_offsets(self) -> list[int]:
        return self.native.temporary_offsets
