"""Reductions, pooling, running sums and selections."""
