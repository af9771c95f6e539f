"""Runs one graph in every way that should agree.

The oracles get one node at a time, with the inputs that CpuAcc gave it. So errors do not add up, the tolerance is
tight, and a step function such as Floor or ArgMax must agree exactly.

Each way in which a check is skipped, widened or excused has its own line in the tally.
"""

import functools
import hashlib
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from unittest import mock

import numpy as np
import onnx
from onnx import helper

import armnn_py as ann
from armnn_py.graph import passes
from armnn_py.tensor import Array
from armnn_py.tensor.digest import digest
from stress.random_graphs.draft import Draft, names_read
from stress.random_graphs.oracle_gaps import closes_gate_on_infinity, onnxruntime_gap, range_gap
from stress.random_graphs.other_sizes import fault_at_other_sizes, fault_when_nested

Arrays = Mapping[str, Array]
TOLERANCES = {"float32": 3e-5, "float16": 4e-3}
# What the tolerance is a share of, from the strictest.
MARGINS = (
    "exactly",
    "by each value's own size",
    "by the largest result",
    "by the largest operand",
    "by a floor of 0.1",
)


class Disagreement(Exception):
    pass


def digest_of(outputs: Arrays) -> str:
    return hashlib.sha256("".join(map(digest, outputs.values())).encode()).hexdigest()[:16]


def compare(draft: Draft, tally: Counter[str]) -> str:
    """Raises at the first disagreement, and else returns the outputs' digest."""
    content, isas = draft.model(), ann.available_isas()
    outputs = ann.load(content, 1).run(draft.inputs)
    for isa, threads in [*((isa, 1) for isa in isas[1:]), (isas[0], draft.one_of(2, 3, 5))]:
        if digest_of(ann.load(content, threads, isa).run(draft.inputs)) != digest_of(outputs):
            raise Disagreement(f"{isa} with {threads} thread(s) gives other bits")
    tally[f"graphs with the same bits on {', '.join(isas)}"] += 1

    every_result = [name for node in draft.nodes for name in node.output]
    tensors = {**draft.inputs, **_without_passes(draft.model_of(draft.nodes, every_result)).run(draft.inputs)}
    with np.errstate(all="ignore"):
        for node in draft.nodes:
            _compare_node(draft, node, tensors, tally)
        _compare_passes(draft, outputs, tensors, tally)
    if fault := fault_at_other_sizes(draft, tally) or fault_when_nested(draft, tally):
        raise Disagreement(fault)
    return digest_of(outputs)


def _without_passes(content: bytes) -> ann.Model:
    with mock.patch.object(passes, "OPTIMIZATIONS", []):
        return ann.load(content, threads=1)


def _magnitude(arrays: Iterable[Array]) -> float:
    floats = (np.abs(array[np.isfinite(array)]) for array in arrays if array.dtype.kind == "f")
    return max((float(values.max(initial=0)) for values in floats), default=0)


def _differs(got: Array, want: Array, scale: float, slack: Any = 0, margin: int = len(MARGINS) - 1) -> str:
    """`scale` is the size of what went into the result, which a sum may have cancelled."""
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return f"{got.dtype} {got.shape} against {want.dtype} {want.shape}"
    is_close = (got == want) | ((got != got) & (want != want)) | (slack == np.inf)
    if got.dtype.kind == "f":
        largest, own = _magnitude([want]), np.where(np.isfinite(want), np.abs(want.astype(float)), 0)
        size = (0, own, largest, largest + scale, largest + scale + 0.1)[margin]
        is_close |= np.abs(got.astype(float) - want) <= TOLERANCES.get(got.dtype.name, 0) * size + slack
    wrong = np.flatnonzero(~is_close)
    return f"{got.flat[wrong[0]]} against {want.flat[wrong[0]]} in {len(wrong)} of {got.size}" if len(wrong) else ""


def _agreement(results: Iterable[Array], expected: Iterable[Array], scale: float) -> tuple[str, str]:
    """The strictest margin by which all results agree, or else how they differ."""
    pairs = list(zip(results, map(np.asarray, expected), strict=True))
    for margin, name in enumerate(MARGINS):
        if not (problem := next(filter(None, (_differs(*pair, scale, margin=margin) for pair in pairs)), "")):
            return name if any(got.size for got, _ in pairs) else "in shape, being empty", ""
    return "", problem


