"""Every error that the package raises on purpose derives from `ArmnnError`."""

from typing import NamedTuple


class Fault(NamedTuple):
    """One part of a model that cannot be loaded. See graph/refusals.py."""

    kind: type["ArmnnError"]
    role: str  # such as "node" or "input"
    name: str
    operator: str
    reason: str
    message: str  # the reason, behind all the parts that this one is in


class ArmnnError(Exception):
    """The base of the package's errors."""

    def __init__(self, reason: str = "", *, layer: str = "") -> None:
        super().__init__(f"{layer}: {reason}" if layer else reason)
        self.reason = reason  # the message, without the places in front of it
        self.layer = layer  # the layer or node that the message names, if it does
        self.faults: tuple[Fault, ...] = ()  # of an error that gathers those of several nodes


class InvalidArgumentError(ArmnnError, ValueError):
    """An argument is wrong in itself, or disagrees with another."""


class UnsupportedError(ArmnnError):
    """A valid request that the back end or the importer does not implement."""


class TooLargeError(UnsupportedError):
    """More memory is needed than `max_memory` allows, or than the system has."""


class ParseError(ArmnnError):
    """A file is not what it should be."""


class BackendError(ArmnnError):
    """The code of another package's back end raised an exception. The message ends with its traceback."""


def with_context(context: str, error: ArmnnError) -> ArmnnError:
    """The same error, with the workload, layer or input that it is about in front."""
    placed = type(error)(f"{context}: {error}")
    placed.reason, placed.layer, placed.faults = error.reason, error.layer, error.faults
    return placed


def in_layer(layer: str, error: ArmnnError) -> ArmnnError:
    """`with_context` for a layer, unless the error names one already, or several."""
    if not layer or error.layer or error.faults:
        return error
    placed = with_context(layer, error)
    placed.layer = layer
    return placed
