"""Convolutions, matrix products and attention."""
