"""Random quantised tensors."""

import numpy as np

import armnn_py as ann

ROUNDINGS = ["armnn", "onnx", "tflite"]


def stored_as(dtype, scale, offset=0, axis=None, shape=()):
    """`offset` is that of int8, and moves with the type's range."""
    offset = np.add(offset, 128 * (np.dtype(dtype) == np.uint8))
    return ann.TensorInfo(shape, dtype, quantization=ann.Quantization(scale, offset, axis))


def handle(array, scale, offset=0, axis=None):
    return ann.TensorHandle(array, stored_as(array.dtype, scale, offset, axis, array.shape))


def random_bytes(random, shape, dtype=np.int8):
    return random.integers(0, 256, shape, np.uint8).view(dtype)


def random_tensor(random, shape, dtype=np.int8, scale=0.05, offset=0, axis=None):
    return handle(random_bytes(random, shape, dtype), scale, offset, axis)


def output_for(params, inputs, like):
    """The list of outputs for `check`."""
    [inferred] = ann.CpuAcc.infer_outputs([x.info for x in inputs], params)
    return [like.with_shape(inferred.shape)]
