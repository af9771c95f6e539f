"""docs/onnx-operators.md, from the importer's registry."""

import textwrap

import onnx

from armnn_py.importers.node import keywords_of
from armnn_py.importers.onnx.contrib import registry as contrib
from armnn_py.importers.onnx.functions import defining_schema
from armnn_py.importers.onnx.node import IMPORTERS
from armnn_py.importers.onnx.old_opsets import OLDEST_OPSET

VERSION = f"onnx {'.'.join(onnx.__version__.split('.')[:2])}"


def _row(op_type: str) -> str:
    importers = IMPORTERS[op_type]
    defined = min(schema.since_version for schema in onnx.defs.get_all_schemas_with_history() if schema.name == op_type)
    attributes = sorted(set().union(*(importer.attributes for importer in importers.values())))
    first = min(importers) if importers[min(importers)].form else max(min(importers), defined)
    return f"| {op_type} | {max(first, OLDEST_OPSET)} | {', '.join(attributes)} |"


def _contrib_row(op_type: str) -> str:
    return f"| {op_type} | {', '.join(sorted(keywords_of(contrib.FUNCTIONS[op_type])))} |"


def text() -> str:
    newest = onnx.defs.onnx_opset_version()
    names = sorted({schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain})
    others = [name for name in names if name not in IMPORTERS]
    inlined = [name for name in others if defining_schema(name, newest)]
    paragraphs = [
        "# ONNX operators",
        f"Opsets {OLDEST_OPSET} to {newest}, as {VERSION} defines them. `tools/python -m generate` writes this page.\n"
        "[Models](models.md) has the limits on data types, and says how earlier opsets are converted.",
        "## Imported",
        "An attribute that is not listed is refused, unless ONNX also defines the operator as a function.",
        "\n".join(
            ["| Operator | From opset | Attributes |", "|---|---|---|", *(_row(n) for n in names if n in IMPORTERS)]
        ),
        "## Inlined from ONNX's definition",
        "These run where every node of the definition does.",
        textwrap.fill(", ".join(inlined), 120),
        "## Not supported",
        textwrap.fill(", ".join(name for name in others if name not in inlined), 120),
        f"## The domain `{contrib.DOMAIN}`",
        "These are ONNX Runtime's own, which its optimiser and its quantiser write. Any other is refused, and so is\n"
        "an attribute that is not listed. [Models](models.md#onnx-runtimes-operators) has their limits.",
        "\n".join(["| Operator | Attributes |", "|---|---|", *map(_contrib_row, sorted(contrib.FUNCTIONS))]),
    ]
    return "\n\n".join(paragraphs) + "\n"
