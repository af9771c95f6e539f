import array
import gc
import weakref

import numpy as np
import pytest
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py import DataType, InvalidArgumentError, TensorHandle, TensorInfo
from armnn_py.tensor.digest import digest
from armnn_py.tensor.dimensions import named
from armnn_py.testing import sample
from tests.support.models import peer


def test_an_info_is_a_frozen_value():
    info = TensorInfo([2, np.int64(3)], np.float16)
    assert {info, TensorInfo((2, 3), "Float16"), TensorInfo((2, 3), DataType.FLOAT16)} == {info}
    assert info != TensorInfo((2, 3), "float16", constant=True)
    assert (info.shape, info.rank, info.size, info.nbytes) == ((2, 3), 2, 6, 12)
    assert (TensorInfo(()).nbytes, TensorInfo((4, 0)).nbytes) == (4, 0)
    with pytest.raises(AttributeError):
        info.shape = (6,)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: TensorInfo((2, -1)), "negative"),
        (lambda: TensorInfo((2.0,)), "whole numbers"),
        (lambda: TensorInfo(3), "whole numbers"),
        (lambda: TensorInfo((1,) * 40), "40 dimensions"),
        (lambda: TensorInfo((2**40, 0, 2**40)), r"beyond 2\^63"),
        (lambda: TensorInfo((1,), "complex64"), "complex64; accepted: float32"),
        (lambda: TensorInfo((1,), None), "data type is None"),
        (lambda: TensorInfo((1,), quantization=ann.Quantization(0.5)), "only integer"),
        (lambda: TensorInfo((1,), "int8", quantization=0.5), "expected a Quantization"),
        (lambda: ann.Quantization(0.0), "scale is 0.0"),
        (lambda: ann.Quantization("big"), "scale is"),
        (lambda: ann.Quantization(1.0, 0.5), "offset.*0.5"),
    ],
)
def test_bad_infos(make, message):
    with pytest.raises(InvalidArgumentError, match=message):
        make()


class OnlyDLPack:
    def __init__(self, source):
        self._source = source

    def __dlpack__(self, **options):
        return self._source.__dlpack__(**options)


class Subclass(np.ndarray):
    pass


@pytest.mark.parametrize("wrap", [np.asarray, memoryview, OnlyDLPack, lambda x: x.view(Subclass)])
def test_a_handle_shares_memory_and_keeps_it_alive(wrap):
    x = np.zeros((2, 3), np.float32)
    handle, alive = TensorHandle(wrap(x)), weakref.ref(x)
    assert handle.info == TensorInfo((2, 3))
    x[1, 2] = 7
    del x
    assert alive() is not None
    assert handle.to_numpy()[1, 2] == 7
    handle.bind(None)
    assert alive() is None


def test_a_workload_writes_to_the_standard_librarys_buffers():
    source, target = array.array("f", [-1, 2]), bytearray(8)
    handles = [TensorHandle(source)], [TensorHandle(memoryview(target).cast("f"))]
    workload = ann.NeonActivationWorkload(ann.QueueDescriptor(ann.ActivationDescriptor(function="relu"), *handles))
    del source, handles
    gc.collect(0)
    workload.execute()
    assert array.array("f", target).tolist() == [0, 2]


@pytest.mark.host_only
def test_torch_tensors():
    torch = peer("torch")
    x, y = torch.tensor([-1.0, 2.0]), torch.zeros(2)
    queue = ann.QueueDescriptor(ann.ActivationDescriptor(function="relu"), [TensorHandle(x)], [TensorHandle(y)])
    workload = ann.NeonActivationWorkload(queue)
    workload.execute(scratch=torch.zeros(workload.scratch_size, dtype=torch.uint8))
    assert y.tolist() == ann.ops.activation(x, "relu").tolist() == [0, 2]
    for unusable in (torch.zeros(2, 3).T, torch.zeros(2, requires_grad=True)):
        with pytest.raises(InvalidArgumentError):
            TensorHandle(unusable)


def test_allocate_and_bind():
    info = TensorInfo((3, 5), bfloat16)
    own = TensorHandle.allocate(info).to_numpy()
    assert (own.shape, own.dtype, own.ctypes.data % 64, own.any()) == ((3, 5), bfloat16, 0, False)
    handle = TensorHandle(info=info)
    with pytest.raises(InvalidArgumentError, match="no buffer"):
        handle.to_numpy()
    handle.bind(own)
    with pytest.raises(InvalidArgumentError, match=r"float32 \(3, 5\); expected bfloat16"):
        handle.bind(sample(3, 5))
    assert np.shares_memory(handle.to_numpy(), own)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: TensorHandle(sample(3, 4).T), "not contiguous"),
        (lambda: TensorHandle(sample(8)[::2]), "not contiguous"),
        (lambda: TensorHandle(sample(3).astype(">f4")), "native byte order"),
        (lambda: TensorHandle(np.frombuffer(bytes(9), np.float32, offset=1)), "no multiple of 4"),
        (lambda: TensorHandle([1.0, 2.0]), "a list cannot be used without a copy"),
        (lambda: TensorHandle(np.zeros(3), TensorInfo((3,))), "float64.*expected float32"),
        (lambda: TensorHandle(sample(2, 3), TensorInfo((3, 2))), r"\(2, 3\); expected float32 \(3, 2\)"),
        (lambda: TensorHandle(sample(3), (3,)), "expected a TensorInfo"),
        (lambda: TensorHandle(), "info="),
        (lambda: TensorHandle(TensorInfo((3,))), "info="),
        (lambda: TensorHandle.allocate((3,)), "expected a TensorInfo"),
        (lambda: TensorHandle.allocate(TensorInfo((named("batch"), 3))), "batch.*not known"),
        (lambda: TensorHandle(sample(2, 4), TensorInfo(("batch", 3))), r"\(2, 4\); expected float32 \(batch, 3\)"),
    ],
)
def test_a_handle_never_converts(make, message):
    with pytest.raises(InvalidArgumentError, match=message):
        make()


@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16])
def test_digests_tell_all_but_nans_apart(dtype):
    x = np.array([0, 1, np.nan, 2], dtype)
    assert digest(x) == digest(np.array([0, 1, -np.nan, 2], dtype)) == digest(np.repeat(x, 2)[::2])
    others = [x.reshape(2, 2), x.view(f"i{x.itemsize}"), np.array([-0.0, 1, np.nan, 2], dtype)]
    assert len({digest(array) for array in [x, *others]}) == 4
