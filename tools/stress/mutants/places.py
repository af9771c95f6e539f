"""Models whose nodes take places, counts or sizes from their data, where damage is most likely to reach a kernel."""

import random

import numpy as np

from armnn_py.tensor import Array
from armnn_py.testing import sample
from tests.support.models import onnx_model

_INPUTS = {"x": sample(2, 2, 4, 4)}
_CONSTANTS = {
    "places": np.arange(16).reshape(1, 2, 2, 4) % 4,
    "updates": sample(1, 2, 2, 4),
    "pair": np.array([1, 0]),
    "one": np.array([[1]]),
    "slices": sample(1, 2, 4, 4),
    "flags": np.array([True, False, True]),
    "depth": np.array(3),
    "values": sample(2),
    "rows": np.array([2, -1, 4]),
    "lists": np.array([2, -1, 8]),
    "overlap": np.array([0.3], np.float32),
    "regions": np.array([[0, 0, 3, 2], [1, -1, 6, 3]], np.float32),
    "weights": sample(3, 2, 2, 2),
    "offsets": sample(2, 8, 3, 3),
    "image": np.array([3, 3]),
    "block": np.array([2, 2]),
    "grid": sample(2, 3, 3, 2),
}
_BODIES = [
    "y = GatherElements <axis = 2> (x, places)",
    'y = ScatterElements <axis = 3, reduction = "max"> (x, places, updates)',
    'y = ScatterND <reduction = "add"> (x, one, slices)',
    'y = TensorScatter <axis = 2, mode = "circular"> (x, x, pair)',
    "y = ReverseSequence <batch_axis = 0, time_axis = 1> (x, pair)",
    "y = OneHot <axis = 1> (x, depth, values)",
    "r = Relu(x) y = NonZero(r)",
    "y = Compress <axis = 2> (x, flags)",
    "r = Round(x) u, first, y, counts = Unique <axis = 2, sorted = 0> (r)",
    "b = Reshape(x, rows) s = Reshape(x, lists) y = NonMaxSuppression <center_point_box = 1> (b, s, depth, overlap)",
    "p, y = MaxPool <kernel_shape = [2, 2], dilations = [2, 1], pads = [1, 0, 1, 1], storage_order = 1> (x)",
    "p, i = MaxPool <kernel_shape = [2, 2]> (x) y = MaxUnpool <kernel_shape = [2, 2], strides = [1, 1]> (p, i)",
    "y = AveragePool <kernel_shape = [2, 2], strides = [2, 2], dilations = [2, 2], ceil_mode = 1> (x)",
    "y = RoiAlign <output_height = 2, sampling_ratio = 0, spatial_scale = 0.5> (x, regions, pair)",
    "y = DeformConv <group = 1, offset_group = 1, pads = [0, 0, 0, 0], strides = [1, 1]> (x, weights, offsets)",
    "c = Reshape(x, rows) y = Col2Im <dilations = [1, 1], pads = [0, 0, 0, 0], strides = [1, 1]> (c, image, block)",
    'y = GridSample <mode = "cubic", padding_mode = "reflection"> (x, grid)',
]


def model_of_places(choices: random.Random) -> tuple[bytes, dict[str, Array]]:
    body, sizes = choices.choice(_BODIES), choices.choice(["2, 2, 4, 4", "N, C, H, W"])
    read = body.replace(",", " ").replace(")", " ").split()
    constants = {name: value for name, value in _CONSTANTS.items() if name in read}
    return onnx_model(f"g (float[{sizes}] x) => (y) {{ {body} }}", 24, **constants), _INPUTS
