"""Runs a model on pictures or arrays, and prints a summary of each output."""

import argparse
import time

from armnn_py import hub
from armnn_py.cli import reports, terminal, text
from armnn_py.cli.inputs import add_input_arguments, read_inputs
from armnn_py.cli.options import add_model_arguments, load_model
from armnn_py.cli.outputs import plan_outputs, write_outputs
from armnn_py.cli.pictures import PictureCoding
from armnn_py.profiling import Profiler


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
    parser.add_argument("--profile", action="store_true", help="run once more, and show the time of each workload")


def run(options: argparse.Namespace) -> None:
    model = load_model(options, hub.local_path(options.model))
    destinations = plan_outputs(options.output, model.outputs)
    inputs = read_inputs(options, model.inputs)
    with terminal.working("Running"):
        start = time.perf_counter()
        outputs = model.run(inputs)
        seconds = time.perf_counter() - start
    write_outputs(destinations, outputs, model.outputs, PictureCoding.from_options(options))

    reports.show_outputs(outputs)
    terminal.say()
    terminal.say(f"Planned and ran in {text.duration(seconds)}, on {model.isa} with {model.threads} thread(s).")
    for path in destinations:
        terminal.say(f"Wrote {path}")
    if options.profile:
        with terminal.working("Profiling"), Profiler() as profiler:
            model.run(inputs, out=outputs)
        terminal.heading("Each workload, in a second run")
        reports.show_events(profiler.events)
        terminal.heading("Totals")
        reports.show_totals(profiler.events)
