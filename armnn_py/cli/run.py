"""Runs a model on pictures or arrays, and prints a summary of each output."""

import argparse
import time
from pathlib import Path

from armnn_py.cli import reports, terminal, text
from armnn_py.cli.inputs import add_input_arguments, input_files, read_inputs
from armnn_py.cli.options import add_model_arguments, load_model
from armnn_py.cli.outputs import is_picture, plan_outputs, write_outputs
from armnn_py.model.loading import files_of, local_path
from armnn_py.model.model import first_run
from armnn_py.program.profiling import Profiler
from armnn_py.system import storage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="[NAME=]FILE",
        help="a picture or .npy for one output, or .npz for all; may be repeated",
    )
    group = parser.add_argument_group("profiles, of a second run")
    group.add_argument("--profile", action="store_true", help="show the time and speed of each workload")
    group.add_argument("--trace", type=Path, metavar="FILE", help="write a Chrome trace, which Perfetto opens")
    group.add_argument("--armnn-profile", type=Path, metavar="FILE", help="write Arm NN's JSON")


def run(options: argparse.Namespace) -> None:
    model = load_model(options, model_path := local_path(options.model))
    destinations = plan_outputs(options.output, model.outputs)
    asked = [(options.trace, Profiler.chrome_trace), (options.armnn_profile, Profiler.armnn_json)]
    profiles = [(path, encode) for path, encode in asked if path]
    for path, _ in profiles:
        storage.check_writable(path)
    if written := [*destinations, *(path for path, _ in profiles)]:
        storage.check_apart(written, [*files_of(model_path), *input_files(options, model.inputs)])
    inputs, coding = read_inputs(options, model.inputs, writes_pictures=any(map(is_picture, destinations)))
    with terminal.working("Running"):
        start = time.perf_counter()
        outputs = first_run(model, inputs)
        seconds = time.perf_counter() - start
    write_outputs(destinations, outputs, model.outputs, coding)

    reports.show_outputs(outputs)
    terminal.say()
    terminal.say(f"Ran in {text.duration(seconds)}, on {model.isa} with {model.threads} thread(s).")
    for path in destinations:
        terminal.say(f"Wrote {path}")
    if not (options.profile or profiles):
        return
    with terminal.working("Profiling"), Profiler() as profiler:
        first_run(model, inputs, outputs)
    storage.write_all({path: encode(profiler).encode() for path, encode in profiles})
    for path, _ in profiles:
        terminal.say(f"Wrote {path}")
    if options.profile:
        terminal.heading("Each workload, in a second run")
        reports.show_events(profiler.events)
        terminal.heading("Totals")
        reports.show_totals(profiler.events)
