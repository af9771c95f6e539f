"""Graphs of layers: `Network` builds one, and the passes optimise it."""

from armnn_py.graph.network import Network

__all__ = ["Network"]
