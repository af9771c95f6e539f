"""Runs a model on a recording's inputs, and says that it is bit-identical or names the first layer that differs.

The status is 1 if it differs. The back ends, seed and signature are the recording's unless others are given. With
others, or another version of the package, only the outputs are compared, by tolerance.

An exported file holds its own recording, and is given alone.
"""

import argparse
import dataclasses
from pathlib import Path

from armnn_py.checking import recording
from armnn_py.checking.verification import Verdict, verify_against
from armnn_py.cli import terminal
from armnn_py.cli.options import add_json_argument, add_model_arguments, add_tolerance_argument, load_model
from armnn_py.errors import InvalidArgumentError
from armnn_py.model.loading import exported_file, local_path, signatures_in
from armnn_py.system.limits import MemoryBudget
from armnn_py.system.target import make_target


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("recording", type=Path, nargs="?", metavar="RECORDING", help="what `record` wrote")
    add_tolerance_argument(parser, "by the output's type")
    add_json_argument(parser)
    parser.set_defaults(backends=None, seed=None)


def run(options: argparse.Namespace) -> int:
    verdict = _against_recording(options) if options.recording else _of_exported_file(options)
    if options.json:
        terminal.show_json(dataclasses.asdict(verdict))
    else:
        terminal.say(verdict.message)
    return 0 if verdict else 1


def _against_recording(options: argparse.Namespace) -> Verdict:
    recorded = recording.read(options.recording)
    options.backends = options.backends or recorded.backends
    options.seed = recorded.seed if options.seed is None else options.seed
    path = local_path(options.model)
    if options.signature is None:
        # A recording without a signature is of the first subgraph.
        several = list(signatures_in(path)) if recorded.signature is None else []
        options.signature = several[0] if len(several) > 1 else recorded.signature
    model = load_model(options, path, winograd=recorded.winograd, shapes=recorded.shapes)
    with terminal.working("Verifying"):
        return verify_against(model, recorded, options.tolerance)


def _of_exported_file(options: argparse.Namespace) -> Verdict:
    if not (file := exported_file(path := local_path(options.model))):
        raise InvalidArgumentError(f"{path} is no exported file, so give the recording too")
    with terminal.working("Verifying"):
        target, budget = make_target(options.isa, options.threads), MemoryBudget(options.max_memory)
        passed, layer, message = file.verify(target, budget.native.limit)
    return Verdict(passed, passed, layer or None, message)
