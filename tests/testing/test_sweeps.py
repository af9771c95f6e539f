"""The conformance suite is complete, and CpuAcc passes it."""

import pytest

import armnn_py as ann
from armnn_py.testing import check_workload
from armnn_py.testing.cases import SWEEPS
from armnn_py.workloads.core.operator import OPERATORS

PUBLIC = {operator.name: key for key, operator in OPERATORS.items() if hasattr(ann, f"Neon{operator.name}Workload")}


@pytest.mark.host_only
@pytest.mark.parametrize("name", sorted(PUBLIC))
def test_cpuacc_accepts_and_passes_every_case_of_every_public_operator(name):
    assert PUBLIC[name] in SWEEPS, f"{name} has no sweep in armnn_py/testing/cases"
    for sweep in SWEEPS[PUBLIC[name]]:
        statuses = [case.status(ann.CpuAcc) for case in sweep.own_cases()]
        assert statuses
        assert [status.reason for status in statuses if not status] == []
        assert sweep.cases.__doc__
    if hasattr(PUBLIC[name], "rounding"):
        roundings = {case.params.rounding for sweep in SWEEPS[PUBLIC[name]] for case in sweep.own_cases()}
        assert roundings == set(ann.Rounding), f"{name} lacks quantised cases"
    check_workload(getattr(ann, f"Neon{name}Workload"))
