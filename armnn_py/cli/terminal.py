"""Tables on stdout, and progress on stderr. Nothing that is shown is read as markup."""

import contextlib
import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from rich import box, progress
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from armnn_py.cli.text import printable

# In a file or pipe each row stays on one line, unless COLUMNS is set.
_UNLIMITED_WIDTH = 1_000_000
_GAP = 3


def say(line: str = "") -> None:
    print(*_wrapped(printable(line)), sep="\n")


def warn(message: str) -> None:
    print("armnn-py:", printable(message), file=sys.stderr)


def show_json(report: object) -> None:
    """JSON has no infinity and no NaN, so they become null."""
    print(json.dumps(json.loads(json.dumps(report), parse_constant=lambda name: None), indent=2))


def heading(line: str) -> None:
    print(*_rendered(Text("\n" + printable(line), style="bold")), sep="\n")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], numeric: Collection[str] = ()) -> None:
    """The columns named in `numeric` are aligned to the right.

    Where the table is too wide, its widest columns of text go on a line of their own, above the rest of each row.
    """
    cells = [list(headers), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = {column: max(cell_len(row[column]) for row in cells) for column in range(len(headers))}
    kept, indent = list(widths), ""
    while kept and len(indent) + sum(widths[column] + _GAP for column in kept) - _GAP > _width():
        # What names a row stays in front.
        is_first = not indent and headers[0] not in numeric
        kept.remove(0 if is_first else max(kept, key=lambda column: (headers[column] not in numeric, widths[column])))
        indent = "  "
    columns = (Column(headers[n], justify="right" if headers[n] in numeric else "left") for n in kept)
    grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in cells[1:]:
        grid.add_row(*(Text(row[column]) for column in kept))
    head, rule, *lines = _rendered(grid) if kept else [""] * (len(cells) + 1)
    for row, line in zip(cells, [head, *lines]):
        if above := "  ".join(cell for column, cell in enumerate(row) if cell and column not in kept):
            print(*_wrapped(above, indent), sep="\n")
        if line.strip() and (row is not cells[0] or any(headers)):
            print(indent + line)
        if row is cells[0] and any(headers) and rule:
            print(indent + rule)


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


def _width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() or "COLUMNS" in os.environ else _UNLIMITED_WIDTH


def _wrapped(line: str, indent: str = "") -> list[str]:
    """It breaks at spaces outside of shapes, and in a name that no line can hold after a mark such as "/"."""
    lines, room = [""], _width() - len(indent)
    for word in re.findall(r"\s*(?:\[[^\[\]]{0,60}\]|\S)+", line):
        for part in [word] if cell_len(word) <= room else re.findall(r"[^/;_.]+[/;_.]*|[/;_.]+", word):
            if lines[-1] and cell_len(lines[-1] + part) > _width():
                lines.append(indent + part.lstrip())
            else:
                lines[-1] += part
    return lines


def _rendered(content: Table | Text) -> list[str]:
    console = Console(width=_UNLIMITED_WIDTH)
    with console.capture() as capture:
        console.print(content)
    return [line.rstrip() for line in capture.get().splitlines()]
