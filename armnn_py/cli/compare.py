"""Runs a model on two back ends or instruction sets, or beside onnxruntime or LiteRT, and shows each layer's error.

Inputs that are not given are seeded. With --tolerance, the status is 1 if an output is beyond it.
"""

import argparse
import dataclasses
import math

from armnn_py.checking import LayerDifference, compare
from armnn_py.checking.verification import check_tolerance
from armnn_py.cli import terminal, text
from armnn_py.cli.options import add_json_argument, add_model_arguments, add_tolerance_argument, load_model, names
from armnn_py.cli.seeded import add_seeded_arguments, blame_assumed, complete_inputs, describe_assumed
from armnn_py.errors import ArmnnError
from armnn_py.model.loading import local_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_seeded_arguments(parser)
    parser.add_argument(
        "--against",
        type=names,
        default=["CpuRef"],
        metavar="OTHER",
        help="an instruction set, onnxruntime, litert, or back ends as A,B; default: CpuRef",
    )
    add_tolerance_argument(parser, "any")
    add_json_argument(parser)


def run(options: argparse.Namespace) -> int:
    check_tolerance(options.tolerance)
    model = load_model(options, local_path(options.model))
    inputs, assumed = complete_inputs(options, model)
    try:
        with terminal.working("Comparing"):
            rows = compare(model, inputs, options.against if len(options.against) > 1 else options.against[0])
    except ArmnnError as error:
        raise blame_assumed(error, assumed) from None
    bound = math.inf if options.tolerance is None else options.tolerance
    beyond = [row.output for row in rows if row.output is not None and row.relative > bound]
    if options.json:
        layers = list(map(dataclasses.asdict, rows))
        terminal.show_json({"against": options.against, "assumed_shapes": assumed, "layers": layers, "beyond": beyond})
    else:
        terminal.say(f"{','.join(options.backends)} on {model.isa}, against {','.join(options.against)}.")
        if assumed:
            terminal.say(f"{describe_assumed(assumed)}.")
        _show(rows)
        for name in beyond:
            terminal.say(f"Output {name!r} is beyond the tolerance of {bound:g}.")
    return 1 if beyond else 0


def _show(rows: list[LayerDifference]) -> None:
    numeric = ["Largest error", "Relative"]
    terminal.say()
    terminal.table(["Layer", "Operator", "Shape", *numeric, "At", "Output"], map(_cells, rows), numeric)
    terminal.say()
    if differing := [row for row in rows if row.largest]:
        first, worst = differing[0], max(differing, key=lambda row: row.relative)
        terminal.say(f"The first to differ is {first.layer!r}; the worst is {worst.layer!r}, at {worst.relative:.2g}.")
    else:
        terminal.say(f"All {len(rows)} tensors are equal.")


def _cells(row: LayerDifference) -> list[str]:
    where = "" if row.worst_index is None else text.shape(row.worst_index)
    errors = (f"{error:.2g}" for error in (row.largest, row.relative))
    return [row.layer, row.operator, text.shape(row.shape), *errors, where, row.output or ""]
