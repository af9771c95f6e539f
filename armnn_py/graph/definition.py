"""A model as its file or its `Network` defines it, before any back end or pass."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from armnn_py.graph.graph import Graph, Tensor, shapes_of
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import Condition
from armnn_py.tensor.dimensions import Substitution, by_name, equal, unknown

# Of a tensor whose rank only a run can tell.
HIGHEST_OPEN_RANK = 8
# A sequence is two tensors: its items' elements in one vector, and a table of int64 with a row for each item. That has
# where its elements start, its rank, and its sizes with ones in front.
TABLE_COLUMNS = 2 + HIGHEST_OPEN_RANK


class Container(NamedTuple):
    """An input or output that is no plain tensor. Its other tensors have the ports below."""

    is_optional: bool
    item_ranks: tuple[int, ...] | None  # of a sequence


@dataclass(frozen=True)
class Signature:
    """What a user is told of a model, and what a run is checked against."""

    inputs: Mapping[str, TensorInfo]
    outputs: Mapping[str, TensorInfo]
    # Such as a TFLite LSTM's. A model holds none of their values, so runs stay independent.
    states: Mapping[str, TensorInfo]
    # Inputs that nothing reads and that no `TensorInfo` can describe. A run may be given them.
    ignored_inputs: tuple[str, ...] = ()
    # Inputs that take arrays of other ranks than they show.
    any_rank: tuple[str, ...] = ()
    input_containers: Mapping[str, Container] = field(default_factory=dict)
    output_containers: Mapping[str, Container] = field(default_factory=dict)
    # The first values of the states that have any. The model means nothing without these, so a run must carry them.
    variables: Mapping[str, Array] = field(default_factory=dict)
    # For "inputs" and "outputs": by their names here, those that they have if no TFLite signature is chosen.
    aliases: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @property
    def has_containers(self) -> bool:
        return bool(self.input_containers or self.output_containers)

    @classmethod
    def of(
        cls,
        inputs: Mapping[str, Tensor],
        outputs: Mapping[str, Tensor],
        states: Mapping[str, TensorInfo],
        conditions: Sequence[Condition],
    ) -> "Signature":
        """Sizes of one name show as one. Of varying ranks, inputs show the lowest that fits, outputs the highest."""
        any_rank = tuple(name for name, x in inputs.items() if x.shapes)
        required, hidden, shown = {x.holds for x in conditions}, set(map(rank_port, any_rank)), Substitution(by_name)

        def lowest(x: Tensor) -> TensorInfo:
            fitting = [shape for holds, shape in shapes_of(x) if equal(holds, 0) not in required]
            return x.info.with_shape(next(filter(None, fitting), ())) if x.shapes else x.info

        return cls(
            {name: lowest(x).at(shown) for name, x in inputs.items() if name not in hidden},
            {
                name: (y.info.with_shape(y.shapes[-1].shape) if y.shapes else y.info).at(shown)
                for name, y in outputs.items()
            },
            states,
            any_rank=any_rank,
        )

    def with_containers(self, inputs: Mapping[str, Container], outputs: Mapping[str, Container]) -> "Signature":
        """A sequence shows as one of its items."""

        def shown(infos: Mapping[str, TensorInfo], containers: Mapping[str, Container]) -> dict[str, TensorInfo]:
            hidden = {port(name) for name in containers for port in (table_port, presence_port)}
            items = {
                name: infos[name].with_shape(unknown() for _ in range(next(filter(None, ranks), 0)))
                for name, (_, ranks) in containers.items()
                if ranks is not None
            }
            return {name: items.get(name, info) for name, info in infos.items() if name not in hidden}

        return replace(
            self,
            inputs=shown(self.inputs, inputs),
            outputs=shown(self.outputs, outputs),
            input_containers=inputs,
            output_containers=outputs,
        )


@dataclass(frozen=True)
class Definition:
    signature: Signature
    # Each state is one more input and one more output, under the name of its `port`.
    graph: Graph
    # What the file calls the tensors that layers compute.
    names: Mapping[str, Tensor] = field(default_factory=dict)


def port(state: str) -> str:
    return f"state {state}"


def rank_port(name: str) -> str:
    """An input of any rank comes with axes of size 1 in front, and with this one: an empty array, a row per axis."""
    return f"rank of {name}"


def table_port(name: str) -> str:
    return f"table of {name}"


def presence_port(name: str) -> str:
    return f"presence of {name}"
