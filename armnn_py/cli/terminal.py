"""Tables on stdout, and progress on stderr. Nothing that is shown is read as markup."""

import contextlib
import json
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from rich import box, progress
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from armnn_py.cli.text import printable

# In a file or pipe, each row stays on one line.
_UNLIMITED_WIDTH = 10_000


def say(line: str = "") -> None:
    print(printable(line))


def show_json(report: object) -> None:
    print(json.dumps(report, indent=2))


def heading(line: str) -> None:
    _show(Text("\n" + printable(line), style="bold"))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], numeric: Collection[str] = ()) -> None:
    """The columns named in `numeric` are aligned to the right."""
    columns = (Column(name, justify="right" if name in numeric else "left", overflow="fold") for name in headers)
    result = Table(*columns, box=box.SIMPLE_HEAD, show_header=any(headers), show_edge=False, pad_edge=False)
    for row in rows:
        result.add_row(*(Text(printable(str(cell))) for cell in row))
    _show(result)


@contextlib.contextmanager
def working(task: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Shows that a task is under way, on a terminal only. Call the result with how much of `total` is done."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    # Drawing takes the GIL, so it is kept rare enough to leave timings alone.
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=2) as display:
        row = display.add_task(printable(task), total=total)
        yield lambda done: display.update(row, completed=done)


def _show(content: Table | Text) -> None:
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    with console.capture() as capture:
        console.print(content)
    for line in capture.get().splitlines():
        print(line.rstrip())
