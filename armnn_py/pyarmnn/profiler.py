"""The profiler of one loaded network."""

import contextlib
import json
import threading
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from armnn_py import InvalidArgumentError, Profiler
from armnn_py.pyarmnn.errors import runtime_errors

__all__ = ["IProfiler", "ProfilerData", "get_profiling_data"]


class IProfiler:
    def __init__(self) -> None:
        self._is_enabled, self.profile = False, Profiler()

    def EnableProfiling(self, enabled: bool) -> None:
        self._is_enabled = bool(enabled)

    def IsProfilingEnabled(self) -> bool:
        return self._is_enabled

    def as_json(self) -> str:
        return self.profile.armnn_json()

    def event_log(self) -> str:
        return self.profile.table()

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        with Profiler() as everything:
            yield
        self.profile.events += [event for event in everything.events if event.thread == threading.get_ident()]


class ProfilerData(NamedTuple):
    inference_data: dict[str, Any]
    per_workload_execution_data: dict[str, dict[str, Any]]


@runtime_errors()
def get_profiling_data(profiler: IProfiler) -> ProfilerData:
    def times(event: Mapping[str, Any]) -> dict[str, Any]:
        [clock] = _children(event, "Measurement").values()
        return {"time_unit": clock["unit"], "execution_time": clock["raw"]}

    inferences = json.loads(profiler.as_json())["ArmNN"]
    if not inferences:
        raise InvalidArgumentError("the profiler has recorded nothing; call EnableProfiling(True) before a run")
    execute = inferences["inference_measurements_#1"]["Execute_#2"]
    # The first inference lists the workloads of the first run.
    entries = zip(_children(execute, "Event").items(), profiler.profile.events)
    workloads = {name: times(entry) | {"backend": event.backend} for (name, entry), event in entries}
    return ProfilerData(times(execute), workloads)


def _children(event: Mapping[str, Any], kind: str) -> dict[str, Any]:
    return {name: child for name, child in event.items() if isinstance(child, dict) and child["type"] == kind}
