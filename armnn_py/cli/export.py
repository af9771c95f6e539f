"""Writes a model as one file, which armnn-run and the C library run without Python.

With --record it also holds inputs and a digest of each layer, for `armnn-run verify` on another machine. Inputs that
are not given are seeded.
"""

import argparse
from pathlib import Path

from armnn_py.cli import terminal, text
from armnn_py.cli.inputs import input_files
from armnn_py.cli.options import add_model_arguments, load_model
from armnn_py.cli.seeded import add_seeded_arguments, blame_assumed, complete_inputs, describe_assumed
from armnn_py.errors import InvalidArgumentError
from armnn_py.model.loading import local_path
from armnn_py.system import storage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_seeded_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.annx", help="the exported file")
    parser.add_argument("--record", action="store_true", help="add a recording of a run on the inputs")


def run(options: argparse.Namespace) -> None:
    storage.check_writable(options.output)
    if (options.inputs or options.shape) and not options.record:
        raise InvalidArgumentError("inputs and --shape are for --record; the file keeps the model's sizes open")
    model = load_model(options, local_path(options.model))
    storage.check_apart([options.output], input_files(options, model.inputs))
    inputs, assumed = complete_inputs(options, model) if options.record else (None, {})
    try:
        with terminal.working("Exporting"):
            model.export(options.output, record=inputs)
    except InvalidArgumentError as error:
        raise blame_assumed(error, assumed) from None
    if assumed:
        terminal.say(f"{describe_assumed(assumed)}.")
    terminal.say(f"Wrote {options.output}, {text.byte_count(options.output.stat().st_size)}")
