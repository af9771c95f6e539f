"""The part of `inspect` that shows the optimiser at work: its fusions, and the graph after any stage."""

import argparse
import dataclasses
import enum
from collections.abc import Mapping
from typing import Any

from armnn_py.cli import terminal, text
from armnn_py.graph.control import Control, Sizes
from armnn_py.graph.graph import Graph, Tensor
from armnn_py.graph.matcher import Findings
from armnn_py.graph.optimizer import BACKENDS, IMPORT
from armnn_py.graph.passes import OPTIMIZATIONS
from armnn_py.graph.refusals import first_few
from armnn_py.model.compiled import Compiled, definition_of
from armnn_py.workloads.core import Descriptor
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.elementwise.chain import Link


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = [IMPORT, BACKENDS, *(stage.name for stage in OPTIMIZATIONS)]
    parser.add_argument("--fusions", action="store_true", help="show the fusions that fired, and why others did not")
    parser.add_argument(
        "--after", choices=names, metavar="STAGE", help=f"show the graph after one of: {', '.join(names)}"
    )


def report(compiled: Compiled, options: argparse.Namespace) -> dict[str, Any]:
    if not options.fusions and not options.after:
        return {}
    optimizer, found = compiled.planner.optimizer, dict[str, Any]()
    with terminal.working("Optimising"):
        # A loaded model keeps only its last graph.
        graph = definition_of(compiled.origin, compiled.settings).graph
        if options.after:
            found["graph"] = {"after": options.after} | _graph(optimizer.after(options.after, graph))
        if options.fusions:
            optimizer(graph, findings := Findings())
            found["fusions"] = [{"fusion": name, "layers": layers} for name, layers in findings.fired.items()]
            found["near_misses"] = [miss._asdict() for miss in findings.near_misses()]
    return found


def _graph(graph: Graph) -> dict[str, Any]:
    computed = (y for layer in graph.layers for y in layer.outputs)
    labels = {tensor: f"%{number}" for number, tensor in enumerate([*graph.inputs.values(), *computed])}

    def label(tensor: Tensor) -> str:
        return labels.get(tensor) or f"constant {text.tensor(tensor.info)}"

    layers = [
        {
            "name": layer.name,
            "operator": layer.operator.name,
            "inputs": [label(x) for x in layer.inputs],
            "outputs": {label(y): text.tensor(y.info) for y in layer.outputs},
            "parameters": _parameters(layer.params),
        }
        for layer in graph.layers
    ]
    inputs, outputs = ({name: label(x) for name, x in side.items()} for side in (graph.inputs, graph.outputs))
    return {"inputs": inputs, "layers": layers, "outputs": outputs}


def _parameters(params: Descriptor) -> dict[str, str]:
    """Those that differ from their defaults."""
    if isinstance(params, Control):
        return {"values": _spelled(params.values)} if isinstance(params, Sizes) else {}
    defaults = {field.name: field.default for field in dataclasses.fields(params)}
    return {
        name: _spelled(value) for name, value in vars(params).items() if value != defaults[name] and not callable(value)
    }


def _spelled(value: object) -> str:
    if isinstance(value, Descriptor):
        return f"{operator_of(value).name}({_listed(_parameters(value))})"
    if isinstance(value, Link):
        return f"{_spelled(value.params)} of {_spelled(value.operands)}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    return value.name.lower() if isinstance(value, enum.Enum) else str(value)


def _listed(items: Mapping[str, str], separator: str = "=") -> str:
    return ", ".join(f"{name}{separator}{value}" for name, value in items.items())


def show(report: Mapping[str, Any]) -> None:
    if graph := report.get("graph"):
        terminal.heading(f"The graph after {graph['after']}")
        terminal.say(f"Inputs: {_listed(graph['inputs'], ' is ')}")
        rows = (
            (x["name"], x["operator"], ", ".join(x["inputs"]), _listed(x["outputs"], " "), _listed(x["parameters"]))
            for x in graph["layers"]
        )
        terminal.table(["Layer", "Operator", "Reads", "Gives", "Parameters"], rows)
        terminal.say(f"Outputs: {_listed(graph['outputs'], ' is ')}")
    if "fusions" in report:
        fired = [(row["fusion"], len(row["layers"]), first_few(row["layers"])) for row in report["fusions"]]
        terminal.heading("Fusions" if fired else "No fusion fired")
        if fired:
            terminal.table(["Fusion", "Times", "At"], fired, ["Times"])
        terminal.heading("Near misses" if report["near_misses"] else "No near misses")
        for miss in report["near_misses"]:
            terminal.say(f"{miss['fusion']}: {miss['reason']}")
