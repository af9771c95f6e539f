"""Importing this gives the operators their quantised forms."""

from armnn_py.workloads.quantized import elementwise, products, reductions  # noqa: F401
