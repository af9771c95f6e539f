"""Executes one case of a workload on treacherous buffers, and compares it with CpuRef."""

import itertools
import re
from collections.abc import Iterable, Sequence

import numpy as np

from armnn_py.backends import CpuAcc, CpuRef, ExternalWorkload, WorkloadFactory, workload_factory
from armnn_py.errors import ArmnnError
from armnn_py.tensor import Array, TensorHandle, TensorInfo
from armnn_py.testing.assertions import Target, all_targets, assert_same_bits, describe, mismatch
from armnn_py.testing.rig import Rig
from armnn_py.workloads.core import Descriptor, QueueDescriptor, WorkloadInfo
from armnn_py.workloads.core.operator import operator_of

Backend = str | WorkloadFactory


def info_of(
    params: Descriptor, inputs: Sequence[Array | TensorHandle], outputs: Sequence[TensorInfo] | None
) -> WorkloadInfo:
    infos = [handle_of(tensor).info for tensor in inputs]
    return WorkloadInfo(infos, outputs or operator_of(params).outputs_for(params, infos))


def run_case(
    backend: Backend,
    params: Descriptor,
    *inputs: Array | TensorHandle,
    outputs: Sequence[TensorInfo] | None = None,
    at_end: bool = True,
    in_place: bool = False,
    isa: str | None = None,
    threads: int | None = None,
) -> list[Array]:
    """Executes on guarded copies of the inputs, with poisoned outputs and scratch. Returns the outputs.

    `outputs` are their infos, where the operator leaves a choice. `at_end` is as in `guarded`; a write on the other
    side fails an assertion, as does a change to an input. With `in_place`, the first output is the first input.
    An `ExternalWorkload` is first executed on other buffers of zeros, so that whatever it keeps from a call shows.
    """
    info, sources = info_of(params, inputs, outputs), [handle_of(tensor).bound() for tensor in inputs]
    factory = workload_factory(backend)
    rig = Rig(factory, params, info, sources, at_end=at_end, in_place=in_place, isa=isa, threads=threads)
    if isinstance(rig.workload, ExternalWorkload):
        with np.errstate(all="ignore"):
            rig.execute_elsewhere(list(map(np.zeros_like, sources)))
    return rig.execute()


def check_case(
    params: Descriptor,
    *inputs: Array | TensorHandle,
    backend: Backend = "CpuAcc",
    outputs: Sequence[TensorInfo] | None = None,
    tolerance: float | None = None,
    in_place: bool = False,
    targets: Sequence[Target] | None = None,
) -> list[Array]:
    """`run_case` is close to CpuRef on each target, a pair of instruction set and thread count. Returns the outputs.

    CpuAcc must also give the same bits on all. `tolerance` is as in `assert_close`.
    """
    factory, targets = workload_factory(backend), targets or all_targets()
    expected = run_case(CpuRef, params, *inputs, outputs=outputs)
    # The first of several runs has room after each buffer, so that writing there is a message and not a crash.
    sides = itertools.chain([len(targets) == 1], itertools.repeat(True))

    def run(isa: str, threads: int) -> list[Array]:
        return run_case(
            factory, params, *inputs, outputs=outputs, at_end=next(sides), in_place=in_place, isa=isa, threads=threads
        )

    if factory is CpuAcc:
        runs: Iterable[list[Array]] = [assert_same_bits(run, targets)]
    else:
        runs = itertools.starmap(run, targets)
    for target, results in zip(targets, runs):
        for index, (got, want) in enumerate(zip(results, expected, strict=True)):
            if problem := mismatch(got, want, tolerance):
                raise AssertionError(f"output {index} of {factory}, on {describe(target)}: {problem}")
    return results


def assert_refused(
    params: Descriptor,
    inputs: Sequence[TensorInfo | Sequence[int]],
    outputs: Sequence[TensorInfo | Sequence[int]],
    match: str,
    backends: Sequence[Backend] = ("CpuAcc", "CpuRef"),
) -> None:
    """On each back end, `validate` gives a reason with this pattern in it, and configuring raises that reason.

    Tensors are infos, or the shapes of float32 ones.
    """
    info = WorkloadInfo(*([x if isinstance(x, TensorInfo) else TensorInfo(x) for x in xs] for xs in (inputs, outputs)))
    queue = QueueDescriptor(params, *([TensorHandle(info=x) for x in side] for side in (info.inputs, info.outputs)))
    for factory in map(workload_factory, backends):
        status = factory.is_supported(info.inputs, info.outputs, params)
        if status or not re.search(match, status.reason):
            raise AssertionError(f"{factory} says {status.reason or 'supported'!r}; expected a refusal with {match!r}")
        try:
            factory.create_workload(queue)
            raised = "nothing"
        except ArmnnError as error:
            raised = str(error)
        if raised != status.reason:
            raise AssertionError(f"{factory} refuses with {status.reason!r}, but configuring raises {raised}")


def handle_of(tensor: Array | TensorHandle) -> TensorHandle:
    return tensor if isinstance(tensor, TensorHandle) else TensorHandle(tensor)
