"""Prints the CPU, its instruction sets and the threads that would be used."""

import argparse
import platform
import re
from pathlib import Path

import numpy as np

from armnn_py import __version__
from armnn_py.cli import terminal
from armnn_py.cli.options import add_target_arguments
from armnn_py.target import available_isas, make_target, usable_cores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target_arguments(parser, backends=False)


def run(options: argparse.Namespace) -> None:
    target = make_target(options.isa, options.threads)
    isas = (f"{isa} (in use)" if isa == target.isa.name else isa for isa in available_isas())
    rows = [
        ("Version", f"armnn_py {__version__}, Python {platform.python_version()}, NumPy {np.__version__}"),
        ("CPU", _cpu_name()),
        ("Instruction sets", ", ".join(isas)),
        ("Threads", f"{target.threads}, on {usable_cores()} usable core(s)"),
    ]
    terminal.table(["", ""], rows)


def _cpu_name() -> str:
    """x86 kernels give a name. Arm's give the maker's and the core's numbers."""
    source = Path("/proc/cpuinfo")
    fields = dict(re.findall(r"^(.+?)\s*: (.+)$", source.read_text() if source.exists() else "", re.MULTILINE))
    numbers = ", ".join(f"{key} {fields[f'CPU {key}']}" for key in ("implementer", "part") if f"CPU {key}" in fields)
    return f"{fields.get('model name') or numbers or platform.processor() or 'unknown'} ({platform.machine()})"
