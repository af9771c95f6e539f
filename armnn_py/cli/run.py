"""Runs a model on pictures, sounds or arrays, and prints a summary of each output.

Several files, or a folder of them, are run one after the other. The outputs in a folder of ONNX's test data are
compared with the results. The status is 1 if they differ, or if any file fails.
"""

import argparse
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from armnn_py.checking.verification import check_tolerance, compare_outputs
from armnn_py.cli import reports, terminal, text
from armnn_py.cli.classes import Classes, add_class_arguments
from armnn_py.cli.inputs import add_input_arguments, input_files, is_data_set, read_inputs, split_name, tensors_in
from armnn_py.cli.jobs import Job, jobs_of
from armnn_py.cli.options import add_json_argument, add_model_arguments, add_tolerance_argument, load_model
from armnn_py.cli.outputs import Destinations, for_source, is_folder, is_picture, plan_outputs, write_outputs
from armnn_py.errors import ArmnnError, InvalidArgumentError
from armnn_py.model import Model
from armnn_py.model.loading import files_of, local_path
from armnn_py.model.model import first_run
from armnn_py.program.profiling import Profiler
from armnn_py.system import storage

Report = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="[NAME=]FILE",
        help="a picture or .npy for one output, or .npz for all; may be repeated."
        " For several inputs: a folder, or a name in which {} stands for each input's",
    )
    add_tolerance_argument(parser, "by the output's type")
    add_json_argument(parser)
    add_class_arguments(parser)
    group = parser.add_argument_group("profiles, of a second run")
    group.add_argument("--profile", action="store_true", help="show the time and speed of each workload")
    group.add_argument("--trace", type=Path, metavar="FILE", help="write a Chrome trace, which Perfetto opens")
    group.add_argument("--armnn-profile", type=Path, metavar="FILE", help="write Arm NN's JSON")


def run(options: argparse.Namespace) -> int:
    check_tolerance(options.tolerance)
    classes = Classes(options)
    model = load_model(options, model_path := local_path(options.model))
    jobs = jobs_of(options.inputs, model.inputs)
    is_series, is_profiled = jobs[0].source is not None, bool(options.profile or _profile_files(options))
    if is_profiled and (len(jobs) > 1 or (options.profile and options.json)):
        raise InvalidArgumentError("a profile is of one input, and --profile prints no JSON; --trace writes some")
    destinations = _destinations(options, model, model_path, jobs)
    profiler = Profiler() if is_profiled else None
    runs: list[Report] = []
    with terminal.working("Running", total=len(jobs) if is_series else None) as show:
        for job, files in zip(jobs, destinations):
            try:
                runs.append(_run(_with_inputs(options, job), model, files, classes, profiler))
            except ArmnnError as error:
                if not is_series:
                    raise
                runs.append({"error": str(error)})
            runs[-1] = {"input": job.source and str(job.source), "error": None} | runs[-1]
            show(len(runs))
    if profiler:
        storage.write_all({path: encode(profiler).encode() for path, encode in _profile_files(options)})
    if options.json:
        head = {"model": options.model, "isa": model.isa, "threads": model.threads}
        terminal.show_json(head | ({"runs": runs} if is_series else runs[0]))
    else:
        _show([each for each in runs if not each["error"]], model, is_series)
        _show_profile(options, profiler)
    for each in runs:
        if each["error"]:
            terminal.warn(each["error"] if each["input"] in each["error"] else f"{each['input']}: {each['error']}")
    return int(any(each["error"] or (each["expected"] and not each["expected"]["passed"]) for each in runs))


def _with_inputs(options: argparse.Namespace, job: Job) -> argparse.Namespace:
    return argparse.Namespace(**vars(options) | {"inputs": job.arguments})


def _profile_files(options: argparse.Namespace) -> list[tuple[Path, Callable[[Profiler], str]]]:
    asked = [(options.trace, Profiler.chrome_trace), (options.armnn_profile, Profiler.armnn_json)]
    return [(path, encode) for path, encode in asked if path]


