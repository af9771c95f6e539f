"""What the fusions did to a graph, and what they nearly did."""

from collections import defaultdict
from typing import NamedTuple

from armnn_py.graph.graph import Layer


class NearMiss(NamedTuple):
    fusion: str
    layers: list[str]
    reason: str  # a whole sentence


class Findings:
    def __init__(self) -> None:
        # By fusion, the name of the last layer of each match.
        self.fired: dict[str, list[str]] = defaultdict(list)
        self._missed: dict[tuple[str, str, str], list[str]] = defaultdict(list)

    def add_miss(self, fusion: str, layer: Layer, need: str) -> None:
        self._missed[fusion, layer.operator.name, need].append(layer.name)

    def near_misses(self) -> list[NearMiss]:
        """One for each cause, since models repeat their blocks."""
        misses = []
        for (fusion, operator, need), names in self._missed.items():
            others = f" and {len(names) - 1} more" if names[1:] else ""
            misses.append(NearMiss(fusion, names, f"Layer {names[0]!r} ({operator}){others} must {need}."))
        return misses
