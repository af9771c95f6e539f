import dataclasses
import itertools
import json
import re
import threading
import time

import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.models import onnx_model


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


def profile_of_three_runs():
    """Two of a model that reads a size from its data, and so has two stages, and one of a workload."""
    graph = "g (float[8, 16] x) => (int64[2, N] y) { product = MatMul(x, w) y = NonZero(product) }"
    model = ann.load(onnx_model(graph, w=sample(16, 4)))
    with ann.Profiler() as profiler:
        for _ in range(2):
            model.run({"x": sample(8, 16)})
        ann.ops.softmax([1.0])
    return profiler


def test_the_table():
    profiler = profile_of_three_runs()
    header, row, *_ = (re.split(r"\s{2,}", line) for line in profiler.table().splitlines())
    cells = dict(zip(header, row, strict=True))
    events = [event for event in profiler.events if event.layer == "product"]
    time, total = (sum(event.duration_ns for event in some) for some in (events, profiler.events))
    assert (cells["Layer"], cells["Kernel"], cells["Calls"]) == ("product", events[0].kernel, "2")
    assert float(cells["Time (us)"]) == pytest.approx(time / 2000, abs=0.051)
    assert float(cells["Share"][:-1]) == pytest.approx(100 * time / total, abs=0.051)
    assert (events[0].operations, events[0].nbytes) == (2 * 8 * 16 * 4, 4 * (8 * 16 + 16 * 4 + 8 * 4))
    profiler.events = [dataclasses.replace(events[0], duration_ns=100)]
    assert profiler.table().split()[-2:] == ["10.2", "9.0"]


def test_the_chrome_trace():
    profiler = profile_of_three_runs()
    slices = json.loads(profiler.chrome_trace())["traceEvents"]
    assert [item["name"] for item in slices] == [event.layer or event.name for event in profiler.events]
    assert {(item["ph"], item["tid"]) for item in slices} == {("X", 1)}
    assert [item["dur"] for item in slices] == [event.duration_ns / 1000 for event in profiler.events]
    assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in itertools.pairwise(slices))


def test_arm_nns_json():
    profiler = profile_of_three_runs()
    model, softmax = json.loads(profiler.armnn_json())["ArmNN"].values()
    execute = model["Execute_#2"]
    times = [event.duration_ns / 1000 for event in profiler.events if event.layer == "product"]
    measurement = {"type": "Measurement", "raw": times, "unit": "us"}
    assert execute[f"{profiler.events[0].name}_#3"] == {"type": "Event", "Wall clock time_#3": measurement}
    assert sum("_Execute_#" in key for key in execute) == (len(profiler.events) - 1) / 2
    assert all(whole > part for whole, part in zip(execute["Wall clock time_#2"]["raw"], times, strict=True))
    assert "NeonSoftmaxWorkload_Execute_#" in json.dumps(softmax)


def test_an_empty_profile():
    profiler = ann.Profiler()
    assert len(profiler.table().splitlines()) == 1
    assert json.loads(profiler.chrome_trace())["traceEvents"] == []
    assert json.loads(profiler.armnn_json()) == {"ArmNN": {}}
