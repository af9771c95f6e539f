"""Checks a CpuAcc workload against CpuRef."""

import itertools

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.workloads.core.operator import operator_of
from tests.support.bits import same_bits
from tests.support.buffers import guarded, poisoned

# A step of the type, for the 16-bit floats. Integers are exact.
TOLERANCES = {"float32": 1e-5, "float64": 1e-12, "float16": 2**-10, "bfloat16": 2**-7}


def assert_close(got, want, tolerance=None):
    """|got - want| <= tolerance * (1 + |want|), with NaN and infinities in the same places."""
    assert got.shape == want.shape
    tolerance = TOLERANCES.get(got.dtype.name, 0) if tolerance is None else tolerance
    if tolerance == 0 and got.dtype.kind in "iub":
        np.testing.assert_array_equal(got, want)
    else:
        np.testing.assert_allclose(got.astype(np.float64), want.astype(np.float64), rtol=tolerance, atol=tolerance)


def _handle(tensor):
    return tensor if isinstance(tensor, ann.TensorHandle) else ann.TensorHandle(tensor)


def run(backend, params, *inputs, outputs=None, at_end=True, **target):
    """Executes once, on guarded copies of the inputs (arrays or handles), with poisoned outputs and scratch."""
    sources = [_handle(tensor) for tensor in inputs]
    outputs = outputs or operator_of(params).outputs_for(params, [source.info for source in sources])
    reads = [ann.TensorHandle(guarded(source._array, at_end), source.info) for source in sources]
    blanks = [ann.TensorHandle.allocate(info)._array for info in outputs]
    writes = [ann.TensorHandle(guarded(poisoned(y.shape, y.dtype), at_end), info) for y, info in zip(blanks, outputs)]
    workload = backend.workloads[type(params)](ann.QueueDescriptor(params, reads, writes), **target)
    workload.execute(scratch=guarded(poisoned(workload.scratch_size, np.uint8)))
    for source, read in zip(sources, reads):
        assert source._array.tobytes() == read._array.tobytes(), "an input was changed"
    return [
        handle.to_numpy() if handle.info.format.kind in ("row_major", "blocked") else handle.buffer for handle in writes
    ]


def check(params, *inputs, outputs=None, tolerance=None):
    """CpuAcc gives the same bits on every target, close to CpuRef's result. Returns its outputs."""
    sides = itertools.cycle([True, False])
    results = same_bits(
        lambda isa, threads: run(
            ann.CpuAcc, params, *inputs, outputs=outputs, at_end=next(sides), isa=isa, threads=threads
        )
    )
    for got, want in zip(results, run(ann.CpuRef, params, *inputs, outputs=outputs), strict=True):
        assert_close(got, want, tolerance)
    return results


def assert_refused(params, inputs, outputs, match):
    """On both back ends, `validate` gives the reason and configuring raises it. Tensors are infos or float32 shapes."""
    inputs, outputs = (
        [x if isinstance(x, ann.TensorInfo) else ann.TensorInfo(x) for x in xs] for xs in (inputs, outputs)
    )
    queue = ann.QueueDescriptor(params, *([ann.TensorHandle(info=info) for info in side] for side in (inputs, outputs)))
    for backend in (ann.CpuAcc, ann.CpuRef):
        status = backend.is_supported(inputs, outputs, params)
        assert not status
        with pytest.raises(ann.ArmnnError, match=match) as raised:
            backend.workloads[type(params)](queue)
        assert str(raised.value) == status.reason
