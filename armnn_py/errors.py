"""Every error that the package raises on purpose derives from `ArmnnError`."""


class ArmnnError(Exception):
    """The base of the package's errors."""


class InvalidArgumentError(ArmnnError, ValueError):
    """An argument is wrong in itself, or disagrees with another."""


class UnsupportedError(ArmnnError):
    """A valid request that the back end or the importer does not implement."""


class TooLargeError(UnsupportedError):
    """More memory is needed than `max_memory` allows, or than the system has."""


class ParseError(ArmnnError):
    """A file is not what it should be."""


def with_context(context: str, error: ArmnnError) -> ArmnnError:
    """The same error, with the workload, layer or input that it is about in front."""
    return type(error)(f"{context}: {error}")
