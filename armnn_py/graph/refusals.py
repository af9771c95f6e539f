"""Gathers all that keeps a model from loading into one error, with a line for each cause."""

from collections import defaultdict
from collections.abc import Sequence

from armnn_py.errors import ArmnnError, Fault, InvalidArgumentError, ParseError, UnsupportedError

_MOST_NAMED = 3


def faults_in(error: ArmnnError, role: str, name: str, operator: str = "") -> list[Fault]:
    """What is wrong with one part of a model: the error itself, or the faults of the nodes inside that part."""
    place = f"{role} {name!r}{_bracketed(operator)}"
    faults = error.faults or [Fault(type(error), role, name, operator, error.reason, str(error))]
    return [fault._replace(message=f"{place}: {fault.message}") for fault in faults]


def refusal(faults: Sequence[Fault], heading: str = "") -> ArmnnError:
    found = (kind for kind in (UnsupportedError, ParseError) if any(issubclass(fault.kind, kind) for fault in faults))
    error = next(found, InvalidArgumentError)("\n  ".join([*filter(None, [heading]), *causes(faults)]))
    error.faults = tuple(faults)
    return error


def causes(faults: Sequence[Fault]) -> list[str]:
    by_cause = defaultdict(list)
    for fault in faults:
        by_cause[fault.role, fault.operator, fault.reason].append(fault)
    return [_line(alike) for alike in by_cause.values()]


def _line(alike: Sequence[Fault]) -> str:
    first = alike[0]
    if len(alike) == 1:
        return first.message
    names = first_few([repr(fault.name) for fault in alike])
    return f"{len(alike)} {first.role}s{_bracketed(first.operator)}, {names}: {first.reason}"


def first_few(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def _bracketed(operator: str) -> str:
    return f" ({operator})" if operator else ""