def _compare_node(draft: Draft, node: onnx.NodeProto, tensors: Arrays, tally: Counter[str]) -> None:
    inputs = {name: tensors[name] for name in names_read(node) if name in tensors}
    operands = [inputs.get(name, draft.constants.get(name)) for name in names_read(node)]
    arrays = [array for array in operands if array is not None]
    content, results = draft.model_of([node], node.output, inputs), [tensors[name] for name in node.output]
    scale = _magnitude(arrays)

    tally["nodes"] += 1
    margin, problem = _agreement(results, ann.load(content, backends=["CpuRef"]).run(inputs).values(), scale)
    if problem:
        if not (gap := range_gap(node, arrays)):
            raise Disagreement(f"{node.op_type} {node.output[0]} differs from CpuRef: {problem}")
        tally[f"nodes that differ from CpuRef, and are not for ONNX Runtime: {gap}"] += 1
        return
    tally.update(["nodes equal to CpuRef", f"nodes equal to CpuRef {margin}"])
    if gap := onnxruntime_gap(node, arrays, results[0]):
        tally[f"nodes not for ONNX Runtime: {gap}"] += 1
        return
    if (expected := _onnxruntime(content, inputs)) is None:
        tally[f"nodes not for ONNX Runtime: it refuses this {node.op_type}"] += 1
        return
    margin, problem = _agreement(results, expected, scale)
    if margin:
        tally.update(["nodes equal to ONNX Runtime", f"nodes equal to ONNX Runtime {margin}"])
    elif margin := _agreement(results, _onnx_reference(content, inputs), scale)[0]:
        tally[f"nodes where ONNX's reference sides with us against ONNX Runtime: {node.op_type}, {margin}"] += 1
    else:
        raise Disagreement(f"{node.op_type} {node.output[0]} differs from ONNX Runtime: {problem}")


@functools.cache
def _onnxruntime_and_options() -> tuple[Any, Any]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level, options.enable_cpu_mem_arena = 1, 4, False
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime, options


def _onnxruntime(content: bytes, inputs: Arrays) -> Sequence[Array] | None:
    onnxruntime, options = _onnxruntime_and_options()
    try:
        return list(onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"]).run(None, inputs))
    except Exception:  # Its errors have no other base in common.
        return None


def _onnx_reference(content: bytes, inputs: Arrays) -> Any:
    from onnx.reference import ReferenceEvaluator

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ReferenceEvaluator(content).run(None, dict(inputs))


def _compare_passes(draft: Draft, outputs: Arrays, tensors: Arrays, tally: Counter[str]) -> None:
    if all(digest(array) == digest(tensors[name]) for name, array in outputs.items()):
        tally["graphs with the same bits without passes"] += 1
    elif margin := _agreement(outputs.values(), map(tensors.__getitem__, outputs), 0)[0]:
        tally[f"graphs equal without passes {margin}"] += 1
    elif any(closes_gate_on_infinity(node, tensors) for node in draft.nodes):
        tally["graphs that passes change, unchecked for a gated function of -inf"] += 1
    else:
        slacks = _sensitivity(draft, tensors)
        for name, array in outputs.items():
            if name not in slacks:
                tally["outputs unchecked without passes: rounding errors change their shape"] += 1
            elif problem := _differs(array, tensors[name], 0, slacks[name]):
                raise Disagreement(f"the passes change {name}: {problem}")
            elif jumps := int(np.isinf(slacks[name]).sum()):
                tally["values unchecked without passes: rounding errors make them jump"] += jumps
        tally["graphs that passes change no more than rounding errors do"] += 1


def _sensitivity(draft: Draft, tensors: Arrays) -> Arrays:
    """How far each output moves when every float result is off by a few roundings. Infinite where it jumps."""
    nodes, noise = [], {}
    for node in draft.nodes:
        nodes.append(twin := onnx.NodeProto.FromString(node.SerializeToString()))
        for index, name in enumerate(node.output):
            # Noise before these two would change the size of their result.
            if (exact := tensors[name]).dtype.kind == "f" and node.op_type not in ("Unique", "Compress"):
                twin.output[index] = f"{name} exact"
                nodes.append(helper.make_node("Add", [f"{name} exact", f"{name} noise"], [name]))
                noise[f"{name} noise"] = exact
    model = _without_passes(draft.model_of(nodes, draft.outputs, {**draft.inputs, **noise}))
    slack = {name: np.zeros(tensors[name].shape) for name in draft.outputs}
    for _ in range(24):
        errors = {
            name: draft.array(x.shape, "float32") * (2 * float(np.finfo(x.dtype).eps) * _magnitude([x]))
            for name, x in noise.items()
        }
        for name, moved in model.run({**draft.inputs, **errors}).items():
            exact = tensors[name]
            if moved.shape != exact.shape:
                slack.pop(name, None)
            elif name in slack:
                distance = np.nan_to_num(4 * np.abs(moved.astype(float) - exact), nan=np.inf, posinf=np.inf)
                is_same = (moved == exact) | ((moved != moved) & (exact != exact))
                slack[name] = np.maximum(
                    slack[name], np.where(is_same, 0, distance if exact.dtype.kind == "f" else np.inf)
                )
    return slack
