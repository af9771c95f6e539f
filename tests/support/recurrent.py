"""The tensors of recurrent layers, named as `ops.rnn` takes them."""

import numpy as np

import armnn_py as ann
from armnn_py.testing import sample

CELLS = ["vanilla", "lstm", "gru", "lbr_gru"]
DIRECTIONS = ["left2right", "right2left", "bidirectional_concat", "bidirectional_sum"]
GRID = {"data_scale": 60, "data_shift": 100}


def layer(cell, steps=3, batch=2, width=4, hidden=5, *, state=None, layers=1, direction="left2right"):
    """With a `state` size, it has a projection."""
    kind, stack = ann.RnnCell[cell.upper()], (layers, 2 if "bidirectional" in direction else 1)
    size = state or hidden
    tensors = {
        "x": sample(steps, batch, width),
        "input_weights": sample(*stack, width, kind.gates, hidden, spread=0.7 * width**-0.5),
        "recurrent_weights": sample(*stack, size, kind.gates, hidden, seed=1, spread=0.7 * size**-0.5),
        "bias": sample(*stack, kind.bias_gates, hidden, spread=0.3),
        "initial_hidden": sample(*stack, batch, size, seed=2, spread=0.5),
    }
    if cell == "lstm":
        tensors["initial_cell"] = sample(*stack, batch, hidden, seed=3)
    if state:
        tensors["projection"] = sample(*stack, hidden, state, spread=hidden**-0.5)
    return tensors


def quantized(tensors, per_channel=False):
    """The layer on the bytes of GRID, with weights that reach both ends of int8."""
    w, u = tensors["input_weights"], tensors["recurrent_weights"]
    scales = sample(*w.shape[3:], mean=280, spread=30) if per_channel else np.float32([280])
    w, u = (np.clip(np.rint(weights * scales), -128, 127).astype(np.int8) for weights in (w, u))
    x = np.clip(np.rint(tensors["x"] * GRID["data_scale"] + GRID["data_shift"]), 0, 255).astype(np.uint8)
    return tensors | {"x": x, "input_weights": w, "recurrent_weights": u, "weight_scales": scales}


def workload(cell, tensors, **fields):
    """The descriptor and the inputs."""
    return ann.RnnDescriptor(cell=cell, optional_inputs=list(tensors)[3:], **fields), list(tensors.values())
