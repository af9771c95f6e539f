"""What every public operator gets from its entries in armnn_py/testing/cases."""

import dataclasses
import inspect

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.tensor.digest import digest
from armnn_py.testing import assert_refused, run_case
from armnn_py.testing.cases import REFUSALS, SWEEPS
from armnn_py.testing.conformance import Examiner
from armnn_py.workloads.core.operator import OPERATORS
from tests.support.bits import RecordedCpuAcc

PUBLIC = {operator.name: operator for operator in OPERATORS.values() if hasattr(ann, f"Neon{operator.name}Workload")}
# Their functions take something else than the operator's inputs and its descriptor's fields, and have their own tests.
OTHER_ARGUMENTS = {"ArgMinMax", "Concat", "Dequantize", "Quantize", "Reorder", "Rnn"}
EVERY_SWEEP = [sweep for sweeps in SWEEPS.values() for sweep in sweeps]


def cases_of(name):
    return [case for sweep in SWEEPS.get(PUBLIC[name].descriptor, []) for case in sweep.own_cases()]


@pytest.mark.host_only
@pytest.mark.parametrize("name", sorted(PUBLIC))
def test_every_public_operator_has_cases_and_a_row_in_the_docs(name):
    assert PUBLIC[name].manual
    cases = cases_of(name)
    assert cases, f"{name} has no sweep in armnn_py/testing/cases"
    if "rounding" in vars(cases[0].params):
        assert {case.params.rounding for case in cases} == set(ann.Rounding), f"{name} lacks quantised cases"


@pytest.mark.parametrize("sweep", EVERY_SWEEP, ids=lambda sweep: sweep.name)
def test_cpuacc_agrees_with_cpuref_and_has_the_same_bits_everywhere(sweep):
    cases = sweep.own_cases()
    assert cases
    assert sweep.cases.__doc__
    examiner = Examiner(RecordedCpuAcc())
    for case in cases:
        print(case)  # pytest shows this if it fails
        assert not examiner.check(case)


@pytest.mark.host_only
@pytest.mark.parametrize("name", sorted(PUBLIC))
def test_tensors_that_do_not_fit_are_refused(name):
    case = cases_of(name)[0]
    inputs, (first, *others) = case.info.inputs, case.info.outputs
    assert_refused(case.params, [], [first, *others], "number of inputs")
    assert_refused(case.params, inputs, [], "number of outputs")
    assert_refused(case.params, inputs, [first.with_shape((2, *first.shape)), *others], "shape")


@pytest.mark.parametrize("refusal", REFUSALS, ids=lambda x: f"{OPERATORS[type(x.params)].name}-{x.match}")
def test_refusals(refusal):
    assert_refused(refusal.params, refusal.inputs, [(1,)], refusal.match)


def call_for(function, case):
    """The case's inputs, and its descriptor's fields. None if the function cannot be told the case."""
    is_plain = all(isinstance(x, np.ndarray) and x.dtype != np.float64 for x in case.inputs)
    if not is_plain or case.info != ann.WorkloadInfo(case.info.inputs, inferred_for(case)):
        return None
    signature, values = inspect.signature(function), vars(case.params)
    unnamed = [field for field in dataclasses.fields(case.params) if field.name not in signature.parameters]
    if any(values[field.name] != field.default for field in unnamed):
        return None
    try:
        return signature.bind(*case.inputs, **{name: values[name] for name in values if name in signature.parameters})
    except TypeError:
        return None


def inferred_for(case):
    return ann.CpuAcc.infer_outputs(case.info.inputs, case.params)


@pytest.mark.host_only
@pytest.mark.parametrize("name", sorted(name for name in PUBLIC.keys() - OTHER_ARGUMENTS if PUBLIC[name].manual.ops))
def test_the_function_in_ops_gives_the_workloads_bits(name):
    function, *_ = (getattr(ann.ops, function) for function in PUBLIC[name].manual.ops.split())
    calls = [(case, call) for case in cases_of(name) if (call := call_for(function, case))]
    assert calls
    for case, call in calls:
        got, want = function(*call.args, **call.kwargs), run_case(ann.CpuAcc, case.params, *case.inputs)
        assert list(map(digest, got if isinstance(got, tuple) else [got])) == list(map(digest, want)), str(case)
