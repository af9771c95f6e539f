"""`Model`, `load` and `Decoder`, in front of the record that `compiled.py` makes."""

from armnn_py.model.decoding.decoder import Decoder
from armnn_py.model.loading import load
from armnn_py.model.model import Model

__all__ = ["Decoder", "Model", "load"]