def _destinations(options: argparse.Namespace, model: Model, path: Path, jobs: Sequence[Job]) -> list[Destinations]:
    """Refuses before any run what could not be written, or would replace a file that is read."""
    for argument in options.output if jobs[0].source else ():
        if is_folder(folder := split_name(argument, model.outputs)[1]):
            with storage.reporting("write", Path(folder)):
                Path(folder).mkdir(exist_ok=True)
    destinations = [
        plan_outputs([for_source(argument, job.source, model.outputs) for argument in options.output], model.outputs)
        for job in jobs
    ]
    profiles = [file for file, _ in _profile_files(options)]
    for file in profiles:
        storage.check_writable(file)
    if written := [*(file for files in destinations for file in files), *profiles]:
        read = [file for job in jobs for file in input_files(_with_inputs(options, job), model.inputs)]
        storage.check_apart(written, [*files_of(path), *read, *filter(None, [options.labels])])
    return destinations


def _run(
    options: argparse.Namespace, model: Model, destinations: Destinations, classes: Classes, profiler: Profiler | None
) -> Report:
    inputs, coding = read_inputs(options, model.inputs, writes_pictures=any(map(is_picture, destinations)))
    data_sets = filter(is_data_set, map(Path, options.inputs))
    expected = {name: y for folder in data_sets for name, y in tensors_in(folder, "output", model.outputs).items()}
    if options.tolerance is not None and not expected:
        raise InvalidArgumentError("--tolerance is for a folder of test data that has outputs, and no input is one")
    start = time.perf_counter()
    outputs = first_run(model, inputs)
    seconds = time.perf_counter() - start
    verdict = compare_outputs(model, outputs, expected, options.tolerance)
    report = {
        "seconds": seconds,
        "outputs": [reports.summary(*output) for output in outputs.items()],
        "top": classes.best(outputs, model.outputs),
        "expected": {"passed": verdict.passed, "message": verdict.message} if expected else None,
        "written": list(map(str, destinations)),
    }
    write_outputs(destinations, outputs, model.outputs, coding)
    if profiler:
        with profiler:
            first_run(model, inputs, outputs)
    return report


def _show(runs: Sequence[Report], model: Model, is_series: bool) -> None:
    def table(headers: Sequence[str], rows: Sequence[Sequence[object]], numeric: Sequence[str]) -> None:
        """Each row opens with its input, which only a series shows."""
        if rows:
            terminal.table(["Input", *headers][not is_series :], (row[not is_series :] for row in rows), numeric)
            terminal.say()

    summaries = [[each["input"], *reports.summary_row(y)] for each in runs for y in each["outputs"]]
    table(reports.OUTPUT_HEADERS, summaries, reports.OUTPUT_NUMBERS)
    best = [
        [each["input"], name, *_class_row(row)] for each in runs for name, top in each["top"].items() for row in top
    ]
    has_labels = any(row[-1] is not None for row in best)
    headers = ["Output", "Class", "Score", *["Label"] * has_labels]
    table(headers, [row[: 1 + len(headers)] for row in best], ["Class", "Score"])
    for each in runs:
        if each["expected"]:
            verdict = "As expected" if each["expected"]["passed"] else "Not as expected"
            terminal.say(f"{each['input'] + ': ' if is_series else ''}{verdict}. {each['expected']['message']}")
    if runs:
        what = f"{len(runs)} input(s) " if is_series else ""
        seconds = text.duration(sum(each["seconds"] for each in runs))
        terminal.say(f"Ran {what}in {seconds}, on {model.isa} with {model.threads} thread(s).")
    for path in (path for each in runs for path in each["written"]):
        terminal.say(f"Wrote {path}")


def _class_row(row: Mapping[str, Any]) -> list[object]:
    return [row["class"], f"{row['score']:.6g}", row["label"]]


def _show_profile(options: argparse.Namespace, profiler: Profiler | None) -> None:
    for path, _ in _profile_files(options):
        terminal.say(f"Wrote {path}")
    if profiler and options.profile:
        terminal.heading("Each workload, in a second run")
        reports.show_events(profiler.events)
        terminal.heading("Totals")
        reports.show_totals(profiler.events)
