"""TFLite's LSTM against LiteRT's reference kernels, and the state that carries on from run to run."""

import itertools
import pickle

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.models import run_model
from tests.support.tflite_files import RELU6, TANH, Builder, LiteRT

BATCH, STEPS, WIDTH = 3, 4, 7
FEATURES = ["coupled", "peephole", "projection", "projection_bias", "norm"]


def lstm(*features, steps=STEPS, units=9, quantized=False, hybrid=False, cell_exponent=-11, one_step=False, **options):
    """The file, and the shape of its input."""
    file, seeds = Builder(), itertools.count()
    peephole_scale = options.pop("peephole_scale", 3e-5)
    bias_scale = options.pop("bias_scale", 1e-7 if "norm" in features else 1e-4)
    is_narrowed = "projection" in features and not (quantized and "peephole" in features)
    batch, state = options.pop("batch", BATCH), options.pop("state", units - 4 * is_narrowed)

    def constant(dtype, scale, *shape, spread=0.4):
        values = sample(*shape, seed=(seed := next(seeds)), spread=spread)
        if not quantized and not (hybrid and dtype == "int8"):
            return file.constant(values)
        scale, limits = scale * (1 + seed / 37), np.iinfo(dtype)
        return file.constant((values.astype(float) / scale).clip(limits.min + 1, limits.max).astype(dtype), (scale, 0))

    def activations(dtype, *quantization):
        return (dtype, quantization) if quantized else ("float32", None)

    def gates(count, *arguments, present=True):
        made = [constant(*arguments) if present else None for _ in range(count)]
        return [None, *made[1:]] if "coupled" in features else made

    shape = (steps, batch, WIDTH) if options.get("time_major") else (batch, steps, WIDTH)
    shape = (batch, WIDTH) if one_step else shape
    hidden = activations("int8", 0.009, 5)
    inputs = [
        file.input("x", shape, *activations("int8", 0.02, -7)),
        *gates(4, "int8", 0.005, units, WIDTH),
        *gates(4, "int8", 0.006, units, state),
        *gates(3, *(("int8", 0.004) if hybrid else ("int16", peephole_scale)), units, present="peephole" in features),
        *gates(4, "int32", bias_scale, units),
        constant("int8", 0.005, state, units) if "projection" in features else None,
        constant("int32", 5e-5, state) if "projection_bias" in features else None,
        file.tensor(*hidden, (batch, state), "hidden", variable=True),
        file.tensor(*activations("int16", 2.0**cell_exponent, 0), (batch, units), "cell", variable=True),
        *gates(4, "int16", 1e-4, units, present="norm" in features),
    ]
    if options.pop("blind_beyond_state", False):
        for peephole in (file.tensors[index] for index in inputs[9:12]):
            peephole["data"] = peephole["data"][: 2 * state].ljust(2 * units, b"\0")
    gate_scales = [("int16", (2e-4 * (1 + gate / 3), 0)) for gate in range(4)]
    last = ("int8", (0.007, -3)) if "projection" in features else hidden
    intermediates = [file.tensor(*fields, shape=(0,)) for fields in (*gate_scales, last)] if quantized else ()
    y = file.add(
        "LSTM" if one_step else "UNIDIRECTIONAL_SEQUENCE_LSTM",
        *inputs,
        out=file.tensor(*hidden, name="y"),
        intermediates=intermediates,
        **{"fused_activation_function": TANH, **options},
    )
    return file.build(y), shape


def data(shape, seed=0, quantized=False):
    return {"x": sample(*shape, seed=seed, spread=73).astype(np.int8) if quantized else sample(*shape, seed=seed)}


COMBINATIONS = [
    features
    for count in range(len(FEATURES) + 1)
    for features in itertools.combinations(FEATURES, count)
    if "projection" in features or "projection_bias" not in features
]
CASES = [
    *(pytest.param(features, {}, id="+".join(features) or "plain") for features in COMBINATIONS),
    *(
        pytest.param(features, options, id=f"{'+'.join(features)} {options}")
        for features in (("projection",), ("projection", "norm"))
        for options in (
            {"time_major": True},
            {"cell_clip": 0.4, "proj_clip": 0.2},
            {"fused_activation_function": RELU6},
            {"one_step": True},
            {"units": 37, "steps": 9},
        )
    ),
]


@pytest.mark.host_only
@pytest.mark.parametrize(("features", "options"), CASES)
def test_two_runs_with_a_state_equal_litert(features, options):
    content, shape = lstm(*features, **options)
    model, oracle = ann.load(content), LiteRT(content)
    state = model.new_state()
    for seed in range(2):
        assert_close(model.run(data(shape, seed), state=state)["y"], oracle.run(data(shape, seed))["y"], 1e-4)


@pytest.mark.host_only
@pytest.mark.parametrize("asymmetric", [False, True])
@pytest.mark.parametrize(("features", "options"), CASES[::2])
def test_hybrid_rounds_its_data_as_litert_does(features, options, asymmetric):
    content, shape = lstm(*features, hybrid=True, asymmetric_quantize_inputs=asymmetric, **options)
    for backend in ("CpuAcc", "CpuRef"):
        model, oracle = ann.load(content, backends=[backend]), LiteRT(content)
        state = model.new_state()
        for seed in range(2):
            assert_close(model.run(data(shape, seed), state=state)["y"], oracle.run(data(shape, seed))["y"], 1e-5)


