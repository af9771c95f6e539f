"""One module per group of benchmarks. Each registers its cases with `harness.group`."""

from bench import (  # noqa: F401
    blocks,
    control,
    convolution,
    detection,
    instance_norm,
    layer_norm,
    reductions,
    reorder,
    resize,
    rnn,
    selection,
    sequence,
    tflite,
    vision,
)
from bench.harness import GROUPS

__all__ = ["GROUPS"]
