"""Prints the CPU, its instruction sets, the threads that would be used, and the back ends."""

import argparse
import platform
import re
from pathlib import Path

import numpy as np

from armnn_py import __version__
from armnn_py.backends import available_backends, workload_factory
from armnn_py.cli import terminal
from armnn_py.cli.options import add_target_arguments
from armnn_py.errors import UnsupportedError
from armnn_py.system.target import available_isas, make_target, usable_cores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target_arguments(parser, backends=False)


def run(options: argparse.Namespace) -> None:
    target = make_target(options.isa, options.threads)
    isas = (f"{isa} (in use)" if isa == target.isa.name else isa for isa in available_isas())
    backends = {name: _problem_with(name) for name in available_backends()}
    rows = [
        ("Version", f"armnn_py {__version__}, Python {platform.python_version()}, NumPy {np.__version__}"),
        ("CPU", _cpu_name()),
        ("Instruction sets", ", ".join(isas)),
        ("Threads", f"{target.threads}, on {usable_cores()} usable core(s)"),
        ("Back ends", ", ".join(name for name, problem in backends.items() if not problem)),
        *(("Not usable", problem) for problem in backends.values() if problem),
    ]
    terminal.table(["", ""], rows)


def _problem_with(backend: str) -> str:
    try:
        workload_factory(backend)
    except UnsupportedError as error:
        return str(error)
    return ""


def _cpu_name() -> str:
    """x86 kernels give a name. Arm's give the maker's and the core's numbers."""
    source = Path("/proc/cpuinfo")
    fields = dict(re.findall(r"^(.+?)\s*: (.+)$", source.read_text() if source.exists() else "", re.MULTILINE))
    numbers = ", ".join(f"{key} {fields[f'CPU {key}']}" for key in ("implementer", "part") if f"CPU {key}" in fields)
    return f"{fields.get('model name') or numbers or platform.processor() or 'unknown'} ({platform.machine()})"
