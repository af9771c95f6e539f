"""Measures a model before it is read. Functions that each call the next twice make a billion nodes of a kilobyte."""

from collections.abc import Iterable, Mapping

import onnx

from armnn_py.errors import ParseError, UnsupportedError
from armnn_py.system.limits import MAX_NESTING, MAX_NODES

FunctionKey = tuple[str, str, str]  # domain, name and overload
# A loop's body is read again for each change in what it carries.
_READINGS_OF_A_BODY = 4


def check_extent(graph: onnx.GraphProto, functions: Mapping[FunctionKey, onnx.FunctionProto]) -> None:
    counted: dict[tuple[FunctionKey, int], int] = {}

    def count(nodes: Iterable[onnx.NodeProto], depth: int) -> int:
        if depth > MAX_NESTING:
            raise ParseError(f"branches and calls of functions are nested more than {MAX_NESTING} deep")
        total = 0
        for node in nodes:
            readings = _READINGS_OF_A_BODY if node.op_type in ("Loop", "Scan", "SequenceMap") else 1
            total += 1 + readings * sum(count(a.g.node, depth + 1) for a in node.attribute if a.type == a.GRAPH)
            if function := functions.get(key := (node.domain, node.op_type, node.overload)):
                if any(a.type == a.GRAPH for a in (*node.attribute, *function.attribute_proto)):
                    raise UnsupportedError(f"the function {node.op_type!r} takes a graph as an attribute")
                if (key, depth) not in counted:
                    counted[key, depth] = count(function.node, depth + 1)
                total += counted[key, depth]
        return total

    if (total := count(graph.node, 0)) > MAX_NODES:
        raise UnsupportedError(f"the model has {total:,} nodes with its functions inlined; at most {MAX_NODES:,} load")
