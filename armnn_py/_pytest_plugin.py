"""Gives pytest the conformance suite's `--backend`. pytest reads no conftest.py of `--pyargs` until it is too late."""

import pytest


def pytest_load_initial_conftests(parser: pytest.Parser, args: list[str]) -> None:
    # This plugin is in every run of pytest, and other projects have a --backend of their own.
    if any(argument.startswith("armnn_py.testing") for argument in args):
        parser.addoption("--backend", default="CpuAcc", metavar="NAME", help="the back end to test; default: CpuAcc")
