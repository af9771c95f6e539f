"""Records how long each workload takes."""

import threading
import time
from dataclasses import dataclass

__all__ = ["ProfileEvent", "Profiler"]


@dataclass(frozen=True)
class ProfileEvent:
    """One execution of one workload."""

    name: str  # such as "NeonInstanceNormalizationWorkload_Execute"
    layer: str
    kernel: str  # the instruction set and the kernel variants
    start_ns: int  # on the clock of time.perf_counter_ns
    duration_ns: int
    thread: int


class Profiler:
    """While entered, collects in `events` every workload that any thread executes, alone or inside a model."""

    def __init__(self) -> None:
        self.events: list[ProfileEvent] = []

    def __enter__(self) -> "Profiler":
        active.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        active.remove(self)


active: list[Profiler] = []


def record(workload: str, layer: str, kernel: str, start_ns: int) -> None:
    duration_ns = time.perf_counter_ns() - start_ns
    event = ProfileEvent(f"{workload}_Execute", layer, kernel, start_ns, duration_ns, threading.get_ident())
    for profiler in tuple(active):
        profiler.events.append(event)
