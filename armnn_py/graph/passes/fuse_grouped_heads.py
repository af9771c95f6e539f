"""Lets attention read each head of keys and values once, where a model repeats it for a group of the query's heads."""

import dataclasses
from typing import Any

from armnn_py.graph.graph import Tensor
from armnn_py.graph.matcher import Match, Pattern, Rewritten, Unmet, Value, clue, fusion, layer
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, is_known, maybe, shapes_equal
from armnn_py.workloads.movement.reshape import ReshapeDescriptor
from armnn_py.workloads.movement.tile import TileDescriptor
from armnn_py.workloads.products.attention import AttentionDescriptor


class _Repeated:
    """(batch, heads, keys, size) gets an axis behind its heads, is repeated along that, and has the two joined."""

    def __init__(self) -> None:
        self.source = Value().giving("repeat heads", lambda x: x.info.rank == 4 and is_known(x.info.shape[1]))
        self._spread = layer(ReshapeDescriptor, self.source)
        self._tiled = layer(TileDescriptor, self._spread).giving("repeat heads", lambda x: x.info.rank == 5)
        self.pattern: Pattern[Any] = layer(ReshapeDescriptor, layer(ReshapeDescriptor, clue(self._tiled)) | self._tiled)

    def groups(self, match: Match) -> int:
        return match.params(self._tiled).multiples[2]

    def fits(self, match: Match) -> int:
        """The condition that this is all that the layers do."""
        (batch, heads, *rest), groups = match[self.source].info.shape, self.groups(match)
        expected = (batch, heads, 1, *rest), (batch, heads, groups, *rest), (batch, heads * groups, *rest)
        found = (match[part].info.shape for part in (self._spread, self._tiled, self.pattern))
        return all_of(*map(shapes_equal, found, expected))


_key, _value = _Repeated(), _Repeated()
_attention = layer(AttentionDescriptor, Value(), _key.pattern, _value.pattern).having(
    "have its heads on the second axis, and no groups yet",
    lambda params: params.groups == 1 and all(order[:2] == (0, 1) for order in params.input_orders[1:]),
)


@fusion("groups", _attention)
def fuse_grouped_heads(match: Match) -> Rewritten:
    groups, fits = _key.groups(match), all_of(_key.fits(match), _value.fits(match))
    if not (is_known(groups) and groups > 1 and groups == _value.groups(match) and maybe(fits)):
        return Unmet(match.last, "have each head of its keys and values repeated equally often")
    key, value = (match[side.source] for side in (_key, _value))
    require(
        fits, lambda: f"the keys {key.info.shape} and values {value.info.shape} do not have the sizes of the others"
    )
    inputs: list[Tensor] = [match.last.inputs[0], key, value, *match.last.inputs[3:]]
    return [
        dataclasses.replace(
            match.last, params=dataclasses.replace(match.params(_attention), groups=groups), inputs=inputs
        )
    ]
