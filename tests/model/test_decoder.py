import copy
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import InvalidArgumentError, UnsupportedError
from armnn_py.model.decoding.sampling import Sampler
from tests.support.bits import same_bits
from tests.support.language_models import (
    ENCODED,
    FORMS,
    LAYERS,
    POSITIONS,
    VOCABULARY,
    WIDTH,
    language_model,
    plain_inputs,
)
from tests.support.models import onnx_model, run_onnxruntime

IDS = np.random.default_rng(0).integers(0, VOCABULARY, (3, POSITIONS + 1))


def decoder_of(model, rows=slice(1)):
    model = ann.load(language_model(model)) if isinstance(model, str) else model
    others = {"encoder_hidden_states": ENCODED[rows]} if "encoder_hidden_states" in model.inputs else {}
    return ann.Decoder(model, **others)


@pytest.mark.host_only
@pytest.mark.parametrize("form", FORMS)
def test_a_plain_run_agrees_with_onnx_runtime(form):
    model = ann.load(language_model(form))
    inputs = plain_inputs(model, IDS[:2, :20])
    outputs = model.run(inputs)
    for name, expected in run_onnxruntime(language_model(form), inputs).items():
        np.testing.assert_allclose(
            outputs[name], expected, atol=(0.03 if form == "genai" else 1e-5) * abs(expected).max()
        )


@pytest.mark.parametrize("form", FORMS)
def test_logits_have_the_same_bits_however_the_tokens_come(form):
    def logits(isa, threads):
        model = ann.load(language_model(form), threads, isa)
        decoder, whole = decoder_of(model), model.run(plain_inputs(model, IDS[:1, :70]))["logits"]
        fed = [decoder.feed(IDS[:1, :60]), *(decoder.feed(IDS[:1, end - 1 : end]) for end in range(61, 71))]
        np.testing.assert_array_equal(np.stack(fed, 1), whole[:, 59:])
        decoder.truncate(3)
        np.testing.assert_array_equal(decoder.feed(IDS[:1, 3:20]), whole[:, 19])
        batch = decoder_of(model, slice(3))
        batch.feed(IDS[:, :8])
        np.testing.assert_array_equal(batch.feed(IDS[:, 8:10])[:1], whole[:, 9])
        return [whole]

    same_bits(logits)


@pytest.mark.host_only
@pytest.mark.parametrize("form", ["genai", "optimum"])
def test_a_long_prompt_goes_in_parts(form):
    model = ann.load(language_model(form))
    expected = model.run(plain_inputs(model, IDS[:1, :POSITIONS]))["logits"][:, -1]
    np.testing.assert_array_equal(decoder_of(model).feed(IDS[:1, :POSITIONS]), expected)


@pytest.mark.parametrize("form", ["genai in floats", "optimum", "standard", "merged"])
def test_the_reference_back_end_decodes_too(form):
    decoders = [decoder_of(ann.load(language_model(form), backends=[name])) for name in ("CpuAcc", "CpuRef")]
    for part in (IDS[:1, :5], IDS[:1, 5:6], IDS[:1, 6:9]):
        np.testing.assert_allclose(*(decoder.feed(part) for decoder in decoders), atol=2e-4)


def test_a_sample_has_the_same_bits_behind_padding():
    model = ann.load(language_model("optimum"))
    inputs = plain_inputs(model, IDS[:2, :40])
    inputs["attention_mask"][0, :7], inputs["position_ids"][0] = 0, np.maximum(np.arange(40) - 7, 0)
    np.testing.assert_array_equal(model.run(inputs)["logits"][:1, -1], decoder_of(model).feed(IDS[:1, 7:40]))


@pytest.mark.parametrize("form", [form for form in FORMS if form != "copying"])
def test_a_step_updates_the_cache_in_place_and_computes_one_row_of_logits(form):
    decoder = decoder_of(form)
    decoder.feed(IDS[:1, :10])
    decoder.feed(IDS[:1, :1])
    arrays = dict(decoder._cache.arrays)
    with ann.Profiler() as profiler:
        decoder.feed(IDS[:1, :9])
    assert all(decoder._cache.arrays[name] is array and array.shape[2] == 64 for name, array in arrays.items())
    assert [x.operations for x in profiler.events if x.operations % VOCABULARY == 0 < x.operations][
        -1
    ] == 2 * VOCABULARY * WIDTH
    decoder.feed(IDS[:1, :45])
    assert {array.shape[2] for array in decoder._cache.arrays.values()} == {128}


