"""The `shapes` of `load`, which take the place of those that a file declares for its inputs."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from armnn_py.errors import ArmnnError, InvalidArgumentError, with_context
from armnn_py.planning.names import check_names
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.dimensions import Dimension, Shape, named, unknown

GivenShapes = Mapping[str, Sequence[int | str | None]]


class InputShapes:
    def __init__(self, given: GivenShapes | None = None) -> None:
        if not isinstance(given, Mapping | None):
            raise InvalidArgumentError(f"shapes is {given!r}; expected a dict with a shape for each input's name")
        self._shapes = {name: _checked(name, shape) for name, shape in (given or {}).items()}

    def as_json(self) -> dict[str, list[Any]]:
        return {
            name: [size.name or None if isinstance(size, Dimension) else size for size in shape]
            for name, shape in self._shapes.items()
        }

    def check_names(self, inputs: Collection[str]) -> None:
        try:
            check_names("input", self._shapes, inputs, required=())
        except ArmnnError as error:
            raise with_context("shapes", error) from None

    def of(self, name: str, declared: Shape | None) -> Shape | None:
        return self._shapes.get(name, declared)


def _checked(name: str, shape: Sequence[int | str | None]) -> Shape:
    try:
        if not isinstance(shape, (list, tuple)):
            raise InvalidArgumentError(f"the shape is {shape!r}; expected a tuple of numbers, names and None")
        sizes = [unknown() if size is None else named(size) if isinstance(size, str) else size for size in shape]
        return TensorInfo(sizes, DataType.UINT8).shape
    except ArmnnError as error:
        raise with_context(f"shapes: input {name!r}", error) from None
