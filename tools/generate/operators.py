"""The table of docs/operators.md, from each operator's `manual`."""

from armnn_py.workloads.core.operator import OPERATORS
from generate import FILES
from generate.pages import with_rows


def text() -> str:
    manuals = sorted((operator.name, operator.manual) for operator in OPERATORS.values() if operator.manual)
    rows = (
        (name, ", ".join(f"`{function}`" for function in ops.split()), types, covers)
        for name, (types, covers, ops) in manuals
    )
    return with_rows(FILES["operators"], rows)
