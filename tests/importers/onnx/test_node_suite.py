"""ONNX's own node tests. Each passes or is refused as unsupported, and those that have passed keep doing so.

Those in `LESS_ACCURATE` expect a float16 softmax that rounds each of its steps, and are checked against float64.

To extend the list after adding an operator: `ARMNN_PY_PIN=1 tools/test tests/importers/onnx/test_node_suite.py`.
"""

import os
import warnings

import numpy as np
import onnx
import pytest
from onnx.backend.test.loader import load_model_tests

import armnn_py as ann
from armnn_py import onnx_backend
from tests.support.models import DATA

PINNED = DATA / "onnx_node_tests.txt"
LESS_ACCURATE = ["test_attention_4d_causal_fp16_expanded"]
# These expect the very numbers that NumPy drew, which no runtime gives. test_random.py checks the distribution.
BY_CHANCE = "test_bernoulli"


def arrays(values):
    def converted(x):
        if x is None or isinstance(x, list):
            return x and arrays(x)
        return onnx.numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else np.asarray(x)

    return list(map(converted, values))


def pairs(results, expected):
    """Of tensors, also those inside sequences and optionals."""
    for got, want in zip(results, expected, strict=True):
        assert isinstance(got, list) == isinstance(want, list)
        assert (got is None) == (want is None)
        yield from pairs(got, want) if isinstance(want, list) else [(got, want)] * (want is not None)


def run_case(case):
    model = onnx_backend.prepare(case.model)
    for inputs, outputs in case.data_sets:
        for got, want in pairs(model.run(arrays(inputs)), arrays(outputs)):
            assert (got.shape, got.dtype) == (want.shape, want.dtype)
            if got.dtype.kind in "iub":
                np.testing.assert_array_equal(got, want)
            else:
                # ONNX's own runner allows bfloat16 as much.
                rtol = max(case.rtol, 2**-6) if got.dtype.name == "bfloat16" else case.rtol
                np.testing.assert_allclose(got.astype(float), want.astype(float), rtol, case.atol)


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = {case.name: case for case in load_model_tests(kind="node") if case.model is not None}
    if not cases:
        pytest.skip(f"onnx {onnx.__version__} does not make its node tests in memory")
    return cases


@pytest.mark.host_only
def test_cases_whose_expected_values_are_further_from_float64_than_ours(cases):
    for name in LESS_ACCURATE:
        case = cases[name]
        [(inputs, outputs)] = case.data_sets
        query, key, value = (x.astype(float) for x in arrays(inputs))
        weights = np.tril(np.exp(query @ key.swapaxes(2, 3) / np.sqrt(query.shape[3])))
        exact = weights / weights.sum(3, keepdims=True) @ value
        ours, theirs = (
            y.astype(float) for [y] in (onnx_backend.run_model(case.model, arrays(inputs)), arrays(outputs))
        )
        np.testing.assert_allclose(ours, exact, case.rtol, case.atol)
        disputed = ~np.isclose(ours, theirs, case.rtol, case.atol)
        assert disputed.any()
        assert (abs(ours - exact) < abs(theirs - exact))[disputed].all()


@pytest.mark.host_only
def test_every_other_case_passes_or_is_refused(cases):
    passed, refused, wrong = set(), set(), []
    for case in cases.values():
        if case.name in LESS_ACCURATE or case.name.startswith(BY_CHANCE):
            continue
        try:
            run_case(case)
            passed.add(case.name)
        except ann.UnsupportedError:
            refused.add(case.name)
        except Exception as error:
            # Only a run can tell that an input asks for training.
            if isinstance(error, ann.InvalidArgumentError) and "training is not supported" in str(error):
                refused.add(case.name)
            else:
                wrong.append(f"{case.name}: {error!r:.300}")
    assert not wrong, "\n".join(wrong)
    pinned = set(PINNED.read_text().split())
    assert not refused & pinned
    assert len(passed & pinned) >= 1300
    if os.environ.get("ARMNN_PY_PIN"):
        PINNED.write_text("".join(f"{name}\n" for name in sorted(passed)))
