"""Tables that several subcommands print."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from armnn_py.cli import terminal, text
from armnn_py.program.profiling import NUMBER_COLUMNS, TEXT_COLUMNS, ProfileEvent, table_rows
from armnn_py.tensor import Array
from armnn_py.tensor.digest import digest

DIGEST_DIGITS = 16


def show_outputs(outputs: Mapping[str, Array]) -> None:
    rows = (
        (name, array.dtype, text.shape(array.shape), *_statistics(array), digest(array)[:DIGEST_DIGITS])
        for name, array in outputs.items()
    )
    numeric = ["Min", "Mean", "Max", "Argmax"]
    terminal.table(["Output", "Type", "Shape", *numeric, "Digest"], rows, numeric)


def show_events(events: Sequence[ProfileEvent]) -> None:
    terminal.table([*TEXT_COLUMNS, *NUMBER_COLUMNS], table_rows(events), NUMBER_COLUMNS)


def show_totals(events: Sequence[ProfileEvent]) -> None:
    """The time of each kind of workload, the longest first."""
    total = sum(event.duration_ns for event in events)
    times = defaultdict(list)
    for event in events:
        times[event.name].append(event.duration_ns)
    ranked = sorted(times, key=lambda name: -sum(times[name]))
    rows = ((name, len(times[name]), *_time_and_share(sum(times[name]), total)) for name in ranked)
    terminal.table(["Workload", "Count", "Time", "Share"], rows, ["Count", "Time", "Share"])


def _time_and_share(nanoseconds: int, total: int) -> tuple[str, str]:
    return text.duration(nanoseconds / 1e9), f"{nanoseconds / max(total, 1):.1%}"


def _statistics(array: Array) -> list[object]:
    if not array.size:
        return ["-"] * 4
    with np.errstate(all="ignore"):
        values = array.astype(np.float64)
        return [*(f"{value:.6g}" for value in (values.min(), values.mean(), values.max())), values.argmax()]
