"""Where a model came from: what names it in a recording, and what it is made from again in another process."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from armnn_py.graph.definition import Definition
from armnn_py.graph.graph import Graph, Tensor
from armnn_py.tensor.digest import digest, sha256

# A hash that begins so holds for one version of the package only, since it is of our own descriptors.
BUILT_IN_CODE = "network:"


class Origin(Protocol):
    """It pickles."""

    def hash(self) -> str: ...

    def definition(self) -> Definition: ...

    def files(self) -> list[Path]:
        """Those that it was read from."""


@dataclass(frozen=True)
class BuiltInCode:
    defined: Definition

    def definition(self) -> Definition:
        return self.defined

    def files(self) -> list[Path]:
        return []

    def hash(self) -> str:
        return BUILT_IN_CODE + sha256([repr(_described(self.defined.graph)).encode()])


def _described(graph: Graph) -> list[object]:
    computed = [*graph.inputs.values(), *(y for layer in graph.layers for y in layer.outputs)]
    numbers = {tensor: number for number, tensor in enumerate(computed)}

    def name(tensor: Tensor) -> object:
        return numbers[tensor] if tensor.value is None else (digest(tensor.value), tensor.info.quantization)

    # Without shapes, since a size that is left open has another name in each process.
    return [
        list(graph.inputs),
        [(x.info.data_type, x.info.quantization) for x in computed],
        [(layer.name, layer.params, list(map(name, layer.inputs))) for layer in graph.layers],
        [(key, name(y)) for key, y in graph.outputs.items()],
    ]
