"""Walks a graph, and rewrites each place where a pattern matches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from armnn_py.graph.control import Control
from armnn_py.graph.graph import Graph, Layer
from armnn_py.graph.matcher.findings import Findings
from armnn_py.graph.matcher.match import Match, Miss, Search, Unmet, Wiring
from armnn_py.graph.matcher.patterns import Pattern
from armnn_py.tensor.conditions import Condition, Message, noting
from armnn_py.tensor.dimensions import Unsettled

# The layers that take the last one's place, or why there are none. One that makes another layer's tensor replaces that.
Rewritten = Sequence[Layer] | Unmet
Rewrite = Callable[[Match], Rewritten]


class Stage(NamedTuple):
    """One step of the optimiser. It may leave layers that nothing reads."""

    name: str
    apply: Callable[[Graph, Findings | None], Graph]


def fusion(
    name: str, pattern: Pattern[Any], *, grows: bool = False, quantized_too: bool = False, float64_too: bool = False
) -> Callable[[Rewrite], Stage]:
    """Makes a stage of a rewrite. Only CpuAcc's layers match, and quantised or float64 ones only if asked for.

    The walk starts from the outputs, so that the longest form wins. For a fusion that `grows` it starts from the
    inputs, so that a fused layer can take in its next reader too. A rewrite may `require` more of the sizes.
    """
    return lambda rewrite: Stage(name, _Fusion(name, pattern, rewrite, grows, quantized_too, float64_too).apply)


@dataclass(frozen=True)
class _Fusion:
    name: str
    pattern: Pattern[Any]
    rewrite: Rewrite
    grows: bool
    quantized_too: bool
    float64_too: bool

    def apply(self, graph: Graph, findings: Findings | None) -> Graph:
        ends = {x for x in graph.layers if not isinstance(x.params, Control) and self.pattern.may_end_in(x.params)}
        if not ends:
            return graph
        wiring, needed = Wiring(graph, self.quantized_too, self.float64_too), set(graph.outputs.values())
        replacements: dict[Layer, list[Layer]] = {}
        misses: dict[Layer, Miss] = {}
        matched: set[Layer] = set()
        conditions = list(graph.conditions)
        for last in graph.layers if self.grows else reversed(graph.layers):
            if not self.grows and needed.isdisjoint(last.outputs) and not isinstance(last.params, Control):
                continue
            if last not in ends:
                needed.update(last.inputs)
                continue
            search = Search(wiring, last, misses if findings else None)
            if layers := self._rewritten(search, conditions):
                matched.update(search.layers)
                for new in layers:
                    replacements.setdefault(wiring.producers.get(new.outputs[0], last), []).append(new)
                if self.grows:
                    wiring.producers.update((y, new) for new in layers for y in new.outputs)
            needed.update(x for layer in layers or [last] for x in layer.inputs)
        if findings:
            for layer in graph.layers:
                if layer in matched and layer in replacements:
                    findings.fired[self.name].append(layer.name)
            for clue, miss in misses.items() if self.grows else reversed(misses.items()):
                # Another form of the pattern may have matched there.
                if clue not in matched and miss.last not in matched:
                    findings.add_miss(self.name, miss.layer, miss.requirement())
        if not replacements:
            return graph
        layers = [new for old in graph.layers for new in replacements.get(old, [old])]
        return replace(graph, layers=layers, conditions=conditions)

    def _rewritten(self, search: Search, conditions: list[Condition]) -> Sequence[Layer]:
        needs: list[tuple[int, Message]] = []
        try:
            for _ in search.find(self.pattern, search.last.outputs[0], search.last):
                needs.clear()
                with noting(lambda *need: needs.append(need)):
                    result = search.exposed() or self.rewrite(search)
                if not isinstance(result, Unmet):
                    conditions += (Condition.of(holds, str(search.last), message) for holds, message in needs)
                    return result
                search.fail(*result, is_whole=True)
        except Unsettled:
            search.fail(search.last, "have sizes that are known at load", is_whole=True)
        return []
