"""Importing this gives the operators their quantised forms."""

from armnn_py.workloads.quantized import elementwise, movement, normalization, products, reductions  # noqa: F401
