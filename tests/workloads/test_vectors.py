"""The results of Arm NN and oneDNN, and the small ONNX graphs in data/cases."""

import numpy as np
import pytest

import armnn_py as ann
from stress.vectors import read_cases, replay
from stress.vectors.case import REPLAYERS
from tests.support.models import DATA, run_model

CASES = [*read_cases(DATA / "armnn.npz"), *read_cases(DATA / "onednn.npz")]


@pytest.mark.parametrize("op", sorted(REPLAYERS))
def test_vectors(op):
    cases = [case for case in CASES if case.op == op]
    assert cases
    for case in cases:
        print(case.name)
        replay(case)


@pytest.mark.parametrize("name", sorted(folder.name for folder in (DATA / "cases").iterdir()))
def test_onnx_case(name):
    model = DATA / "cases" / name / "model.onnx"
    data = np.load(model.with_name("data.npz"))
    inputs, expected = (
        {key[len(side) :]: data[key] for key in data if key.startswith(side)} for side in ("in:", "out:")
    )
    for outputs in (run_model(model, inputs), ann.load(model, backends=["CpuRef"]).run(inputs)):
        assert outputs.keys() == expected.keys()
        for key, want in expected.items():
            assert outputs[key].shape == want.shape
            np.testing.assert_allclose(outputs[key].astype(float), want, float(data["rtol"]), float(data["atol"]))
