"""All the sweeps of one workload, in one call."""

from armnn_py.backends import CpuAcc, WorkloadFactory
from armnn_py.errors import InvalidArgumentError
from armnn_py.testing.cases import SWEEPS
from armnn_py.workloads.core import Descriptor, Workload


def check_workload(workload: type[Workload]) -> None:
    """Checks a workload's class against CpuRef over layouts, types, tails, instruction sets and threads.

    Cases that it refuses are left out, but it must accept some. Every failing sweep is reported.
    """
    backend = WorkloadFactory(workload.__name__ if isinstance(workload, type) else "check_workload", [workload])
    descriptor = workload.operator.descriptor
    if descriptor not in SWEEPS:
        raise InvalidArgumentError(f"there are no cases for {workload.operator.name}, which is not a public operator")
    if CpuAcc.workloads.get(descriptor) is workload:
        backend = CpuAcc
    check_accepts_some(backend, descriptor)
    failures = []
    for sweep in SWEEPS[descriptor]:
        try:
            sweep.check(backend)
        except AssertionError as error:
            failures.append(str(error))
    if failures:
        raise AssertionError("\n\n".join(failures))


def check_accepts_some(backend: WorkloadFactory, descriptor: type[Descriptor]) -> None:
    for case in (case for sweep in SWEEPS[descriptor] for case in sweep.own_cases()):
        if status := case.status(backend):
            return
    raise AssertionError(f"{backend} refuses every case, so nothing was tested. The last: {status.reason}")
