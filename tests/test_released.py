"""The two promises: programs written from a release's docs keep working, and what a release stored opens whole."""

import subprocess
import sys

import pytest

from tests.support.models import asset

pytestmark = pytest.mark.host_only


def failures_of(scripts, folder):
    assert scripts
    runs = {x.name: subprocess.run([sys.executable, x], cwd=folder, capture_output=True, text=True) for x in scripts}
    return "".join(f"{name}:\n{run.stdout}{run.stderr}" for name, run in runs.items() if run.returncode)


@pytest.mark.parametrize("pattern", ["programs/*.py", "stored/check.py"])
def test_what_worked_with_a_release_works(pattern, tmp_path):
    failures = failures_of(sorted(asset("released").resolve().glob(pattern)), tmp_path)
    assert not failures, failures
