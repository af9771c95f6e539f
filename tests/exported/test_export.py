"""`Model.export`, `armnn-py export`, and `load` of what they write."""

import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest

import armnn_py as ann
from armnn_py.cli import text
from armnn_py.model.exported import flexbuffer
from armnn_py.model.model import first_run
from armnn_py.testing import sample
from tests.importers.tflite.test_signatures import counter
from tests.importers.tflite.test_variables import streaming
from tests.support import tflite_subgraphs
from tests.support.command import python_output
from tests.support.exported import assert_same
from tests.support.language_models import ENCODED, FORMS, language_model
from tests.support.models import onnx_model


def reopened(model, path, **options):
    model.export(path)
    return ann.load(path, **options)


def test_sizes_stay_open_and_conditions_are_kept(dense, file):
    model = ann.load(file)
    assert (model.inputs, model.outputs) == (dense.inputs, dense.outputs)
    for rows in (1, 50, 0):
        assert_same(model.run(x := {"x": sample(rows, 8)}).values(), dense.run(x).values())
    with pytest.raises(ann.InvalidArgumentError, match=r"input 'x' has shape \(2, 7\); expected \(N, 8\)"):
        model.run({"x": sample(2, 7)})


@pytest.mark.parametrize(
    "make",
    [
        tflite_subgraphs.doubling,
        tflite_subgraphs.branches_in_a_loop,
        tflite_subgraphs.variables_in_a_loop,
        lambda: streaming("int8", (0.5, 4), grows=True),
    ],
)
def test_control_flow_and_state(make, path):
    content, inputs = make()
    models = [original := ann.load(content), reopened(original, path)]
    states = [model.new_state() for model in models]
    assert len({tuple(map(text.tensor, (*x.inputs.values(), *x.outputs.values()))) for x in models}) == 1
    for _ in range(3):
        assert_same(*(model.run(inputs, state=state).values() for model, state in zip(models, states)))
        assert_same(*(state.values() for state in states))


def test_the_signature_and_the_seed_are_settled(path):
    model = reopened(ann.load(counter("step", "reset")[1], signature="reset"), path)
    assert first_run(model, {"value": sample(2)})["before"].tolist() == [10, 20]
    noise = onnx_model("g (float[N] x) => (y) { y = RandomNormalLike(x) }")
    x = {"x": sample(5)}
    assert_same(reopened(ann.load(noise, seed=7), path).run(x).values(), ann.load(noise, seed=7).run(x).values())


@pytest.mark.parametrize(
    "choice",
    [{"seed": 1}, {"shapes": {"x": (1, 8)}}, {"signature": "a"}, {"winograd": False}, {"backends": ["CpuRef"]}],
)
def test_what_is_settled_cannot_be_chosen(choice, file):
    with pytest.raises(ann.InvalidArgumentError, match=r"settled when|runs on CpuAcc"):
        ann.load(file, **choice)


def test_any_rank_sequences_and_optionals(path):
    model = reopened(ann.load(onnx_model("g (float[] x) => (y) { y = Neg(x) }")), path)
    for shape in ((), (2,), (2, 1, 3)):
        assert_same(model.run({"x": (x := np.asarray(sample(*shape)))}).values(), [np.asarray(-x)])
    graph = "g (seq(float[N]) xs, float[M] x) => (seq(float[K]) ys) { ys = SequenceInsert(xs, x) }"
    original = ann.load(onnx_model(graph))
    inputs = {"xs": [sample(2), sample(3)], "x": sample(1)}
    assert_same(reopened(original, path).run(inputs)["ys"], [*inputs["xs"], inputs["x"]])
    with pytest.raises(ann.UnsupportedError, match="cannot be recorded"):
        original.export(path, record=inputs)


@pytest.mark.host_only
@pytest.mark.parametrize("form", FORMS)
def test_a_decoder_takes_an_exported_model(form, path):
    original = ann.load(language_model(form))
    others = {"encoder_hidden_states": ENCODED[:1]} if "encoder_hidden_states" in original.inputs else {}
    decoders = [ann.Decoder(model, **others) for model in (original, reopened(original, path))]
    for ids in ([[1, 2, 3]], [[4]], [[5]]):
        assert_same(*([decoder.feed(ids)] for decoder in decoders))


@pytest.mark.host_only
def test_equal_models_give_equal_bytes(path):
    Path("model.onnx").write_bytes(language_model("genai"))
    python_output("-c", "import armnn_py as ann; ann.load('model.onnx').export('first.annx')")
    for threads, isa in enumerate(ann.available_isas(), start=1):
        model = ann.load("model.onnx", threads, isa)
        for _ in range(2):
            model.export(path)
            assert path.read_bytes() == Path("first.annx").read_bytes()


def test_a_network_gives_equal_bytes_each_time(path):
    network = ann.Network()
    x, y = network.add_input("x", [None, "n", 4]), network.add_input("y", ["m", 1, 4])
    network.add_output(
        "z",
        network.add_layer(
            ann.SoftmaxDescriptor(), network.add_layer(ann.ElementwiseBinaryDescriptor(operation="add"), x, y)
        ),
    )
    model, contents = ann.Model(network), set()
    for _ in range(3):
        model.export(path)
        contents.add(path.read_bytes())
    assert len(contents) == 1


