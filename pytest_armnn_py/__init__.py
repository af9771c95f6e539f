"""Gives pytest the conformance suite's `--backend`. pytest reads no conftest.py of `--pyargs` until it is too late.

Every run of pytest on the machine imports this, so it lies outside `armnn_py` and imports none of that.
"""

import pytest


def pytest_load_initial_conftests(parser: pytest.Parser, args: list[str]) -> None:
    # Other projects have a --backend of their own.
    if any(argument.startswith("armnn_py.testing") for argument in args):
        parser.addoption("--backend", default="CpuAcc", metavar="NAME", help="the back end to test; default: CpuAcc")
