"""Back ends, each with its factory of workloads."""

from armnn_py.backends.factory import WorkloadFactory
from armnn_py.errors import InvalidArgumentError
from armnn_py.workloads.core import NeonWorkload, RefWorkload

__all__ = ["CpuAcc", "CpuRef", "WorkloadFactory", "workload_factory"]

CpuAcc = WorkloadFactory("CpuAcc", NeonWorkload.by_descriptor)
CpuRef = WorkloadFactory("CpuRef", RefWorkload.by_descriptor)

_BACKENDS = {factory.name: factory for factory in (CpuAcc, CpuRef)}


def workload_factory(backend: str | WorkloadFactory) -> WorkloadFactory:
    """The factory of the back end with this name."""
    if isinstance(backend, WorkloadFactory):
        return backend
    if not isinstance(backend, str) or backend not in _BACKENDS:
        raise InvalidArgumentError(f"the back end is {backend!r}; available: {', '.join(_BACKENDS)}")
    return _BACKENDS[backend]
