"""Executing: other buffers, scratch, constants, and the buffers that are refused."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import InvalidArgumentError, TensorHandle
from armnn_py.testing import assert_close, guarded, poisoned, sample

SHAPE = (1, 2, 4, 4)
CONVOLUTION = ann.ConvolutionDescriptor(padding=1)
both_backends = pytest.mark.parametrize("backend", [ann.CpuAcc, ann.CpuRef], ids=str)


def configured(params, *inputs, backend=ann.CpuAcc):
    """A workload and the array that it writes."""
    y = poisoned(SHAPE, np.float32)
    handles = [x if isinstance(x, TensorHandle) else TensorHandle(x) for x in inputs]
    return backend.workloads[type(params)](ann.QueueDescriptor(params, handles, [TensorHandle(y)])), y


def convolved(x, weights):
    return ann.ops.convolution(x, weights, padding=1)


@both_backends
def test_new_contents_other_buffers_and_rebinding(backend):
    x, other, weights = sample(*SHAPE), sample(*SHAPE, seed=1), sample(2, 2, 3, 3)
    handle = TensorHandle(info=ann.TensorInfo(SHAPE))
    workload, y = configured(CONVOLUTION, handle, weights, backend=backend)
    with pytest.raises(InvalidArgumentError, match="input 0 has no buffer"):
        workload.execute()

    elsewhere = np.empty_like(y)
    workload.execute(inputs=(TensorHandle(other), weights), outputs=[memoryview(elsewhere)])
    assert_close(elsewhere, convolved(other, weights))
    assert np.isnan(y).all()

    handle.bind(x)
    for _ in range(2):
        workload.execute()
        assert_close(y, convolved(x, weights))
        x += 1
        weights *= -1


@both_backends
@pytest.mark.parametrize("bound_at_configure", [True, False])
def test_a_constant_in_another_buffer_is_packed_again(backend, bound_at_configure):
    x, first, second = sample(*SHAPE), sample(2, 2, 3, 3), sample(2, 2, 3, 3, seed=1)
    handle = TensorHandle(first if bound_at_configure else None, ann.TensorInfo(first.shape, constant=True))
    workload, y = configured(CONVOLUTION, x, handle, backend=backend)
    for scratch in (None, guarded(poisoned(workload.scratch_size, np.uint8))):
        for bound, passed in [(first, second), (second, first)]:
            handle.bind(bound)
            workload.execute(scratch=scratch)
            assert_close(y, convolved(x, bound))
            workload.execute([x, passed], scratch=scratch)
            assert_close(y, convolved(x, passed))


@pytest.mark.parametrize("offset", [0, 1, 33, 63])
def test_scratch_may_lie_anywhere_and_hold_anything(offset):
    x, weights = sample(*SHAPE), sample(2, 2, 3, 3)
    workload, y = configured(CONVOLUTION, x, weights)
    memory = guarded(poisoned(offset + workload.scratch_size + 64, np.uint8), at_end=False)
    workload.execute(scratch=memory[offset:-64])
    np.testing.assert_array_equal(y, convolved(x, weights))
    assert (np.delete(memory, slice(offset, -64)) == 0xFF).all()
    assert (memory != 0xFF).any()


def tensor_at(memory, start, shape=SHAPE):
    return memory[start : start + np.prod(shape)].reshape(shape)


def locked(array):
    array.flags.writeable = False
    return array


# The input lies at 100, the weights at 200 and the output at 300 of one block of memory.
REFUSED = [
    (lambda m: {"inputs": [tensor_at(m, 100)]}, "number of inputs is 1; expected 2"),
    (lambda m: {"inputs": tensor_at(m, 100)}, "inputs is a ndarray; expected a list"),
    (lambda m: {"inputs": [None, None]}, "input 0"),  # None stands only for a constant
    (lambda m: {"outputs": [None]}, "output 0"),
    (lambda m: {"inputs": [tensor_at(m, 100).astype(float), None]}, "input 0: the buffer is float64"),
    (lambda m: {"outputs": []}, "number of outputs is 0; expected 1"),
    (lambda m: {"outputs": [tensor_at(m, 300, (1, 4, 4, 2))]}, r"output 0: .*\(1, 4, 4, 2\); expected"),
    (lambda m: {"outputs": [tensor_at(m, 300).view(np.int32)]}, "output 0: the buffer is int32"),
    (lambda m: {"outputs": [tensor_at(m, 300).swapaxes(2, 3)]}, "output 0: .*not contiguous"),
    (lambda m: {"outputs": [TensorHandle(info=ann.TensorInfo(SHAPE))]}, "output 0.*no buffer"),
    (lambda m: {"outputs": [locked(tensor_at(m, 300))]}, "output 0 is read-only"),
    (lambda m: {"outputs": [tensor_at(m, 100)]}, "output 0 overlaps input 0"),
    (lambda m: {"outputs": [tensor_at(m, 69)]}, "output 0 overlaps input 0"),
    (lambda m: {"outputs": [tensor_at(m, 131)]}, "output 0 overlaps input 0"),
    (lambda m: {"outputs": [tensor_at(m, 235)]}, "output 0 overlaps input 1"),
    (lambda m: {"scratch": m[331:]}, "scratch overlaps"),
    (lambda m: {"scratch": locked(m[332:])}, "scratch is read-only"),
    (lambda m: {"scratch": m[332::2]}, "scratch must be one contiguous buffer"),
    (lambda m: {"scratch": 4096}, "scratch must be one contiguous buffer"),
]


@both_backends
@pytest.mark.parametrize(("arguments", "message"), REFUSED)
def test_refused_buffers_leave_all_memory_as_it_was(backend, arguments, message):
    memory = np.arange(50_000, dtype=np.float32)
    reads = [TensorHandle(tensor_at(memory, 100)), TensorHandle(tensor_at(memory, 200, (2, 2, 3, 3)), constant=True)]
    workload = backend.create_workload(
        ann.ConvolutionQueueDescriptor(CONVOLUTION, reads, [TensorHandle(tensor_at(memory, 300))]), name="first"
    )
    with pytest.raises(InvalidArgumentError, match=f"^{type(workload).__name__} 'first': .*{message}"):
        workload.execute(**arguments(memory))
    assert (memory == np.arange(50_000)).all()
    workload.execute(outputs=[tensor_at(memory, 132)], scratch=memory[236:])


def test_too_little_scratch():
    workload, y = configured(CONVOLUTION, sample(*SHAPE), sample(2, 2, 3, 3))
    with pytest.raises(InvalidArgumentError, match=f"scratch has .* needs {workload.scratch_size}"):
        workload.execute(scratch=bytearray(workload.scratch_size - 1))
    assert np.isnan(y).all()


@both_backends
def test_in_place_takes_the_very_buffer_only(backend):
    memory = sample(100)
    x, before = tensor_at(memory, 8), memory.copy()
    workload, _ = configured(ann.ElementwiseBinaryDescriptor(operation="add"), x, x, backend=backend)
    for start in (7, 9, 39):
        with pytest.raises(InvalidArgumentError, match="partly overlaps input 0"):
            workload.execute(outputs=[tensor_at(memory, start)])
    with pytest.raises(InvalidArgumentError, match="overlaps input 1"):
        workload.execute([x, tensor_at(memory, 9)], [x])
    np.testing.assert_array_equal(memory, before)
    workload.execute(outputs=[tensor_at(memory, 8)])
    np.testing.assert_array_equal(x, 2 * tensor_at(before, 8))


@both_backends
def test_an_output_that_was_locked_after_configure(backend):
    workload, y = configured(ann.InstanceNormalizationDescriptor(), locked(sample(*SHAPE)), backend=backend)
    workload.execute()
    locked(y)
    with pytest.raises(InvalidArgumentError, match="output 0 is read-only"):
        workload.execute()
