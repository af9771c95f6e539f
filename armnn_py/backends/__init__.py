"""Back ends, each with its factory of workloads."""

from armnn_py.backends.external import ExternalWorkload, WorkloadContext
from armnn_py.backends.factory import WorkloadFactory
from armnn_py.backends.registry import CpuAcc, CpuRef, available_backends, workload_factory

__all__ = [
    "CpuAcc",
    "CpuRef",
    "ExternalWorkload",
    "WorkloadContext",
    "WorkloadFactory",
    "available_backends",
    "workload_factory",
]
