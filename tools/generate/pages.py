"""A page whose prose is written by hand, around one table that follows from the code."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path


def with_rows(page: Path, rows: Iterable[Sequence[str]]) -> str:
    """The page with these rows under the head of its first table."""
    body = "".join(f"| {' | '.join(row)} |\n".replace("|  |", "| |") for row in rows)
    return re.sub(r"(?<=---\|\n)(\|.*\n)+", lambda _: body, page.read_text("utf-8"), count=1)
