"""The small trained models, whose digests CI also compares between x86 and NEON."""

import pytest

import armnn_py as ann
from armnn_py.testing import assert_close
from tests.importers.tflite.test_models import seeded
from tests.support.models import asset, run_model


@pytest.mark.parametrize("name", ["micro_speech_int8", "mnist_lstm_int8", "mnist_lstm_f32", "kws_int8"])
def test_cpuacc_equals_cpuref(name):
    path = asset(f"models/{name}.tflite")
    reference = ann.load(path, backends=["CpuRef"])
    inputs = seeded(reference, 9)
    for got, want in zip(run_model(path, inputs).values(), reference.run(inputs).values(), strict=True):
        assert_close(got, want)
