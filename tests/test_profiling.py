import threading
import time

import pytest

import armnn_py as ann
from tests.support.buffers import sample


def test_a_workloads_event():
    handles = [ann.TensorHandle(sample(1, 2, 8))]
    queue = ann.InstanceNormalizationQueueDescriptor(ann.InstanceNormalizationDescriptor(), handles, handles)
    workloads = [backend.create_workload(queue, name="norm", isa="scalar") for backend in (ann.CpuAcc, ann.CpuRef)]
    start = time.perf_counter_ns()
    with ann.Profiler() as profiler:
        for workload in workloads:
            workload.execute()
    workloads[0].execute()
    neon, reference = profiler.events
    assert (neon.name, neon.layer) == ("NeonInstanceNormalizationWorkload_Execute", "norm")
    assert neon.kernel.startswith("scalar:")
    assert (reference.name, reference.kernel) == ("RefInstanceNormalizationWorkload_Execute", "numpy")
    assert start <= neon.start_ns < neon.start_ns + neon.duration_ns <= reference.start_ns < time.perf_counter_ns()


def test_a_model_gives_an_event_for_each_layer_and_the_same_result():
    network = ann.Network()
    y = network.add_layer(ann.InstanceNormalizationDescriptor(), network.add_input("x", (1, 2, 8)), name="first")
    network.add_output("y", network.add_layer(ann.InstanceNormalizationDescriptor(gamma=2), y, name="second"))
    model, inputs = ann.Model(network), {"x": sample(1, 2, 8)}
    with ann.Profiler() as profiler:
        profiled = model.run(inputs)["y"]
    assert [event.layer for event in profiler.events] == ["first", "second"]
    assert (profiled == model.run(inputs)["y"]).all()


def test_packing_constants_is_no_event():
    weights = ann.TensorHandle(sample(2, 2, 1), constant=True)
    reads, writes = [ann.TensorHandle(sample(1, 2, 4)), weights], [ann.TensorHandle(sample(1, 2, 4))]
    with ann.Profiler() as profiler:
        ann.NeonConvolutionWorkload(ann.QueueDescriptor(ann.ConvolutionDescriptor(), reads, writes)).execute()
    assert [event.name for event in profiler.events] == ["NeonConvolutionWorkload_Execute"]


def test_nesting_other_threads_and_errors():
    outer, other = ann.Profiler(), threading.Thread(target=ann.ops.activation, args=([1.0], "relu"))
    with outer:
        with pytest.raises(ann.ArmnnError), ann.Profiler() as inner:
            ann.ops.instance_norm(ann.ops.activation([1.0], "relu"))
        other.start()
        other.join()
    assert [event.thread for event in outer.events] == [threading.get_ident(), other.ident]
    assert inner.events == outer.events[:1]
