"""A workload that is configured once, on open sizes, gives at each size what one that is configured for it gives."""

import dataclasses
import itertools
import random

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import InvalidArgumentError, TensorHandle, TensorInfo
from armnn_py.tensor.conditions import Condition, noting
from armnn_py.tensor.dimensions import Substitution, choose, variable
from armnn_py.testing import assert_close, sample
from armnn_py.testing.cases import SWEEPS
from armnn_py.testing.cases.common import constant, quantized, whole
from armnn_py.testing.checks import run_case
from armnn_py.workloads.core import NeonWorkload, RefWorkload
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.core.plans import PlanForEachSize
from armnn_py.workloads.elementwise.chain import ElementwiseChainDescriptor, Link
from armnn_py.workloads.movement.gather_nd import GatherNdDescriptor, ScatterNdDescriptor
from armnn_py.workloads.products.attention import AttentionDescriptor
from armnn_py.workloads.products.pointwise_with_prelu import PointwiseWithPreluDescriptor

LONGEST = 2**63 - 1
CONVOLUTIONS = ann.ConvolutionDescriptor, ann.TransposeConvolutionDescriptor
STATES = ann.RnnInput.INITIAL_HIDDEN, ann.RnnInput.INITIAL_CELL, ann.RnnInput.LENGTHS


def handle_of(tensor):
    return tensor if isinstance(tensor, TensorHandle) else TensorHandle(tensor)


def outputs_for(params, infos, likes):
    """`likes` give the types and quantisations, where the caller chooses them."""
    inferred = operator_of(params).outputs_for(params, infos)
    return [like.with_shape(y.shape) for like, y in zip(likes or inferred, inferred)]


class Opened:
    """One program for all sizes. Each axis of an input that is not constant, nor among the `fixed`, is open.

    `params` may be a function of the inputs' shapes.
    """

    def __init__(self, params, *inputs, outputs=None, fixed=(), backend=NeonWorkload):
        self.inputs, self.likes = list(map(handle_of, inputs)), outputs
        self.given = [index for index, x in enumerate(self.inputs) if not x.info.constant]
        self.opened = [index for index in self.given if index not in fixed]
        self.infos = [
            x.info.with_shape(variable() for _ in x.info.shape) if index in self.opened else x.info
            for index, x in enumerate(self.inputs)
        ]
        self.params = params(*(info.shape for info in self.infos)) if callable(params) else params
        conditions = []
        with noting(lambda holds, message: conditions.append(Condition.of(holds, "", message))):
            self.outputs = outputs_for(self.params, self.infos, outputs)
        self.backend, self.conditions = backend, conditions

    def configure(self):
        reads = [
            TensorHandle(info=info) if n in self.given else x
            for n, (x, info) in enumerate(zip(self.inputs, self.infos))
        ]
        queue = ann.QueueDescriptor(self.params, reads, [TensorHandle(info=y) for y in self.outputs])
        self.workload = self.backend.by_descriptor[type(self.params)](queue)
        return self

    @property
    def program(self):
        """Only a workload that serves all sizes with one program has this."""
        return self.workload._plan.program

    def run(self, inputs):
        arrays = [handle_of(inputs[n]).to_numpy() if n in self.given else None for n in range(len(self.inputs))]
        outputs = [TensorHandle.allocate(y) for y in self.workload.infer_outputs(arrays)]
        self.workload.execute(arrays, outputs)
        return [y.to_numpy() for y in outputs]

    def at(self, *shapes):
        """The inputs, with these shapes for the open ones."""
        inputs = list(self.inputs)
        for index, shape in zip(self.opened, shapes, strict=True):
            x = inputs[index]
            inputs[index] = TensorHandle(np.resize(x.to_numpy(), shape), x.info.with_shape(shape))
        return inputs

    def check(self, *shapes, tolerance=None):
        """It gives the bits of a workload for these shapes, or refuses them as that does. Returns if they fit."""
        inputs = self.at(*shapes)
        sizes = {
            size: n for index, shape in zip(self.opened, shapes) for size, n in zip(self.infos[index].shape, shape)
        }
        params, backend = (
            self.params.at(Substitution(sizes.get)),
            "CpuAcc" if self.backend is NeonWorkload else "CpuRef",
        )
        try:
            expected = run_case(
                backend, params, *inputs, outputs=outputs_for(params, [x.info for x in inputs], self.likes)
            )
        except ann.ArmnnError:
            with pytest.raises(InvalidArgumentError) as refusal:
                self.run(inputs)
            assert "outside its buffer" not in str(refusal.value)
            return False
        for got, want in zip(self.run(inputs), expected, strict=True):
            assert got.shape == want.shape, (params, shapes)
            if tolerance:
                assert_close(got, want, tolerance)
            else:
                assert got.tobytes() == want.tobytes(), (params, shapes)
        return True

    def check_around(self, count, **options):
        """At its inputs' own shapes, and at some that have another size in place of one or two."""
        own, chance = [self.inputs[index].info.shape for index in self.opened], random.Random(repr(self.inputs[0].info))
        assert self.check(*own, **options)
        places = [(index, axis) for index, shape in enumerate(own) for axis in range(len(shape))]
        for _ in range(count if places else 0):
            shapes = list(map(list, own))
            for index, axis in chance.choices(places, k=chance.choice([1, 1, 2])):
                old = own[index][axis]
                new, is_everywhere = chance.choice([0, 1, 1, 2, old + 1, 2 * old + 3]), chance.random() < 0.6
                for i, a in places:
                    if (i, a) == (index, axis) or (is_everywhere and i != index and own[i][a] == old):
                        shapes[i][a] = new
            self.check(*shapes, **options)