@pytest.mark.parametrize("form", ["genai", "optimum", "standard"])
def test_every_spelling_becomes_the_same_workloads(form):
    with ann.Profiler() as profiler:
        decoder_of(form).feed(IDS[:1, :9])
    counts = Counter(event.workload[4:-8] for event in profiler.events)
    assert [counts[name] / LAYERS for name in ("Attention", "RotaryEmbedding", "CacheUpdate")] == [1, 2, 2]
    assert (counts["GatherWeights"], counts["LayerNormalization"]) == (1, 2 * LAYERS + 1)
    assert not counts.keys() & {"Tile", "Softmax", "BatchMatMul", "Activation"}


@pytest.mark.parametrize("form", FORMS)
def test_going_past_the_positions_leaves_the_cache_as_it_was(form):
    decoder = decoder_of(form)
    decoder.feed(IDS[:1, : POSITIONS - 3])
    expected = decoder.copy().feed(IDS[:1, 1:4])
    with pytest.raises(
        InvalidArgumentError, match=rf"has {POSITIONS} positions, so it cannot take 4 token\(s\) after 297"
    ):
        decoder.feed(IDS[:1, :4])
    assert decoder.length == POSITIONS - 3
    np.testing.assert_array_equal(decoder.feed(IDS[:1, 1:4]), expected)


@pytest.mark.parametrize("form", ["genai", "optimum"])
def test_a_prompt_that_is_too_long_is_refused_before_any_attention(form):
    with ann.Profiler() as profiler, pytest.raises(InvalidArgumentError, match="positions"):
        decoder_of(form).feed(IDS[:1])
    assert "NeonAttentionWorkload" not in {event.workload for event in profiler.events}


@pytest.mark.parametrize("form", ["genai", "merged"])
def test_a_run_is_recorded_verified_and_compared_like_any_other(form, tmp_path):
    model = ann.load(language_model(form))
    ann.record(model, inputs := plain_inputs(model, IDS[:1, :5]), tmp_path / "run.npz")
    assert ann.verify(model, tmp_path / "run.npz")
    assert "logits" in {row.output for row in ann.compare(model, inputs)}


def test_a_plain_run_may_update_a_cache_of_full_size_in_place():
    model = ann.load(language_model("genai"))
    inputs = plain_inputs(model, IDS[:1, :5])
    caches = {name: np.ones((1, 2, 9, 16), np.float32) for name in inputs if name.startswith("past")}
    apart = model.run(inputs | caches)
    shared = model.run(inputs | caches, {name.replace("past_key_values", "present"): x for name, x in caches.items()})
    np.testing.assert_array_equal(shared["logits"], apart["logits"])
    np.testing.assert_array_equal(caches["past_key_values.1.key"][:, :, :5], apart["present.1.key"][:, :, :5])
    assert (shared["present.1.key"][:, :, 5:] == 1).all()
    assert not apart["present.1.key"][:, :, 5:].any()
    with pytest.raises(InvalidArgumentError, match="overlaps"):
        model.run(inputs | caches, {"present.0.key": caches["past_key_values.1.key"]})


@pytest.mark.parametrize("form", ["genai", "merged", "copying"])
@pytest.mark.parametrize("duplicate", [ann.Decoder.copy, copy.copy])
def test_a_copy_goes_its_own_way(form, duplicate):
    decoder, fresh = decoder_of(form), decoder_of(form)
    decoder.feed(IDS[:1, :9])
    twin = duplicate(decoder)
    decoder.truncate(4)
    decoder.feed(IDS[1:2, :9])
    twin.feed(IDS[:1, 9:11])
    assert (decoder.length, twin.length) == (13, 11)
    np.testing.assert_array_equal(twin.feed(IDS[:1, 11:12]), fresh.feed(IDS[:1, :12]))


def test_an_emptied_decoder_takes_another_batch():
    decoder = decoder_of("genai")
    first = decoder.feed(IDS[0, :9])
    decoder.truncate(0)
    np.testing.assert_array_equal(decoder.feed(IDS[:, :9])[:1], first)


@pytest.mark.host_only
def test_decoders_share_a_model_on_several_threads():
    model = pickle.loads(pickle.dumps(ann.load(language_model("genai"))))

    def text(seed):
        return list(ann.Decoder(model).generate(IDS[:1, : 3 + seed], 70, temperature=1, seed=seed))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(text, range(8))) == list(map(text, range(8)))


def test_max_memory_bounds_the_cache():
    decoder = ann.Decoder(ann.load(language_model("genai"), max_memory=400_000))
    with pytest.raises(UnsupportedError, match=r"a cache of 1048576 tokens would take"):
        decoder.feed(np.zeros((1, 10**6), int))
    assert decoder.feed([[1, 2]]).shape == (1, VOCABULARY)


