"""Both readers refuse a bad file, and say why. tools/fuzz-exported looks for what these cases miss."""

import contextlib
import functools
import random

import numpy as np
import pytest
from flatbuffers import flexbuffers

import armnn_py as ann
from armnn_py import _native
from armnn_py.model.exported import flexbuffer
from armnn_py.model.model import first_run
from armnn_py.testing import sample
from tests.support import tflite_subgraphs
from tests.support.bits import EMULATED
from tests.support.exported import CError, CLibrary, changed


def assert_refused(path, error, message):
    with pytest.raises(error, match=message):
        ann.load(path).run({"x": sample(3, 8)})
    if not EMULATED:
        with pytest.raises(CError, match=message):
            (c := CLibrary()).result(c.context(c.model(path)), sample(3, 8))


def put(description, place, value):
    *way, last = (int(key) if key.isdigit() else key for key in place.split("."))
    functools.reduce(lambda holder, key: holder[key], way, description)[last] = value


SOFTMAX = "recipe.steps.1.action"


@pytest.mark.parametrize(
    ("place", "value", "error", "message"),
    [
        ("release", "99.0.0", ann.UnsupportedError, f"exported by armnn_py 99.0.0 .* this is {ann.__version__}"),
        ("format", 99, ann.UnsupportedError, "in format 99"),
        ("format", 0, ann.ParseError, "format is below 1"),
        ("release", "new", ann.ParseError, "not three numbers"),
        ("recipe", 1, ann.ParseError, "no record for"),
        ("constants.0.offset", 6400, ann.ParseError, "beyond its end"),
        ("constants.0.offset", 4, ann.ParseError, "not aligned"),
        ("constants.0.bytes", 4, ann.InvalidArgumentError, "reaches outside its buffer"),
        ("input_ports.0.name", "z", ann.ParseError, "port"),
        ("recipe.inputs.0.shape", [1] * 13, ann.ParseError, "rank is above 12"),
        ("recipe.expressions.1", ["add", [1], 1], ann.InvalidArgumentError, "depends on a later one"),
        ("recipe.steps.1.inputs", [99], ann.InvalidArgumentError, "names no buffer"),
        ("recipe.steps.1.inputs", [], ann.InvalidArgumentError, "wrong number of operands"),
        ("recipe.steps.1.inputs", [[0, 4]], ann.InvalidArgumentError, "reaches outside its buffer"),
        ("recipe.steps.1.outputs", [2], ann.InvalidArgumentError, "writes to an input or a constant"),
        (SOFTMAX, {"jump": {"target": 9, "variables": [], "values": []}}, ann.InvalidArgumentError, "jump leaves"),
        (f"{SOFTMAX}.operator", "Hardmin", ann.ParseError, "no operator 'Hardmin'"),
        (f"{SOFTMAX}.spec.gamma", 1.0, ann.ParseError, "SoftmaxSpec has no member 'gamma'"),
        (f"{SOFTMAX}.spec.beta", None, ann.ParseError, "'beta' has the wrong type"),
        (f"{SOFTMAX}.spec.view.outer", [99], ann.InvalidArgumentError, "names no expression"),
        (f"{SOFTMAX}.spec.view.length", -1, ann.InvalidArgumentError, "negative"),
        (f"{SOFTMAX}.spec.view.length", 2**55, ann.InvalidArgumentError, r"beyond 2\^56"),
        ("recipe.temporary_bytes.0", 2**50, ann.UnsupportedError, "max_memory"),
        ("extra", functools.reduce(lambda x, _: [x], range(17), 0), ann.ParseError, "nested more than 16"),
    ],
)
def test_a_changed_field(file, place, value, error, message):
    with changed(file) as description:
        put(description, place, value)
    assert_refused(file, error, message)


def test_a_step_cannot_write_over_what_it_still_reads(file):
    with changed(file) as description:
        step = description["recipe"]["steps"][1]
        step["outputs"], step["action"]["spec"]["view"]["outer"] = [[step["inputs"][0], 4]], 1
    assert_refused(file, ann.InvalidArgumentError, "overlaps another of its operands")


def test_a_file_of_the_wrong_length(file):
    content = file.read_bytes()
    for length in (8, 63, 64, 500, len(content) - 1):
        file.write_bytes(content[:length])
        assert_refused(file, ann.ParseError, "cut short")
    file.write_bytes(content + b"\0")
    assert_refused(file, ann.ParseError, "bytes after its end")


def test_a_description_cannot_unfold(file, monkeypatch):
    builder = flexbuffers.Builder()
    with builder.Vector():
        builder.String("x" * 100)
        for _ in range(10):
            last = builder.LastValue
            with builder.Vector():
                for _ in range(10):
                    builder.ReuseValue(last)
    with changed(file):
        monkeypatch.setattr(flexbuffer, "encode", lambda description: bytes(builder.Finish()))
    assert_refused(file, ann.ParseError, "repeats itself|no valid FlexBuffer")


@pytest.mark.host_only
def test_python_raises_only_its_own_errors(path):
    """The fuzzer covers the native side. This covers the decoder and the records that only Python reads."""
    content, inputs = tflite_subgraphs.variables_in_a_loop()
    ann.load(content).export(path)
    whole, choices = path.read_bytes(), random.Random(0)

    def places(holder):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], (dict, list)) and key != "recipe":
                yield from places(holder[key])

    for _ in range(150):
        path.write_bytes(whole)
        with changed(path) as description:
            holder, key = choices.choice(list(places(description)))
            holder[key] = choices.choice([None, -1, 2**62, 0.5, "x", b"x", [], [[1]], {}, True])
        with contextlib.suppress(ann.ArmnnError):
            first_run(ann.load(path.read_bytes(), max_memory=2**20), inputs)
    end = _native.Exported.ALIGNMENT + len(_native.Exported.parts_of(np.frombuffer(whole, np.uint8))[0])
    for _ in range(300):
        mutant = bytearray(whole)
        mutant[choices.randrange(8, end)] = choices.randrange(256)
        with contextlib.suppress(ann.ArmnnError):
            ann.load(mutant, max_memory=2**20)
