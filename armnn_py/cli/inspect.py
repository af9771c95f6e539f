"""Shows a model's inputs and outputs, and its workloads after fusion or else all that is unsupported.

Workloads are listed for one set of inputs: those given, or seeded ones. The status is 1 if the model is unsupported.
"""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from armnn_py.cli import stages, terminal, text
from armnn_py.cli.inputs import Infos
from armnn_py.cli.options import add_json_argument, add_model_arguments, load_model
from armnn_py.cli.seeded import add_seeded_arguments, blame_assumed, complete_inputs, describe_assumed
from armnn_py.errors import ArmnnError, UnsupportedError
from armnn_py.graph.refusals import causes
from armnn_py.model import Model
from armnn_py.model.loading import declared_signature, exported_file, local_path, signatures_in
from armnn_py.model.ports import Ports
from armnn_py.program.recipe import Section
from armnn_py.system.target import make_target
from armnn_py.tensor import TensorInfo
from armnn_py.workloads.elementwise.activation import fused_activation

Report = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_seeded_arguments(parser)
    stages.add_arguments(parser)
    add_json_argument(parser)


def run(options: argparse.Namespace) -> None:
    # These two can be unsupported as well, which says nothing about the model.
    target, path = make_target(options.isa, options.threads), local_path(options.model)
    report: Report = {"model": options.model, "isa": target.isa.name, "inputs": [], "outputs": [], "unsupported": []}
    report |= {"assumed_shapes": {}, "plan_error": None, "workloads": [], "fallbacks": [], "totals": None}
    report["signatures"] = [{"name": name} | _signature(*ports) for name, ports in signatures_in(path).items()]
    if options.signature is not None or len(report["signatures"]) <= 1:
        report |= _loaded(options, path)
    (terminal.show_json if options.json else _show)(report)
    if report["unsupported"]:
        raise UnsupportedError(f"{options.model} cannot run, for the {len(report['unsupported'])} reason(s) listed")


def _loaded(options: argparse.Namespace, path: Path) -> Report:
    try:
        model = load_model(options, path)
    except UnsupportedError as error:
        if exported_file(path):
            raise
        declared = declared_signature(path.read_bytes(), options.signature)
        return _signature(*declared) | {"unsupported": causes(error.faults) or [str(error)]}
    report = _signature(model.inputs, model.outputs) | _planned(model, options) | stages.report(model.compiled, options)
    return report | {"fallbacks": [fallback._asdict() for fallback in model.compiled.planner.optimizer.fallbacks]}


def _signature(inputs: Infos, outputs: Infos) -> Report:
    sides = {"inputs": inputs, "outputs": outputs}
    return {role: [_tensor(name, info) for name, info in infos.items()] for role, infos in sides.items()}


def _tensor(name: str, info: TensorInfo) -> Report:
    report: Report = {"name": name, "type": str(info.data_type), "shape": list(map(text.size, info.shape))}
    if (steps := info.quantization) and steps.axis is None:
        report |= {"scale": steps.scale, "offset": steps.offset}
    return report


def _type(tensor: Report) -> str:
    steps = f", scale {tensor['scale']:.6g}, offset {tensor['offset']}" if "scale" in tensor else ""
    return f"{tensor['type']}{steps}"


def _planned(model: Model, options: argparse.Namespace) -> Report:
    inputs, assumed = complete_inputs(options, model)
    try:
        with terminal.working("Finding the sizes"):
            described = Ports(model.compiled.signature, model.compiled.runner).describe(inputs)
    except ArmnnError as error:
        if options.shape or options.inputs:
            raise blame_assumed(error, assumed) from None
        # The guess was ours, and the inputs' shapes are what the user needs for a better one.
        return {"assumed_shapes": assumed, "plan_error": str(error)}
    workloads = [_workload(row.section, row.kernel) for row in described]
    totals = {
        "numpy_workloads": sum(row.uses_numpy for row in described),
        "operations": sum(workload["operations"] for workload in workloads),
        "constant_bytes": model.compiled.runner.program.native.constant_bytes,
        "arena_bytes": max((row.arena_bytes for row in described), default=0),
    }
    return {"assumed_shapes": assumed, "workloads": workloads, "totals": totals}


def _workload(section: Section, kernel: str) -> Report:
    """A copy into an output is no back end's."""
    activation = section.work.params and fused_activation(section.work.params)
    return {
        "layer": section.work.layer,
        "workload": section.work.workload,
        "backend": section.work.backend or None,
        "activation": activation and activation.function.name.lower(),
        "kernel": kernel,
        "output_shapes": [y.shape for y in section.outputs],
        "operations": section.operations,
        "constant_bytes": sum(x.nbytes for x in section.inputs if x.constant),
        "output_bytes": sum(y.nbytes for y in section.outputs),
    }


def _show_ports(report: Mapping[str, Any]) -> None:
    rows = (
        (role.title(), tensor["name"], _type(tensor), text.shape(tensor["shape"]))
        for role in ("input", "output")
        for tensor in report[f"{role}s"]
    )
    terminal.table(["", "Name", "Type", "Shape"], rows)


def _show(report: Mapping[str, Any]) -> None:
    if report["outputs"] or not report["signatures"]:
        _show_ports(report)
    for signature in report["signatures"]:
        terminal.heading(f"Signature {signature['name']}")
        _show_ports(signature)
    if report["unsupported"]:
        terminal.heading("Unsupported")
        for problem in report["unsupported"]:
            terminal.say(problem)
    elif report["outputs"]:
        _show_workloads(report)
        stages.show(report)
    else:
        terminal.say()
        terminal.say("Choose one with --signature to see its workloads.")


def _show_workloads(report: Mapping[str, Any]) -> None:
    terminal.heading(f"Workloads, on {report['isa']}")
    if report["assumed_shapes"]:
        terminal.say(f"{describe_assumed(report['assumed_shapes'])}.")
    if report["plan_error"]:
        terminal.say(f"The model loads, but cannot be planned for made-up inputs: {report['plan_error']}")
        return
    numeric = ["Operations", "Constants", "Output"]
    headers = ["Layer", "Workload", "Kernel", "Shape", *numeric, "Back end"]
    terminal.table(headers, map(_row, report["workloads"]), numeric)
    if report["fallbacks"]:
        terminal.heading("Fallbacks")
        terminal.table(["Layer", "Operator", "Runs on", "Why"], (list(row.values()) for row in report["fallbacks"]))
    totals = report["totals"]
    terminal.say()
    terminal.say(
        f"{len(report['workloads'])} workloads, {totals['numpy_workloads']} of them in NumPy. Nothing is unsupported."
    )
    terminal.say(
        f"{text.big_number(totals['operations'])} operations, {text.byte_count(totals['constant_bytes'])} of packed"
        f" constants, and an arena of {text.byte_count(totals['arena_bytes'])}."
    )


def _row(workload: Mapping[str, Any]) -> list[str]:
    name = workload["workload"].removeprefix("Neon").removesuffix("Workload")
    return [
        workload["layer"],
        " + ".join(filter(None, [name, workload["activation"]])),
        workload["kernel"],
        " ".join(map(text.shape, workload["output_shapes"])),
        text.big_number(workload["operations"]),
        *(text.byte_count(workload[key]) if workload[key] else "" for key in ("constant_bytes", "output_bytes")),
        workload["backend"] or "",
    ]
