"""The table of docs/accuracy.md, from the bounds that the activations' formulas state."""

from collections import defaultdict

from armnn_py.workloads.elementwise.activation_formulas import FORMULAS
from generate import FILES
from generate.pages import with_rows


def text() -> str:
    by_bound = defaultdict(list)
    for function, formula in FORMULAS.items():
        by_bound[formula.ulp].append(function.name + (f" ({formula.floor:g})" if formula.floor else ""))
    rows = ((f"{ulp:g}" if ulp else "Exact", ", ".join(names)) for ulp, names in sorted(by_bound.items()))
    return with_rows(FILES["accuracy"], rows)
