"""The kit finds each planted bug, and passes the workloads that they were planted in."""

import ctypes
import re

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import _native, testing
from armnn_py.testing.conformance import Examiner, examiner_of, topics_of
from armnn_py.testing.subject import LocalSubject
from armnn_py.workloads.core.operator import OPERATORS
from tests.testing.planted import BUGS, SOUND

pytestmark = pytest.mark.host_only


def topic_of(descriptor, sweep):
    [topic] = [topic for topic in topics_of(descriptor) if topic.function.__name__ == sweep]
    return topic


def first_failure(examiner, topic):
    with _native.StandardFloatMode(), np.errstate(all="ignore"):
        for case in examiner.cases(topic):
            try:
                examiner.check(case)
            except AssertionError:
                return case
    return None


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_is_found_on_a_case_that_the_sound_workload_passes(name):
    bug = BUGS[name]
    # One target is enough, and quicker.
    subject = LocalSubject(ann.WorkloadFactory(name, [bug.workload()]), [(ann.available_isas()[0], 3)])
    case = first_failure(Examiner(subject), topic_of(bug.sound.descriptor, bug.sweep))
    assert case
    testing.check(case, bug.sound.workload())


def test_a_changed_rounding_mode_does_not_outlast_the_check():
    [bug] = [bug for name, bug in BUGS.items() if name.endswith("leaves_the_rounding_mode")]
    case = first_failure(examiner_of(bug.workload()), topic_of(bug.sound.descriptor, bug.sweep))
    with pytest.raises(AssertionError, match="rounding is not to nearest"):
        testing.check(case, bug.workload())
    assert ctypes.CDLL("libm.so.6").fegetround() == 0


def test_there_are_bugs_in_every_family():
    def family(descriptor):
        return descriptor.__module__.split(".")[2]

    assert len(BUGS) >= 60
    public = {family(descriptor) for descriptor, operator in OPERATORS.items() if operator.manual}
    assert {family(bug.sound.descriptor) for bug in BUGS.values()} >= public


@pytest.mark.parametrize("name", ["relu", "dense", "quantized_dense"])
def test_a_sound_workload_passes_everything(name):
    testing.check_workload(SOUND[name].workload())


@pytest.mark.parametrize(
    ("name", "shrunk"),
    [
        ("dense-blocks_overwrite", r"from float32 \((1, )*257,?\), float32 \((1, 257|257, 1)\) to"),
        ("relu-16_bit_count", r"from float32 \((1, )*65536,?\) to"),
        ("relu-fmax_drops_nan", r"x0 = np.array\(\[np.nan\]"),
        ("softmax-maximum_starts_at_0", r"SoftmaxDescriptor\(\) from float32 \((1,? ?)+\) to"),
        ("dense-one_buffer_for_all_weights", "beside=testing.Case"),
        ("dense-shares_its_sums", "ordeal='threads'"),
        ("quantized_dense-weights_are_symmetric", r"outputs=\[ann.TensorInfo\(\(1, 1\), 'int8', quantization="),
    ],
)
def test_a_failure_is_shrunk_and_its_lines_reproduce_it(name, shrunk, monkeypatch, tmp_path):
    monkeypatch.setattr("armnn_py.testing.shrinking._SECONDS", 60)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    bug = BUGS[name]
    faulty = bug.workload()
    failure = examiner_of(faulty).examine(topic_of(bug.sound.descriptor, bug.sweep)).failure
    assert re.search(shrunk, failure.partition("shrunk to:")[2]), failure
    lines = [line.strip() for line in failure.partition("To reproduce:\n")[2].splitlines()]
    assert len(lines) < 10
    exec("\n".join(lines), {faulty.__name__: bug.sound.workload()})
    with pytest.raises(AssertionError, match=r"off by more than|execute of"):
        exec("\n".join(lines), {faulty.__name__: faulty})


def in_float16(workload):
    """It converts its inputs and results, and NumPy keeps the steps between in float16."""

    class Half(workload):
        @classmethod
        def configure(cls, params, info, context):
            execute = super().configure(params, info, context)

            def converted(inputs, outputs):
                execute([x.astype(np.float16) for x in inputs], [result := np.empty_like(outputs[0], np.float16)])
                outputs[0][...] = result

            return converted

    return Half


@pytest.mark.parametrize(
    ("name", "bug"), [("mat_mul", "mat_mul-transposes_only_one"), ("softmax", "softmax-sums_1024_terms")]
)
def test_a_declared_precision_lets_float16_pass_but_not_its_bugs(name, bug):
    descriptor = SOUND[name].descriptor
    assert first_failure(examiner_of(in_float16(SOUND[name].workload())), topic_of(descriptor, "tails"))
    testing.check_workload(in_float16(SOUND[name].workload(precision="float16")))
    faulty = in_float16(BUGS[bug].workload(precision=ann.DataType.FLOAT16))
    assert first_failure(examiner_of(faulty), topic_of(descriptor, BUGS[bug].sweep))


def test_sums_in_float16_and_flushed_denormals_can_be_declared():
    edits = "rows.sum(1, np.float64)", "rows.cumsum(1, np.float16)[:, -1]"
    narrow, sizes = BUGS["reduce-one_running_sum"]._replace(edits=edits), topic_of(ann.ReduceDescriptor, "block_sizes")
    assert first_failure(examiner_of(narrow.workload()), sizes)
    verdict = examiner_of(narrow.workload(precision="float16", sum_precision="float16")).examine(sizes)
    assert (verdict.failure, bool(verdict.passed)) == ("", True)
    assert "beyond the declared precision, float16, sums in float16" in verdict.refusals[-1]
    testing.check_workload(BUGS["relu-flushes_denormals"].workload(keeps_denormals=False))
    with pytest.raises(ann.InvalidArgumentError, match="a precision is one of"):
        testing.check_workload(SOUND["relu"].workload(precision="int8"))
