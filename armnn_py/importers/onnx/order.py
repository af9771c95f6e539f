"""Which of a graph's nodes its outputs need, and an order to read them in. A file may list them in any order."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

import onnx

from armnn_py.errors import ParseError
from armnn_py.importers.onnx.functions import STANDARD_DOMAINS


class Needed(NamedTuple):
    nodes: Sequence[onnx.NodeProto]  # each after those that it reads
    reads: Sequence[Sequence[str]]  # for each node, its `names_needed`
    outputs: Sequence[str]
    names: frozenset[str]  # the outputs, and all that the nodes read


def needed_for(outputs: Iterable[str], nodes: Sequence[onnx.NodeProto]) -> Needed:
    outputs = list(outputs)
    names, kept, reads = set(filter(None, outputs)), [], []
    for node in reversed(_in_order(nodes)):
        if not names.isdisjoint(node.output):
            kept.append(_trimmed(node, names))
            reads.append(names_needed(kept[-1]))
            names.update(reads[-1])
    return Needed(kept[::-1], reads[::-1], outputs, frozenset(names))


def needed_in(graph: onnx.GraphProto) -> Needed:
    return needed_for((value.name for value in graph.output), graph.node)


def subgraphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.type == attribute.GRAPH]


def names_needed(node: onnx.NodeProto) -> list[str]:
    """The node's inputs, and what its graphs need of the graphs around them."""
    return [*filter(None, node.input), *(name for graph in subgraphs(node) for name in captured_by(graph))]


def captured_by(graph: onnx.GraphProto) -> list[str]:
    return _from_outside(graph, needed_in(graph).names)


def _names_read(node: onnx.NodeProto) -> list[str]:
    """`names_needed`, with what the dead nodes of its graphs read. It sorts nothing, so nesting stays cheap."""
    names = list(filter(None, node.input))
    for graph in subgraphs(node):
        read = {name for inner in graph.node for name in _names_read(inner)}
        names += _from_outside(graph, read.union(value.name for value in graph.output))
    return names


def _from_outside(graph: onnx.GraphProto, names: Iterable[str]) -> list[str]:
    own = {"", *(name for node in graph.node for name in node.output)}
    own.update((value.name for value in graph.input), (stored.name for stored in graph.initializer))
    return sorted(set(names) - own)


def _trimmed(node: onnx.NodeProto, needed: Container[str]) -> onnx.NodeProto:
    """An If without the outputs that nothing needs, so that its branches need not make them."""
    unread = [index for index, name in enumerate(node.output) if name not in needed]
    is_if = node.op_type == "If" and node.domain in STANDARD_DOMAINS
    if not is_if or not unread or any(len(graph.output) != len(node.output) for graph in subgraphs(node)):
        return node
    twin = onnx.NodeProto()
    twin.CopyFrom(node)
    for index in reversed(unread):
        del twin.output[index]
        for graph in subgraphs(twin):
            del graph.output[index]
    return twin


def _in_order(nodes: Sequence[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """Depth first, which keeps an order that is right already."""
    producers: dict[str, int] = {}
    for index, node in enumerate(nodes):
        for name in filter(None, node.output):
            if producers.setdefault(name, index) != index:
                raise ParseError(f"the tensor {name!r} is produced by two nodes")
    unvisited = [iter(_names_read(node)) for node in nodes]
    done: dict[int, onnx.NodeProto] = {}
    entered = set()
    for start in range(len(nodes)):
        path = [start]
        while path:
            entered.add(index := path[-1])
            source = next((name for name in unvisited[index] if name in producers and producers[name] not in done), "")
            if not source:
                done[path.pop()] = nodes[index]
            elif producers[source] in entered:
                raise ParseError(f"the nodes form a cycle: the tensor {source!r} depends on itself")
            else:
                path.append(producers[source])
    return list(done.values())
