"""Made-up inputs for a language model, whose mask, positions and cache must agree."""

from collections.abc import Mapping

import numpy as np

from armnn_py.errors import UnsupportedError
from armnn_py.model import Model
from armnn_py.model.decoding.conventions import TOKEN_AXIS, Conventions
from armnn_py.tensor import Array
from armnn_py.tensor.dimensions import Shape, is_known

# Unless told otherwise, a run is one step of generating after so many tokens.
_ASSUMED_PAST = 16


class DecoderStep:
    """`shapes` are those that are settled, by input, and `sizes` those by dimension. Other models get nothing."""

    def __init__(self, model: Model, shapes: Mapping[str, Shape], sizes: Mapping[int, int]) -> None:
        # By an input's name and axis.
        self.lengths: dict[tuple[str, int], int] = {}
        self._values: dict[str | None, Array | int] = {}
        try:
            names, infos = Conventions.of(model.compiled.signature), model.inputs
        except UnsupportedError:
            return

        def settled(name: str | None, axis: int) -> int | None:
            if name is None or not infos[name].rank:
                return None
            size = shapes.get(name, infos[name].shape)[axis]
            return size if is_known(size) else sizes.get(size)

        tokens, total = settled(names.ids, -1) or 1, settled(names.mask, -1)
        past = next((size for name in names.caches if (size := settled(name, TOKEN_AXIS)) is not None), None)
        if past is None:
            past = _ASSUMED_PAST if total is None else max(total - tokens, 0)
        for name, present in names.caches.items():
            # The size of a head may show only in the output.
            self.lengths |= {(name, axis): n for axis, n in enumerate(model.outputs[present].shape) if is_known(n)}
            self.lengths[name, infos[name].rank + TOKEN_AXIS] = past
        for name in filter(None, (names.ids, names.mask, names.positions, names.cache_positions)):
            self.lengths[name, infos[name].rank - 1] = tokens + past * (name == names.mask)
        self._values = dict.fromkeys((names.positions, names.cache_positions), np.arange(past, past + tokens))
        self._values |= {names.mask: 1, names.branch: past > 0}

    def value(self, name: str, shape: Shape) -> Array | None:
        """For an input that may not be random."""
        value = self._values.get(name)
        return np.broadcast_to(value, shape) if value is not None and np.shape(value) in ((), shape[-1:]) else None
