"""Resampling, recurrence and detection."""

import numpy as np

import armnn_py as ann
from tests.testing.planted.planting import float32, sound


def _is_plain_resampling(params, x):
    plain = ann.ResamplingDescriptor(method=params.method, sizes=params.sizes)
    return float32(x) and params == plain and params.method.name != "CUBIC"


@sound(ann.ResamplingDescriptor, _is_plain_resampling)
def resize(params, info, context):
    def kernel(x, y):
        for axis in range(2, x.ndim):
            old, new = x.shape[axis], y.shape[axis]
            centres = (2 * np.arange(new) + 1) * old / (2 * new)
            if params.method.name == "NEAREST":
                x = x.take(centres.astype(int), axis)
            else:
                at = (centres - 0.5).clip(0, old - 1)
                low, weight = at.astype(int), (at % 1).reshape(-1, *[1] * (x.ndim - axis - 1))
                x = x.take(low, axis) * (1 - weight) + x.take(low + 1, axis, mode="clip") * weight
        y[...] = x

    return kernel


resize.bug("corners_for_centres", "layouts", "2 * np.arange(new) + 1", "2 * np.arange(new)")
resize.bug("step_in_16_16_fixed_point", "block_sizes", "* old / (2 * new)", "* (old * 65536 // new) / 131072")
resize.bug("table_of_bytes", "block_sizes", "centres.astype(int)", "centres.astype(int) & 255")


def _is_plain_lstm(params, x, weights, *others):
    plain = ann.RnnDescriptor(
        cell="lstm", direction=params.direction, optional_inputs=["bias"], cell_clip=params.cell_clip
    )
    return float32(x) and params == plain and weights.shape[:2] == (1, 1)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@sound(ann.RnnDescriptor, _is_plain_lstm)
def lstm(params, info, context):
    clip = params.cell_clip or np.inf

    def kernel(x, w, u, bias, y, last_hidden, last_cell):
        hidden, cell = np.zeros((2, *y.shape[1:]), np.float32)
        for step in range(len(x))[:: -1 if params.direction.reversals[0] else 1]:
            i, f, c, o = x[step] @ w[0, 0].swapaxes(0, 1) + hidden @ u[0, 0].swapaxes(0, 1) + bias[0, 0, :, None]
            cell[...] = (sigmoid(f) * cell + sigmoid(i) * np.tanh(c)).clip(-clip, clip)
            y[step] = hidden[...] = sigmoid(o) * np.tanh(cell)
        last_hidden[...], last_cell[...] = hidden, cell

    return kernel


_ZEROS = "np.zeros((2, *y.shape[1:]), np.float32)"
lstm.bug("onnx_gate_order", "cells_and_directions", "i, f, c, o", "i, o, f, c")
lstm.bug("state_outlives_the_call", "repeated_calls", _ZEROS, f"vars(kernel).setdefault('state', {_ZEROS})")
lstm.bug("ignores_the_clip", "every_field", "params.cell_clip or ", "")
lstm.bug("sigmoid_overflows", "extreme_values", "sigmoid(o)", "np.exp(o) / (1 + np.exp(o))")
lstm.bug(
    "restarts_every_256_steps",
    "block_sizes",
    "            i, f",
    "            cell *= step % 256 > 0 or step == 0\n            i, f",
)


def _is_plain_detection(params, *inputs):
    return (
        float32(*inputs)
        and params.num_classes == 1
        and not params.use_regular_nms
        and params.max_classes_per_detection == 1
    )


@sound(ann.DetectionPostProcessDescriptor, _is_plain_detection)
def detection(params, info, context):
    def kernel(encodings, scores, anchors, *outputs):
        best = scores[..., -1]
        shortlist = np.argsort(-best, 1, "stable")
        kept = np.full_like(scores, -np.inf)
        np.put_along_axis(kept[..., -1], shortlist, np.take_along_axis(best, shortlist, 1), 1)
        for y, result in zip(outputs, ann.testing.run_case("CpuAcc", params, encodings, kept, anchors)):
            y[...] = result

    return kernel


detection.bug("reads_1024_anchors", "block_sizes", "argsort(-best,", "argsort(-best[:, :1024],")
detection.bug("scores_the_background", "sizes", "scores[..., -1]", "scores[..., 0]")
