"""Stores a model's inputs, outputs and a digest of each workload, for `verify` on another machine.

Inputs that are not given are seeded.
"""

import argparse
from pathlib import Path

from armnn_py.checking import record
from armnn_py.cli import reports, terminal
from armnn_py.cli.inputs import input_files
from armnn_py.cli.options import add_model_arguments, load_model
from armnn_py.cli.seeded import add_seeded_arguments, blame_assumed, complete_inputs, describe_assumed
from armnn_py.errors import ArmnnError, InvalidArgumentError
from armnn_py.model.loading import files_of, local_path
from armnn_py.system import storage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_seeded_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.npz", help="the recording")


def run(options: argparse.Namespace) -> None:
    storage.check_writable(options.output)
    if options.output.suffix.lower() != ".npz":
        raise InvalidArgumentError(f"cannot write {options.output}: a recording's name ends in .npz")
    model = load_model(options, model_path := local_path(options.model))
    storage.check_apart([options.output], [*files_of(model_path), *input_files(options, model.inputs)])
    inputs, assumed = complete_inputs(options, model)
    try:
        with terminal.working("Recording"):
            outputs = record(model, inputs, options.output)
    except ArmnnError as error:
        raise blame_assumed(error, assumed) from None
    reports.show_outputs(outputs)
    terminal.say()
    if assumed:
        terminal.say(f"{describe_assumed(assumed)}.")
    terminal.say(f"Wrote {options.output}")
