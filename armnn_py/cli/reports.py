"""Tables that several subcommands print."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from armnn_py.cli import terminal, text
from armnn_py.program.profiling import NUMBER_COLUMNS, TEXT_COLUMNS, ProfileEvent, table_rows
from armnn_py.tensor import Array
from armnn_py.tensor.digest import digest

DIGEST_DIGITS = 16
OUTPUT_HEADERS = ("Output", "Type", "Shape", "Min", "Mean", "Max", "Argmax", "Digest")
OUTPUT_NUMBERS = OUTPUT_HEADERS[3:-1]


def summary(name: str, array: Array) -> dict[str, Any]:
    """Of one output. An empty one has no statistics."""
    statistics: list[object] = [None] * 4
    if array.size:
        with np.errstate(all="ignore"):
            values = array.astype(np.float64)
            statistics = [*map(float, (values.min(), values.mean(), values.max())), int(values.argmax())]
    fields = [name, str(array.dtype), array.shape, *statistics, digest(array)]
    return dict(zip(("name", "type", "shape", "min", "mean", "max", "argmax", "digest"), fields))


def summary_row(output: Mapping[str, Any]) -> list[object]:
    ends = ("-" if output[key] is None else f"{output[key]:.6g}" for key in ("min", "mean", "max"))
    argmax = "-" if output["argmax"] is None else output["argmax"]
    return [
        output["name"],
        output["type"],
        text.shape(output["shape"]),
        *ends,
        argmax,
        output["digest"][:DIGEST_DIGITS],
    ]


def show_outputs(outputs: Mapping[str, Array]) -> None:
    terminal.table(OUTPUT_HEADERS, (summary_row(summary(*output)) for output in outputs.items()), OUTPUT_NUMBERS)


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
