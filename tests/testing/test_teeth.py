"""The conformance suite passes a sound back end, and fails each faulty one with a message that helps."""

import importlib
import json
import re
from pathlib import Path

import numpy as np
import pytest

import armnn_py as ann
import pytest_armnn_py
from armnn_py.testing import assert_close, assert_refused, assert_same_bits, check_workload, sample
from armnn_py.testing.conformance import topics_of
from tests.support.command import start_python

pytestmark = pytest.mark.usefixtures("installed")


def conformance(*arguments):
    """The exit status and the output."""
    command = "-m", "pytest", "-p", "pytest_armnn_py", "-q", "-rs", *arguments
    with start_python(*command, environment={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}) as process:
        output = "".join(process.communicate())
    return process.returncode, output


def suite(backend, *arguments):
    return conformance("--pyargs", "armnn_py.testing", "--backend", backend, *arguments)


@pytest.mark.host_only
def test_a_sound_back_end_passes_for_the_operators_that_it_claims():
    status, output = suite("Plain", "-vv", "--report", "report.json")
    assert status == 0, output
    assert set(re.findall(r"\[Plain-(\w+)-\w+\] PASSED", output)) == {"InstanceNormalization", "Activation"}
    assert re.search(r"every case is refused.*only float32 is supported", output)
    assert re.search(r"\nActivation +passes +\d+ +\d+ +float32; function only RELU\n", output), output
    assert re.search(r"\nInstanceNormalization +passes .* float32; no activation\nNo workload for ArgMinMax, ", output)
    report = json.loads(Path("report.json").read_text())
    norm = report["operators"]["InstanceNormalization"]
    assert (report["backend"], norm["result"], norm["types"]) == ("Plain", "passes", ["float32"])
    assert norm["fields"]["data_layout"] == {"accepted": ["NCHW", "NHWC"], "refused": []}
    assert norm["sweeps"]["long_axes"]["passed"] > 0
    assert "Softmax" in report["unsupported"]


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("backend", "sweep", "message"),
    [
        ("IgnoredLayout", "layouts", r"worst is at index .*\ncase: .*='NHWC'.*\nsweep \w+-layouts: `data_layout`"),
        ("ReadPastEnd", "tails", r"crashed on a guard page.*outside a tensor.*\ncase: .*float32 \(2, 3, 3, 1\)"),
        ("RestoresInput", "unusual_buffers", r"writes to an input.*\ncase: .*ordeal 'read_only'"),
        (
            "Raises",
            "tails",
            r"(?s)InstanceNormalization on float32 \(2, 3, 3, 33\).* raised OSError: the dev.*\ncase: ",
        ),
        ("NothingAccepted", "accepts", "refuses every case, so nothing was tested.*not today"),
    ],
)
def test_a_faulty_back_end_fails(backend, sweep, message):
    status, output = suite(backend, "-k", sweep, "--report=report.json")
    assert status == 1
    assert re.search(message, output), output
    assert re.search(r"\d+ failed", output.splitlines()[-1])
    assert re.search(r"\nInstanceNormalization +fails ", output)
    [result] = json.loads(Path("report.json").read_text())["operators"]["InstanceNormalization"]["sweeps"].values()
    assert re.search(message, result["failure"])


@pytest.mark.host_only
def test_a_hang_fails_its_sweep_and_the_next_gets_a_new_process():
    status, output = suite("Hangs", "-k", "tails or in_place", "--time-limit", "3")
    assert re.search(r"within the time limit of 3 s\ncase: .*\(2, 3, 3, 67\)", output), output
    assert (status, output.splitlines()[-1].startswith("1 failed, 1 passed")) == (1, True)


@pytest.mark.host_only
def test_a_driver_thread_that_starts_at_import_is_there():
    status, output = suite("OnDriver", "-k", "layouts or two_threads")
    assert (status, output.splitlines()[-1].startswith("2 passed")) == (0, True), output


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("backend", "message"),
    [
        ("Broken", "'Broken' cannot be loaded from broken_backend:backend: OSError: libvendor.so"),
        ("FastMath", "importing the back end changed the floating-point mode: rounding is not to nearest"),
    ],
)
def test_a_back_end_whose_import_fails_is_an_error(backend, message):
    status, output = suite(backend)
    assert status == pytest.ExitCode.INTERRUPTED
    assert "Traceback" not in output
    assert message in output


def test_other_projects_keep_their_own_backend_option():
    parser = pytest.Parser(_ispytest=True)
    pytest_armnn_py.pytest_load_initial_conftests(parser, ["tests", "--backend=x"])
    assert parser.parse_known_and_unknown_args(["--backend=x"])[1] == ["--backend=x"]


@pytest.mark.host_only
def test_the_plugin_leaves_the_package_out_of_other_projects_runs(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    assert 'pytest_armnn_py' in sys.modules\n"
        "    assert not {'armnn_py', 'numpy'} & sys.modules.keys()\n"
    )
    status, output = conformance("test_other.py")
    assert status == 0, output


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("workload", "sweep", "message"),
    [
        ("OnePass", "large_means", r"(?s)one-pass variance.*from faulty_backends import OnePass"),
        ("SkippedTail", "tails", r"from index \(1, 2, 1, 0\) to \(1, 2, 2, 0\).*never written"),
        ("WritePastEnd", "tails", r"wrote up to 8 byte\(s\) past the end of output 0\ncase: .*\(2, 3, 3, 1\)"),
        ("ChangedInput", "layouts", "changed input 1"),
        ("ClearsOutputFirst", "in_place", ", in place\nsweep"),
        ("KeepsFirstGamma", "repeated_calls", "after an execution on other buffers"),
    ],
)
def test_one_call_checks_a_workload(workload, sweep, message, monkeypatch):
    topics = [topic for topic in topics_of(ann.InstanceNormalizationDescriptor) if topic.name.endswith(f"-{sweep}")]
    monkeypatch.setattr("armnn_py.testing.conformance.topics_of", lambda descriptor: topics)
    with pytest.raises(AssertionError, match=message):
        check_workload(getattr(importlib.import_module("faulty_backends"), workload))


@pytest.mark.parametrize(
    ("got", "want", "message"),
    [
        ([[1, 2.1], [3, 5]], [[1, 2], [3, 4.0]], r"2 of 4 .* worst is at index \(1, 1\): 5.0, where 4.0"),
        ([np.nan, 1], [0.0, 1], r"index \(0,\): nan"),
        ([0.0, 1], [np.nan, 1], "where nan"),
        ([np.inf, 1e308], [np.inf, np.inf], r"1 of 2 .* index \(1,\)"),
        (2**60, 2**60 + 1, r"index \(\)"),
        ([1.0], [[1.0]], "the shape is"),
    ],
)
def test_assert_close_fails(got, want, message):
    with pytest.raises(AssertionError, match=message):
        assert_close(np.array(got), np.array(want))
    assert_close(np.array(got), np.array(got))


def test_the_other_assertions_can_fail():
    assert_close(np.int8([100]), np.int8([101]), 1)
    with pytest.raises(AssertionError, match="100, where 102"):
        assert_close(np.int8([100]), np.int8([102]), 1)
    with pytest.raises(AssertionError, match=r"2 thread\(s\) gives other bits.*sign of a zero"):
        assert_same_bits(lambda isa, threads: [sample(3) * 0 * (1.5 - threads)], [("scalar", 1), ("scalar", 2)])
    for output, reason in (((3,), "supported"), ((4,), "has shape")):
        with pytest.raises(AssertionError, match=f"CpuAcc says .*{reason}"):
            assert_refused(ann.SoftmaxDescriptor(), [(3,)], [output], "another reason")
