"""The conformance suite: `pytest --pyargs armnn_py.testing --backend NAME`."""

import pytest

from armnn_py.backends import WorkloadFactory, workload_factory
from armnn_py.errors import ArmnnError
from armnn_py.testing.cases import SWEEPS
from armnn_py.testing.conformance import check_accepts_some
from armnn_py.testing.isolation import Check, isolated
from armnn_py.testing.sweep import Sweep
from armnn_py.workloads.core import Descriptor


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    try:
        backend = workload_factory(metafunc.config.getoption("--backend", "CpuAcc"))
    except ArmnnError as error:
        raise pytest.Collector.CollectError(str(error)) from None
    claimed = {workload.operator.name: key for key, workload in backend.workloads.items() if key in SWEEPS}
    if not claimed:
        raise pytest.Collector.CollectError(f"{backend} has no workload for any public operator")
    metafunc.parametrize("backend", [backend], ids=[backend.name])
    if "sweep" in metafunc.fixturenames:
        sweeps = [sweep for descriptor in claimed.values() for sweep in SWEEPS[descriptor]]
        metafunc.parametrize("sweep", sweeps, ids=[sweep.name for sweep in sweeps])
    else:
        metafunc.parametrize("descriptor", claimed.values(), ids=claimed)


def test_accepts_some_case(backend: WorkloadFactory, descriptor: type[Descriptor]) -> None:
    _run(lambda announce: check_accepts_some(backend, descriptor))


def test_agrees_with_cpuref(backend: WorkloadFactory, sweep: Sweep) -> None:
    _run(lambda announce: sweep.check(backend, announce))


def _run(check: Check) -> None:
    try:
        refusal = isolated(check)
    except AssertionError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    if refusal:
        pytest.skip(f"every case is refused. The first: {refusal}")
