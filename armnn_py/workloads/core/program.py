"""What a workload or a model's plan executes: native steps in one call, with any Python steps between them."""

import itertools
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py import _native, profiling
from armnn_py.caching import cached_property
from armnn_py.errors import ArmnnError, with_context
from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads.core.arena import ALIGNMENT
from armnn_py.workloads.core.descriptor import Descriptor

PythonFunction = Callable[[Sequence[Array], Sequence[Array]], None]


@dataclass(frozen=True)
class Place:
    buffer: int  # numbered as in cpp/runtime/program.hpp
    offset_bytes: int
    info: TensorInfo

    def view(self, buffers: Sequence[Array]) -> Array:
        return np.ndarray(
            self.info.buffer_shape,
            self.info.data_type.dtype,
            buffers[self.buffer].reshape(-1).view(np.uint8),
            self.offset_bytes,
        )


@dataclass(frozen=True)
class PythonStep:
    function: PythonFunction
    inputs: Sequence[Place]
    outputs: Sequence[Place]
    context: str  # for errors

    def run(self, buffers: Sequence[Array]) -> None:
        try:
            with _native.StandardFloatMode():
                self.function([place.view(buffers) for place in self.inputs], [p.view(buffers) for p in self.outputs])
        except ArmnnError as error:
            raise with_context(self.context, error) if self.context else error from None


# A range of native steps, or a Python step.
Stretch = range | PythonStep


@dataclass(frozen=True)
class Section:
    """One workload's share of a program."""

    workload: str
    layer: str
    kernel: str
    stretches: Sequence[Stretch]
    # What the workload was configured for.
    params: Descriptor | None
    inputs: Sequence[TensorInfo]
    outputs: Sequence[TensorInfo]
    count_operations: Callable[["Section"], int]
    results: Sequence[Place]  # the outputs that anything reads

    @cached_property
    def operations(self) -> int:
        return self.count_operations(self) if self.stretches else 0

    def report(self, start_ns: int, duration_ns: int, buffers: Sequence[Array]) -> None:
        nbytes = sum(tensor.nbytes for tensor in (*self.inputs, *self.outputs)) if self.stretches else 0
        times = start_ns, duration_ns, threading.get_ident(), _this_thread.run
        event = profiling.ProfileEvent(
            f"{self.workload}_Execute", self.layer, self.kernel, *times, self.operations, nbytes
        )
        for observer in tuple(profiling.active):
            observer._observe(event, lambda: [place.view(buffers) for place in self.results])


class _ObservedThread(threading.local):
    run = 0
    # Another back end's workload may execute ours, which are then part of its event.
    is_in_workload = False


_this_thread, _run_numbers = _ObservedThread(), itertools.count(1)


def joined(stretches: Sequence[Stretch]) -> list[Stretch]:
    result: list[Stretch] = []
    for stretch in stretches:
        if result and isinstance(stretch, range) and isinstance(result[-1], range):
            result[-1] = range(result[-1].start, stretch.stop)
        else:
            result.append(stretch)
    return result


class Program:
    def __init__(self, native: _native.Program, constants: Sequence[Array], sections: Sequence[Section]) -> None:
        self.sections = sections
        self.scratch_size = native.scratch_size
        self._execute = native.execute
        self.constants = constants
        self.resumes_a_run = False  # that a model's earlier plan began
        self._stretches = joined([stretch for section in sections for stretch in section.stretches])
        self._native_steps = sum(len(stretch) for stretch in self._stretches if isinstance(stretch, range))
        # None if some steps are Python's.
        self.native = native if all(isinstance(stretch, range) for stretch in self._stretches) else None

    def run(self, inputs: list[Array], outputs: list[Array], scratch: Array, profiled: bool = True) -> None:
        profiled = profiled and bool(profiling.active) and not _this_thread.is_in_workload
        if self.native and not profiled:
            self._execute(inputs, outputs, scratch, 0, self._native_steps)
            return
        self._execute(inputs, outputs, scratch, 0, 0)  # only checks the buffers
        buffers = [scratch[-scratch.ctypes.data % ALIGNMENT :], *inputs, *outputs, *self.constants]

        def run_all(stretches: Sequence[Stretch]) -> None:
            for stretch in stretches:
                if isinstance(stretch, range):
                    self._execute(inputs, outputs, scratch, stretch.start, stretch.stop)
                else:
                    stretch.run(buffers)

        if not profiled:
            run_all(self._stretches)
            return
        if not self.resumes_a_run:
            _this_thread.run = next(_run_numbers)
        _this_thread.is_in_workload = True
        try:
            for section in self.sections:
                start_ns = time.perf_counter_ns()
                run_all(section.stretches)
                section.report(start_ns, time.perf_counter_ns() - start_ns, buffers)
        finally:
            _this_thread.is_in_workload = False
