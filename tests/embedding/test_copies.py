"""Configured workloads copy and pickle."""

import copy
import pickle

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from armnn_py.testing.cases import SWEEPS
from tests.workloads.test_open_sizes import handle_of

DEEP = pytest.mark.parametrize(
    "clone", [copy.deepcopy, *(lambda x, n=n: pickle.loads(pickle.dumps(x, n)) for n in (2, pickle.HIGHEST_PROTOCOL))]
)


def dense(backend=ann.CpuAcc, **options):
    inputs = [ann.TensorHandle(sample(2, 5)), ann.TensorHandle(sample(3, 5, seed=1), constant=True)]
    outputs = [ann.TensorHandle.allocate(ann.TensorInfo((2, 3)))]
    queue = ann.QueueDescriptor(ann.FullyConnectedDescriptor(), inputs, outputs)
    return queue, backend.create_workload(queue, name="dense", **options)


def test_a_shallow_copy_shares_handles_and_packed_weights():
    queue, workload = dense()
    twin = copy.copy(workload)
    twin.execute()
    assert twin._plan is workload._plan
    np.testing.assert_array_equal(queue.outputs[0], ann.ops.fully_connected(*queue.inputs))


@DEEP
@pytest.mark.parametrize("backend", [ann.CpuAcc, ann.CpuRef])
def test_a_deep_copy_has_buffers_of_its_own(clone, backend):
    queue, workload = dense(backend, isa="scalar", threads=1)
    assert workload.scratch_size >= 0  # which configures the second plan too
    own, twin = clone((queue, workload))
    workload.execute()
    want = queue.outputs[0].to_numpy().copy()
    for handle in (*queue.inputs, *queue.outputs):
        handle.to_numpy()[...] = 0
    with ann.Profiler() as profiler:
        twin.execute(scratch=bytearray(twin.scratch_size))
    np.testing.assert_array_equal(own.outputs[0], want)
    assert not queue.outputs[0].to_numpy().any()
    assert (twin.name, type(twin)) == ("dense", type(workload))
    assert backend is ann.CpuRef or profiler.events[0].kernel.startswith("scalar")


@DEEP
def test_work_in_place_stays_so(clone):
    x = np.array([-1, 2], np.float32)
    params = ann.ActivationDescriptor(function="relu")
    queue = ann.QueueDescriptor(params, [ann.TensorHandle(x)], [ann.TensorHandle(x)])
    own, twin = clone((x, ann.NeonActivationWorkload(queue)))
    twin.execute()
    assert (own.tolist(), x.tolist()) == ([0, 2], [-1, 2])


@pytest.mark.host_only
@pytest.mark.parametrize("descriptor", SWEEPS, ids=lambda descriptor: descriptor.__name__)
def test_every_operator_pickles(descriptor):
    for sweep in SWEEPS[descriptor]:
        case = next(case for case in sweep.own_cases() if case.status(ann.CpuAcc))
        outputs = list(map(ann.TensorHandle.allocate, case.info.outputs))
        workload = ann.CpuAcc.create_workload(ann.QueueDescriptor(case.params, map(handle_of, case.inputs), outputs))
        twin, own = pickle.loads(pickle.dumps((workload, outputs)))
        workload.execute(), twin.execute()
        assert [y.buffer.tobytes() for y in own] == [y.buffer.tobytes() for y in outputs]


def test_another_version_is_refused(monkeypatch):
    pickled = pickle.dumps(dense()[1])
    monkeypatch.setattr(ann, "__version__", "99")
    with pytest.raises(ann.UnsupportedError, match=r"'dense': it was pickled by armnn_py 0.*this is 99"):
        pickle.loads(pickled)
