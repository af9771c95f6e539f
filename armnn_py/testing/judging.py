"""Whether a case's results are right, where CpuRef's are the truth and any sound algorithm must pass.

| Judge | An error may be |
|---|---|
| plain | tolerance · (1 + abs(want)) |
| scaled | The same with the results' typical magnitude for the 1, plus what rounding the inputs would change |
| lenient | As for scaled, but never below plain. A case passes if the formula itself fails it in float32 |
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from armnn_py.backends import CpuRef, ExternalWorkload
from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor import Array, DataType, TensorHandle
from armnn_py.tensor.difference import absolute_errors, index_of
from armnn_py.testing.assertions import default_tolerance, mismatch
from armnn_py.testing.case import Case
from armnn_py.testing.checks import handle_of
from armnn_py.testing.rig import values_of
from armnn_py.testing.sweep import NAN_SPREADERS
from armnn_py.workloads.core import Descriptor, QueueDescriptor, Workload
from armnn_py.workloads.elementwise.activation import WithActivation, fused_activation, reference_activation

# Of float32 in derived cases, whose sums may be long.
_LEAST_TOLERANCE = 1e-4
# The most elements of data that sums in 16 bits are tried on.
_LONGEST_NARROW_SUM = 600
_PRECISIONS = DataType.FLOAT64, DataType.FLOAT32, DataType.FLOAT16, DataType.BFLOAT16
_describe: Any = ml_dtypes.finfo


class Precision(NamedTuple):
    """What an `ExternalWorkload` declares."""

    values: DataType = DataType.FLOAT32
    sums: DataType = DataType.FLOAT32
    keeps_denormals: bool = True

    @classmethod
    def of(cls, workload: type[Workload]) -> "Precision":
        if not issubclass(workload, ExternalWorkload):
            return cls()
        types = DataType.of(workload.precision), DataType.of(workload.sum_precision)
        if not set(types) <= set(_PRECISIONS):
            accepted = ", ".join(map(str, _PRECISIONS))
            raise InvalidArgumentError(f"{workload.__name__}: a precision is one of {accepted}")
        return cls(*types, bool(workload.keeps_denormals))

    @property
    def narrowest(self) -> DataType:
        return max(self.values, self.sums, DataType.FLOAT32, key=_step)

    def fitted(self, case: Case) -> Case | None:
        """With inputs that this precision holds exactly. None if the case is beyond it."""
        if self == Precision() or not any(x.data_type.is_float for x in case.info.inputs):
            return case
        if self.sums.itemsize < 4 and case.info.inputs[0].size > _LONGEST_NARROW_SUM:
            return None
        arrays = list(map(self._held, case.arrays))
        overflows = any(_count_finite(held) < _count_finite(x) for held, x in zip(arrays, case.arrays))
        return None if overflows else case.with_arrays(arrays)

    def _held(self, array: Array) -> Array:
        if (own := DataType.of(array.dtype)) not in _PRECISIONS:
            return array
        narrow = self.values if self.values.itemsize < 4 else own
        held = array.astype(narrow.dtype).astype(array.dtype)
        is_flushed = (not self.keeps_denormals) & (abs(held) < max(smallest_normal(narrow), smallest_normal(own)))
        return np.where(is_flushed, np.zeros_like(held), held)

    def __str__(self) -> str:
        sums = f", sums in {self.sums}" if self.sums is not DataType.FLOAT32 else ""
        return f"{self.values}{sums}{'' if self.keeps_denormals else ', no denormals'}"


class Oracle:
    """Raises an `ArmnnError` if the operator does not allow the case's values."""

    def __init__(self, case: Case, precision: Precision) -> None:
        self._case, self._precision = case, precision
        self._is_narrow = precision.narrowest is not DataType.FLOAT32
        self._expected = results_of(case)

    def objection(self, index: int, got: Array) -> str:
        """What is wrong with this output, if anything."""
        case, want, tolerance = self._case, self._expected[index], self._tolerance(index)
        if not (problem := mismatch(got, want, tolerance, self._scale(want))):
            return _wrong_zeros(got, want) if tolerance == 0 else ""
        if not (tolerance and case.is_row_major and (case.judge != "plain" or self._is_narrow)):
            return problem
        # Only now, since these take several runs of the reference.
        if (case.judge == "lenient" or self._is_narrow) and self._formula_fails:
            return ""
        if not case.info.outputs[index].data_type.is_float:
            return mismatch(got, want, tolerance, allowance=np.where(self._jumps(index), np.inf, 0))
        allowance = np.where(self._is_left_open(got), np.inf, self._allowances[index])
        return mismatch(got, want, tolerance, self._scale(want), allowance)

    def _is_left_open(self, got: Array) -> Array:
        """Where sound algorithms differ in what they make of a NaN or an infinity in the first input."""
        may_spread = any(spreads(self._case.params) for spreads in NAN_SPREADERS)
        return np.asarray(np.isnan(got) & (may_spread and not np.isfinite(self._wide[0]).all()))

    def _jumps(self, index: int) -> Array:
        """Where a quantised result leaps if the inputs move by one step, as the logarithm of a sum near 0 does."""
        random, jumps = np.random.default_rng(0), np.array(False)
        for _ in range(4 if self._case.info.outputs[index].quantization else 0):
            moved = [
                (x.astype(np.int64) + random.choice([-1, 1], x.shape)).clip(*info.data_type.limits).astype(x.dtype)
                if info.quantization
                else x
                for x, info in zip(self._wide, self._case.info.inputs)
            ]
            errors = absolute_errors(self._formula(self._case.params, moved)[index], self._expected[index])
            jumps = jumps | (errors > self._case.info.outputs[index].data_type.limits[1] / 4)
        return jumps

    def _tolerance(self, index: int) -> float:
        case, output = self._case, self._case.info.outputs[index]
        tolerance = default_tolerance(output.data_type.dtype) if case.tolerance is None else case.tolerance
        if not output.data_type.is_float:
            is_rounded = self._is_narrow and output.quantization and case.info.inputs[0].data_type.is_float
            return max(tolerance, bool(is_rounded))
        if self._is_narrow:
            return max(tolerance, _step(self._precision.narrowest) * (8 if self._precision.sums.itemsize > 2 else 32))
        if case.judge == "plain" or not tolerance:
            return tolerance
        return max(tolerance, _LEAST_TOLERANCE, default_tolerance(output.data_type.dtype))

    def _scale(self, want: Array) -> float:
        if (self._case.judge == "plain" and not self._is_narrow) or DataType.of(want.dtype) not in _PRECISIONS:
            return 1.0
        some = abs(want.reshape(-1)[:: want.size // 1024 | 1].astype(np.float64))
        some = some[np.isfinite(some) & (some > 0)]
        typical = float(np.median(some)) if len(some) else 1.0
        if self._case.judge != "scaled" or want.size < 16:
            return max(typical, 1.0)
        # Below the smallest normal number, a type's steps stop shrinking.
        return max(typical, smallest_normal(self._precision.narrowest), smallest_normal(DataType.of(want.dtype)))

    @functools.cached_property
    def _wide(self) -> list[Array]:
        return [x.astype(np.float64) if DataType.of(x.dtype).is_float else x for x in self._case.arrays]

    def _formula(self, params: Descriptor, arrays: Sequence[Array]) -> list[Array]:
        info = self._case.info
        results = self._case.operator.form_for(info.inputs).reference(params, arrays, info)
        return [np.broadcast_to(y, output.shape) for y, output in zip(results, info.outputs)]

    @functools.cached_property
    def _formula_fails(self) -> bool:
        """In the back end's precision, as where a square overflows."""
        narrow = self._precision.narrowest.dtype
        results = self._formula(
            self._case.params, [x.astype(narrow) if x.dtype == np.float64 else x for x in self._wide]
        )
        return any(
            mismatch(
                y.astype(narrow).astype(want.dtype), want, self._tolerance(n), self._scale(want), self._allowances[n]
            )
            for n, (y, want) in enumerate(zip(results, self._expected))
            if self._case.info.outputs[n].data_type.is_float
        )

    @functools.cached_property
    def _allowances(self) -> list[Array]:
        params = self._case.params
        if not (isinstance(params, WithActivation) and (activation := fused_activation(params))):
            return self._sensitivities(params)
        # An activation may be steep or jump, so the tolerance applies to its argument.
        bare = dataclasses.replace(params, activation=None)  # type: ignore[call-arg]
        [x], [sensitivity] = self._formula(bare, self._wide), self._sensitivities(bare)
        reach = np.where(np.isfinite(x), self._tolerance(0) * (self._scale(x) + abs(x)) + sensitivity, 0)
        y, *ends = (reference_activation(activation, x + side * reach) for side in (0, -1, 1))
        return [np.maximum(*(absolute_errors(end, y) for end in ends))]

    def _sensitivities(self, params: Descriptor) -> list[Array]:
        """How far each result moves when the inputs move by a few steps. A jump has only one side, and is left out."""
        step = _step(self._precision.narrowest) if self._is_narrow else 8 * _step(DataType.FLOAT32)
        random, exact = np.random.default_rng(0), self._formula(params, self._wide)

        def moves(nudges: Sequence[Array]) -> list[Array]:
            moved = [x * (1 + nudge) if x.dtype == np.float64 else x for x, nudge in zip(self._wide, nudges)]
            return list(map(absolute_errors, self._formula(params, moved), exact))

        largest = [np.zeros(y.shape) for y in exact]
        for _ in range(4):
            nudges = [random.choice([-step, step], x.shape) for x in self._wide]
            smooth = map(np.minimum, moves(nudges), moves([-nudge for nudge in nudges]))
            largest = list(map(np.maximum, largest, smooth))
        return [4 * move for move in largest]


def results_of(case: Case) -> list[Array]:
    """CpuRef's."""
    outputs = list(map(TensorHandle.allocate, case.info.outputs))
    CpuRef.create_workload(QueueDescriptor(case.params, map(handle_of, case.inputs), outputs)).execute()
    return list(map(values_of, outputs))


def smallest_normal(data_type: DataType) -> float:
    return float(_describe(data_type.dtype).smallest_normal)


def _step(data_type: DataType) -> float:
    return float(_describe(data_type.dtype).eps)


def _count_finite(array: Array) -> int:
    return int(np.isfinite(array).sum())


def _wrong_zeros(got: Array, want: Array) -> str:
    if not DataType.of(want.dtype).is_float or got.tobytes() == want.tobytes():
        return ""
    is_wrong = (want == 0) & (np.signbit(got) != np.signbit(want))
    if not is_wrong.any():
        return ""
    first = index_of(is_wrong.argmax(), want.shape)
    return f"{is_wrong.sum()} zero(s) have the wrong sign. The first is at index {first}: {got[first]!s}"
