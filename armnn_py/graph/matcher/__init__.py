"""The pattern matcher that fusions are written on. `passes/fuse_softmax.py` is the example to follow.

A pattern is a formula for a tensor, such as `x * unary(SIGMOID, x)`, and is matched back from its last layer.

- Each part is a capture: `match[part]` is its tensor. A part that occurs twice stands for one tensor.
- `a | b` tries a, then b. So `x * scale | x` has an optional part, and `scale in match` tells which was found.
- A condition is named by what a layer "must" do, which is how a near miss is reported.
- Nothing outside the pattern may read a tensor inside it, unless that part is `shared`.

A pattern has a bounded size, so the time to match is linear in the graph's.
"""

from armnn_py.graph.matcher.findings import Findings
from armnn_py.graph.matcher.fusion import Rewritten, Stage, fusion
from armnn_py.graph.matcher.match import Match, Unmet
from armnn_py.graph.matcher.patterns import (
    Pattern,
    Value,
    behind,
    binary,
    clue,
    constant,
    layer,
    number_in,
    reduce,
    shared,
    unary,
)

__all__ = [
    "Findings",
    "Match",
    "Pattern",
    "Rewritten",
    "Stage",
    "Unmet",
    "Value",
    "behind",
    "binary",
    "clue",
    "constant",
    "fusion",
    "layer",
    "number_in",
    "reduce",
    "shared",
    "unary",
]
