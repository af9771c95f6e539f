"""One module per group of benchmarks. Each registers its cases with `harness.group`."""

from benchmarks import convolution, instance_norm, layer_norm, reductions, reorder, resize, rnn, sequence, vision  # noqa: F401
from benchmarks.harness import GROUPS

__all__ = ["GROUPS"]
