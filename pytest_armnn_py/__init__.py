"""The conformance suite's options and closing table. pytest reads no conftest.py of `--pyargs` until it is too late.

Every run of pytest on the machine imports this, so it lies outside `armnn_py` and imports that only for the suite.
"""

import argparse
import json
from pathlib import Path

import pytest

# The user property in which each test of the suite leaves what it found.
RECORD = "armnn_py"
TIME_LIMIT = 30.0


def pytest_load_initial_conftests(parser: pytest.Parser, args: list[str]) -> None:
    # Other projects have a --backend of their own.
    if any(argument.startswith("armnn_py.testing") for argument in args):
        parser.addoption("--backend", default="CpuAcc", metavar="NAME", help="the back end to test; default: CpuAcc")
        parser.addoption(
            "--time-limit",
            type=_seconds,
            default=TIME_LIMIT,
            metavar="SECONDS",
            help=f"for each case; default: {TIME_LIMIT:g}",
        )
        parser.addoption(
            "--report", type=_file, metavar="FILE", help="write what the back end supports, passes and fails as JSON"
        )


def pytest_terminal_summary(terminalreporter: "pytest.TerminalReporter", config: pytest.Config) -> None:
    reports = (report for group in terminalreporter.stats.values() for report in group)
    calls = (report for report in reports if isinstance(report, pytest.TestReport) and report.when == "call")
    if records := [
        value for call in calls for name, value in call.user_properties if name == RECORD and isinstance(value, dict)
    ]:
        from armnn_py.testing.report import report_of, table_of

        report = report_of(records)
        terminalreporter.section(f"back end {report['backend']}")
        for line in table_of(report):
            terminalreporter.line(line)
        if path := config.getoption("--report", None):
            path.write_text(json.dumps(report, indent=2) + "\n")


def _seconds(text: str) -> float:
    if not 0 < float(text) <= 1e6:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and a million seconds")
    return float(text)


def _file(text: str) -> Path:
    """Checked now, and not after the whole run."""
    if not (path := Path(text).absolute()).parent.is_dir() or path.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a file in a folder that exists")
    return path
