"""One search for a pattern: what it has found so far, and how near it has come."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.tensor import Array
from armnn_py.workloads.core import Descriptor, NeonWorkload

if TYPE_CHECKING:
    from armnn_py.graph.matcher.patterns import Pattern

D = TypeVar("D", bound=Descriptor)
T = TypeVar("T")
# Yields once for each way in which something matches. Until it is resumed, the match holds that way's captures.
Ways = Iterator[None]


class Unmet(NamedTuple):
    """The layer must do what `need` says, such as "have constant weights"."""

    layer: Layer
    need: str


class Miss(NamedTuple):
    nearness: tuple[int, ...]
    last: Layer  # where the search began
    layer: Layer
    need: str
    choices: tuple[str, ...]  # any one of them completes `need`

    def requirement(self) -> str:
        listed = " or ".join(filter(None, [", ".join(self.choices[:-1]), *self.choices[-1:]]))
        return f"{self.need} {listed}" if listed else self.need


class Wiring:
    """A graph's connections, as one fusion sees them."""

    def __init__(self, graph: Graph, quantized_too: bool, float64_too: bool) -> None:
        self.producers, self.quantized_too, self.float64_too = graph.producers(), quantized_too, float64_too
        self.readers: dict[Tensor, list[Layer | None]] = defaultdict(list, {y: [None] for y in graph.outputs.values()})
        for layer in graph.layers:
            for tensor in layer.inputs:
                self.readers[tensor].append(layer)

    def may_rewrite(self, layer: Layer) -> bool:
        """Most fusions gain nothing in float64, and would round its constants."""
        if not self.float64_too and NeonWorkload.has_float64(*(x.info for x in (*layer.inputs, *layer.outputs))):
            return False
        return layer.is_accelerated if self.quantized_too else layer.is_fusible


class Match:
    """What conditions and rewrites read."""

    def __init__(self, wiring: Wiring, last: Layer) -> None:
        self.wiring, self.last = wiring, last
        self.captures: dict[Pattern[Any], Tensor] = {}
        self.layers: list[Layer] = []  # from the last one back

    def __getitem__(self, part: "Pattern[Any]") -> Tensor:
        return self.captures[part]

    def __contains__(self, part: "Pattern[Any]") -> bool:
        return part in self.captures

    def value(self, part: "Pattern[Any]") -> Array:
        """Of a part that is a constant."""
        return cast(Array, self[part].value)

    def layer(self, part: "Pattern[Any]") -> Layer:
        return self.wiring.producers[self[part]]

    def params(self, part: "Pattern[D]") -> D:
        return cast(D, self.layer(part).params)

    def readers(self, part: "Pattern[Any]") -> Sequence[Layer | None]:
        """As they were before this fusion. None, which comes first, stands for an output of the model."""
        return self.wiring.readers[self[part]]

    def producer(self, tensor: Tensor) -> Layer | None:
        """The layer that makes any tensor, if this fusion may rewrite it."""
        layer = self.wiring.producers.get(tensor)
        return layer if layer and self.wiring.may_rewrite(layer) else None


class Search(Match):
    """What patterns write. Each adds what it finds, and takes that back before it tries another way."""

    def __init__(self, wiring: Wiring, last: Layer, misses: dict[Layer, Miss] | None) -> None:
        """`misses` keeps the nearest one for each clue, if anybody asks."""
        super().__init__(wiring, last)
        self.operands: list[Tensor] = []  # what the pattern starts from
        self.shared: list[Layer] = []
        self.clues: list[Tensor] = []
        self.conditions: list[str] = []  # those that hold
        self._misses = misses

    def find(self, part: "Pattern[Any]", tensor: Tensor, reader: Layer) -> Ways:
        if part not in self.captures:
            self.captures[part] = tensor
            yield from part.ways(self, tensor, reader)
            del self.captures[part]
        elif self.captures[part] is tensor:
            yield
        else:
            self.fail(reader, "read the same tensor as the rest of the formula")

    def find_all(self, parts: Sequence["Pattern[Any]"], tensors: Sequence[Tensor], reader: Layer) -> Ways:
        if not parts:
            yield
        elif not tensors:
            self.fail(reader, "have more inputs")
        else:
            for _ in self.find(parts[0], tensors[0], reader):
                yield from self.find_all(parts[1:], tensors[1:], reader)

    def exposed(self) -> Unmet | None:
        """A layer of the whole match that would have to stay, since its result is needed elsewhere."""
        inner = [layer for layer in dict.fromkeys(self.layers[1:]) if layer not in self.shared]
        reads = Counter(tensor for layer in (self.last, *inner) for tensor in layer.inputs)
        for layer in inner:
            readers = self.wiring.readers[result := layer.outputs[0]]
            if readers[0] is None:
                return Unmet(layer, "not give an output of the model")
            if len(readers) > reads[result] or result in self.operands:
                return Unmet(layer, "have no other reader")
        return None

    def fail(self, layer: Layer, need: str, names: Callable[[], Sequence[str]] = list, is_whole: bool = False) -> None:
        """Notes a miss if it is near: if the pattern's clue was found, or the whole of it."""
        if self._misses is None:
            return
        clues = [found for found in self.layers if found.outputs[0] in self.clues]
        if not clues and not is_whole:
            return
        key, choices = clues[0] if clues else self.last, tuple(names())
        miss = Miss((is_whole, len(self.layers), len(self.conditions), not choices), self.last, layer, need, choices)
        best = self._misses.setdefault(key, miss)
        if miss.nearness > best.nearness:
            self._misses[key] = miss
        elif (miss.nearness, layer, need) == (best.nearness, best.layer, best.need):
            self._misses[key] = best._replace(choices=tuple(dict.fromkeys(best.choices + choices)))


def adding(stack: list[T], *items: T) -> Ways:
    """One way, in which the stack has these items too."""
    size = len(stack)
    stack += items
    yield
    del stack[size:]
