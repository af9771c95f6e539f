"""docs/tflite-operators.md, from the importer's registry."""

import textwrap

import tflite

from armnn_py.importers.tflite.file import OPERATORS
from armnn_py.importers.tflite.node import IMPORTERS

VERSION = f"tflite {'.'.join(tflite.__version__.split('.')[:2])}"
_NOT_OPERATORS = ("CUSTOM", "PLACEHOLDER_FOR_GREATER_OP_CODES")


def text() -> str:
    rows = [f"| {name} | {', '.join(sorted(IMPORTERS[name].options))} |" for name in sorted(IMPORTERS)]
    others = sorted(set(OPERATORS.values()) - {*IMPORTERS, *_NOT_OPERATORS})
    paragraphs = [
        "# TFLite operators",
        f"Custom operators, and the builtins as {VERSION} names them. `tools/python -m generate` writes this page.\n"
        "[TFLite models](tflite.md) has the data types and the accuracy.",
        "## Imported",
        "An option that is not listed is refused, unless it has the schema's default.",
        "\n".join(["| Operator | Options |", "|---|---|", *rows]),
        "## Not supported",
        "Other custom operators, the other StableHLO ones, and:",
        textwrap.fill(", ".join(name for name in others if not name.startswith("STABLEHLO_")), 120),
    ]
    return "\n\n".join(paragraphs) + "\n"