def opened(params, *inputs, **options):
    result = Opened(params, *inputs, **options).configure()
    assert not result.program.python_steps
    return result


def sets_the_rank(case, index):
    return index == 1 and isinstance(case.params, ann.GatherNdDescriptor)


def is_weight(case, index):
    """These keep their sizes."""
    if isinstance(case.params, ann.RnnDescriptor):
        return index in (1, 2) or (index > 2 and case.params.optional_inputs[index - 3] not in STATES)
    if isinstance(case.params, (ann.QLstmDescriptor, ann.QuantizedLstmDescriptor)):
        return index not in (0, 4, 5)
    quantization = case.info.inputs[index].quantization
    return (index > 0 and isinstance(case.params, CONVOLUTIONS)) or bool(quantization and quantization.axis is not None)


def plain_cases(descriptor):
    for sweep in SWEEPS[descriptor]:
        cases = [case for case in sweep.own_cases() if case.status(ann.CpuAcc)]
        plain = [case for case in cases if all(x.is_row_major for x in (*case.info.inputs, *case.info.outputs))]
        yield from random.Random(sweep.name).sample(plain, min(len(plain), 12))


@pytest.mark.parametrize("descriptor", SWEEPS, ids=lambda descriptor: descriptor.__name__)
def test_every_operator(descriptor):
    cases = [case for case in plain_cases(descriptor) if not getattr(case.params, "residual", False)]
    assert cases
    for case in cases:
        fixed = [index for index in range(len(case.inputs)) if is_weight(case, index) or sets_the_rank(case, index)]
        workload = Opened(case.params, *case.inputs, outputs=case.info.outputs, fixed=fixed).configure()
        assert not workload.program.python_steps, str(case)
        may_be_winograd = descriptor is ann.ConvolutionDescriptor and case.params.algorithm.name == "AUTO"
        tolerance = case.tolerance or (0.02 if case.info.inputs[0].data_type.is_float else None)
        workload.check_around(5, tolerance=tolerance if may_be_winograd else None)


@pytest.mark.parametrize("descriptor", SWEEPS, ids=lambda descriptor: descriptor.__name__)
def test_inferring_needs_no_number_even_for_weights(descriptor):
    for case in plain_cases(descriptor):
        inputs = [
            TensorHandle(handle_of(x).to_numpy(), info.with_shape(info.shape))
            for x, info in zip(case.inputs, case.info.inputs)
        ]
        fixed = [index for index in range(len(inputs)) if sets_the_rank(case, index)]
        workload = Opened(case.params, *inputs, outputs=case.info.outputs, fixed=fixed)
        sizes = {size: n for x, info in zip(inputs, workload.infos) for size, n in zip(info.shape, x.info.shape)}
        value_of = Substitution(sizes.get)
        assert all(value_of(condition.holds) for condition in workload.conditions)
        assert [y.at(value_of) for y in workload.outputs] == list(case.info.outputs)


def test_cpu_ref():
    params = ann.PoolingDescriptor(algorithm="average")
    Opened(params, sample(2, 3, 4, 5), backend=RefWorkload).configure().check_around(8)


