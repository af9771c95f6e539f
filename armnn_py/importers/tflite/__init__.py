"""TFLite. `file.py` reads the file and `reader.py` walks it; `node.py` lists the families of nodes."""

from armnn_py.importers.tflite.graph import import_tflite

__all__ = ["import_tflite"]