def test_layers_that_need_python_are_named(path):
    model = ann.load(
        onnx_model("g (float[2] x) => (y) { [first] a = Exp(x)  [second] y = Softmax(a) }"), backends=["CpuRef"]
    )
    with pytest.raises(ann.UnsupportedError, match=r"2 layer\(s\) need Python: first, second"):
        model.export(path)
    assert not path.exists()


def test_a_failed_export_leaves_what_was_there(dense, file, monkeypatch):
    def cut_short(*arguments):
        yield b"part"
        raise OSError(28, "No space left on device")

    before = file.read_bytes()
    with pytest.raises(ann.InvalidArgumentError, match="has shape"):
        dense.export(file, record={"x": sample(3)})
    monkeypatch.setattr("armnn_py.model.exported.writing.parts_of_file", cut_short)
    with pytest.raises(ann.InvalidArgumentError, match="No space left"):
        dense.export(file)
    assert [(x, x.read_bytes()) for x in file.parent.iterdir()] == [(file, before)]


def test_a_model_is_not_written_over_its_own_files(path):
    model = onnx.load_from_string(onnx_model("g (float[2, 64] x) => (y) { y = MatMul(x, w) }", w=sample(64, 8)))
    onnx.save(model, "model.onnx", save_as_external_data=True, location="model.data")
    for name in ("model.onnx", "model.data"):
        with pytest.raises(ann.InvalidArgumentError, match="it would replace"):
            ann.load("model.onnx").export(name)


@pytest.mark.host_only
def test_loading_maps_the_weights_and_imports_no_onnx(path):
    weights = sample(1024, 2048)
    ann.load(onnx_model("g (float[N, 1024] x) => (y) { y = MatMul(x, w) }", w=weights)).export(path)
    ann.load(onnx_model("g (float[N] x) => (y) { y = Relu(x) }")).export(small := path.with_name("small.annx"))
    script = f"""if True:
        import re, sys, numpy as np, armnn_py as ann
        def private_kb(): return int(re.search(r"RssAnon:\\s*(\\d+)", open("/proc/self/status").read())[1])
        ann.load({str(small)!r}, threads=1).run({{"x": np.ones(1, np.float32)}})  # imports what loading needs
        before = private_kb()
        (model := ann.load({str(path)!r}, threads=1)).run({{"x": np.ones((1, 1024), np.float32)}})
        print(private_kb() - before, "onnx" in sys.modules or "tflite" in sys.modules)"""
    added_kb, has_importers = python_output("-c", script).split()
    assert int(added_kb) * 1024 < weights.nbytes / 8
    assert has_importers == "False"


def test_bytes_pickles_and_a_file_that_is_replaced(dense, file):
    models = [opened := ann.load(file), ann.load(file.read_bytes()), pickle.loads(pickle.dumps(opened))]
    ann.load(onnx_model("g (float[2] x) => (y) { y = Neg(x) }")).export(file)
    for model in models:
        assert_same(model.run(x := {"x": sample(2, 8)}).values(), dense.run(x).values())


def test_profiles_name_the_layers(dense, file):
    rows = []
    for model in (dense, ann.load(file)):
        with ann.Profiler() as profiler:
            model.run({"x": sample(2, 8)})
        rows.append([(event.name, event.layer, event.kernel) for event in profiler.events])
        assert "shares" in profiler.table()
    assert rows[0] == rows[1]


def test_what_needs_the_graph_is_refused(file):
    model, x = ann.load(file), {"x": sample(2, 8)}
    for call in (lambda: ann.compare(model, x), lambda: ann.record(model, x, "r.npz"), lambda: model.export("b.annx")):
        with pytest.raises(ann.UnsupportedError, match="is an exported file"):
            call()


def test_max_memory_counts_the_file(file):
    with pytest.raises(ann.UnsupportedError, match="max_memory is 1,000"):
        ann.load(file, max_memory=1000)


def test_the_command(command, path):
    Path("m.onnx").write_bytes(onnx_model("g (float[N, 4] x) => (y) { y = Softmax(x) }"))
    np.save("x.npy", sample(2, 4))
    assert "Wrote model.annx" in command("export", "m.onnx", "-o", "model.annx")
    assert "has no recording" in command.fails("verify", path)
    command("export", "m.onnx", "--record", "x.npy", "-o", path)
    assert command("verify", path).startswith("bit-identical: 1 layer(s)")
    command("run", path, "x.npy", "-o", "y.npy")
    assert_same([np.load("y.npy")], ann.load("m.onnx").run({"x": sample(2, 4)}).values())
    assert "Softmax" in command("inspect", path)
    assert "First run" in command("bench", path, "--runs", 1)
    assert "are for --record" in command.fails("export", "m.onnx", "x.npy", "-o", path)
    assert "it would replace" in command.fails("export", "m.onnx", "--record", "x.npy", "-o", "x.npy")
    assert "give the recording too" in command.fails("verify", "m.onnx")


def test_the_description_is_what_the_library_reads():
    from flatbuffers import flexbuffers

    value = {"a": [None, True, -(2**63), 2**63 - 1, 1e300, "é" * 300, b"\0" * 70000, [], {}], "b": {"c": -1}}
    assert flexbuffer.decode(encoded := flexbuffer.encode(value)) == flexbuffers.Loads(encoded) == value
