"""A graph in Graphviz's language."""

import json

from armnn_py.graph.graph import Graph, Tensor


def as_dot(graph: Graph) -> str:
    """A box for each input, layer and output, and an arrow for each tensor that is not a constant."""
    lines: list[str] = []
    makers: dict[Tensor, int] = {}

    def add_box(label: str, reads: list[Tensor], gives: list[Tensor]) -> None:
        box = len(lines)
        lines.append(f"{box} [label={_quoted(label)}];")
        lines.extend(f"{makers[x]} -> {box} [label={_quoted(str(x.info))}];" for x in reads if x in makers)
        makers.update(dict.fromkeys(gives, box))

    for name, x in graph.inputs.items():
        add_box(f"Input\n{name}", [], [x])
    for layer in graph.layers:
        add_box(f"{layer.operator.name}\n{layer.name}", list(layer.inputs), list(layer.outputs))
    for name, y in graph.outputs.items():
        add_box(f"Output\n{name}", [y], [])
    return "\n    ".join(["digraph Optimized {", "node [shape=box];", *lines]) + "\n}\n"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
