"""Times how long a model takes to load and to run.

Inputs that are not given are seeded. Runs are warm, and write into the same output arrays. With a range of sizes, as
in --shape length=8..128 or 1x3x64..256:4x64, the sizes change from run to run, and each makes new outputs.
"""

import argparse
import importlib
import itertools
import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from armnn_py.cli import terminal, text
from armnn_py.cli.options import add_json_argument, add_model_arguments, load_model
from armnn_py.cli.seeded import add_seeded_arguments, blame_assumed, complete_inputs, describe_assumed, with_each_size
from armnn_py.errors import ArmnnError, InvalidArgumentError
from armnn_py.model.loading import local_path
from armnn_py.model.model import first_run
from armnn_py.tensor.conform import conform
from armnn_py.tensor.digest import digest

_PERCENTILES = {"min": 0, "median": 50, "p90": 90, "p99": 99, "max": 100}
_FEWEST_RUNS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_seeded_arguments(parser)
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--seconds", type=float, default=2, help=f"default: 2, with at least {_FEWEST_RUNS} runs")
    length.add_argument("--runs", type=int, metavar="N", help="exactly so many runs instead")
    add_json_argument(parser)


def run(options: argparse.Namespace) -> None:
    if not 0 < options.seconds < math.inf or (options.runs is not None and options.runs < 1):
        raise InvalidArgumentError("--seconds and --runs must be finite and above 0")
    # Neither downloading nor Python's imports count as loading.
    path = local_path(options.model)
    importlib.import_module("armnn_py.importers.onnx")
    model, load_seconds = _timed(lambda: load_model(options, path))
    completed = [complete_inputs(variant, model) for variant in with_each_size(options)]
    assumed = completed[0][1]
    try:
        with terminal.working("Running once"):
            variants = [
                {name: conform(x, model.inputs[name].data_type) for name, x in given.items()} for given, _ in completed
            ]
            inputs = variants[0]
            outputs, first_seconds = _timed(lambda: first_run(model, inputs))
        turns, out = itertools.cycle([*variants[1:], inputs]), outputs if len(variants) == 1 else None
        times = _repeat(lambda: first_run(model, next(turns), out), options.runs, options.seconds)
    except ArmnnError as error:
        raise blame_assumed(error, assumed) from None
    report = {
        "model": options.model,
        "isa": model.isa,
        "threads": model.threads,
        "shapes": {name: array.shape for name, array in inputs.items()},
        "varying_shapes": [{name: x.shape for name, x in each.items()} for each in variants if out is None],
        "assumed_shapes": assumed,
        "load_seconds": load_seconds,
        "first_run_seconds": first_seconds,
        "runs": len(times),
        "run_seconds": dict(zip(_PERCENTILES, np.percentile(times, list(_PERCENTILES.values())).tolist())),
        "digests": {name: digest(array) for name, array in outputs.items()},
    }
    (terminal.show_json if options.json else _show)(report)


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def _repeat(work: Callable[[], object], runs: int | None, seconds: float) -> Sequence[float]:
    """The time of each run."""
    times: list[float] = []
    with terminal.working("Running", total=1) as show:
        start, done = time.perf_counter(), 0.0
        while done < 1:
            times.append(_timed(work)[1])
            done = (
                len(times) / runs if runs else min((time.perf_counter() - start) / seconds, len(times) / _FEWEST_RUNS)
            )
            show(done)
    return times


def _show(report: Mapping[str, Any]) -> None:
    shapes = text.shapes(report["shapes"])
    if varying := report["varying_shapes"]:
        least, most = (pick(varying, key=lambda each: sum(map(math.prod, each.values()))) for pick in (min, max))
        shapes = f"sizes that vary from {text.shapes(least)} to {text.shapes(most)}"
    terminal.say(
        f"{report['runs']} runs on {report['isa']} with {report['threads']} thread(s), for {shapes or 'no input'}."
    )
    if report["assumed_shapes"]:
        terminal.say(f"{describe_assumed(report['assumed_shapes'])}.")
    terminal.say()
    stages = {"Load": report["load_seconds"], "First run": report["first_run_seconds"]}
    stages |= {f"Run, {name}": seconds for name, seconds in report["run_seconds"].items()}
    terminal.table(["Stage", "Time"], ((name, text.duration(seconds)) for name, seconds in stages.items()), ["Time"])