def test_generate_takes_the_best_token_and_stops():
    decoder, fed, expected = decoder_of("genai"), IDS[:1, :5], []
    for _ in range(12):
        expected.append(int(decoder.feed(fed).argmax()))
        fed = [expected[-1:]]
    assert list(decoder_of("genai").generate(IDS[:1, :5], max_tokens=12)) == expected
    end = expected.index(expected[-1])
    assert list(decoder_of("genai").generate(IDS[:1, :5], stop=[expected[-1]])) == expected[:end]


def test_sampling_is_seeded_and_the_same_everywhere():
    def texts(isa, threads):
        model = ann.load(language_model("genai"), threads, isa)
        return [np.array(list(ann.Decoder(model).generate([[1, 2]], 12, 0.9, 0.8, seed))) for seed in (5, 5, 6)]

    first, again, other = same_bits(texts)
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("temperature", "top_p", "expected"),
    [
        (1, 1, [0.1, 0.5, 0, 0.3, 0.1]),
        (1, 0.7, [0, 5, 0, 3, 0]),
        (1, 0.1, [0, 1, 0, 0, 0]),
        (0.5, 1, [1, 25, 0, 9, 1]),
        (1e-300, 1, [0, 1, 0, 0, 0]),
    ],
)
def test_samples_follow_their_distribution(temperature, top_p, expected):
    logits = np.float32([*np.log([0.1, 0.5]), -np.inf, *np.log([0.3, 0.1])])
    counts = np.bincount(
        [Sampler(temperature, top_p, 1).draw(logits, position) for position in range(4000)], minlength=5
    )
    np.testing.assert_allclose(counts / 4000, np.divide(expected, sum(expected)), atol=0.025)
    assert not counts[np.equal(expected, 0)].any()


def test_logits_with_a_nan_give_no_token():
    with pytest.raises(InvalidArgumentError, match="gave nan"):
        Sampler(0, 1, 0).draw(np.float32([1, np.nan, 2]), 7)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda d: d.feed([[VOCABULARY]]), f"the token {VOCABULARY}; the vocabulary has {VOCABULARY}"),
        (lambda d: d.feed([[-1]]), "the token -1"),
        (lambda d: d.feed([[1.5]]), "ids"),
        (lambda d: d.feed(np.zeros((1, 0), int)), "at least one"),
        (lambda d: d.feed([[1], [2]]), "a batch of 2, but the cache holds one of 1"),
        (lambda d: d.truncate(4), "from 0 to 3"),
        (lambda d: d.truncate(-1), "from 0 to 3"),
        (lambda d: d.generate([[1]], temperature=-1), "temperature is -1"),
        (lambda d: d.generate([[1]], top_p=0), "top_p is 0"),
        (lambda d: d.generate([[1]], seed=-1), "seed is -1"),
        (lambda d: d.generate([[1]], max_tokens=1.5), "max_tokens is 1.5"),
        (lambda d: d.generate([[1]], stop="end"), "stop is 'end'"),
    ],
)
def test_misuse_is_refused_and_changes_nothing(misuse, message):
    decoder = decoder_of("genai")
    decoder.feed([[1, 2, 3]])
    with pytest.raises(InvalidArgumentError, match=message):
        misuse(decoder)
    assert decoder.length == 3


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ({}, "'encoder_hidden_states' is missing"),
        ({"encoder_hidden_state": ENCODED}, "did you mean 'encoder_hidden_states'"),
        ({"use_cache_branch": [True]}, "provides that itself"),
    ],
)
def test_other_inputs_are_checked(others, message):
    with pytest.raises(InvalidArgumentError, match=message):
        ann.Decoder(ann.load(language_model("merged")), **others)


@pytest.mark.parametrize(
    ("inputs", "outputs", "message"),
    [
        ("int64[b, s] ids", "logits", "an input 'input_ids' .* inputs are 'ids'"),
        ("int64[b, s] input_ids", "y", "an output 'logits' .* outputs are 'y'"),
        ("int64[b, s] input_ids", "logits", "a key-value cache"),
        ("int64[b, s] input_ids, float[b, 2, p, 4] past_key_0", "logits", "an output 'present_key_0'"),
        ("int64[b, s] input_ids, float[b, 2, 9, 4] past_0", "logits, present_0", "caches that grow"),
        ("int64[b, s] input_ids, float[b, h, p, 4] past_0", "logits, present_0", "cannot tell the heads"),
    ],
)
def test_it_says_what_it_cannot_find(inputs, outputs, message):
    names = [each.rpartition(" ")[2] for each in inputs.replace(", float", ";float").split(";")]
    body = " ".join(f"{y} = Identity({x})" for x, y in zip(names, outputs.split(", ")))
    with pytest.raises(UnsupportedError, match=message):
        ann.Decoder(ann.load(onnx_model(f"g ({inputs}) => ({outputs}) {{ {body} }}")))
