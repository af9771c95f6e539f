"""What a walk over a file of any format keeps: the network so far, the file's tensors, and all that was refused."""

import contextlib
import copy
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from typing import Any, Generic, TypeVar

from armnn_py.errors import ArmnnError, Fault, ParseError, UnsupportedError
from armnn_py.graph import Network
from armnn_py.graph.refusals import faults_in, refusal
from armnn_py.tensor import TensorInfo

Key = TypeVar("Key")  # how the file refers to a tensor
Stored = TypeVar("Stored")


class Builder(Generic[Key]):
    """A fault does not end the walk, so that one error can name every node that is refused."""

    def __init__(self, network: Network, tensors: Mapping[Key, Any]) -> None:
        self.network = network
        # None stands for a tensor that was refused, or whose node was. In ONNX some are containers.
        self.tensors: MutableMapping[Key, Any] = dict(tensors)
        self.faults: list[Fault] = []

    def inner(self) -> "Builder[Key]":
        """For a branch, which sees this one's tensors."""
        twin = copy.copy(self)
        twin.network, twin.tensors, twin.faults = self.network.inner(), ChainMap({}, self.tensors), []
        return twin

    @contextlib.contextmanager
    def defining(self, keys: Iterable[Key], role: str, name: str, operator: str = "") -> Iterator[None]:
        """Around the reading of the part of the file that gives these tensors."""
        try:
            yield
        except ArmnnError as error:
            self.faults += faults_in(error, role, name, operator)
            self.give_up(keys)

    def give_up(self, keys: Iterable[Key]) -> None:
        self.tensors.update(dict.fromkeys(keys))

    def lacks(self, keys: Iterable[Key]) -> bool:
        """Whether any of these tensors was given up."""
        return any(key in self.tensors and self.tensors[key] is None for key in keys)

    def raise_faults(self) -> None:
        if self.faults:
            raise refusal(self.faults)


@contextlib.contextmanager
def loading() -> Iterator[None]:
    """Around the whole walk. What is wrong in a file is no fault of the caller's arguments."""
    try:
        yield
    except ArmnnError as error:
        kind = UnsupportedError if isinstance(error, UnsupportedError) else ParseError
        refused = kind(f"the model cannot be loaded:\n  {error}")
        refused.faults = error.faults
        raise refused from None


def described(tensors: Iterable[tuple[str, Stored]], info_of: Callable[[Stored], TensorInfo]) -> dict[str, TensorInfo]:
    """Without those that no `TensorInfo` can describe."""
    infos = {}
    for name, stored in tensors:
        with contextlib.suppress(ArmnnError):
            infos[name] = info_of(stored)
    return infos
