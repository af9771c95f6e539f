"""Records how long each workload takes, and writes that as a table, a Chrome trace or Arm NN's JSON."""

import contextlib
import itertools
import json
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from armnn_py.program.recipe import Section
from armnn_py.tensor import Array

__all__ = ["ProfileEvent", "Profiler"]

TEXT_COLUMNS = ("Workload", "Layer", "Kernel")
NUMBER_COLUMNS = ("Calls", "Time (us)", "Share", "GFLOP/s", "GB/s")


@dataclass(frozen=True)
class ProfileEvent:
    """One execution of one workload."""

    name: str  # such as "NeonInstanceNormalizationWorkload_Execute"
    layer: str
    kernel: str  # the instruction set and the kernel variants
    start_ns: int  # on the clock of time.perf_counter_ns
    duration_ns: int
    thread: int
    run: int  # the same for all events of one `Model.run` or `execute`
    operations: int  # 2 for each multiply-add of the plain formula
    nbytes: int  # of the inputs, weights included, and the outputs
    workload: str  # such as "NeonInstanceNormalizationWorkload"
    backend: str  # empty outside a model


AnyObserver = TypeVar("AnyObserver", bound="Observer")


class Observer:
    """While entered, is told of every workload that any thread executes."""

    def observe(self, event: ProfileEvent, results: Callable[[], Sequence[Array]]) -> None:
        """`results()` are the workload's outputs that anything reads. They are valid only during this call."""
        raise NotImplementedError

    def __enter__(self: AnyObserver) -> AnyObserver:
        active.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        active.remove(self)


active: list[Observer] = []


class _ObservedThread(threading.local):
    run = 0
    is_in_run = False
    # Another back end's workload may execute ours, which are then part of its event.
    is_in_workload = False


this_thread, _run_numbers = _ObservedThread(), itertools.count(1)


@contextlib.contextmanager
def observed_run() -> Iterator[None]:
    """The program of a layer that is configured late goes on with its model's run."""
    if not (was_in_run := this_thread.is_in_run):
        this_thread.run = next(_run_numbers)
    this_thread.is_in_run = True
    try:
        yield
    finally:
        this_thread.is_in_run = was_in_run


@contextlib.contextmanager
def workload(section: Section) -> Iterator[None]:
    this_thread.is_in_workload = not section.work.is_late
    try:
        yield
    finally:
        this_thread.is_in_workload = False


def report(section: Section, kernel: str, span_ns: tuple[int, int], results: Callable[[], Sequence[Array]]) -> None:
    """Tells the observers of a workload that has just ended, with its start and its duration."""
    times = *span_ns, threading.get_ident(), this_thread.run
    names = f"{section.work.workload}_Execute", section.work.layer, kernel
    event = ProfileEvent(
        *names, *times, section.operations, section.nbytes, section.work.workload, section.work.backend
    )
    for observer in tuple(active):
        observer.observe(event, results)


class Profiler(Observer):
    """While entered, collects in `events` every workload that any thread executes, alone or inside a model."""

    def __init__(self) -> None:
        self.events: list[ProfileEvent] = []

    def observe(self, event: ProfileEvent, results: Callable[[], Sequence[Array]]) -> None:
        self.events.append(event)

    def table(self) -> str:
        """A row for each workload, with its mean time and its share of all the time."""
        rows = [(*TEXT_COLUMNS, *NUMBER_COLUMNS), *table_rows(self.events)]
        widths = [max(map(len, column)) for column in zip(*rows)]
        sides = "<" * len(TEXT_COLUMNS) + ">" * len(NUMBER_COLUMNS)
        return "\n".join("  ".join(f"{c:{side}{width}}" for c, side, width in zip(row, sides, widths)) for row in rows)

    def chrome_trace(self) -> str:
        """JSON in the Trace Event Format, which Perfetto and chrome://tracing open. Each thread has a track."""
        origin = min((event.start_ns for event in self.events), default=0)
        # Python's thread identifiers are addresses, too large for the viewers.
        tracks = {thread: n for n, thread in enumerate(dict.fromkeys(e.thread for e in self.events), start=1)}
        slices = [
            {
                "name": event.layer or event.name,
                "cat": event.name,
                "ph": "X",
                "ts": (event.start_ns - origin) / 1000,
                "dur": event.duration_ns / 1000,
                "pid": os.getpid(),
                "tid": tracks[event.thread],
                "args": {"kernel": event.kernel, "operations": event.operations, "bytes": event.nbytes},
            }
            for event in self.events
        ]
        return json.dumps({"traceEvents": slices, "displayTimeUnit": "ns"})

    def armnn_json(self) -> str:
        """What Arm NN's profiler prints. Runs of the same workloads are one inference, with a time for each run."""
        runs = _grouped(self.events, lambda event: event.run)
        inferences = _grouped(runs, lambda run: tuple((event.name, event.layer) for event in run))
        numbers = itertools.count(1)

        def entry(name: str, times_ns: Iterable[int]) -> tuple[str, dict[str, Any]]:
            number, raw = next(numbers), [time_ns / 1000 for time_ns in times_ns]
            measurement = {"type": "Measurement", "raw": raw, "unit": "us"}
            return f"{name}_#{number}", {"type": "Event", f"Wall clock time_#{number}": measurement}

        report = {}
        for alike in inferences:
            spans = [run[-1].start_ns + run[-1].duration_ns - run[0].start_ns for run in alike]
            (outer_key, outer), (inner_key, inner) = entry("inference_measurements", spans), entry("Execute", spans)
            inner.update(entry(same[0].name, (event.duration_ns for event in same)) for same in zip(*alike))
            report[outer_key] = outer | {inner_key: inner}
        return json.dumps({"ArmNN": report}, indent=1)


def table_rows(events: Sequence[ProfileEvent]) -> list[tuple[str, ...]]:
    """The cells under TEXT_COLUMNS and NUMBER_COLUMNS."""
    total = max(sum(event.duration_ns for event in events), 1)
    rows: list[tuple[str, ...]] = []
    for calls in _grouped(events, lambda event: (event.name, event.layer, event.kernel, event.nbytes)):
        first, time_ns = calls[0], max(sum(event.duration_ns for event in calls), 1)
        work = sum(event.operations for event in calls), first.nbytes * len(calls)
        numbers = str(len(calls)), f"{time_ns / len(calls) / 1000:.1f}", f"{time_ns / total:.1%}"
        rows.append((first.name, first.layer, first.kernel, *numbers, *(f"{amount / time_ns:.1f}" for amount in work)))
    return rows


Item = TypeVar("Item")


def _grouped(items: Iterable[Item], key: Callable[[Item], object]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
