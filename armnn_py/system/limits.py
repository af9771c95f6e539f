"""What a model may ask for, so that a bad file is refused before it takes the machine's memory or time."""

import contextlib
import contextvars
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError, TooLargeError
from armnn_py.system.target import usable_memory

MAX_NODES = 1_000_000  # with every function inlined
MAX_NESTING = 32  # of branches and function calls together

# Smaller arrays cost less than the objects that describe them, and MAX_NODES bounds those.
_SMALLEST_COUNTED = 1024


class MemoryBudget:
    """One model's `max_memory`, and the constants that count against it for as long as they live."""

    def __init__(self, max_memory: int | None = None) -> None:
        if max_memory is not None and (not isinstance(max_memory, (int, np.integer)) or max_memory < 1):
            raise InvalidArgumentError(f"max_memory is {max_memory!r}; expected a whole number of bytes above 0")
        self.native = _native.MemoryLimit(min(int(max_memory or usable_memory()), 2**63 - 1))
        self.counted: set[int] = set()

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        """Makes it the budget of `check_room` and `hold`, on this thread."""
        token = _budget.set(self)
        try:
            yield
        except MemoryError as error:
            raise out_of_memory(error) from error
        finally:
            _budget.reset(token)

    def release(self, identity: int, nbytes: int) -> None:
        self.counted.discard(identity)
        self.native.hold(-nbytes)


_budget: contextvars.ContextVar[MemoryBudget] = contextvars.ContextVar("budget")


def current_limit() -> _native.MemoryLimit:
    return (_budget.get(None) or MemoryBudget()).native


def check_room(what: str, nbytes: int) -> None:
    """Call it before allocating by a number that a file gives. Outside a model, the limit is the machine's memory."""
    budget = current_limit()
    if budget.held + nbytes > budget.limit:
        beside = f", beside {budget.held:,} of constants" if budget.held else ""
        raise TooLargeError(f"{what} would take {nbytes:,} bytes{beside}; max_memory is {budget.limit:,}")


def hold(array: np.ndarray[Any, Any]) -> None:
    """Counts a constant's memory, once for all its views."""
    owner, budget = array.base if isinstance(array.base, np.ndarray) else array, _budget.get(None)
    if budget and owner.nbytes >= _SMALLEST_COUNTED and id(owner) not in budget.counted:
        check_room("a constant", owner.nbytes)
        budget.counted.add(id(owner))
        budget.native.hold(owner.nbytes)
        weakref.finalize(owner, budget.release, id(owner), owner.nbytes)


def out_of_memory(error: MemoryError) -> TooLargeError:
    return TooLargeError(f"the system has too little memory free: {error}")
