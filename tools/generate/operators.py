"""The table of docs/operators.md, from each operator's `manual`."""

from armnn_py.workloads.core.operator import OPERATORS, Manual, Operator
from generate import FILES
from generate.pages import with_rows


def _row(operator: Operator, manual: Manual) -> list[str]:
    functions = ", ".join(f"`{function}`" for function in manual.ops.split())
    float64 = "in part" if callable(operator.takes_float64) else "yes" if operator.takes_float64 else ""
    return [operator.name, functions, manual.types, float64, manual.covers]


def text() -> str:
    rows = (_row(operator, operator.manual) for operator in OPERATORS.values() if operator.manual)
    return with_rows(FILES["operators"], sorted(rows))
