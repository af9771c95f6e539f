"""Back ends by name: the two built in, and those that other packages register through an entry point."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from armnn_py.backends.factory import WorkloadFactory
from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.workloads.core import NeonWorkload, RefWorkload

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

_GROUP = "armnn_py.backends"


class _BuiltIn(WorkloadFactory):
    def __reduce__(self) -> tuple[Callable[[str], WorkloadFactory], tuple[str]]:
        """The graph tells these two by their identity."""
        return workload_factory, (self.name,)


CpuAcc: WorkloadFactory = _BuiltIn("CpuAcc", NeonWorkload.by_descriptor)
CpuRef: WorkloadFactory = _BuiltIn("CpuRef", RefWorkload.by_descriptor)

_BUILT_IN = {factory.name: factory for factory in (CpuAcc, CpuRef)}


def available_backends() -> list[str]:
    """The names of the built-in back ends, then of those that are installed. None is imported."""
    return list(dict.fromkeys([*_BUILT_IN, *sorted(_entry_points().names)]))


def workload_factory(backend: str | WorkloadFactory) -> WorkloadFactory:
    """The factory of the back end with this name. Another package's is imported only when it is asked for."""
    if isinstance(backend, WorkloadFactory):
        return backend
    if isinstance(backend, str) and backend in _BUILT_IN:
        return _BUILT_IN[backend]
    found = {entry.value: entry for entry in _entry_points() if entry.name == backend}
    if not found:
        raise InvalidArgumentError(f"the back end is {backend!r}; available: {', '.join(available_backends())}")
    if len(found) > 1:
        raise UnsupportedError(f"several packages register the back end {backend!r}: {', '.join(sorted(found))}")
    [entry] = found.values()
    problem = f"the back end {backend!r} cannot be loaded from {entry.value}"
    try:
        factory = entry.load()
    except (Exception, SystemExit) as error:  # An import can fail in any way.
        raise UnsupportedError(f"{problem}: {type(error).__name__}: {error}") from error
    if not isinstance(factory, WorkloadFactory) or factory.name != backend:
        raise UnsupportedError(f"{problem}: that is {factory!r}; expected a WorkloadFactory of the same name")
    return factory


def _entry_points() -> "EntryPoints":
    # Slow to import, and most programs never come here.
    from importlib.metadata import entry_points

    return entry_points(group=_GROUP)
