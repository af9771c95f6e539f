"""Decoding with a key-value cache. `preparation.py` readies a graph at load, and `decoder.py` runs it."""
