"""The conformance suite: `pytest --pyargs armnn_py.testing --backend NAME`. `pytest_armnn_py` has its options."""

import pytest

from armnn_py.errors import ArmnnError
from armnn_py.testing.cases import SWEEPS
from armnn_py.testing.conformance import Examiner, Topic, Verdict, topics_of
from armnn_py.testing.isolation import IsolatedSubject
from armnn_py.testing.report import Json, record_of, support_of
from armnn_py.workloads.core import Descriptor
from armnn_py.workloads.core.operator import OPERATORS
from pytest_armnn_py import RECORD, TIME_LIMIT

_EXAMINER = pytest.StashKey[Examiner]()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    examiner = _examiner(metafunc.config)
    claimed = {OPERATORS[descriptor].name: descriptor for descriptor in examiner.claims if descriptor in SWEEPS}
    if not claimed:
        raise pytest.Collector.CollectError(f"{examiner.subject.name} has no workload for any public operator")
    metafunc.parametrize("examiner", [examiner], ids=[examiner.subject.name])
    if "topic" in metafunc.fixturenames:
        topics = [topic for descriptor in claimed.values() for topic in topics_of(descriptor)]
        metafunc.parametrize("topic", topics, ids=[topic.name for topic in topics])
    else:
        metafunc.parametrize("descriptor", claimed.values(), ids=claimed)


def test_accepts_some_case(examiner: Examiner, descriptor: type[Descriptor], request: pytest.FixtureRequest) -> None:
    verdict, support = Verdict(), {}
    try:
        examiner.check_accepts_some(descriptor)
        support = support_of(examiner, descriptor)
    except AssertionError as error:
        verdict.failure = str(error)
    _conclude(examiner, record_of(examiner, descriptor, "support", verdict) | support, request)


def test_agrees_with_cpuref(examiner: Examiner, topic: Topic, request: pytest.FixtureRequest) -> None:
    verdict = examiner.examine(topic)
    _conclude(examiner, record_of(examiner, topic.descriptor, topic.function.__name__, verdict), request)
    if verdict.refusals and not verdict.passed:
        pytest.skip(f"every case is refused. The first: {verdict.refusals[0]}")
    if not verdict.passed:
        pytest.skip("the sweep has no case for what the back end accepts")


def _conclude(examiner: Examiner, record: Json, request: pytest.FixtureRequest) -> None:
    request.node.user_properties.append((RECORD, record))
    if record["failure"]:
        # The failure may have damaged the process.
        examiner.subject.close()
        pytest.fail(record["failure"], pytrace=False)


def _examiner(config: pytest.Config) -> Examiner:
    if _EXAMINER not in config.stash:
        subject = IsolatedSubject(config.getoption("--backend", "CpuAcc"), config.getoption("--time-limit", TIME_LIMIT))
        config.add_cleanup(subject.close)
        try:
            config.stash[_EXAMINER] = Examiner(subject)
        except (ArmnnError, AssertionError) as error:
            raise pytest.Collector.CollectError(str(error)) from None
    return config.stash[_EXAMINER]
