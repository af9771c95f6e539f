"""Validating and configuring: queue descriptors, Arm NN's spellings and the factories."""

import tracemalloc

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import InvalidArgumentError, TensorHandle, TensorInfo
from armnn_py import NeonInstanceNormalizationWorkload as Neon
from armnn_py.testing import assert_close, sample

PARAMS = ann.InstanceNormalizationDescriptor()
INFO = TensorInfo((1, 2, 3, 4))


def make_queue(kind=ann.InstanceNormalizationQueueDescriptor, info=INFO):
    x = sample(*info.shape, dtype=info.data_type.dtype)
    return kind(PARAMS, inputs=[TensorHandle(x)], outputs=[TensorHandle.allocate(info)])


def test_every_exported_operator_has_its_four_names():
    suffix = "QueueDescriptor"
    operators = [name.removesuffix(suffix) for name in dir(ann) if name.endswith(suffix) and name != suffix]
    assert "InstanceNormalization" in operators
    for name in operators:
        descriptor = getattr(ann, f"{name}Descriptor")
        assert getattr(ann, name + suffix)(None).operator.descriptor is descriptor
        assert ann.CpuAcc.workloads[descriptor] is getattr(ann, f"Neon{name}Workload")
        assert ann.CpuRef.workloads[descriptor] is getattr(ann, f"Ref{name}Workload")


@pytest.mark.parametrize(
    ("inputs", "outputs", "params", "reason"),
    [
        (INFO, INFO, PARAMS, "inputs is a TensorInfo; expected a list"),
        ([INFO], None, PARAMS, "outputs is a NoneType"),
        ([sample(1, 2, 3, 4)], [INFO], PARAMS, "ndarray; expected TensorInfo"),
        ([INFO], [INFO], None, "expected InstanceNormalizationDescriptor"),
        ([INFO], [INFO], ann.ConvolutionDescriptor(), "expected InstanceNormalizationDescriptor"),
        ([], [INFO], PARAMS, "number of inputs is 0"),
        ([INFO], [INFO, INFO], PARAMS, "number of outputs is 2"),
    ],
)
def test_validate_never_raises(inputs, outputs, params, reason):
    status = Neon.validate(inputs, outputs, params)
    assert not status
    assert status.reason.startswith("NeonInstanceNormalizationWorkload: ")
    assert reason in status.reason


def test_validate_allocates_no_tensor():
    huge = TensorInfo((64, 2**20, 1024, 1024))
    tracemalloc.start()
    status, (_, peak) = Neon.validate([huge], [huge], PARAMS), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert status
    assert status.reason == ""
    assert peak < 100_000


def test_arm_nns_spellings():
    assert ann.NeonInstanceNormalizationWorkloadValidate(INFO, INFO, PARAMS)
    assert not ann.NeonInstanceNormalizationWorkloadValidate(INFO, TensorInfo((1, 2, 4, 3)), PARAMS)
    info = ann.WorkloadInfo([INFO], [INFO])
    assert Neon(make_queue(), info).info == info
    with pytest.raises(InvalidArgumentError, match="but the handles have"):
        Neon(make_queue(), ann.WorkloadInfo([TensorInfo((1, 2, 4, 3))], [INFO]))


@pytest.mark.parametrize("kind", [ann.InstanceNormalizationQueueDescriptor, ann.QueueDescriptor])
def test_a_queue_descriptor_checks_itself(kind):
    queue = make_queue(kind)
    queue.validate()
    queue.validate_inputs_outputs("Mine", 1, 1)
    with pytest.raises(InvalidArgumentError, match="Mine: the number of inputs is 1; expected 2"):
        queue.validate_inputs_outputs("Mine", 2, 1)
    queue.outputs.clear()
    with pytest.raises(InvalidArgumentError, match=f"{kind.__name__}: the number of outputs is 0"):
        queue.validate()


def test_a_workload_is_apart_from_later_changes_to_its_queue():
    queue = make_queue()
    workload, x, y = Neon(queue), queue.inputs.pop().to_numpy(), queue.outputs.pop().to_numpy()
    workload.execute()
    np.testing.assert_array_equal(y, ann.ops.instance_norm(x))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Neon(PARAMS), "expected a queue descriptor"),
        (lambda: ann.CpuAcc.create_workload(PARAMS), "expected a queue descriptor"),
        (lambda: Neon(ann.QueueDescriptor(PARAMS, [sample(1, 2, 3)])), "input 0 is a ndarray; wrap it"),
        (lambda: ann.QueueDescriptor(PARAMS, TensorHandle(info=INFO)), "must be lists"),
        (lambda: ann.NeonActivationWorkload(make_queue(), name="act"), "Workload 'act': .*ActivationDescriptor"),
        (lambda: ann.CpuAcc.create_workload(make_queue(ann.ActivationQueueDescriptor)), "ActivationDescriptor"),
        (lambda: ann.CpuAcc.create_workload(ann.QueueDescriptor(None)), "the parameters are None"),
        (lambda: ann.workload_factory("GpuAcc"), "available: CpuAcc, CpuRef"),
    ],
)
def test_misuse(make, message):
    with pytest.raises(InvalidArgumentError, match=message):
        make()


@pytest.mark.parametrize("kind", [ann.InstanceNormalizationQueueDescriptor, ann.QueueDescriptor])
@pytest.mark.parametrize(("name", "made"), [("CpuAcc", Neon), ("CpuRef", ann.RefInstanceNormalizationWorkload)])
def test_factories(kind, name, made):
    factory, queue = ann.workload_factory(name), make_queue(kind)
    assert factory.is_supported([INFO], [INFO], PARAMS)
    assert factory.is_supported([INFO], [INFO], "norm").reason == f"{name} has no workload for str"
    workload = factory.create_workload(queue, queue.info, name="norm")
    assert (type(workload), workload.name, workload.parameters) == (made, "norm", PARAMS)
    workload.execute()
    assert_close(queue.outputs[0].to_numpy(), ann.ops.instance_norm(queue.inputs[0].to_numpy()))


def test_only_cpuref_has_the_sine_of_float64():
    x, y = (ann.TensorHandle(np.ones(5)) for _ in range(2))
    queue = ann.ActivationQueueDescriptor(ann.ActivationDescriptor(function="sin"), [x], [y])
    with pytest.raises(ann.UnsupportedError, match="only CpuRef"):
        ann.CpuAcc.create_workload(queue)
    ann.CpuRef.create_workload(queue).execute()
    assert abs(y.to_numpy() - np.sin(1)).max() < 1e-15
