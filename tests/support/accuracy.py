"""The accuracy that docs/accuracy.md promises for each activation function, and how it is measured.

`tools/python -m tests.support.accuracy STRIDE` measures it on every STRIDE-th float.
"""

import sys

import numpy as np

import armnn_py as ann
from armnn_py.workloads.elementwise.activation import reference_activation
from armnn_py.workloads.elementwise.activation_formulas import FORMULAS

ACCURACY = {function.name: formula for function, formula in FORMULAS.items()}


def floats_between(first, end, stride):
    """By their bits."""
    return np.arange(first, end, stride, dtype=np.int64).astype(np.uint32).view(np.float32)


def _with_neighbours(values):
    bits = np.array(values, np.float32).view(np.int32)[:, None] + np.arange(-3, 4, dtype=np.int32)
    return np.concatenate([bits.view(np.float32).ravel(), -bits.view(np.float32).ravel()])


# Where results overflow, underflow or change formula, and the floats nearest to a multiple of pi / 2.
EDGES = _with_neighbours(
    [
        *(0, 2.0**-126, 2.0**-24, 0.5, 0.70710678, 1, 3, 4, 6.5, 10, 20, 2.0**18, 2.0**26, np.inf),
        *(87, 87.33654, 88, 88.72284, 89.41599, 90, 103.27893, 103.97208, 104),
        *(1.5707963, 3.1415927, 4.712389, 252.89821, 52516.434, 16367173 * 2.0**72),
    ]
)


def ulps(got, want, floor=0.0):
    """The distance from float64 values in float32 steps. It is infinite where only one is NaN, or overflows."""
    with np.errstate(all="ignore"):
        rounded = want.astype(np.float32)
        step = np.ldexp(1.0, np.frexp(np.maximum(np.abs(want), np.maximum(floor, 2.0**-126)))[1] - 24)
        distance = np.abs(got - want) / step
        special = np.where((got == rounded) | (np.isnan(got) & np.isnan(want)), 0, np.inf)
        return np.where(np.isfinite(got) & np.isfinite(rounded), distance, special)


def errors(function, x, y):
    with np.errstate(all="ignore"):
        want = reference_activation(ann.ActivationDescriptor(function=function), x.astype(np.float64))
        return ulps(y, want, np.where(x < 0, ACCURACY[function].floor, 0))


if __name__ == "__main__":
    stride, chunk = int(sys.argv[1]), 2**16
    for function in sys.argv[2:] or ACCURACY:
        worst = []
        for first in range(0, 2**32, stride * chunk):
            x = floats_between(first, min(first + stride * chunk, 2**32), stride)
            found = errors(function, x, ann.ops.activation(x, function))
            worst.append((found.max(), x[found.argmax()]))
        print(function, "{:.2f} ulp at {!s}".format(*max(worst, key=lambda pair: pair[0])), flush=True)
