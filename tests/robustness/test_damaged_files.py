"""A slice of what tools/python -m stress.fuzz does, and the faults that it has found."""

import importlib
import os
import re

import pytest

import armnn_py as ann
from tests.support.command import python_output
from tests.support.models import onnx_model, peer

pytestmark = pytest.mark.host_only


@pytest.fixture
def trial():
    peer("ai_edge_litert")
    return importlib.import_module("stress.mutants.trial")


def test_mutants_give_results_or_errors_of_ours(trial):
    report = python_output("-m", "stress.fuzz", "1600")
    shares = re.findall(r"fields +\d+ +([\d.]+)% +executed", report)
    assert len(shares) == 2
    assert min(map(float, shares)) >= 30


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ('If<then_branch = a () => (x) {}, else_branch = b () => (x) {}>("")', "empty string"),
        ("Transpose<perm = a () => (x) {}>(x)", "Mismatched attribute type"),
        ("IsInf<detect_negative = 0>(x)", "int32, which cannot hold inf"),
    ],
)
def test_nodes_that_make_no_sense(node, message):
    with pytest.raises(ann.ParseError, match=message):
        ann.load(onnx_model(f"g (int32[1] x) => (int32[1] y) {{ y = {node} }}"))


def spin():
    while True:
        pass


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    ("fault", "outcome"), [(lambda: os._exit(3), "a crash"), (spin, "a hang"), (lambda: {}[0], "KeyError")]
)
def test_faults_are_noticed_and_the_run_goes_on(trial, monkeypatch, fault, outcome):
    monkeypatch.setattr(trial, "_CPU_SECONDS", 0.2)
    monkeypatch.setattr(trial.ann, "load", lambda *arguments, **options: fault())
    assert [found[: len(outcome)] for found in trial.outcomes(range(2))] == [outcome] * 2
