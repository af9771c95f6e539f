"""Quantize and Dequantize, and what the quantised forms in the other families are made with."""
