"""Runs a few ONNX nodes in every way that we can, and compares them with an oracle."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import armnn_py as ann
from tests.support.models import onnx_model, run_model


def _graph(body, inputs, is_open):
    """The outputs are those of the last line of `body`."""
    declared = ", ".join(
        onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(x.dtype)).lower()
        + (f"[{', '.join('?' if is_open else str(size) for size in x.shape)}]" if x.ndim else "")
        + f" {name}"
        for name, x in inputs.items()
    )
    return f"g ({declared}) => ({body.splitlines()[-1].partition('=')[0]}) {{ {body} }}"


def run_reference(source, inputs):
    evaluator = ReferenceEvaluator(source)
    with np.errstate(over="ignore"):
        return dict(zip(evaluator.output_names, evaluator.run(None, inputs)))


def _assert_agree(got, want, tolerance):
    for name, expected in want.items():
        assert (got[name].shape, got[name].dtype) == (expected.shape, expected.dtype)
        if expected.dtype.kind in "iub":
            np.testing.assert_array_equal(got[name], expected)
        else:
            np.testing.assert_allclose(got[name].astype(float), expected.astype(float), tolerance, tolerance)


def check_nodes(body, inputs, oracle=None, *, opset=22, tolerance=0, **constants):
    """With fixed and open sizes, on every target and without a Python step. CpuRef agrees too. Returns the outputs."""
    for is_open in (False, True):
        source = onnx_model(_graph(body, inputs, is_open), opset, **constants)
        got = run_model(source, inputs)
        assert not ann.load(source).compiled.runner.program.python_steps
        _assert_agree(got, ann.load(source, backends=["CpuRef"]).run(inputs), tolerance)
    if oracle:
        _assert_agree(got, oracle(source, inputs), tolerance)
    return list(got.values())


def check_refused(message, body, inputs, *, opset=22, **constants):
    """At load or in the run, on both back ends."""
    for is_open in (False, True):
        source = onnx_model(_graph(body, inputs, is_open), opset, **constants)
        for backend in ("CpuAcc", "CpuRef"):
            with pytest.raises(ann.ArmnnError, match=message):
                ann.load(source, backends=[backend]).run(inputs)
