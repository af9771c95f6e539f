"""Tensors cross to and from other libraries without a copy."""

import gc
import weakref

import numpy as np
import pytest
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py import InvalidArgumentError, TensorHandle, TensorInfo
from armnn_py.testing import sample

LACKING = ["bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"]


class OnlyDLPack:
    def __init__(self, source):
        self._source = source

    def __dlpack__(self, **options):
        return self._source.__dlpack__(**options)


class OldDLPack(OnlyDLPack):
    """From before the protocol had versions."""

    def __dlpack__(self, stream=None):
        return self._source.__dlpack__()


@pytest.mark.parametrize("wrap", [OnlyDLPack, OldDLPack])
@pytest.mark.parametrize("name", ["float32", "float16", "int8", "bool", *LACKING])
def test_there_and_back(wrap, name):
    x = np.array([[1, 2, 4], [8, 4, 1]]).astype(ann.DataType.of(name).dtype)
    handle, alive = TensorHandle(wrap(TensorHandle(x))), weakref.ref(x)
    assert handle.info == TensorInfo((2, 3), name)
    assert np.shares_memory(handle.to_numpy(), x)
    assert ann.ops.cast(wrap(TensorHandle(x)), "float32").tolist() == x.astype(np.float32).tolist()
    del x
    assert alive() is not None
    del handle
    gc.collect(0)
    assert alive() is None


def test_numpy_sees_the_logical_tensor():
    x = sample(2, 3, 4, 5)
    handle = ann.ops.reorder(x, "nhwc")
    for view in (np.asarray(handle), np.asarray(handle, copy=False), np.from_dlpack(handle)):
        np.testing.assert_array_equal(view, x)
        assert np.shares_memory(view, handle.buffer)
    assert not np.shares_memory(np.array(handle), handle.buffer)
    assert np.asarray(handle, np.float64).dtype == np.float64
    assert TensorHandle(handle).info == handle.info


def test_blocks_cannot_be_shared():
    handle = ann.ops.reorder(x := sample(2, 11, 4, 5), "nChw8c")
    np.testing.assert_array_equal(np.asarray(handle), x)
    with pytest.raises(ValueError, match="would be a copy"):
        np.asarray(handle, copy=False)
    with pytest.raises(BufferError, match="DLPack cannot describe"):
        np.from_dlpack(handle)


def test_refusals():
    with pytest.raises(InvalidArgumentError, match="no buffer"):
        np.asarray(TensorHandle(info=TensorInfo([2])))
    quantized = TensorHandle.allocate(TensorInfo([2], "int8", quantization=ann.Quantization(0.5)))
    with pytest.raises(InvalidArgumentError, match="quantisation would be lost"):
        ann.ops.cast(quantized, "float32")

    class Broken:
        def __dlpack__(self, **options):
            return 3

    with pytest.raises(InvalidArgumentError, match="a Broken cannot be used"):
        TensorHandle(Broken())


@pytest.mark.host_only
@pytest.mark.parametrize("name", ["float32", *LACKING])
def test_pytorch_in_both_directions(torch, name):
    x = torch.tensor([[1.0, 2, 4], [8, 0.5, 1]]).to(getattr(torch, name))
    handle = TensorHandle(x)
    back = torch.from_dlpack(handle)
    assert handle.to_numpy().astype(np.float32).tolist() == x.float().tolist()
    assert (back.dtype, back.shape, back.data_ptr()) == (x.dtype, x.shape, x.data_ptr())


@pytest.mark.host_only
def test_pytorchs_bfloat16_everywhere(torch):
    x = torch.from_numpy(sample(3, 8)).bfloat16()
    y, params = torch.empty_like(x), ann.SoftmaxDescriptor()
    want = ann.ops.softmax(sample(3, 8).astype(bfloat16))
    ann.NeonSoftmaxWorkload(ann.QueueDescriptor(params, [TensorHandle(x)], [TensorHandle(y)])).execute()
    assert y.tolist() == want.tolist() == ann.ops.softmax(x).tolist()
    assert ann.ops.softmax(x.T.contiguous().T).tolist() == want.tolist()
    network = ann.Network()
    network.add_output("y", network.add_layer(params, network.add_input("x", (None, 8), "bfloat16")))
    ann.Model(network).run({"x": x}, out={"y": y.zero_()})
    assert y.tolist() == want.tolist()
