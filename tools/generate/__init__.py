"""The files that follow from the code. `tools/python -m generate` writes them, and a test fails while one is stale."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
# By the module whose `text()` each is. The sources come first, since writing the pages imports them.
FILES = {
    "catalog": ROOT / "armnn_py/workloads/catalog.py",
    "specs": ROOT / "armnn_py/program/specs.pyi",
    "tflite_schema": ROOT / "armnn_py/importers/tflite/schema.py",
    "accuracy": ROOT / "docs/accuracy.md",
    "operators": ROOT / "docs/operators.md",
    "onnx_operators": ROOT / "docs/onnx-operators.md",
    "tflite_operators": ROOT / "docs/tflite-operators.md",
}
