"""Brings a model of an early opset up to the first that the importers know, with onnx's version converter."""

import re
from collections.abc import Iterator, Mapping

import onnx
import onnx.version_converter

from armnn_py.errors import UnsupportedError
from armnn_py.importers.onnx.functions import STANDARD_DOMAINS
from armnn_py.importers.onnx.order import subgraphs

OLDEST_OPSET = 7

# The converter refuses these on open sizes, and aligns their operands wrongly or not at all. It leaves alone what is
# in another domain, so they pass through it in one, with the changes made here.
_BROADCASTING = {"Add", "And", "Div", "Equal", "Gemm", "Greater", "Less", "Mul", "Or", "PRelu", "Pow", "Sub", "Xor"}
_ASIDE = "armnn_py.aside"
_GONE = ("axis", "broadcast", "consumed_inputs")
_FAILURES = (
    IndexError,
    RuntimeError,
    ValueError,
    onnx.checker.ValidationError,
    onnx.shape_inference.InferenceError,
    onnx.version_converter.ConvertError,
)


def upgraded(model: onnx.ModelProto, opset: int) -> onnx.GraphProto:
    """The model's graph, at `OLDEST_OPSET`."""
    if model.functions:
        raise UnsupportedError(f"the model has opset {opset} and functions, which onnx's version converter leaves out")
    try:
        model = onnx.shape_inference.infer_shapes(model)
        ranks = {name: rank for graph in _graphs_in(model.graph) for name, rank in _ranks(graph)}
        for graph in list(_graphs_in(model.graph))[::-1]:
            nodes = [new for node in graph.node for new in _prepared(node, ranks)]
            graph.ClearField("node")
            graph.node.extend(nodes)
        model.opset_import.add(domain=_ASIDE, version=1)
        result = onnx.version_converter.convert_version(model, OLDEST_OPSET).graph
    except _FAILURES as error:
        reason = re.sub(r".*Assertion `.*` failed: |\$", "", str(error).partition("\n")[0])
        raise UnsupportedError(
            f"the model has opset {opset}, and onnx's version converter cannot bring it to {OLDEST_OPSET}: {reason}"
        ) from None
    for node in (node for graph in _graphs_in(result) for node in graph.node if node.domain == _ASIDE):
        node.domain = ""
    return result


def _graphs_in(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for inner in subgraphs(node):
            yield from _graphs_in(inner)


def _ranks(graph: onnx.GraphProto) -> Iterator[tuple[str, int]]:
    for value in (*graph.input, *graph.value_info, *graph.output):
        if value.type.tensor_type.HasField("shape"):
            yield value.name, len(value.type.tensor_type.shape.dim)
    yield from ((stored.name, len(stored.dims)) for stored in graph.initializer)


def _prepared(node: onnx.NodeProto, ranks: Mapping[str, int]) -> Iterator[onnx.NodeProto]:
    if node.domain in STANDARD_DOMAINS:
        numbers = {attribute.name: attribute.i for attribute in node.attribute}
        # The converter would make inference of these.
        if node.op_type in ("BatchNormalization", "Dropout") and not numbers.get("is_test"):
            raise UnsupportedError(f"a {node.op_type} node lacks is_test; training is not supported, only inference")
        if node.op_type in _BROADCASTING and len(node.input) >= 2 and node.output:
            # A vector of slopes has one for each channel.
            is_per_channel = node.op_type == "PRelu" and ranks.get(node.input[1], 1) == 1 != ranks.get(node.input[0])
            if is_per_channel or ("axis" in numbers and numbers.get("broadcast")):
                yield from _aligned(node, numbers.get("axis", 1), ranks)
            kept = [attribute for attribute in node.attribute if attribute.name not in _GONE]
            node.ClearField("attribute")
            node.attribute.extend(kept)
            node.domain = _ASIDE
    yield node


def _aligned(node: onnx.NodeProto, axis: int, ranks: Mapping[str, int]) -> Iterator[onnx.NodeProto]:
    """The second operand's first axis is to meet this one of the first, where now their last axes meet."""
    first, second = node.input[:2]
    if first not in ranks or second not in ranks or not 0 <= axis <= ranks[first] - ranks[second]:
        raise ValueError(f"{node.op_type} cannot align {second!r} with axis {axis} of {first!r}, by their known ranks")
    if axes := range(ranks[second], ranks[first] - axis):
        node.input[1] = f"{node.output[0]}/aligned {second}"
        yield onnx.helper.make_node("Unsqueeze", [second], [node.input[1]], axes=list(axes))
