"""A user's lists and Nones, as the tensors that a graph has for sequences and optionals, and back."""

from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.definition import HIGHEST_OPEN_RANK, TABLE_COLUMNS, Container, presence_port, table_port
from armnn_py.planning.runner import conform_input
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.dimensions import is_known


def packed(name: str, container: Container, info: TensorInfo, value: Any) -> dict[str, Any]:
    ports = {presence_port(name): np.array(value is not None)} if container.is_optional else {}
    is_absent, dtype = container.is_optional and value is None, info.data_type.dtype
    if container.item_ranks is None:
        return ports | {name: np.zeros([n if is_known(n) else 0 for n in info.shape], dtype) if is_absent else value}
    if not (is_absent or isinstance(value, (list, tuple))):
        raise InvalidArgumentError(f"input {name!r} is a {type(value).__name__}; expected a list of arrays")
    items = [conform_input({name: info}, name, item) for item in value or ()]
    table, start = np.empty((len(items), TABLE_COLUMNS), np.int64), 0
    for row, item in zip(table, items):
        if item.ndim not in container.item_ranks:
            ranks = " or ".join(map(str, container.item_ranks))
            raise InvalidArgumentError(f"input {name!r} has an item of shape {item.shape}; expected rank {ranks}")
        row[:] = start, item.ndim, *[1] * (HIGHEST_OPEN_RANK - item.ndim), *item.shape
        start += item.size
    return ports | {name: np.concatenate([np.empty(0, dtype), *map(np.ravel, items)]), table_port(name): table}


def unpacked(name: str, container: Container, outputs: dict[str, Array]) -> Any:
    """Takes the other ports out of `outputs`."""
    value: Any = outputs[name]
    if container.item_ranks is not None:
        rows = outputs.pop(table_port(name)).tolist()
        shapes = ((start, sizes[len(sizes) - rank :]) for start, rank, *sizes in rows)
        value = [value[start : start + np.prod(shape, dtype=int)].reshape(shape) for start, shape in shapes]
    return value if not container.is_optional or outputs.pop(presence_port(name)) else None
