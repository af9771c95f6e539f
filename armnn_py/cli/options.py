"""The arguments that several subcommands share."""

import argparse
from pathlib import Path
from typing import Any

from armnn_py.cli import terminal
from armnn_py.cli.numbers import read_bytes
from armnn_py.errors import UnsupportedError
from armnn_py.model import Model
from armnn_py.model.loading import load


def names(argument: str) -> list[str]:
    return [name.strip() for name in argument.split(",")]


def add_target_arguments(parser: argparse.ArgumentParser, backends: bool = True) -> None:
    group = parser.add_argument_group("where it runs")
    group.add_argument("--threads", type=int, metavar="N", help="default: ARMNN_PY_THREADS, or every usable core")
    group.add_argument("--isa", help="an instruction set that `info` lists; default: ARMNN_PY_ISA, or the best")
    if backends:
        group.add_argument(
            "--backends",
            type=names,
            default=["CpuAcc"],
            metavar="A,B",
            help="in order of preference, such as CpuAcc,CpuRef; default: CpuAcc",
        )


def add_model_arguments(parser: argparse.ArgumentParser, seeds: str = "the model's random operators") -> None:
    parser.add_argument("model", metavar="MODEL", help="a file, or hf://OWNER/REPO/FILE")
    add_target_arguments(parser)
    parser.add_argument(
        "--max-memory", type=read_bytes, metavar="BYTES", help="such as 2G; default: the machine's or cgroup's memory"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help=f"of {seeds}; default: 0")
    parser.add_argument("--signature", metavar="NAME", help="of a TFLite model; `inspect` lists them")


def add_json_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of tables")


def add_tolerance_argument(parser: argparse.ArgumentParser, default: str) -> None:
    meaning = "the error allowed in an output, relative to its largest magnitude"
    parser.add_argument("--tolerance", type=float, metavar="X", help=f"{meaning}; default: {default}")


def load_model(options: argparse.Namespace, path: Path, **settings: Any) -> Model:
    """`path` is from `local_path`, since a download shows its own progress."""
    with terminal.working(f"Loading {options.model}"):
        settings |= {"max_memory": options.max_memory, "seed": options.seed, "signature": options.signature}
        model = load(path, options.threads, options.isa, options.backends, **settings)
    if model.compiled.signature.has_containers:
        raise UnsupportedError("an input or output of the model is a sequence or an optional; run it from Python")
    return model
