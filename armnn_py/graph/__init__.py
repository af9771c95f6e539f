"""Whole networks: building one, optimising it, and running it as a `Model`."""

from armnn_py.graph.model import Model
from armnn_py.graph.network import Network

__all__ = ["Model", "Network"]
