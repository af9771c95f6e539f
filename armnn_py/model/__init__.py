"""`Model` and `load`, in front of the record that `compiled.py` makes. `Decoder` is in decoding/."""

from armnn_py.model.loading import load
from armnn_py.model.model import Model

__all__ = ["Model", "load"]
