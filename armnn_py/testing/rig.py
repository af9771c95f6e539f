"""A configured workload on buffers that show every stray access."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py import _native
from armnn_py.backends import ExternalWorkload, WorkloadContext, WorkloadFactory
from armnn_py.errors import BackendError
from armnn_py.program.recipe import PythonFunction
from armnn_py.tensor import Array, TensorHandle, TensorInfo
from armnn_py.tensor.handle import empty
from armnn_py.testing.buffers import Fence, poisoned
from armnn_py.workloads.core import Descriptor, QueueDescriptor, Workload, WorkloadInfo


class Rig:
    """`at_end` is as in `guarded`. `shifts` moves the inputs and then the outputs so many elements from their pages."""

    def __init__(
        self,
        backend: WorkloadFactory,
        params: Descriptor,
        info: WorkloadInfo,
        sources: Sequence[Array],
        *,
        at_end: bool = True,
        shifts: Sequence[int] = (),
        in_place: int = False,
        isa: str | None = None,
        threads: int | None = None,
    ) -> None:
        blanks = [poisoned(blank.shape, blank.dtype) for blank in map(empty, info.outputs)]
        fences = [Fence(x, at_end, shifts[n] if shifts else 0) for n, x in enumerate([*sources, *blanks])]
        self.reads, self.writes = fences[: len(sources)], fences[len(sources) :]
        if in_place:
            self.writes[0] = self.reads[in_place - 1]
        self._sources = sources
        self._queue = QueueDescriptor(
            params, map(_handle_in, self.reads, info.inputs), map(_handle_in, self.writes, info.outputs)
        )
        self.workload = _watched(backend).create_workload(self._queue, isa=isa, threads=threads)
        self._scratch = Fence(poisoned(self.workload.scratch_size, np.uint8), at_end)

    def refill(self, sources: Sequence[Array]) -> None:
        """Puts other inputs in the same buffers, and poisons the outputs again."""
        for fence in self.writes:
            fence.array[...] = poisoned(fence.array.shape, fence.array.dtype)
        for fence, source in zip(self.reads, sources):
            fence.array[...] = source
        self._sources = sources

    def execute(self) -> list[Array]:
        """Returns the outputs, in the rig's own memory. Fails if an input, or memory beside a buffer, has changed."""
        self.workload.execute(scratch=self._scratch.array)
        name = type(self.workload).__name__
        for role, fences in (("output", self.writes), ("input", self.reads), ("scratch", [self._scratch])):
            for index, fence in enumerate(fences):
                if trespass := fence.trespass():
                    raise AssertionError(f"{name} wrote up to {trespass} of {role} {index}")
        for index, (source, fence) in enumerate(zip(self._sources, self.reads)):
            if fence not in self.writes and source.tobytes() != fence.array.tobytes():
                raise AssertionError(f"{name} changed input {index}")
        return list(map(values_of, self._queue.outputs))

    def execute_elsewhere(self, sources: Sequence[Array]) -> None:
        """On other buffers, but for the constants."""
        inputs = (
            x.bound() if x.info.constant else Fence(source, True).array
            for x, source in zip(self._queue.inputs, sources)
        )
        self.workload.execute(list(inputs), [Fence(y.bound(), True).array for y in self._queue.outputs])


def values_of(handle: TensorHandle) -> Array:
    return handle.to_numpy() if handle.info.format.kind in ("row_major", "blocked") else handle.buffer


def float_mode_change() -> str:
    """How this thread's floating-point mode differs from IEEE's defaults, if it does."""
    found = _probes(2.0**-1022, 2.0**-60)
    with _native.StandardFloatMode():
        expected = _probes(2.0**-1022, 2.0**-60)
    return " and ".join(name for name in found if found[name] != expected[name])


def _probes(normal: float, small: float) -> dict[str, tuple[bool, ...]]:
    return {
        "denormals are flushed to zero": (normal / 2 > 0,),
        "rounding is not to nearest": (1 + small > 1, 1 - small < 1),
    }


def _watched(backend: WorkloadFactory) -> WorkloadFactory:
    workloads: list[Any] = list(backend.workloads.values())
    is_external = any(issubclass(workload, ExternalWorkload) for workload in workloads)
    return WorkloadFactory(backend.name, map(_watching_float_mode, workloads)) if is_external else backend


@functools.cache
def _watching_float_mode(workload: type[Workload]) -> type[Workload]:
    """The runtime restores the mode after each step, so only a look from inside the step sees a change."""
    if not issubclass(workload, ExternalWorkload):
        return workload

    def check(stage: str) -> None:
        if change := float_mode_change():
            raise BackendError(f"{stage} left the floating-point mode changed: {change}")

    def configure(params: Descriptor, info: WorkloadInfo, context: WorkloadContext) -> PythonFunction:
        execute = workload.configure(params, info, context)
        check("configure")

        def watched(inputs: Sequence[Array], outputs: Sequence[Array]) -> None:
            execute(inputs, outputs)
            check("execute")

        return watched if callable(execute) else execute

    return type(workload.__name__, (workload,), {"configure": staticmethod(configure)})


def _handle_in(fence: Fence, info: TensorInfo) -> TensorHandle:
    return TensorHandle(fence.array.reshape(info.shape if info.is_row_major else -1), info)