@pytest.mark.parametrize("asymmetric", [False, True])
def test_hybrid_has_the_same_bits_everywhere(asymmetric):
    content, shape = lstm("projection", hybrid=True, units=21, asymmetric_quantize_inputs=asymmetric)
    want = ann.load(content, backends=["CpuRef"]).run(data(shape))["y"]
    assert_close(run_model(content, data(shape))["y"], want, 1e-5)


QUANTIZED_CASES = [
    *(case for case in CASES if "fused_activation_function" not in case.values[1]),
    pytest.param(("projection", "projection_bias"), {"units": 20, "state": 50}, id="widening projection"),
    *(pytest.param((), {"cell_exponent": exponent, "steps": 30}, id=f"2^{exponent}") for exponent in range(-15, -8)),
]


@pytest.mark.host_only
@pytest.mark.parametrize(("features", "options"), QUANTIZED_CASES)
def test_int8_equals_litert_bit_for_bit_on_both_back_ends(features, options):
    content, shape = lstm(*features, quantized=True, **options)
    for backend in ("CpuAcc", "CpuRef"):
        model, oracle = ann.load(content, backends=[backend]), LiteRT(content)
        state = model.new_state()
        for seed in range(2):
            inputs = data(shape, seed, quantized=True)
            got, want = model.run(inputs, state=state)["y"], oracle.run(inputs)["y"]
            assert len(np.unique(want)) > 4
            assert np.array_equal(got, want)


@pytest.mark.host_only
@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
def test_int8_peepholes_round_their_ties_as_litert_does(backend):
    content, shape = lstm("peephole", quantized=True, units=45, steps=100, peephole_scale=0.07)
    inputs = data(shape, quantized=True)
    np.testing.assert_equal(ann.load(content, backends=[backend]).run(inputs), LiteRT(content).run(inputs))


@pytest.mark.host_only
def test_int8_keeps_the_peepholes_that_litert_leaves_out_before_a_projection():
    def equals_litert(**options):
        content, shape = lstm("peephole", "projection", quantized=True, batch=1, state=5, steps=30, **options)
        inputs = data(shape, quantized=True)
        return np.array_equal(ann.load(content).run(inputs)["y"], LiteRT(content).run(inputs)["y"])

    assert equals_litert(blind_beyond_state=True)
    assert not equals_litert()


def test_int8_refuses_a_bias_that_leaves_the_sums_no_room():
    with pytest.raises(ann.UnsupportedError, match="could leave int32"):
        ann.load(lstm(quantized=True, bias_scale=1e-12)[0])


@pytest.mark.parametrize("features", [(), ("coupled", "peephole", "norm"), ("projection", "projection_bias", "norm")])
def test_int8_has_the_same_bits_everywhere(features):
    content, shape = lstm(*features, quantized=True, units=21, steps=14)
    inputs = data(shape, quantized=True)
    assert np.array_equal(run_model(content, inputs)["y"], ann.load(content, backends=["CpuRef"]).run(inputs)["y"])


@pytest.mark.parametrize(
    ("options", "message"),
    [({"cell_exponent": -8}, "a power of two from"), ({"fused_activation_function": RELU6}, "no activation but TANH")],
)
def test_int8_refuses_what_litert_computes_wrongly(options, message):
    with pytest.raises(ann.UnsupportedError, match=message):
        ann.load(lstm(quantized=True, **options)[0])


@pytest.mark.parametrize("quantized", [False, True])
def test_a_sequence_in_parts_with_a_state_equals_the_whole(quantized):
    content, shape = lstm(quantized=quantized)
    x = data(shape, quantized=quantized)["x"]
    whole = run_model(content, {"x": x})["y"]
    model = pickle.loads(pickle.dumps(ann.load(lstm(steps=-1, quantized=quantized)[0])))
    state = model.new_state()
    assert {name: array.shape for name, array in state.items()} == {"hidden": (BATCH, 9), "cell": (BATCH, 9)}
    first = model.run({"x": x[:, :1]}, state=state)["y"]
    saved = dict(state)
    assert np.array_equal(model.run({"x": x})["y"], whole), "a run without a state starts from zero"
    for carried in (state, saved):
        out = {"y": np.empty_like(whole[:, 1:])}
        assert model.run({"x": x[:, 1:]}, out, carried)["y"] is out["y"]
        assert np.array_equal(np.concatenate([first, out["y"]], axis=1), whole)


def test_a_bad_run_leaves_the_state_as_it_was():
    content, shape = lstm()
    model = ann.load(content)
    state = model.new_state()
    before = dict(state)
    for inputs, given, message in [
        (data((1, *shape)), state, "input 'x' has shape"),
        ({}, state, "input 'x' is missing; the model's inputs are 'x'$"),
        (data(shape), {}, "state 'hidden' is missing"),
        (data(shape), [], "the state is a list"),
        (data(shape), state | {"cell": np.zeros(3)}, r"'state cell' has shape \(3,\)"),
    ]:
        with pytest.raises(ann.InvalidArgumentError, match=message):
            model.run(inputs, state=given)
    assert all(state[name] is before[name] for name in before)


def test_a_model_without_state_tensors_takes_an_empty_state():
    file = Builder()
    model = ann.load(file.build(file.add("NEG", file.input("x", (1,)))))
    assert model.new_state() == {}
    assert model.run({"x": [2]}, state={})["t1"].tolist() == [-2]
    with pytest.raises(ann.InvalidArgumentError, match="there is no state 'cell'"):
        model.run({"x": [2]}, state={"cell": np.zeros(1)})
