"""Valid models with their inputs: random graphs, and those that the importers' tests make."""

import functools
import random
from collections.abc import Mapping

import numpy as np
import onnx

from armnn_py import load
from armnn_py.tensor import Array
from armnn_py.testing import sample
from stress.mutants.damage import tflite_bytes, tflite_fields
from stress.mutants.places import model_of_places
from stress.mutants.signals import signal_model
from stress.random_graphs import random_graph
from stress.random_graphs.nesting import OLDEST_OPSET, nested
from tests.importers.onnx import test_contrib
from tests.importers.tflite import (
    test_composed,
    test_detection,
    test_plain_and_bidirectional,
    test_spectra,
    test_stored_weights,
    test_svdf,
)
from tests.importers.tflite import test_lstm as test_tflite_lstm
from tests.importers.tflite import test_operators as test_tflite_operators
from tests.support import tflite_subgraphs
from tests.support.language_models import FORMS, language_model, plain_inputs
from tests.support.models import DATA
from tests.support.tflite_files import one_node

Original = tuple[bytes, Mapping[str, Array]]
_TFLITE_EXAMPLES = [
    test_detection.head,
    lambda: test_detection.head(in_bytes=True, use_regular_nms=True),
    lambda: test_detection.suppression(7, 0.5, 0.1, 0.5),
    test_stored_weights.dense_layer,
    test_stored_weights.sparse_layer,
    lambda: (test_spectra.parts_of(*test_spectra.spectrum((2, 3, 8), [4, 8])), {"x": sample(2, 3, 8)}),
    lambda: (test_svdf.svdf("hybrid"), next(test_svdf.stream("hybrid"))),
    lambda: (test_svdf.svdf("int8"), next(test_svdf.stream("int8"))),
    *(functools.partial(test_plain_and_bidirectional.example, name) for name in test_plain_and_bidirectional.SEQUENCES),
]
_CASES = [path for path in sorted(DATA.glob("cases/*/model.onnx")) if path.stat().st_size < 10_000]


@functools.lru_cache(1)
def onnx_model(seed: int) -> Original:
    choices = random.Random(seed)
    if choices.random() < 0.1:
        path = choices.choice(_CASES)
        with np.load(path.with_name("data.npz")) as data:
            return path.read_bytes(), {key.removeprefix("in:"): data[key] for key in data if key.startswith("in:")}
    if choices.random() < 0.15:
        [case] = choices.choice(test_contrib.CASES).values
        return case.model(is_open=choices.random() < 0.5), case.inputs
    if choices.random() < 0.1:
        return signal_model(choices)
    if choices.random() < 0.1:
        return model_of_places(choices)
    if choices.random() < 0.05:
        form = choices.choice(FORMS)
        return language_model(form), _prompt_for(form)
    draft = random_graph(seed, small=True)
    if draft.opset >= OLDEST_OPSET and choices.random() < 0.15:
        return nested(draft.model(), draft.inputs, choices)[:2]
    model = onnx.load_model_from_string(draft.model())
    if choices.random() < 0.1:
        _move_into_function(model)
    return model.SerializeToString(), draft.inputs


@functools.cache
def _prompt_for(form: str) -> Mapping[str, Array]:
    return dict(plain_inputs(load(language_model(form)), np.arange(6)[None]))


def _move_into_function(model: onnx.ModelProto) -> None:
    graph = model.graph
    inputs, outputs = (
        [x.name for x in graph.input] + [x.name for x in graph.initializer],
        [y.name for y in graph.output],
    )
    model.functions.append(onnx.helper.make_function("own", "Body", inputs, outputs, graph.node, model.opset_import))
    model.opset_import.append(onnx.helper.make_opsetid("own", 1))
    del graph.node[:]
    graph.node.append(onnx.helper.make_node("Body", inputs, outputs, domain="own"))


@functools.lru_cache(1)
def tflite_model(seed: int) -> Original:
    choices = random.Random(seed)
    if choices.random() < 0.15:
        content, inputs = choices.choice(tflite_subgraphs.EXAMPLES)()
    elif choices.random() < 0.15:
        content, inputs = choices.choice(_TFLITE_EXAMPLES)()
    elif choices.random() < 0.08:
        features, options = choices.choice(test_tflite_lstm.CASES).values
        content, shape = test_tflite_lstm.lstm(*features, **options)
        inputs = test_tflite_lstm.data(shape, quantized=options.get("quantized", False))
    else:
        operator, operands, options = choices.choice(test_tflite_operators.CASES + test_composed.CASES).values
        content, inputs = one_node(operator, operands, resizable=choices.random() < 0.3, **options)
    # Written once by the library that writes the mutants, so that an unchanged one can be told.
    return tflite_bytes(tflite_fields(content)), inputs