def test_a_misfit_is_told_with_both_shapes():
    workload = opened(ann.FullyConnectedDescriptor(), sample(2, 5), constant(sample(3, 5)))
    with pytest.raises(
        InvalidArgumentError, match=r"the input \(2, 4\) has 4 features, but the weights \(3, 5\) take 5"
    ):
        workload.run(workload.at((2, 4)))
    workload = opened(ann.ConcatDescriptor(axis=1), sample(2, 5), sample(2, 5))
    with pytest.raises(InvalidArgumentError, match=r"input 1 is float32 \(3, 1\); expected float32 \(2, 4\)"):
        workload.run(workload.at((2, 4), (3, 1)))


@pytest.mark.parametrize(
    "params",
    [
        ann.SliceDescriptor(
            begin=(0, None, -LONGEST, -1), end=(LONGEST, None, LONGEST, -LONGEST), strides=(1, 1, 1, -1)
        ),
        ann.PadDescriptor(padding=((0, 0),) * 4, mode="reflect"),
        *(ann.PoolingDescriptor(kernel=3, padding=p, short_input=s) for p in (1, "same") for s in ann.ShortInput),
        ann.ResamplingDescriptor(factors=1),
    ],
)
def test_a_size_that_stays_is_the_same_expression(params):
    shape = (variable() * variable(), variable(), variable() - 2, variable() // 3)
    assert outputs_for(params, [TensorInfo(shape)], None)[0].shape == shape


def test_branches_that_halve_a_picture_agree():
    data = TensorInfo((variable(), 4, variable(), variable()))
    shapes = {
        outputs_for(ann.ConvolutionDescriptor(strides=2, padding=padding), [data, TensorInfo((4, 4, k, k))], None)[
            0
        ].shape
        for k, padding in ((1, 0), (1, "same"), (3, 1), (3, "same"), (4, "same"), (7, 3))
    }
    pooling = ann.PoolingDescriptor(kernel=3, strides=2, padding=1, short_input="clipped")
    assert shapes == {outputs_for(pooling, [data], None)[0].shape}


def test_weights_supply_the_channels():
    [y] = outputs_for(
        ann.LayerNormalizationDescriptor(use_scale=True), [TensorInfo((variable(), variable())), TensorInfo([7])], None
    )
    assert y.shape[1] == 7


@pytest.mark.parametrize("step", [1, 2, LONGEST, -1, -3, -LONGEST])
def test_slices_between_open_bounds(step):
    def bound(size):
        return choose(size < 2, -LONGEST - 1, choose(size > 8, LONGEST, size - 5))

    workload = opened(
        lambda shape: ann.SliceDescriptor(begin=[bound(shape[0])], end=[bound(shape[2])], strides=step, axes=[1]),
        sample(3, 5, 3),
    )
    for shape in itertools.product((1, 2, 4, 5, 6, 8, 9), (0, 1, 2, 5), (1, 2, 4, 5, 6, 8, 9)):
        assert workload.check(shape)


@pytest.mark.parametrize("mode", ann.PaddingMode)
def test_open_padding(mode):
    workload = opened(
        lambda shape: ann.PadDescriptor(padding=((0, 0), (shape[0] - 3, 4 - shape[2]), (0, 1)), mode=mode),
        sample(3, 5, 3),
    )
    assert {workload.check(shape) for shape in itertools.product((1, 3, 9), (0, 1, 2, 5), (1, 4, 6))} == {False, True}


@pytest.mark.parametrize("short_input", ann.ShortInput)
def test_pooling_of_short_inputs(short_input):
    for kernel, stride, padding, ceil_mode in itertools.product(
        (1, 2, 5), (1, 2, 3), (0, ((0, 1),), "same"), (False, True)
    ):
        fields = {"kernel": kernel, "strides": stride, "padding": padding, "ceil_mode": ceil_mode}
        params = ann.PoolingDescriptor(algorithm="average", count_include_pad=True, short_input=short_input, **fields)
        workload = opened(params, sample(1, 2, 9))
        for length in range(7):
            workload.check((1, 2, length))


BYTES = quantized(whole(2, 6, 7, 3, dtype="int8"), 0.5, 3)
IMAGE, FILTERS = sample(2, 6, 7, 3), sample(4, 3, 3, 3)
NHWC = {"data_layout": "NHWC"}
ADD, MUL = (ann.ElementwiseBinaryDescriptor(operation=name) for name in ("add", "mul"))


@pytest.mark.parametrize(
    ("params", "inputs"),
    [
        (lambda x: ann.TopKDescriptor(k=x[0] - 1, axis=1), [IMAGE]),
        (lambda x: ann.PoolingDescriptor(kernel=(x[1], x[0]), **NHWC), [IMAGE]),
        (lambda x: ann.PoolingDescriptor(algorithm="average", kernel=x[1:3], rounding="tflite", **NHWC), [BYTES]),
        (ann.ReduceDescriptor(operation="mean", axes=(1, 2), rounding="tflite"), [BYTES]),
        (lambda x: ann.ResamplingDescriptor(method="linear", sizes=(x[0] + 3, 2 * x[2]), **NHWC), [IMAGE]),
        (ann.ResamplingDescriptor(method="cubic", factors=(0.7, 1.3), **NHWC), [IMAGE]),
        (ann.ResamplingDescriptor(method="linear", sizes=(5, 9), aspect_policy="not_larger", **NHWC), [IMAGE]),
        (ann.ResamplingDescriptor(sizes=(5, 9), aspect_policy="not_smaller", **NHWC), [IMAGE]),
        (
            ann.ResamplingDescriptor(
                method="linear", sizes=(6, 15), half_pixel_centers=True, rounding="tflite", **NHWC
            ),
            [BYTES],
        ),
        (
            lambda x, w: ann.ConvolutionDescriptor(padding=((x[0], 0), (1, x[2] % 3)), algorithm="direct", **NHWC),
            [IMAGE, constant(FILTERS)],
        ),
        (ann.ConvolutionDescriptor(algorithm="direct", **NHWC), [IMAGE, FILTERS]),
        (ann.ConvolutionDescriptor(algorithm="winograd_4x4", padding=1, **NHWC), [IMAGE, constant(FILTERS)]),
        (
            ann.TransposeConvolutionDescriptor(strides=(2, 3), padding="same", output_sizes=(11, 20), **NHWC),
            [IMAGE, constant(FILTERS)],
        ),
        (
            lambda x, w: ann.TransposeConvolutionDescriptor(strides=4, dilations=2, padding=(x[0], 1), **NHWC),
            [IMAGE, constant(FILTERS)],
        ),
        (ann.BatchMatMulDescriptor(), [BYTES, quantized(whole(2, 6, 3, 5, dtype="int8"), 0.02, -1)]),
        (ann.GatherDescriptor(axis=1), [IMAGE, constant(np.array([-1, 0, 1]))]),
        (GatherNdDescriptor(batch_dims=1), [IMAGE, constant(np.array([[[1, 2]], [[-1, 0]]]))]),
        (ScatterNdDescriptor(), [IMAGE, constant(np.array([[1, 2]])), sample(1, 7, 3)]),
        (ann.ReduceDescriptor(operation="sum", axes=(0, 2)), [whole(2, 6, 7, dtype="int64")]),
        (ann.ReduceDescriptor(operation="mean", axes=1), [whole(2, 6, 7, dtype="int32")]),
        (ElementwiseChainDescriptor(links=(Link(ADD, (0, 1), ""), Link(MUL, (3, 2), ""))), [IMAGE, IMAGE[0], IMAGE]),
        (ann.ArgMinMaxDescriptor(), [whole(2, 6, dtype="int32")]),
        (ann.CumulativeSumDescriptor(axis=1), [whole(2, 6, dtype="int64")]),
    ],
)
def test_forms_that_importers_make(params, inputs):
    opened(params, *inputs).check_around(40)


@pytest.mark.parametrize(("kernel", "strides"), [((3, 3), 1), ((5, 5), 1), ((7, 7), 2), ((1, 7), 1), ((5,), 1)])
def test_winograd_is_chosen_once_and_serves_tiny_inputs(kernel, strides):
    params = ann.ConvolutionDescriptor(padding="same", strides=strides, **NHWC)
    workload = opened(params, sample(2, *[9] * len(kernel), 32), constant(sample(32, *kernel, 32, spread=0.1)))
    for sizes in itertools.product((1, 2, 9), repeat=len(kernel)):
        with ann.Profiler() as profiler:
            [together] = workload.run(inputs := workload.at((3, *sizes, 32)))
        assert "winograd" in profiler.events[0].kernel
        assert workload.check((3, *sizes, 32), tolerance=2e-4)
        assert np.array_equal(workload.run([inputs[0].to_numpy()[1:2]])[0], together[1:2])


@pytest.mark.parametrize("data", [IMAGE, BYTES])
def test_weights_are_packed_once(data):
    weights = FILTERS if data is IMAGE else quantized(whole(4, 3, 3, 3, dtype="int8"), 0.01)
    workload, held = opened(ann.ConvolutionDescriptor(padding=1, **NHWC), data, constant(weights)), set()
    for width in range(1, 18):
        workload.run(workload.at((1, 3, width, 3)))
        held.add(workload.program.native.constant_bytes)
    assert len(held) == 1


def test_what_needs_a_number_is_configured_for_each_size():
    workload = Opened(ann.TransposeConvolutionDescriptor(**NHWC), IMAGE, FILTERS).configure()
    assert isinstance(workload.workload._plan, PlanForEachSize)
    workload.check_around(10)


def added(x, y, activation=None):
    return run_case("CpuAcc", ann.ElementwiseBinaryDescriptor(operation="add", activation=activation), x, y)[0]


@pytest.mark.parametrize("kind", ["dense", "convolution", "prelu"])
def test_a_residual_broadcasts(kind):
    weights, slopes = constant(sample(4, 3) if kind == "dense" else sample(4, 1, 3)), constant(sample(4))
    plain = ann.FullyConnectedDescriptor() if kind == "dense" else ann.ConvolutionDescriptor(**NHWC)
    fused = dataclasses.replace(plain, residual=True, activation=None if kind == "prelu" else "gelu")
    extra = [slopes] if kind == "prelu" else []
    params = PointwiseWithPreluDescriptor(convolution=fused) if extra else fused
    workload = opened(params, sample(2, 5, 3), weights, sample(2, 5, 4, seed=1), *extra)
    for rows, shape in itertools.product([(2, 5), (1, 5), (2, 1)], [(2, 5, 4), (1, 5, 4), (2, 1, 1), (1, 5, 1)]):
        inputs = workload.at((*rows, 3), shape)
        want = added(run_case("CpuAcc", plain, *inputs[:2])[0], inputs[2], fused.activation)
        want = run_case("CpuAcc", ann.PreluDescriptor(), want, slopes)[0] if extra else want
        assert np.array_equal(workload.run(inputs)[0], want)
    with pytest.raises(InvalidArgumentError, match=r"\(2, 5, 4\) and \(3, 5, 4\) do not broadcast"):
        workload.run(workload.at((2, 5, 3), (3, 5, 4)))


@pytest.mark.parametrize("orders", [[(0, 1, 2, 3)] * 3, [(0, 2, 1, 3), (0, 2, 3, 1), (0, 2, 1, 3)]])
def test_attention_is_the_layers_that_it_replaces(orders):
    params = AttentionDescriptor(scale=1, input_orders=orders, output_order=orders[0])
    workload, chance = opened(params, *(sample(3, 4, 5, 6, seed=seed) for seed in range(4))), random.Random(0)
    for _ in range(150):
        batch, heads, queries, keys, depth = (chance.choice([0, 1, 2, 2, 3, 3, 19, 19]) for _ in range(5))

        def some(*sizes):
            return [1 if chance.random() < 0.3 else size for size in sizes]

        key, mask = [*some(batch, heads), depth, *some(keys)], some(batch, heads, queries, keys)
        shapes = (
            [*some(batch, heads, queries), depth],
            key,
            [*some(batch, heads), keys if keys in (key[3], mask[3]) else 1, 5],
        )
        inputs = workload.at(
            *([shape[order.index(axis)] for axis in range(4)] for shape, order in zip(shapes, orders)), mask
        )
        q, k, v = (x.to_numpy().transpose(order).copy() for x, order in zip(inputs, orders))
        scores = added(run_case("CpuAcc", ann.BatchMatMulDescriptor(), q, k)[0], inputs[3])
        [want] = run_case(
            "CpuAcc", ann.BatchMatMulDescriptor(), *run_case("CpuAcc", ann.SoftmaxDescriptor(), scores), v
        )
        assert np.array_equal(workload.run(inputs)[0], want.transpose(orders[0])), (shapes, mask)
