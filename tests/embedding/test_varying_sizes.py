"""The public side of a workload with open sizes. tests/workloads/test_open_sizes.py takes every operator through it."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import InvalidArgumentError, TensorHandle, TensorInfo
from armnn_py.program import ProgramBuilder
from armnn_py.testing import assert_close, sample

FIELDS = {"padding": 1, "strides": 2, "algorithm": "direct"}
PARAMS = ann.ConvolutionDescriptor(**FIELDS)
WEIGHTS = sample(5, 3, 3, 3, seed=1)
IMAGES = TensorInfo(("batch", 3, None, None))
SHAPES = [(1, 3, 1, 1), (2, 3, 9, 4), (0, 3, 5, 5), (1, 3, 17, 30)]


def configured(params, *inputs, outputs=None, backend=ann.CpuAcc):
    reads = [TensorHandle(info=x) if isinstance(x, TensorInfo) else TensorHandle(x, constant=True) for x in inputs]
    infos = [x.info for x in reads]
    outputs = outputs or backend.infer_outputs(infos, params)
    assert backend.is_supported(infos, outputs, params)
    return backend.create_workload(ann.QueueDescriptor(params, reads, [TensorHandle(info=y) for y in outputs]))


def run(workload, *inputs, **options):
    [info] = workload.infer_outputs(inputs)
    workload.execute(inputs, [y := np.full(info.shape, np.nan, np.float32)], **options)
    return y


@pytest.mark.parametrize("outputs", [None, [TensorInfo([None] * 4)], [TensorInfo(("n", 5, "h", "w"))]])
def test_nothing_is_configured_or_packed_again(monkeypatch, outputs):
    expected = [(x := sample(*shape), ann.ops.convolution(x, WEIGHTS, **FIELDS)) for shape in SHAPES]
    workload = configured(PARAMS, IMAGES, WEIGHTS, outputs=outputs)
    monkeypatch.setattr(ProgramBuilder, "__init__", None)
    for x, want in expected:
        for weights in (None, WEIGHTS, WEIGHTS[...], memoryview(WEIGHTS)):
            np.testing.assert_array_equal(run(workload, x, weights), want, strict=True)


def test_other_weights_are_packed_for_their_execution():
    x, others = sample(1, 3, 6, 7), WEIGHTS + 1
    got = run(configured(PARAMS, IMAGES, WEIGHTS), x, others)
    np.testing.assert_array_equal(got, ann.ops.convolution(x, others, **FIELDS))


def test_the_ways_to_ask_for_outputs():
    workload, x = configured(PARAMS, IMAGES, WEIGHTS), sample(2, 3, 9, 4)
    for given in (x, x.shape, list(x.shape), TensorInfo(x.shape), TensorHandle(x), TensorHandle(x, IMAGES)):
        assert workload.infer_outputs([given, None]) == [TensorInfo((2, 5, 5, 2))]
    fixed = configured(PARAMS, TensorInfo(x.shape), WEIGHTS)
    assert fixed.infer_outputs() == fixed.infer_outputs([x, WEIGHTS]) == [TensorInfo((2, 5, 5, 2))]
    assert fixed.scratch_size_for([x, None]) == fixed.scratch_size


def test_handles_are_bound_at_any_size_and_chain():
    source, weights = TensorHandle(info=IMAGES), TensorHandle(info=TensorInfo([None] * 4), constant=True)
    weights.bind(WEIGHTS)
    [between] = (TensorHandle(info=y) for y in ann.CpuAcc.infer_outputs([IMAGES, weights.info], PARAMS))
    first = ann.NeonConvolutionWorkload(ann.QueueDescriptor(PARAMS, [source, weights], [between]))
    in_place = ann.CpuAcc.create_workload(ann.QueueDescriptor(ann.SoftmaxDescriptor(), [between], [between]))
    with pytest.raises(InvalidArgumentError, match="input 0 has no buffer"):
        first.execute()
    for shape in SHAPES:
        source.bind(x := sample(*shape))
        between.bind(TensorHandle.allocate(first.infer_outputs()[0]))
        first.execute(), in_place.execute()
        np.testing.assert_array_equal(between, ann.ops.softmax(ann.ops.convolution(x, WEIGHTS, **FIELDS)))


def test_a_descriptor_may_use_the_inputs_sizes():
    batch, _, height, width = IMAGES.shape
    workload = configured(ann.ReshapeDescriptor(shape=(batch, 3, height * width)), IMAGES)
    assert run(workload, sample(2, 3, 4, 5)).shape == (2, 3, 20)
    params = ann.ResamplingDescriptor(sizes=TensorInfo(["other"]).shape[0])
    with pytest.raises(InvalidArgumentError, match="other, which no input has"):
        configured(params, IMAGES)


def test_scratch_follows_the_sizes():
    workload, small, large = configured(PARAMS, IMAGES, WEIGHTS), sample(1, 3, 4, 4), sample(4, 3, 40, 40)
    scratch = bytearray(workload.scratch_size_for([small, None]))
    np.testing.assert_array_equal(run(workload, small, None, scratch=scratch), run(workload, small, None))
    needed = workload.scratch_size_for([large, None])
    with pytest.raises(InvalidArgumentError, match=f"scratch has {len(scratch)} bytes, but needs"):
        run(workload, large, None, scratch=scratch)
    np.testing.assert_array_equal(run(workload, large, None, scratch=bytearray(needed)), run(workload, large, None))
    with pytest.raises(InvalidArgumentError, match="ask scratch_size_for"):
        _ = workload.scratch_size


@pytest.mark.parametrize("backend", [ann.CpuAcc, ann.CpuRef])
@pytest.mark.parametrize(
    ("shape", "output", "message"),
    [
        ((2, 4, 5), (2, 4, 3), r"input 0: the buffer is float32 \(2, 4, 5\); expected float32 \(rows, features\)"),
        ((2, 4), (2, 3), r"the input \(2, 4\) has 4 features, but the weights \(3, 5\) take 5"),
        ((2, 5), (4, 3), r"output 0 has shape \(4, 3\); expected \(2, 3\), for \(2, 5\) and \(3, 5\)"),
        ((2, 5), (3, 2), r"output 0: the buffer is float32 \(3, 2\); expected float32 \(rows, 3\)"),
    ],
)
def test_a_misfit_writes_nothing_and_leaves_the_workload_usable(backend, shape, output, message):
    weights, y = sample(3, 5), np.zeros(output, np.float32)
    workload = configured(ann.FullyConnectedDescriptor(), TensorInfo(("rows", "features")), weights, backend=backend)
    with pytest.raises(InvalidArgumentError, match=f"FullyConnectedWorkload: {message}"):
        workload.execute([sample(*shape), None], [y])
    assert not y.any()
    assert_close(run(workload, sample(7, 5), None), sample(7, 5) @ weights.T)


def test_a_fixed_size_of_an_output_is_a_condition():
    workload = configured(PARAMS, IMAGES, WEIGHTS, outputs=[TensorInfo((None, 5, 2, 2))])
    assert run(workload, sample(1, 3, 3, 4), None).shape == (1, 5, 2, 2)
    with pytest.raises(InvalidArgumentError, match=r"has shape \(1, 5, 2, 2\); expected \(1, 5, 3, 2\)"):
        workload.infer_outputs([(1, 3, 5, 4), None])


@pytest.mark.parametrize("given", [(1, 4, 5, 5), (1, 3, 5), (1, 3, None, 5), (1, 3, -1, 5), "abc", 3, None])
def test_bad_questions(given):
    with pytest.raises(InvalidArgumentError, match="NeonConvolutionWorkload: input 0: "):
        configured(PARAMS, IMAGES, WEIGHTS).infer_outputs([given, None])


def test_threads_run_at_sizes_of_their_own():
    workload, inputs = configured(PARAMS, IMAGES, WEIGHTS), [sample(1 + n % 2, 3, 3 + n, 30 - n) for n in range(24)]

    def with_scratch(x):
        return run(workload, x, None, scratch=bytearray(workload.scratch_size_for([x, None])) if len(x) > 1 else None)

    alone = [ann.ops.convolution(x, WEIGHTS, **FIELDS) for x in inputs]
    with ThreadPoolExecutor(4) as pool:
        assert all(map(np.array_equal, pool.map(with_scratch, inputs * 5), alone * 5))


def test_a_profile_has_the_real_sizes():
    with ann.Profiler() as profiler:
        run(configured(PARAMS, IMAGES, WEIGHTS), sample(2, 3, 9, 4), None)
    assert [event.operations for event in profiler.events] == [2 * (2 * 5 * 5 * 2) * 27]


class Doubling(ann.ExternalWorkload, descriptor=ann.ActivationDescriptor):
    seen = ()

    @classmethod
    def check_support(cls, params, info):
        if info.inputs[0].size > 10:
            raise ann.UnsupportedError("it takes at most 10 elements")

    @classmethod
    def configure(cls, params, info, context):
        cls.seen += (info.inputs[0].shape,)
        return lambda inputs, outputs: np.multiply(inputs[0], 2, out=outputs[0])


def test_another_back_end_is_configured_for_each_size(monkeypatch):
    monkeypatch.setattr(Doubling, "seen", ())
    backend = ann.WorkloadFactory("Doubler", [Doubling])
    workload = configured(ann.ActivationDescriptor(function="linear", a=2), TensorInfo([None]), backend=backend)
    for size in (3, 5, 3):
        np.testing.assert_array_equal(run(workload, sample(size)), 2 * sample(size))
    assert Doubling.seen == ((3,), (5,))
    with pytest.raises(ann.UnsupportedError, match="Doubling: it takes at most 10"):
        run(workload, sample(11))


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_keep_their_open_sizes(clone):
    workload = configured(PARAMS, IMAGES, WEIGHTS)
    for shape in SHAPES:
        np.testing.assert_array_equal(run(clone(workload), sample(*shape), None), run(workload, sample(*shape), None))


def test_a_reorder_takes_the_sizes_of_the_buffers():
    x = sample(2, 3, 4, 5)
    moved = ann.ops.reorder(TensorHandle(x, IMAGES), "nhwc")
    np.testing.assert_array_equal(ann.ops.reorder(moved, out=TensorHandle(np.zeros_like(x), IMAGES)), x)
    with pytest.raises(InvalidArgumentError, match="sizes that are not known"):
        ann.ops.reorder(x, IMAGES)


def test_an_open_axis_must_suit_its_scales():
    info = TensorInfo((None, None), "int8", quantization=ann.Quantization([0.5, 2], axis=0))
    workload = configured(ann.DequantizeDescriptor(), info)
    assert run(workload, np.ones((2, 1), np.int8)).tolist() == [[0.5], [2]]
    with pytest.raises(InvalidArgumentError, match="scales"):
        run(workload, np.ones((3, 1), np.int8))
