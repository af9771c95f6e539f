"""TFLite. `file.py` reads the file and `reader.py` walks it; the modules imported here each hold a family of nodes."""

from armnn_py.importers.tflite import (  # noqa: F401
    bidirectional,
    control,
    detection,
    elementwise,
    formulas,
    indexing,
    loops,
    movement,
    plain_rnn,
    recurrent,
    reduction,
    scatter,
    shapes,
    spectra,
    svdf,
    transposed,
    weighted,
    windows,
)
from armnn_py.importers.tflite.graph import import_tflite

__all__ = ["import_tflite"]
